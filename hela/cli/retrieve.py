"""`hela retrieve`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hela.cli.also import also_option, echo_others, other_posteriors
from hela.cli.settings_options import ccf_options, distance_option, method_options, settings_from, species_option
from hela.cli.spectrum_options import spectrum_from, spectrum_options
from hela.cli.terminal import echo_posterior, progress_bar

if TYPE_CHECKING:
    from hela.retrieval.retriever import Result


@click.command("retrieve")
@click.argument("file")
@click.option("--grid", "grids", metavar="NAME", multiple=True, help="A name or a grid file. Several are pooled.")
@click.option("--separately", is_flag=True, help="Retrieve on each grid side by side instead of pooling them.")
@click.option("--retriever", "saved", metavar="FILE", help="Use a saved retriever or result instead of training.")
@distance_option
@spectrum_options
@method_options
@species_option
@ccf_options
@also_option
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Write the result, samples and figures here."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    file: str,
    grids: tuple[str, ...],
    separately: bool,
    saved: str | None,
    species: tuple[str, ...],
    also: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Infer the atmosphere behind a spectrum."""
    if bool(grids) == bool(saved):
        raise click.UsageError("Give either --grid NAME (see `hela grids list`) or --retriever FILE.")
    spectrum = spectrum_from(file, options, transmission="ccf" in map(str.lower, grids))
    settings = settings_from(options)
    if saved and (settings.changes() or species):
        raise click.UsageError(
            "A saved retriever keeps the settings that it was trained with. To change one, use --grid."
        )

    from hela.export import summary_json, write_folder
    from hela.retrieval.training import build_simulator, train_on

    results = {}
    with progress_bar() as progress:
        if saved:
            from hela.retrieval.retriever import Result
            from hela.retrieval.storage import load

            work = load(saved)
            results[Path(saved).stem] = (work.retriever if isinstance(work, Result) else work).retrieve(spectrum)
        for pool in [[grid] for grid in grids] if separately or saved else [list(grids)]:
            for selection in species or ("all",):
                chosen = replace(settings, species=selection)
                simulator = build_simulator(spectrum, pool, chosen, progress)
                label = "+".join(source.name for source in simulator.sources) + (f"-{selection}" if species else "")
                results[label] = train_on(simulator, chosen, progress).retrieve(spectrum)
        others = {label: other_posteriors(result, also, progress) for label, result in results.items()}
        if out:
            progress("Writing", 0)
            write_folder(results, out, others)

    for message in dict.fromkeys(note for result in results.values() for note in result.notes):
        click.echo(f"Note: {message}", err=True)
    if as_json:
        click.echo(summary_json(results, others), nl=False)
    for label, result in results.items():
        if not as_json:
            _echo(result)
            echo_others(others[label])
        for message in result.fit_check.messages:
            click.echo(f"Warning: {message}", err=True)


def _echo(result: "Result") -> None:
    retriever, settings = result.retriever, result.retriever.settings
    titles = " + ".join(source.title for source in retriever.simulator.sources)
    click.echo(f"{titles}, method {settings.method}" + (f", {settings.species}" if settings.species != "all" else ""))
    echo_posterior(result.posterior, {name: f"R2 {r2:.3f}" for name, r2 in retriever.validation.r2.items()})
    click.echo(f"  Fit check: {'outside' if result.fit_check.outside else 'inside'} the simulations")

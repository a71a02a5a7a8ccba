"""`hela retrieve`"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hela.cli.request_flags import given_options, request_flags
from hela.cli.spectrum_options import READING_KEYS, spectrum_from, spectrum_options
from hela.cli.terminal import progress_bar
from hela.errors import InputError
from hela.progress import Progress
from hela.request import AUTO, DwarfRequest, TransitRequest, request_for
from hela.settings import ESTIMATORS


@click.command("retrieve")
@click.argument("file")
@request_flags(DwarfRequest, TransitRequest, repeatable="species")
@click.option("--separately", is_flag=True, help="Retrieve on each grid side by side instead of pooling them.")
@click.option("--retriever", "saved", metavar="FILE", help="Use a saved retriever or result instead of training.")
@click.option("--also", type=click.Choice(list(ESTIMATORS)), multiple=True, help="Another estimator. Repeatable.")
@spectrum_options
@click.option("--out", type=click.Path(path_type=Path), help="The folder for the result, samples and figures.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    file: str,
    separately: bool,
    saved: str | None,
    also: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    **values: Any,
) -> None:
    """Infer the atmosphere behind a spectrum."""
    reading, options = {key: values.pop(key) for key in READING_KEYS}, given_options(values)
    if saved and (separately or options.keys() - {"distance", "distance_error", "parallax"}):
        raise click.UsageError(
            "A saved retriever takes only the object's distance. To change a setting, leave --retriever out."
        )

    from hela.baselines import prepare
    from hela.estimators.kinds import why_unavailable
    from hela.export import summary_json, write_folder
    from hela.export.run_folder import require_free

    if out:
        require_free(out, "retrieve", ["summary.json", "table.tex", "citations.txt", "spectrum.pdf", "corner.pdf"])
    for name in also:
        if reason := why_unavailable(name):
            raise InputError(reason)
    with progress_bar() as progress:
        results = (
            _apply(saved, file, reading, options) if saved else _train(file, reading, options, separately, progress)
        )
        others: dict[str, dict[str, Any]] = {label: {} for label in results}
        for label, result in results.items():
            for name in dict.fromkeys(also):
                other = prepare(name, result.retriever.simulator, result.retriever.settings, progress)
                others[label][name] = replace(other.retrieve(result.data, progress), spectrum=result.spectrum)
        if out:
            progress("Writing", 0)
            write_folder(results, out, others)

    for message in dict.fromkeys(note for result in results.values() for note in result.notes):
        click.echo(f"Note: {message}", err=True)
    if as_json:
        click.echo(summary_json(results, others), nl=False)
    for label, first in results.items():
        for result in (first, *others[label].values()):
            if not as_json:
                click.echo(_as_text(result))
            for message in result.fit_check.messages:
                click.echo(f"Warning: {message}", err=True)


def _apply(saved: str, file: str, reading: dict[str, Any], distance: dict[str, Any]) -> dict[str, Any]:
    from hela.retrieval.storage import load

    work: Any = load(saved)
    retriever = getattr(work, "retriever", work)
    spectrum = spectrum_from(file, reading, transmission=isinstance(retriever.settings, TransitRequest))
    return {Path(saved).stem: retriever.retrieve(spectrum, **distance)}


def _train(file: str, reading: dict[str, Any], options: dict[str, Any], separately: bool, progress: Progress) -> Any:
    from hela.grids.catalogue import load_grids
    from hela.retrieval.training import train_on
    from hela.simulators.assembly import build_simulator, narrowed
    from hela.simulators.defaults import AUTO_GRIDS

    selections = options.pop("species", ())
    requests: list[Any] = [request_for(**options, species=name) for name in dict.fromkeys(selections or [None])]
    if separately and isinstance(whole := requests[0], DwarfRequest):
        requests = [
            narrowed(whole, [grid]) for grid in load_grids(AUTO_GRIDS if whole.grids == [AUTO] else whole.grids)
        ]
        for request in requests:
            for name in whole.priors.keys() - request.priors.keys():
                click.echo(f"Note: {request.grids[0].label} has no {name}, so that prior is for the others.", err=True)
    spectrum, results = spectrum_from(file, reading, transmission=isinstance(requests[0], TransitRequest)), {}
    for request in requests:
        simulator = build_simulator(spectrum, request, progress)
        label = "+".join(grid.name for grid in simulator.model.grids) + (f"-{request.species}" if selections else "")
        results[label] = train_on(simulator, None, progress).retrieve(spectrum, progress)
    return results


def _as_text(result: Any) -> str:
    from hela.simulators.parameter import label_of, rounded, unit_of

    settings, summary = result.retriever.settings, result.summary()
    title = " + ".join(grid["title"] for grid in summary["grids"]) + f", method {settings.method}"
    if species := summary["settings"].get("species"):
        title += f", {species}"
    if settings.estimator != "forest":
        remarks = {"nested": " (no model error in its intervals)", "network": " (it gives no intervals)"}
        title = f"{ESTIMATORS[settings.estimator]}{remarks.get(settings.estimator, '')}: {title}"
    lines = [title]
    for name, figures in result.posterior.summary().items():
        median, upper, lower = rounded(**figures)
        interval = f"+{upper} -{lower} " if len(result.posterior.weights) > 1 else ""
        score = f"R2 {summary['r2'][name]:.3f}" if name in summary["r2"] else ""
        score += "  mostly prior" * (name in summary["mostly_prior"])
        lines.append(f"  {label_of(name):13}{median:>8} {interval + unit_of(name):24}{score}".rstrip())
    lines.append(f"  Best model: reduced chi-square {result.best_fit.reduced_chi_square:.3g}, without model error")
    return "\n".join([*lines, f"  Fit check: {'outside' if result.fit_check.outside else 'inside'} the simulations"])

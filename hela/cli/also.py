"""`hela retrieve --also`: the other methods beside the forest."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hela.baselines import TITLES, prepare, why_unavailable
from hela.cli.terminal import echo_posterior
from hela.errors import InputError
from hela.progress import Progress

if TYPE_CHECKING:
    from hela.retrieval.posterior import Posterior
    from hela.retrieval.retriever import Result

Others = Mapping[str, "Posterior"]
"""By the names in TITLES."""


def _available(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    for reason in filter(None, map(why_unavailable, names)):
        raise InputError(reason)
    return tuple(dict.fromkeys(names))


also_option = click.option(
    "--also",
    type=click.Choice(list(TITLES)),
    multiple=True,
    callback=_available,
    help="Show nested sampling, a neural network or its dropout version beside the forest. Repeatable.",
)


def other_posteriors(result: "Result", names: Iterable[str], progress: Progress) -> Others:
    simulator, settings = result.retriever.simulator, result.retriever.settings
    return {name: prepare(name, simulator, settings, progress).posterior(result.data, progress) for name in names}


def summary_with(result: "Result", others: Others) -> dict[str, Any]:
    also = {}
    for name, posterior in others.items():
        columns: dict[str, Any] = posterior.summary()
        if len(posterior.weights) == 1:
            columns = {column: figures | {"p16": None, "p84": None} for column, figures in columns.items()}
        also[name] = {
            "parameters": {each.name: columns.pop(each.name) for each in posterior.parameters},
            "derived": columns,
        }
    return result.summary() | ({"also": also} if also else {})


def echo_others(others: Others) -> None:
    from hela.simulators.parameter import label_of, unit_of

    for name, posterior in others.items():
        if len(posterior.weights) > 1:
            click.echo(TITLES[name] + (" (no model error in its intervals)" if name == "nested" else ""))
            echo_posterior(posterior, {})
        else:
            click.echo(f"{TITLES[name]} (it gives no intervals)")
            for column, (value,) in posterior.samples.items():
                click.echo(f"  {label_of(column):13}{value:>8.4g} {unit_of(column)}".rstrip())


def add_to_folder(results: Mapping[str, "Result"], others: Mapping[str, Others], summary: object, out: Path) -> None:
    """Put the other methods into the corner plot and the summary that `write_folder` wrote, with their samples."""
    from hela.export import samples_csv, save_figure
    from hela.export.folder import file_stem
    from hela.files import atomic_write
    from hela.plots import corner

    posteriors, texts = {}, {"summary.json": json.dumps(summary, indent=2) + "\n"}
    for label, result in results.items():
        posteriors[label if len(results) > 1 else "Forest"] = result.posterior
        for name, posterior in others[label].items():
            posteriors[f"{label}: {name}" if len(results) > 1 else TITLES[name]] = posterior
            texts[f"samples-{file_stem(label)}-{name}.csv"] = samples_csv(posterior)
    for name, text in texts.items():
        with atomic_write(out / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    save_figure(corner(posteriors), out / "corner.pdf")

"""`hela retrieve --also`: the other methods beside the forest."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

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

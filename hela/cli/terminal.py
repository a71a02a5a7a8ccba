"""What the commands print alike."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from hela.progress import Progress

if TYPE_CHECKING:
    from hela.retrieval.posterior import Posterior


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, a line a stage in a log, and nothing under `hela --quiet`."""
    from tqdm import tqdm

    quiet = click.get_current_context().find_root().params["quiet"]
    with tqdm(total=100, leave=False, disable=quiet or None, bar_format="{desc} {percentage:3.0f}%|{bar}|") as bar:
        current = ""

        def report(stage: str, fraction: float) -> None:
            nonlocal current
            if not bar.disable:
                bar.n = round(100 * fraction)
                bar.set_description_str(stage)
            elif stage != current and not quiet:
                click.echo(stage, err=True)
            current = stage

        yield report


def echo_posterior(posterior: "Posterior", remarks: Mapping[str, str]) -> None:
    """A line a quantity: its median, its 68% interval and a remark."""
    from hela.simulators.parameter import label_of, rounded, unit_of

    for name, figures in posterior.summary().items():
        median, upper, lower = rounded(**figures)
        interval = f"+{upper} -{lower} {unit_of(name)}"
        click.echo(f"  {label_of(name):13}{median:>8} {interval:24}{remarks.get(name, '')}".rstrip())

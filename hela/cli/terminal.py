"""What the commands print alike."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from hela.progress import Progress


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

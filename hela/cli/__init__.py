"""The `hela` command. One module a command; each imports the engine only when it runs."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from hela.errors import InputError

COMMANDS = {  # described here, so that `hela --help` imports none of them
    "serve": "Start the explorer.",
    "inspect": "Show how a spectrum file is read.",
    "retrieve": "Infer the atmosphere behind a spectrum.",
    "compare": "Train on one grid and test on others.",
    "grids": "List, download and import model grids.",
    "batch": "Retrieve every spectrum in a catalogue.",
    "train": "Train on a dataset of the original HELA.",
    "predict": "Retrieve with a model from `hela train`.",
    "reproduce": "Recompute the papers' tables and figures.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"hela.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def main(self, *args: Any, **keywords: Any) -> Any:
        # Redirected output on Windows is in a code page that lacks the Greek letters of some labels.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as problem:
            message = problem.strerror if isinstance(problem, OSError) and not problem.filename else None
            click.echo(f"Error: {message or problem}", err=True)
            sys.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="hela-explorer")
@click.option("--quiet", is_flag=True, help="Show no progress.")
def main(quiet: bool) -> None:
    """Infer the atmospheres of brown dwarfs and exoplanets with random forests."""
    gc.set_threshold(100_000)  # at the default, a fifth of the time goes on sweeping the libraries as they load

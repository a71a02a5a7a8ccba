"""The `hela` command. One module a command; each imports the engine only when it runs."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from hela.errors import InputError

COMMANDS = ("serve", "inspect", "retrieve", "compare", "grids", "batch", "train", "predict", "reproduce")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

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
            click.echo(f"Error: {problem}", err=True)
            sys.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="hela-explorer")
@click.option("--quiet", is_flag=True, help="Show no progress.")
def main(quiet: bool) -> None:
    """Infer the atmospheres of brown dwarfs and exoplanets with random forests."""
    gc.set_threshold(100_000)  # at the default, a fifth of the time goes on sweeping the libraries as they load

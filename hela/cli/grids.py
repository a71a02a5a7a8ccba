"""`hela grids`: list, download and import model grids."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hela.cli.terminal import progress_bar

if TYPE_CHECKING:
    from hela.grids.importing import Installed

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every finding.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Take the place of a grid of that name.")


def wavelength_range(text: str) -> tuple[float, float]:
    low, _, high = text.partition(":")
    try:
        return float(low), float(high)
    except ValueError:
        raise click.BadParameter(f"{text!r} is no range. Write it like 0.8:2.5.") from None


@click.group("grids")
def command() -> None:
    """List, download and import model grids."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def list_command(as_json: bool) -> None:
    """Show every grid and its state."""
    from hela.grids.catalogue import format_size, list_grids

    entries = list_grids()
    if as_json:
        click.echo(json.dumps({"grids": [asdict(entry) for entry in entries]}))
        return
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        _echo(f"{entry.name:{width}}  {entry.state:12}  {format_size(entry.size):>8}  {entry.title}")


@command.command("fetch")
@click.argument("name")
@overwrite_option
@json_option
def fetch_command(name: str, overwrite: bool, as_json: bool) -> None:
    """Download and install sonora, ames-cond or helios."""
    from hela.grids.download import fetch_grid

    with progress_bar() as progress:
        installed = fetch_grid(name, overwrite=overwrite, progress=progress)
    _show(installed, as_json)


@command.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--name", required=True, help="What to call the grid.")
@click.option("--table", type=click.Path(path_type=Path), help="A table of file names and parameters.")
@click.option("--columns", metavar="WAVELENGTH,FLUX", help="With --table, the columns by name or by number from 1.")
@click.option("--wavelength-unit", metavar="UNIT", help="With --table, for files that state none: um, nm, Angstrom.")
@click.option("--flux-unit", metavar="UNIT", help='With --table, for files that state none, such as "W m-2 um-1".')
@click.option("--flux-scale", type=float, default=1.0, help="Multiply every flux by this.")
@click.option("--range", "wavelength_range", type=wavelength_range, metavar="LOW:HIGH", help="Keep only these um.")
@click.option("--sampling", type=float, help="Bin to this wavelength / step, for a smaller grid.")
@click.option("--resolution", type=float, help="The wavelength / FWHM that the models already have.")
@click.option("--flux-check/--no-flux-check", "check_flux", default=True, help="Compare each model with sigma T^4.")
@click.option("--drop-suspects", is_flag=True, help="Leave out every model that a check reports.")
@click.option("--title", default="", help="How results name the grid.")
@click.option("--citation", default="", help="What to cite for it.")
@overwrite_option
@json_option
def import_command(path: Path, name: str, overwrite: bool, as_json: bool, **options: Any) -> None:
    """Install a grid from an archive, a folder of models or a grid file.

    species archives and the files of Sonora Bobcat, Sonora Cholla and AMES-cond are known by their names. HELIOS output
    and any other spectra need --table.
    """
    from hela.grids.importing import ImportOptions, import_grid

    with progress_bar() as progress:
        installed = import_grid(path, name, ImportOptions(**options), overwrite=overwrite, progress=progress)
    _show(installed, as_json)


def _show(installed: "Installed", as_json: bool) -> None:
    grid, report = installed.grid, installed.report
    spans = {
        name: [column.min(), column.max()] for name, column in zip(grid.parameter_names, grid.parameters.T, strict=True)
    }
    if as_json:
        summary = {"name": grid.name, "title": grid.title, "path": str(installed.path), "parameters": spans}
        sizes = {"models": len(grid.flux), "points": len(grid.wavelength), "checksum": grid.checksum}
        click.echo(json.dumps(summary | sizes | {"report": report and asdict(report)}))
        return
    _echo(f"{grid.title} is {'' if report else 'already '}installed as {grid.name}, in {installed.path}")
    first, last = grid.wavelength[[0, -1]]
    _echo(f"{len(grid.flux)} models on {len(grid.wavelength)} points, {first:.3g}-{last:.3g} um")
    _echo(", ".join(f"{name} {low:g} to {high:g}" for name, (low, high) in spans.items()))
    _echo(report.text() if report else "Pass --overwrite to download it again.")


def _echo(text: str) -> None:
    """Titles and file names come from other people's files, and must not steer the terminal."""
    click.echo("".join(character if character.isprintable() or character == "\n" else "?" for character in text))

"""`hela batch`"""

import warnings
from pathlib import Path
from typing import Any

import click

from hela.cli.request_flags import given_options, request_flags
from hela.cli.spectrum_options import READING_KEYS, spectrum_options
from hela.cli.terminal import progress_bar
from hela.errors import InputError
from hela.request import DwarfRequest


@click.command("batch")
@click.argument("catalogue")
@request_flags(DwarfRequest, without=("distance", "distance_error", "parallax"))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The CSV table to write.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is here.")
@spectrum_options
def command(catalogue: str, grids: tuple[str, ...], out: Path, scheduler: str | None, **options: Any) -> None:
    """Retrieve every spectrum in a catalogue.

    CATALOGUE is a CSV table with the columns file, distance, J, e_J, H, e_H, Ks and e_Ks; only file is needed. Run the
    same command again to resume after an interruption.
    """
    from hela.batch import retrieve_catalogue

    reading = {key: options.pop(key) for key in READING_KEYS}
    with progress_bar() as progress, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Note: {message}", err=True)
        table = retrieve_catalogue(
            catalogue,
            grids or None,
            out=out,
            scheduler=scheduler,
            reading=reading,
            progress=progress,
            **given_options(options),
        )
    done = table[table["status"] == "ok"]
    if done.empty:
        raise InputError(
            f"No row could be retrieved, and no earlier table was replaced. The first: {table['reason'][0]}"
        )
    click.echo(f"{len(done):,} of {len(table):,} spectra were retrieved into {out}.")
    counts = {
        "Forests trained": done["forest"].nunique(),
        "Fitted by shape alone": (done["fitted"] == "shape").sum(),
        "Outside the simulations, and not to be trusted": done["outside"].sum(),
        "Failed, each with its reason": len(table) - len(done),
    }
    for label, count in counts.items():
        click.echo(f"  {label}: {count:,}")


next(option for option in command.params if option.name == "magnitudes").hidden = True  # type: ignore[attr-defined]

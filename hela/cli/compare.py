"""`hela compare`"""

import json
from typing import Any

import click

from hela.cli.request_flags import given_options, request_flags
from hela.cli.spectrum_options import spectrum_from, spectrum_options
from hela.cli.terminal import progress_bar
from hela.request import DwarfRequest


@click.command("compare")
@click.option("--train", metavar="NAME[+NAME]", multiple=True, required=True, help="Repeatable. A+B pools two grids.")
@click.option("--test", metavar="NAME", multiple=True, required=True, help="The grid of the mocks. Repeatable.")
@click.option("--like", metavar="FILE", required=True, help="The spectrum whose pixels and errors the mocks get.")
@click.option("--mocks", type=int, default=500, show_default=True, help="Mocks for each pair.")
@request_flags(DwarfRequest, without=("grids",))
@spectrum_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    train: tuple[str, ...], test: tuple[str, ...], like: str, mocks: int, as_json: bool, **options: Any
) -> None:
    """Train on one grid and test on others."""
    from hela.retrieval.comparison import compare

    spectrum = spectrum_from(like, options)
    given = given_options(options)
    pools = [[name] if name.endswith(".h5") else name.split("+") for name in train]
    with progress_bar() as progress:
        rows = [pair.summary() for pair in compare(pools, test, like=spectrum, mocks=mocks, progress=progress, **given)]
    if missing := len(pools) * len(set(test)) - len(rows):
        click.echo(f"{missing} of the pairs do not overlap and were left out.", err=True)
    if given.get("method") == "paper" and "distance" in given and "f" not in given.get("priors", ()):
        click.echo("Note: f is 1, as published. To set this beside another method, add --prior f=0.5:2.", err=True)
    if as_json:
        click.echo(json.dumps({"results": rows}))
        return
    for row in rows:
        click.echo(f"Trained on {row['train']}, tested on {row['test']}")
        click.echo(f"  {'':10}{'R2':>8}{'bias':>10}{'68% holds':>12}{'interval score':>17}")
        for name in row["r2"]:
            r2, bias, coverage, score = (row[key][name] for key in ("r2", "bias", "coverage68", "interval_score"))
            click.echo(f"  {name:10}{r2:8.3f}{bias:10.3g}{coverage:12.2f}{score:17.4g}")

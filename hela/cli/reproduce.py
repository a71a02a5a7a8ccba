"""`hela reproduce`"""

import json
from contextlib import nullcontext
from pathlib import Path

import click

from hela.cli.terminal import progress_bar

PAPERS = ("brown-dwarfs", "high-resolution")


@click.command("reproduce")
@click.option("--paper", "papers", type=click.Choice(PAPERS), multiple=True, help="Only this one.  [default: both]")
@click.option("--kelt9b", metavar="FILE", help="A planet-frame transmission spectrum of KELT-9b.")
@click.option("--eps-indi-ba", metavar="FILE", help="The flux-calibrated spectrum of eps Indi Ba.")
@click.option("--eps-indi-bb", metavar="FILE", help="The flux-calibrated spectrum of eps Indi Bb.")
@click.option(
    "--mocks", type=click.IntRange(0), default=100, show_default=True, help="For nested sampling and the networks."
)
@click.option("--trees", type=int, help="Fewer trees, for a quick look.  [default: the papers']")
@click.option("--simulations", type=int, help="Fewer simulations, for a quick look.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write the figures here, as PDF.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    papers: tuple[str, ...],
    kelt9b: str | None,
    eps_indi_ba: str | None,
    eps_indi_bb: str | None,
    mocks: int,
    out: Path | None,
    as_json: bool,
    **settings: int | None,
) -> None:
    """Recompute the papers' tables and figures.

    It does what the installed grids and the given spectra allow, and takes several minutes.
    """
    from hela.export import save_figure
    from hela.export.run_folder import run_folder
    from hela.reproduce import brown_dwarfs, high_resolution
    from hela.reproduce.findings import Drawing, Skipped, Value, markdown
    from hela.spectra.reading import read_spectrum

    files = {"eps Indi Ba": eps_indi_ba, "eps Indi Bb": eps_indi_bb}
    dwarfs = {name: read_spectrum(file) for name, file in files.items() if file}
    planet = read_spectrum(kelt9b, transmission=True) if kelt9b else None
    found: dict[str, list[Value | Skipped]] = {paper: [] for paper in papers or PAPERS}
    with progress_bar() as progress:
        studies = {
            "brown-dwarfs": brown_dwarfs.findings(dwarfs, progress, **settings),
            "high-resolution": high_resolution.findings(planet, mocks, progress, **settings),
        }
        for paper, findings in found.items():
            with run_folder(out / paper, "reproduce") if out else nullcontext() as folder:
                for finding in studies[paper]:
                    if not isinstance(finding, Drawing):
                        findings.append(finding)
                    elif folder:
                        save_figure(finding.figure, folder / f"{finding.stem}.pdf")
    if as_json:
        printed: dict[str, list[object]] = {"values": [], "skipped": []}
        for paper, findings in found.items():
            for row in findings:
                printed["values" if isinstance(row, Value) else "skipped"].append({"paper": paper, **vars(row)})
        click.echo(json.dumps(printed))
        return
    titles = dict(zip(PAPERS, (brown_dwarfs.TITLE, high_resolution.TITLE), strict=True))
    for paper, findings in found.items():
        click.echo(markdown(titles[paper], findings))

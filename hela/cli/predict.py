"""`hela predict`, with the original HELA's arguments."""

from pathlib import Path

import click

from hela.cli.train import MODEL_FILE
from hela.errors import InputError


@click.command("predict")
@click.argument("model_dir", type=click.Path(path_type=Path))
@click.argument("data", metavar="DATA.npy", type=click.Path(path_type=Path))
@click.argument("out_dir", type=click.Path(file_okay=False, path_type=Path))
@click.option("--plot-posterior", is_flag=True, help="Write posterior_matrix.pdf.")
@click.option("--row", type=click.IntRange(min=0), help="The row of DATA.npy, counted from 0.  [default: 0]")
def command(model_dir: Path, data: Path, out_dir: Path, plot_posterior: bool, row: int | None) -> None:
    """Retrieve with a model from `hela train`."""
    from hela.retrieval.retriever import Result
    from hela.retrieval.storage import load
    from hela.simulators.dataset import Dataset
    from hela.simulators.dataset_files import read_observations

    work = load(_model_file(model_dir))
    retriever = work.retriever if isinstance(work, Result) else work
    if not isinstance(retriever.simulator, Dataset):
        raise InputError(f"{model_dir} was trained on a grid, not a dataset. Use hela retrieve FILE --retriever.")
    rows = read_observations(data, retriever.simulator)
    if row is None and len(rows) > 1:
        click.echo(f"Note: {data.name} has {len(rows):,} rows, and the first was used. See --row.", err=True)
    if row is not None and row >= len(rows):
        raise InputError(f"{data.name} has no row {row}. Choose --row from 0 to {len(rows) - 1}.")

    result = retriever.retrieve(rows[row or 0])
    for name, figures in result.posterior.summary().items():
        low, median, high = figures["p16"], figures["median"], figures["p84"]
        click.echo(f"Prediction for {name}: {median:.3g} [+{high - median:.3g} -{median - low:.3g}]")
    for message in result.fit_check.messages:
        click.echo(f"Warning: {message}", err=True)
    if plot_posterior:
        from hela.export import save_figure
        from hela.export.run_folder import run_folder
        from hela.plots import corner

        with run_folder(out_dir, "predict") as folder:
            save_figure(corner(result.posterior), folder / "posterior_matrix.pdf")


def _model_file(place: Path) -> Path:
    from hela.simulators.dataset_files import PICKLED_MODEL

    for file in (place / MODEL_FILE, place / "model.pkl", place):
        if file.is_file():
            if file.suffix.lower() == ".pkl":
                raise InputError(PICKLED_MODEL.format(file))
            return file
    raise InputError(f"There is no {MODEL_FILE} in {place}. Make one with hela train DATASET.json {place}.")

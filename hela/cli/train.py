"""`hela train`, with the original HELA's arguments."""

import os
from pathlib import Path

import click

from hela.cli.terminal import progress_bar

MODEL_FILE = "model.h5"


@click.command("train")
@click.argument("dataset", metavar="DATASET.json")
@click.argument("model_dir", type=click.Path(file_okay=False, path_type=Path))
@click.option("--num-trees", type=int, default=1000, show_default=True, help="Trees in the forest.")
@click.option("--num-jobs", type=int, default=-1, help="The most cores to use.  [default: all]")
@click.option("--feature-importance", is_flag=True, help="Also write feature_importances.pdf.")
@click.option("--seed", type=int, default=0, show_default=True)
def command(dataset: str, model_dir: Path, num_trees: int, num_jobs: int, feature_importance: bool, seed: int) -> None:
    """Train on a dataset of the original HELA."""
    from hela import plots
    from hela.export import save_figure
    from hela.export.run_folder import require_free, run_folder
    from hela.retrieval.training import train_on
    from hela.settings import Settings
    from hela.simulators.dataset_files import open_dataset

    if num_jobs > 0:
        os.environ["LOKY_MAX_CPU_COUNT"] = str(num_jobs)  # joblib's count of cores, which sizes every thread pool
    settings, simulator = Settings(method="paper", trees=num_trees, seed=seed), open_dataset(dataset)
    require_free(model_dir, "train", [MODEL_FILE])
    with progress_bar() as progress, run_folder(model_dir, "train") as folder:
        retriever = train_on(simulator, settings, progress)
        progress("Saving the model", 0)
        retriever.save(folder / MODEL_FILE)
        progress("Testing", 0)
        validation = retriever.validate(simulator.testing)
        progress("Drawing", 0)
        save_figure(plots.predicted_vs_real(validation), folder / "predicted_vs_real.pdf")
        if feature_importance:
            save_figure(plots.importances(retriever), folder / "feature_importances.pdf")
    for note in simulator.notes[1:]:
        click.echo(f"Note: {note}", err=True)
    click.echo("Testing scores:")
    for name, r2 in validation.r2_mean.items():
        click.echo(f"\tR^2 score for {name}: {r2:.3f}")

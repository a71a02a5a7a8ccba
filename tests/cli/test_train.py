import re

import pytest
from click.testing import CliRunner

import hela
from hela.cli import main
from tests.simulators.made_up_dataset import write_dataset


def run(*arguments):
    return CliRunner(env={"LOKY_MAX_CPU_COUNT": None}).invoke(main, list(map(str, arguments)), catch_exceptions=False)


def scores(output):
    return {name: float(r2) for name, r2 in re.findall(r"\tR\^2 score for (.+): (.+)", output)}


def test_train(tmp_path):
    model = tmp_path / "new/model"
    flags = ["--num-trees", 20, "--num-jobs", 1, "--feature-importance"]
    done = run("--quiet", "train", write_dataset(tmp_path), model, *flags)
    assert (done.exit_code, done.stderr) == (0, "")
    assert scores(done.stdout) == pytest.approx({"F0": 1, "alpha": 1}, abs=0.02)
    assert hela.load(model / "model.h5").estimator.forest.n_estimators == 20
    for figure in ("predicted_vs_real.pdf", "feature_importances.pdf"):
        assert (model / figure).read_bytes().startswith(b"%PDF")


def test_a_missing_array_is_named_and_nothing_is_written(tmp_path):
    done = run("train", write_dataset(tmp_path, testing_data="lost.npy"), tmp_path / "model")
    assert done.exit_code == 2
    assert "lost.npy" in done.stderr
    assert not (tmp_path / "model").exists()


@pytest.mark.reference
def test_the_original_results_on_wfc3(reference, tmp_path):
    trained = run("train", reference / "wfc3/example_dataset.json", tmp_path, "--num-trees", 300)
    original = {"T (K)": 0.73, "H2O": 0.59, "HCN": 0.43, "NH3": 0.67, "kappa_0": 0.74}
    assert scores(trained.stdout) == pytest.approx(original, abs=0.02)

    predicted = run("predict", tmp_path, reference / "wfc3/WASP12b.npy", tmp_path)
    median, upper, lower = map(float, re.search(r"T \(K\): (\S+) \[\+(\S+) -(\S+)\]", predicted.stdout).groups())
    assert [median - lower, median, median + upper] == pytest.approx([722, 942, 1577], rel=0.03)

    retriever = hela.load(tmp_path / "model.h5")
    flat = retriever.posterior(retriever.simulator.testing.data[2])
    assert flat.weights[flat.samples["NH3"] == -13].sum() == pytest.approx(0.98, abs=0.02)

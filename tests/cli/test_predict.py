import re

import numpy as np
import pytest
from click.testing import CliRunner

from hela.cli import main
from hela.retrieval.training import train_on
from hela.settings import Settings
from hela.simulators.dataset_files import dataset_from_uploads
from tests.simulators.made_up_dataset import X, dataset_files


@pytest.fixture(scope="module")
def retriever():
    return train_on(dataset_from_uploads(dataset_files()), Settings(method="paper", trees=32))


@pytest.fixture(autouse=True)
def files(retriever, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    retriever.save("model/model.h5")
    np.save("data.npy", [2.5 - 0.5 * X, 1.5 + 0.5 * X, 9 + 0 * X])


def predict(arguments):
    return CliRunner().invoke(main, ["predict", *arguments.split()], catch_exceptions=False)


def medians(output):
    return {name: float(at) for name, at in re.findall(r"^Prediction for (.+): (\S+) \[\+\S+ -\S+\]$", output, re.M)}


def test_the_first_row_is_the_default(tmp_path):
    done = predict("model data.npy out --plot-posterior")
    assert (tmp_path / "out/posterior_matrix.pdf").read_bytes().startswith(b"%PDF")
    assert medians(done.stdout) == pytest.approx({"F0": 2.5, "alpha": -0.5}, abs=0.06)
    assert "has 3 rows" in done.stderr


def test_other_rows():
    assert medians(predict("model data.npy out --row 1").stdout) == pytest.approx({"F0": 1.5, "alpha": 0.5}, abs=0.06)
    assert "outside the simulations" in predict("model data.npy out --row 2").stderr
    assert "from 0 to 2" in predict("model data.npy out --row 3").stderr


@pytest.mark.parametrize("place", ["old", "old/model.pkl"])
def test_a_pickled_model_is_refused(place, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/model.pkl").write_bytes(b"\x80\x04N.")
    done = predict(f"{place} data.npy out")
    assert done.exit_code == 2
    assert "Train again" in done.stderr


def test_a_missing_model():
    assert "no model.h5 in nowhere" in predict("nowhere data.npy out").stderr

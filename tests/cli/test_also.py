import json
import sys
from functools import partial

import pytest
from click.testing import CliRunner

from hela import baselines, load, plots
from hela.baselines import prepare
from hela.cli import main
from hela.files import bundled

QUICK = "--grid atmo2020pp --range 1.2:2.4 --mag J=15.32:0.05 --distance 5.84 --trees 16 --simulations 1000"


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    def quickly(name, *arguments):
        return prepare(name, *arguments, **({"live_points": 40} if name == "nested" else {"steps": 60}))

    monkeypatch.setattr(baselines, "prepare", quickly)


def retrieve(*flags):
    arguments = ["--quiet", "retrieve", str(bundled("assets/spectra/gj570d.fits.gz")), *QUICK.split(), *flags]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_json_and_folder(tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        plots, "corner", partial(lambda real, each, **_: drawn.append(each) or real(each), plots.corner)
    )
    summary = json.loads(retrieve("--also", "nested", "--also", "network", "--json", "--out", str(tmp_path)).stdout)
    nested, network = (summary["also"][name]["parameters"]["teff"] for name in ("nested", "network"))
    assert 600 < nested["p16"] < nested["median"] < nested["p84"] < 900
    assert network == {"p16": None, "median": pytest.approx(760, abs=150), "p84": None}
    assert json.loads((tmp_path / "summary.json").read_text()) == summary
    assert list(drawn[-1]) == ["atmo2020pp", "Nested sampling", "Neural network"]
    assert (tmp_path / "samples-atmo2020pp-nested.csv").read_text().startswith("teff,logg,f,")
    assert load(tmp_path / "result-atmo2020pp-nested.h5").summary()["parameters"]["teff"] == nested
    assert summary["also"]["nested"]["fit_check"]["p_value"] > 0
    assert "Nested sampling & Neural network" in (tmp_path / "table.tex").read_text()


def test_text():
    text = retrieve("--also", "network", "--also", "nested", "--also", "network").stdout
    assert text.count("Teff") == 3
    assert text.index("Fit check") < text.index("Neural network (it gives no intervals)") < text.index("Nested")


def test_a_missing_pytorch_is_reported_before_any_training(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    done = retrieve("--also", "dropout", "--grid", "no-such-grid")
    assert done.exit_code == 2
    assert "pip install torch" in done.stderr

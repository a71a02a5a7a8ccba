"""No parameter is lost without a word."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hela
from hela.request import request_for
from hela.simulators import methods
from hela.simulators.assembly import build_simulator

ATMO = hela.load_grid("atmo2020pp")
SOLAR = ATMO.parameters[:, 2] == 0
NO_FEH = replace(
    ATMO,
    title="Solar",
    flux=ATMO.flux[SOLAR],
    parameter_names=("teff", "logg"),
    parameters=ATMO.parameters[SOLAR, :2],
    priors={},
)


@pytest.fixture
def build(gj570d):
    return lambda *grids, **options: build_simulator(gj570d, request_for(grids, distance=5.84, **options))


@pytest.mark.parametrize(
    ("grids", "priors", "message"),
    [
        (["bt-settl", "sonora-diamondback"], {"teff": (500, 900)}, "Diamondback spans teff = 900 to 2400"),
        (["sonora-cholla"], {"logg": (5.5, 6)}, "no range within 5.5 to 6"),
        (["ccf"], {"temperature": (6000, 7000)}, "no range within 6000 to 7000"),
        (["ccf"], {"vsys": None}, "cannot follow"),
    ],
)
def test_a_range_never_becomes_a_fixed_value(gj570d, grids, priors, message):
    with pytest.raises(hela.InputError, match=message):
        hela.train(gj570d, grids, priors=priors)


def test_a_range_that_is_cut_says_so(build):
    simulator = build("atmo2020pp", priors={"logg": (5, 6), "teff": (500, 900)})
    assert [note for note in simulator.notes if "cut" in note] == [
        "The range of logg, 5 to 6, was cut to 5 to 5.5, where there are models."
    ]


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_a_freed_parameter_is_retrieved_beside_a_grid_that_lacks_it(build, method):
    simulator = build(NO_FEH, "sonora-diamondback", priors={"feh": (-0.5, 0.3)}, method=method)
    assert simulator.names == ("teff", "logg", "feh", "f")
    assert "The models of Solar have no feh, and do not change with it." in simulator.notes
    poor, rich = simulator.signal(np.array([[1000, 5, -0.5, 1], [1000, 5, 0.3, 1]]))
    assert np.abs(poor / rich - 1).max() > 0.05
    assert np.isfinite(simulator.training_sets(500, np.random.default_rng(0))[0].data).all()


def test_a_parameter_that_is_averaged_over_is_named(build):
    assert any("fsed is not free in every grid" in note for note in build("bt-settl", "sonora-diamondback").notes)


def test_one_grid_named_twice_is_one_grid_with_its_model_error(build):
    once, twice = (
        build("atmo2020pp"),
        build("atmo2020pp", "ATMO2020pp", hela.files.bundled("assets/grids/atmo2020pp.h5")),
    )
    assert twice.model.grids == once.model.grids
    first, second = (each.training_sets(100, np.random.default_rng(0))[0].data for each in (once, twice))
    np.testing.assert_array_equal(first, second)


def test_cholla_has_its_mixing_free(build):
    assert build("sonora-cholla").names == ("teff", "logg", "log_kzz", "f")


def documented(name):
    """A class from the architecture page's examples."""
    page, found = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r'^```python title="hela/simulators/[^\n]*\n(.*?)^```', page, re.DOTALL | re.MULTILINE):
        exec(example, found)
    return found[name]


def test_a_new_effect_is_one_class_and_one_registration(gj570d, tmp_path, request):
    methods.EFFECTS.append(documented("Reddening"))
    request.addfinalizer(methods.EFFECTS.pop)
    options = {"distance": 5.84, "method": "ideal", "priors": {"av": (0, 30), "f": 1}, "trees": 16, "simulations": 3000}
    hela.train(gj570d, "atmo2020pp", **options).retrieve(gj570d).save(tmp_path / "result.h5")
    retriever = hela.load(tmp_path / "result.h5").retriever
    assert "The range of av, 0 to 30, was cut to 0 to 20, where there are models." in retriever.simulator.notes
    assert retriever.posterior(retriever.mock(teff=900, logg=5, av=3)).quantile("av", 0.5) == pytest.approx(3, abs=1)
    assert hela.train(gj570d, "atmo2020pp", trees=1, simulations=500).simulator.names == ("teff", "logg", "f")


def test_a_new_prior_is_one_class_and_one_registration(build, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "robust", replace(methods.METHODS["robust"], prior=documented("LogTeffPrior")))
    teff = build("atmo2020pp").training_sets(4000, np.random.default_rng(0))[0].parameters[:, 0]
    assert np.median(teff) == pytest.approx(np.sqrt(400 * 1200), abs=30)

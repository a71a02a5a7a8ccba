import numpy as np
import pytest

import hela

SMALL = {"distance": 5.84, "wavelength_range": (1.2, 2.4), "trees": 32, "simulations": 4000, "mocks": 200}


def test_mocks_lie_where_the_grids_overlap(gj570d):
    own, other = hela.compare("atmo2020pp", ["atmo2020pp", "sonora-diamondback"], like=gj570d, **SMALL)
    assert (other.train, other.test, other.validation.names) == (
        "atmo2020pp",
        "sonora-diamondback",
        ("teff", "logg", "f"),
    )
    assert (other.validation.truth.min(axis=0) >= [900, 4, 0.5]).all()
    assert (other.validation.truth.max(axis=0) <= [1200, 5.5, 2]).all()
    assert own.validation.interval_score["teff"] < other.validation.interval_score["teff"]


def test_only_shared_parameters_are_scored(gj570d):
    (pair,) = hela.compare("sonora-diamondback", "atmo2020pp", like=gj570d, **SMALL)
    assert set(pair.summary()["r2"]) == {"teff", "logg", "f"}


def test_robust_holds_the_truth_on_another_grid_more_often_than_paper(gj570d):
    robust, paper = (
        hela.compare(
            "atmo2020pp",
            "bt-settl",
            like=gj570d,
            method=method,
            **SMALL | {"simulations": None, "trees": 96, "priors": {"f": (0.5, 2)}},
        )[0].validation
        for method in ("robust", "paper")
    )
    for name in ("teff", "f"):
        assert robust.coverage68[name] > max(0.6, paper.coverage68[name] + 0.05)


def test_grids_that_do_not_overlap_are_refused(gj570d):
    hot = hela.load_grid("sonora-diamondback")
    hot = type(hot)("hot", hot.wavelength, hot.flux, hot.parameter_names, hot.parameters + np.array([1000, 0, 0, 0]))
    with pytest.raises(hela.InputError, match="do not overlap"):
        hela.compare("atmo2020pp", hot, like=gj570d, **SMALL)


@pytest.mark.reference
def test_cutting_at_1_2_um_rescues_the_gravity(gj570d, reference_grids):
    settings = {"like": gj570d, "distance": 5.84, "method": "paper", "trees": 200}
    full, cut = (
        hela.compare("helios", ["sonora", "ames-cond"], wavelength_range=(low, 2.4), **settings) for low in (0.8, 1.2)
    )
    for before, after in zip(full, cut, strict=True):
        assert min(before.validation.r2["teff"], after.validation.r2["teff"]) > 0.9
        assert before.validation.r2["logg"] < 0
        assert after.validation.r2["logg"] > before.validation.r2["logg"] + 0.5

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hela
from hela.grids import checks
from hela.grids.report import BREAK_DEX, Report, review
from tests.grids.made_up import NODES, black_bodies


def test_black_bodies_hold_their_share_of_sigma_t4():
    grid = black_bodies([(teff, 0) for teff in (500, 1500, 4000)])
    ratio, covered = checks.bolometric_ratio(
        replace(grid, wavelength=grid.wavelength[50:200], flux=grid.flux[:, 50:200])
    )
    np.testing.assert_allclose(ratio, covered, rtol=1e-3)


@given(st.integers(0, 159), st.sampled_from([0.2, 5]))
def test_a_broken_model_is_found_and_its_neighbours_are_not_blamed(row, factor):
    grid = hela.load_grid("atmo2020pp")
    flux = grid.flux.copy()
    flux[row] *= factor
    before, after = (checks.neighbour_breaks(g) > BREAK_DEX for g in (grid, replace(grid, flux=flux)))
    assert after[row]
    assert set(np.flatnonzero(after & ~before)) <= {row}


def test_a_parameter_that_follows_gravity_makes_no_holes():
    report = Report()
    grid = review(replace(hela.load_grid("atmo2020pp"), priors={}), report)
    assert (grid.priors, report.hole_count) == ({"log_kzz": None}, 0)


def test_scattered_models_have_their_holes_counted_and_not_all_listed():
    nodes = np.random.default_rng(0).uniform((800, 4), (1100, 5), (300, 2))
    report = Report()
    review(black_bodies(nodes), report)
    assert (report.hole_count, len(report.holes)) == (300 * 299, 1000)


def test_without_teff_there_is_no_flux_check():
    report = Report()
    assert len(review(black_bodies(parameter_names=("a", "b")), report).flux) == len(NODES)
    assert "not checked" in report.text()


@pytest.mark.parametrize("name", ["bt-settl", "atmo2020pp", "sonora-diamondback"])
def test_real_grids_pass(name):
    report, grid = Report(), hela.load_grid(name)
    assert len(review(grid, report).flux) == len(grid.flux)
    assert not report.bolometric
    assert len(report.neighbour_breaks) < 0.01 * len(grid.flux)


@pytest.mark.reference
def test_the_known_holes_of_ames_cond(reference_grids):
    report = Report()
    review(hela.load_grid("ames-cond"), report)
    assert report.holes == ["teff = 200, logg = 5.5", "teff = 900, logg = 2.5"]

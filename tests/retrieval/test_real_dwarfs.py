"""The default retrieval: the grid auto, the evolutionary prior, and what a result says of itself."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hela
from hela import plots
from hela.batch.catalogue import read_catalogue
from hela.export.tables import latex_table
from hela.files import bundled
from hela.grids.tracks import JUPITER_MASSES_IN_SUN, evolved
from hela.plots.marks import Line


def retrieve(spectrum, *grids, **options):
    return hela.train(spectrum, *grids, **options).retrieve(spectrum)


def is_within_two_sigma(result, name, value, error):
    low, median, high = result.posterior.quantile(name, [0.16, 0.5, 0.84])
    return abs(value - median) < 2 * np.hypot(high - median if value > median else median - low, error)


def scaled(spectrum, factor):
    return replace(spectrum, flux=spectrum.flux * factor, error=spectrum.error * factor, calibration=None)


@pytest.fixture(scope="module")
def default(gj570d):
    return retrieve(gj570d, parallax=(171.2, 0.9))


def test_the_tracks_pass_through_their_table():
    table = np.loadtxt(bundled("assets/evolution/atmo2020.csv"), delimiter=",", skiprows=1)
    _, mass, age, teff, _, _, radius = table[len(table) // 2]
    found = evolved("atmo2020", np.array([mass * JUPITER_MASSES_IN_SUN]), np.array([age]), None)
    np.testing.assert_allclose(found[:, 0], [teff, radius])


def test_gj_570d_is_a_brown_dwarf_on_the_cold_grids(default):
    assert default.retriever.settings.distance == pytest.approx(5.841, abs=0.001)
    assert default.fit_check.messages == ()
    assert is_within_two_sigma(default, "mass", 33, 10)
    assert default.grid_shares["Sonora Diamondback"] < 0.05
    assert sum(default.grid_shares.values()) == pytest.approx(1, abs=0.01)
    assert "teff" not in default.posterior.mostly_prior


def test_held_out_intervals_hold_what_they_should(default):
    assert all(0.63 < share < 0.74 for share in default.validation.coverage68.values())


def test_a_known_age_sharpens_the_temperature_and_stays_mostly_prior(gj570d):
    result = retrieve(gj570d, distance=5.84, priors={"age": (2, 5)})
    assert np.ptp(result.posterior.quantile("teff", [0.16, 0.84])) < 80
    assert is_within_two_sigma(result, "teff", 771, 18)
    assert 2 <= result.posterior.samples["age"].min() < result.posterior.samples["age"].max() <= 5
    assert "age" in result.summary()["mostly_prior"]
    assert r"\dagger" in latex_table({"a": result})


def test_a_range_of_mass_bounds_the_samples(gj570d):
    masses = retrieve(gj570d, distance=5.84, priors={"mass": (40, 50)}, simulations=4000).posterior.samples["mass"]
    assert 40 <= masses.min() < masses.max() <= 50


def test_without_a_distance_it_is_estimated_and_follows_the_flux(gj570d, tmp_path):
    near = retrieve(gj570d, simulations=6000)
    assert is_within_two_sigma(near, "distance", 5.84, 0)
    far = near.retriever.retrieve(scaled(gj570d, 0.25)).posterior
    assert far.quantile("distance", 0.5) == pytest.approx(2 * near.posterior.quantile("distance", 0.5), rel=0.01)
    near.save(tmp_path / "near.h5")
    assert hela.load(tmp_path / "near.h5").summary() == near.summary()


@pytest.mark.parametrize(("factor", "words"), [(8, "brighter.*binary, youth"), (0.25, "fainter.*extinction")])
def test_a_brightness_that_evolution_cannot_give_is_pointed_out(default, factor, words):
    check = default.retriever.retrieve(default.retriever.mock(teff=1100, logg=5, f=0.85) * factor).fit_check
    assert pd.Series(check.messages).str.contains(f"evolution disagree.*{words}").any()


def test_a_doubled_band_is_named_with_a_mask_that_mends_it_and_reaches_the_table(gj570d):
    faulty = scaled(gj570d, np.where((gj570d.wavelength > 1.45) & (gj570d.wavelength < 1.8), 2, 1))
    result = retrieve(faulty, distance=5.84)
    low, high = map(float, result.fit_check.messages[0].split("mask ")[1].split(". ")[0].split(":"))
    assert 1.35 < low < 1.45 < 1.8 < high < 1.9
    assert not retrieve(faulty, distance=5.84, masks=[(low, high)]).fit_check.outside
    assert "Do not trust the posterior" in latex_table({"a": result})


def test_the_best_model_is_the_closest_and_the_band_is_narrow(default):
    best, error = default.best_fit, default.retriever.simulator.noise.error
    assert best.reduced_chi_square == pytest.approx(np.mean(((default.data - best.model) / error) ** 2), rel=0.5)
    peak = default.data.argmax()
    assert default.band[4, peak] / default.band[0, peak] < 1.8


@pytest.mark.parametrize("fault", ["hot pixel", "noisy edge"])
def test_a_bad_pixel_neither_moves_the_result_nor_flattens_the_plots(gj570d, default, fault):
    flux, error, peak = gj570d.flux.copy(), gj570d.error.copy(), gj570d.flux.max()
    if fault == "hot pixel":
        flux[np.abs(gj570d.wavelength - 1.7).argmin()] = 30 * peak
    else:
        flux[:12], error[:12] = 1000 * peak, 250 * peak
    bad = replace(gj570d, flux=flux, error=error)
    result = retrieve(bad, parallax=(171.2, 0.9))
    assert result.posterior.quantile("teff", 0.5) == pytest.approx(default.posterior.quantile("teff", 0.5), abs=30)
    assert not result.fit_check.outside
    assert any(("at 1.70" if fault == "hot pixel" else "so 12 were left out") in note for note in result.notes)
    assert plots.fit(result).y.high == pytest.approx(plots.fit(default).y.high, rel=0.2)
    assert plots.observed(bad).y.high == pytest.approx(plots.observed(gj570d).y.high, rel=0.2)


def test_the_line_of_a_spectrum_breaks_at_a_gap(gj570d):
    (line,) = (mark for mark in plots.observed(gj570d.only(np.abs(gj570d.wavelength - 1.9) > 0.1)).marks)
    assert isinstance(line, Line)
    assert np.isnan(line.y).sum() == 1


@pytest.mark.reference
@pytest.mark.parametrize(
    ("name", "quantity", "value", "error"), [("2MASS J23062928-0502285", "mass", 94, 2), ("TWA 29", "teff", 2375, 37)]
)
def test_a_star_and_a_young_dwarf(reference, name, quantity, value, error):
    row = pd.read_csv(reference / "dwarfs/reference.csv")["name"].tolist().index(name)
    entry = read_catalogue(reference / "dwarfs/catalogue.csv")[0][row]
    spectrum = hela.read_spectrum(entry.path, **entry.options)
    result = retrieve(spectrum, distance=entry.distance, distance_error=entry.distance_error)
    assert is_within_two_sigma(result, quantity, value, error)


@pytest.mark.reference
def test_the_noisy_edge_of_an_echelle_leaves_a_t9_dwarf_cold(reference):
    path = reference / "instruments/FIRE-ECHELLE_J0722-0540_Bochanski2011.csv"
    result = retrieve(hela.read_spectrum(path, flux_unit="F_lambda"))
    assert result.posterior.quantile("teff", 0.5) < 700


@pytest.mark.reference
def test_few_pixels_of_real_dwarfs_pass_for_hot(reference):
    files = pd.read_csv(reference / "dwarfs/catalogue.csv")["file"][::3]
    spectra = [hela.read_spectrum(reference / "dwarfs" / file, flux_unit="F_lambda") for file in files]
    assert sum(spectrum.is_hot.sum() for spectrum in spectra) < 0.2 * len(spectra)

from dataclasses import replace

import astropy.units as u
import numpy as np
import pytest
from astropy import constants

from hela import InputError, Spectrum, load_grid
from hela.request import request_for
from hela.simulators.assembly import build_simulator
from hela.simulators.effects.model_error import ModelError

THETA = np.array([[800, 5.0, 1.5]])


def simulator_of(spectrum, *grids, **settings):
    settings = {"distance": 5.84, "wavelength_range": (1.2, 2.4)} | settings
    return build_simulator(spectrum, request_for(grids or "atmo2020pp", **settings))


def test_a_model_is_the_diluted_surface_flux(gj570d):
    grid, simulator = load_grid("atmo2020pp"), simulator_of(gj570d)
    (surface,) = grid.flux[(grid.parameters[:, :3] == [800, 5, 0]).all(axis=1)]
    diluted = 1.5 * surface * float((constants.R_jup / (5.84 * u.pc)) ** 2)
    expected = np.interp(simulator.axis.values, grid.wavelength, diluted)
    np.testing.assert_allclose(
        simulator.signal(THETA)[0] * simulator.instrument.unit, expected, atol=0.005 * expected.max()
    )


def test_derived_quantities(gj570d):
    derived, radius = simulator_of(gj570d, radius=2).derived(THETA), 2 * 1.5**0.5 * u.R_jup
    luminosity = 4 * np.pi * radius**2 * constants.sigma_sb * (800 * u.K) ** 4
    assert derived["radius"] == pytest.approx(radius.value)
    assert derived["mass"] == pytest.approx((1e5 * u.cm / u.s**2 * radius**2 / constants.G).to_value(u.M_jup))
    assert derived["log_luminosity"] == pytest.approx(np.log10(luminosity.to_value(u.L_sun)))


def test_simulated_noise_is_that_of_noisy_spectra_after_the_same_blur(gj570d):
    spectrum, rng = replace(gj570d, calibration_error=0), np.random.default_rng(0)
    simulator = simulator_of(spectrum, method="ideal")
    simulated = simulator.simulate(THETA.repeat(2000, axis=0), rng)
    noisy = (replace(spectrum, flux=rng.normal(spectrum.flux, spectrum.error)) for _ in range(600))
    observed = np.array([simulator.instrument.observe(each, simulator.request, True)[1] for each in noisy])
    np.testing.assert_allclose(simulated.std(axis=0), simulator.noise.error, rtol=0.1)
    np.testing.assert_allclose(observed.std(axis=0), simulator.noise.error, rtol=0.15)
    neighbours = [np.diag(np.corrcoef(data.T), 1).mean() for data in (simulated, observed)]
    assert neighbours[0] == pytest.approx(neighbours[1], abs=0.02)
    assert neighbours[0] > 0.5


def test_the_flux_scale_carries_calibration_and_distance_errors(gj570d):
    simulator = simulator_of(gj570d, method="ideal", distance_error=0.3, wavelength_range=(1, 2.5))
    scale = simulator.simulate(THETA.repeat(3000, axis=0), np.random.default_rng(0)).mean(axis=1)
    assert np.log(scale).std() == pytest.approx(np.hypot(gj570d.calibration_error, 0.6 / 5.84), rel=0.05)


def test_paper_scales_the_noise_with_the_model_and_holds_whole_models_out(gj570d):
    simulator = simulator_of(replace(gj570d, resolution=None), method="paper")
    data = simulator.simulate(THETA.repeat(3000, axis=0), np.random.default_rng(0))
    expected = simulator.signal(THETA)[0] * simulator.instrument.error / np.abs(simulator.instrument.flux)
    np.testing.assert_allclose(data.std(axis=0), expected, rtol=0.1)
    training, held_out = (
        set(map(tuple, each.parameters[:, :2])) for each in simulator.training_sets(2000, np.random.default_rng(0))
    )
    assert (len(training), len(held_out), training & held_out) == (248, 62, set())  # 10 temperatures x 31 gravities


def test_a_pool_spans_its_grids_and_blends_where_they_overlap(gj570d):
    grids, unblurred = ("atmo2020pp", "sonora-diamondback"), replace(gj570d, resolution=None)
    pool, (cold, cloudy) = (
        simulator_of(unblurred, *grids, evolution=None),
        (simulator_of(unblurred, grid) for grid in grids),
    )
    assert [(each.name, each.low, each.high) for each in pool.prior.parameters][::2] == [
        ("teff", 400, 2400),
        ("f", 0.5, 2),
    ]
    np.testing.assert_allclose(pool.signal(THETA), cold.signal(THETA), rtol=1e-5)
    blend = np.sqrt(cold.signal(np.array([[1000, 5, 1.0]])) * cloudy.signal(np.array([[1000, 5, 4.5, 1]])))
    np.testing.assert_allclose(pool.signal(np.array([[1000, 5, 1.0]])), blend, rtol=1e-4)


def test_model_error_follows_the_local_peak_of_a_wide_spectrum():
    wavelength = np.geomspace(1, 12, 300)
    flux = np.tile(wavelength**-4, (500, 1)).astype(np.float32)
    departure = np.abs(np.log(ModelError(None, None, wavelength)(flux, {}, np.random.default_rng(0)) / flux))
    assert 0.05 < np.median(departure[:, -30:]) < 0.6


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"priors": {"f": 1}}, ("teff", "logg")),
        ({"priors": {"logg": 4.8, "feh": (-1, 0.3)}}, ("teff", "feh", "f")),
        ({"distance": None, "evolution": None}, ("teff", "logg")),
        ({"distance": None}, ("teff", "logg", "f")),
    ],
)
def test_parameters_are_free_or_fixed(gj570d, settings, names):
    simulator = simulator_of(gj570d, **settings)
    assert simulator.names == names
    assert np.isfinite(simulator.training_sets(100, np.random.default_rng(0))[0].data).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wavelength_range": (3, 4)}, "misses the spectrum"),
        ({"masks": [(1, 3)]}, "masks cover every pixel"),
        ({"wavelength_range": (1.2, 1.21)}, "pixels are left"),
        ({"priors": {"teff": (2000, 3000)}}, "spans teff = 400 to 1200"),
        ({"priors": {"gravity": 5}}, "no parameter 'gravity'"),
        ({"priors": {"f": 0}}, "no model at 0"),
        ({"priors": {"teff": 800, "logg": 5, "f": 1}}, "nothing to retrieve"),
        ({"distance": -1}, "distance must be"),
        ({"wavelength_range": (2, 1)}, "lower end first"),
        ({"method": "best"}, "robust, paper, ideal"),
    ],
)
def test_bad_settings_name_their_cause(gj570d, settings, message):
    with pytest.raises(InputError, match=message):
        simulator_of(gj570d, **settings)


@pytest.mark.parametrize(("factor", "message"), [(2e14, "normalised"), (1e3, "too bright"), (1e-9, "too faint")])
def test_an_impossible_flux_scale_is_refused_unless_overridden(gj570d, factor, message):
    spectrum = Spectrum(gj570d.wavelength, gj570d.flux * factor, gj570d.error * factor)
    with pytest.raises(InputError, match=message):
        simulator_of(spectrum)
    assert simulator_of(spectrum, check_flux_scale=False).instrument.distance == 5.84


def test_priors_that_the_grid_hardly_fills_are_pointed_out(gj570d):
    assert simulator_of(gj570d, "bt-settl").model.notes == ()
    (note,) = simulator_of(gj570d, "bt-settl", priors={"feh": (-4, 0.5)}).model.notes
    assert "There are models for only" in note

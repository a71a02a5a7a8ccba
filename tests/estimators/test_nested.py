from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from hela.baselines import prepare
from hela.errors import InputError
from hela.estimators import nested
from hela.estimators.estimator import ONE_SIGMA, weighted_quantiles
from hela.request import request_for
from hela.settings import Settings
from hela.simulators.assembly import build_simulator
from hela.simulators.dataset_files import dataset_from_uploads
from hela.threads import serial_blas
from tests.simulators.made_up_dataset import dataset_files


@pytest.fixture(scope="module")
def noisy(gj570d):
    """Unblurred, so that its pixels are independent, and noisy enough for a posterior that spans several nodes."""
    spectrum = replace(gj570d, error=30 * gj570d.error, resolution=None, calibration_error=0.0)
    settings = request_for("atmo2020pp", method="ideal", distance=5.84, wavelength_range=(1.2, 2.4), priors={"f": 1})
    simulator = build_simulator(spectrum, settings)
    return simulator, simulator.simulate(np.array([[760, 4.9]]), np.random.default_rng(0))[0]


def test_it_agrees_with_brute_force_on_two_parameters(noisy):
    simulator, data = noisy
    theta = np.stack(np.meshgrid(np.linspace(600, 900, 250), np.linspace(*simulator.prior.bounds[:, 1], 200)), -1)
    theta = theta.reshape(-1, 2)[simulator.prior.covers(theta.reshape(-1, 2))]
    chi_square = np.sum(((data - simulator.signal(theta)) / simulator.noise.error) ** 2, axis=1)
    exact = weighted_quantiles(theta, np.exp((chi_square.min() - chi_square) / 2), ONE_SIGMA)

    posterior = prepare("nested", simulator, simulator.request).posterior(data)
    found = weighted_quantiles(posterior.theta, posterior.weights, ONE_SIGMA)
    assert (np.abs(found - exact) < 0.1 * (exact[2] - exact[0])).all()


@serial_blas()
def test_the_flux_scale_is_integrated_out(noisy):
    simulator, data = replace(noisy[0], noise=replace(noisy[0].noise, scale_error=0.1)), noisy[1]
    theta = np.array([[760, 4.9], [800, 4.5], [700, 5.2]])
    exact = [
        multivariate_normal.logpdf(data, model, np.diag(simulator.noise.error**2) + 0.01 * np.outer(model, model))
        for model in simulator.signal(theta).astype(float)
    ]
    assert np.diff(simulator.log_likelihood(theta, data)) == pytest.approx(np.diff(exact), abs=1e-3)


@pytest.mark.parametrize("distance", [5.84, None])
def test_the_likelihood_is_honest_about_blurred_noise(dwarf, distance):
    """Then twice the drop from the best fit to the truth is a chi-square of one degree, whose mean is 1."""
    simulator = dwarf(method="ideal", distance=distance, priors={"f": 1, "logg": 5.0} if distance else {"logg": 5.0})
    likelihood, teff = simulator.log_likelihood, np.linspace(720, 780, 121)[:, None]
    mocks = simulator.simulate(np.full((100, 1), 750.0), np.random.default_rng(0))
    with serial_blas():
        drops = [2 * (values.max() - values[60]) for values in (likelihood(teff, data) for data in mocks)]
    assert np.mean(drops) == pytest.approx(1, abs=0.4)


def test_a_seed_fixes_the_result_and_progress_rises(noisy):
    fractions = []
    first, again, other = (
        prepare("nested", noisy[0], noisy[0].request, seed=seed, live_points=30) for seed in (1, 1, 2)
    )
    summary = first.posterior(noisy[1], lambda stage, fraction: fractions.append(fraction)).summary()
    assert summary == again.posterior(noisy[1]).summary() != other.posterior(noisy[1]).summary()
    assert fractions == sorted(fractions)
    assert fractions[0] == 0 < fractions[-1] <= 1


def test_it_stops_when_asked(noisy):
    def stop(stage, fraction):
        if fraction > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        prepare("nested", noisy[0], noisy[0].request).posterior(noisy[1], stop)


def test_no_sample_falls_in_a_hole(gj570d):
    simulator = build_simulator(gj570d, request_for("bt-settl", distance=5.84, wavelength_range=(1.2, 2.4)))
    posterior = prepare("nested", simulator, simulator.request, live_points=50).posterior(gj570d)
    assert simulator.prior.covers(posterior.theta).all()
    assert "radius" in posterior.samples


def test_refusals(noisy, monkeypatch):
    with pytest.raises(InputError, match="a dataset has neither"):
        prepare("nested", dataset_from_uploads(dataset_files()), Settings())
    with pytest.raises(InputError, match="one of forest, nested"):
        prepare("mcmc", noisy[0], noisy[0].request)
    with pytest.raises(InputError, match="finite numbers"):
        prepare("nested", noisy[0], noisy[0].request).posterior(noisy[1][1:])
    monkeypatch.setattr(nested, "MOST_PROPOSALS", 500)
    with pytest.raises(InputError, match="did not converge"):
        prepare("nested", noisy[0], noisy[0].request).posterior(noisy[1])

import numpy as np
import pytest
from scipy import stats

from hela.retrieval.posterior import Posterior
from hela.retrieval.validation import LEVELS, Validation


def gaussian_posteriors(claimed_sigma):
    rng = np.random.default_rng(0)
    centre = rng.normal(0, 3, (20_000, 1))
    quantiles = centre[:, :, None] + claimed_sigma * stats.norm.ppf(LEVELS)
    return Validation(("x",), centre + rng.normal(size=centre.shape), centre, quantiles)


def test_honest_gaussian_posteriors_give_the_known_figures():
    validation, z = gaussian_posteriors(1), stats.norm.ppf(0.84)
    assert validation.r2["x"] == pytest.approx(0.9, abs=0.01)
    assert validation.coverage68["x"] == pytest.approx(0.68, abs=0.01)
    assert validation.interval_score["x"] == pytest.approx(4 / 0.32 * stats.norm.pdf(z), rel=0.02)
    nominal, held = validation.coverage_curve()
    np.testing.assert_allclose(held[0], nominal, atol=0.015)
    assert stats.kstest(validation.ranks()[:, 0], "uniform").statistic < 0.015


@pytest.mark.parametrize("claimed_sigma", [0.5, 2])
def test_wrong_error_bars_score_worse(claimed_sigma):
    assert gaussian_posteriors(claimed_sigma).interval_score["x"] > 1.1 * gaussian_posteriors(1).interval_score["x"]


def test_posterior_quantiles_and_resampling_follow_the_weights():
    posterior = Posterior((), {"x": np.array([3.0, 1.0, 2.0])}, np.array([0.7, 0.1, 0.2]))
    assert posterior.summary() == {"x": {"p16": 2, "median": 3, "p84": 3}}
    assert np.bincount(posterior.resample(10)).tolist() == [7, 1, 2]

import numpy as np
import pytest

from hela.baselines.paper import network_trials, noise_trials, published_retriever


@pytest.fixture(scope="module")
def retriever():
    return published_retriever(trees=16, simulations=1200, species="ions")


def test_cauchy_noise_misleads_a_gaussian_likelihood(retriever):
    gaussian, cauchy = (trial.validations["nested"] for trial in noise_trials(retriever, 2, live_points=40))
    np.testing.assert_array_equal(gaussian.truth, cauchy.truth)
    assert cauchy.interval_score["temperature"] > 3 * gaussian.interval_score["temperature"]


def test_the_networks_meet_the_forest_on_the_same_mocks(retriever):
    trials = list(network_trials(retriever, 5, steps=20))
    assert [trial.case for trial in trials] == ["Held-out models", "5100 K, log M = 1.0", "4200 K, log M = 1.9"]
    assert trials[2].validations["network"].truth.tolist() == [[4200, 1.9]] * 5
    held_out, example = ({(row["method"], row["parameter"]): row for row in trial.rows()} for trial in trials[:2])
    assert held_out["forest", "temperature"]["r2"] == retriever.validation.r2["temperature"]
    assert example["forest", "temperature"]["r2"] is held_out["network", "temperature"]["coverage68"] is None

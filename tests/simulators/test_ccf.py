from dataclasses import replace

import numpy as np
import pytest

from hela import InputError
from hela.estimators.features import features_of
from hela.estimators.forest import growth_of
from hela.estimators.steps import transform
from hela.estimators.summaries import estimate_step
from hela.highres.mock import mock_kelt9b, mock_transit
from hela.highres.setup import Instrument, Planet
from hela.request import request_for
from hela.simulators.assembly import assemble, build_simulator


@pytest.fixture(scope="module")
def example():
    return mock_kelt9b()


def simulator(spectrum, **settings):
    return build_simulator(spectrum, request_for("ccf", **settings))


@pytest.fixture(scope="module")
def robust(example):
    return simulator(example)


@pytest.fixture(scope="module")
def paper(example):
    return simulator(example, method="paper")


def noise_of(simulator, tails="gaussian", n=1500):
    theta = np.tile([4500.0, 0.5], (n, 1))
    return simulator.simulate(theta, np.random.default_rng(0), tails) - simulator.signal(theta)


def test_example_needs_no_build(example):
    stages = set()
    build_simulator(replace(example, flux=example.flux + 1e-4), request_for("ccf"), lambda stage, _: stages.add(stage))
    assert stages
    assert not any("961" in stage for stage in stages)


def test_axis_describes_each_point(robust):
    details = robust.axis.details
    assert len(robust.axis.values) == 2624
    assert [details[name][700] for name in ("species", "template", "velocity")] == ["Fe+", "3000 K, log M 0", -17]


def test_paper_draws_independent_noise_and_robust_correlated(paper, robust):
    for each, neighbours in (
        (paper, 0),
        (robust, 0.9),
        (assemble(paper.request.replace(method="ideal"), paper.instrument, paper.model), 0.9),
    ):
        noise = noise_of(each) / each.noise.error
        np.testing.assert_allclose(noise.std(axis=0), 1, atol=0.08)
        assert (noise[:, 20::41] * noise[:, 21::41]).mean() == pytest.approx(neighbours, abs=0.1)


def test_whitened_noise_is_white(robust):
    whitened = robust.noise.whiten(noise_of(robust))
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(whitened.shape[1]), atol=0.12)


def test_cauchy_noise_has_the_errors_as_its_scale(paper, robust):
    for each in (paper, robust):
        noise = np.abs(noise_of(each, "cauchy") / each.noise.error)
        np.testing.assert_allclose(np.quantile(noise, [0.5, 0.9]), [1, 6.31], rtol=0.2)


def test_published_split(paper):
    training, testing = paper.model.split_nodes(None)
    assert (len(training), len(testing), paper.usual_simulations, growth_of(paper, paper.request).trees) == (
        541,
        420,
        64_920,
        1000,
    )
    assert (testing > paper.prior.bounds[0]).all()
    assert (testing < paper.prior.bounds[1]).all()
    made, held_out = paper.training_sets(2 * 541, np.random.default_rng(0))
    assert set(np.unique(made.parameters, axis=0, return_counts=True)[1]) == {2}
    assert not set(map(tuple, made.parameters)) & set(map(tuple, held_out.parameters))


def test_a_selection_is_that_part_of_the_whole(example, robust):
    ions = simulator(example, species="ions")
    own = np.isin(robust.axis.details["species"], ["Fe+", "Ti+"])
    theta = np.array([[4444.0, 0.3]])
    np.testing.assert_array_equal(ions.instrument.data, robust.instrument.data[own])
    np.testing.assert_allclose(ions.signal(theta), robust.signal(theta)[:, own], atol=1e-3)
    part, whole = ions.model.table.correlation_factor, robust.model.table.correlation_factor[own]
    np.testing.assert_allclose(part @ part.T, whole @ whole.T, atol=1e-5)
    assert list(features_of(ions).statistics.regions) == ["Fe+", "Ti+"]


def test_priors_free_fix_and_clip(example):
    chosen = simulator(example, priors={"temperature": (2000, 4000), "log_metallicity": 1, "vsys": (-5, 5)})
    assert chosen.names == ("temperature", "vsys")
    np.testing.assert_array_equal(chosen.prior.bounds, [[3000, -5], [4000, 5]])
    at_rest, redshifted = chosen.signal(np.array([[3500.0, 0], [3500, 4]])).reshape(2, 64, 41)
    np.testing.assert_allclose(redshifted[:, 4:], at_rest[:, :-4], atol=1e-2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"priors": {"teff": 4000}}, "no parameter 'teff'"),
        ({"priors": {"temperature": 2000}}, "3000 to 6000"),
        ({"priors": {"temperature": 4000, "log_metallicity": 0}}, "nothing to retrieve"),
        ({"wavelength_range": (1.2, 2.4)}, "misses the spectrum"),
        ({"wavelength_range": (0.688, 0.6895)}, "no line of"),
        ({"wavelength_range": (0.45, 0.46), "planet": {"mass": 0.05}}, "cannot hold any"),
        ({"wavelength_range": (0.45, 0.46), "direct": True}, "between 400 and 410"),
        ({"direct": True, "species": "ions"}, "no choice of species"),
    ],
)
def test_impossible_settings_are_refused(example, settings, cause):
    with pytest.raises(InputError, match=cause):
        simulator(example, **settings)


def test_a_brown_dwarf_is_refused(gj570d):
    with pytest.raises(InputError, match="high-resolution"):
        simulator(gj570d)


def test_noise_follows_the_scatter_and_not_the_stated_errors(example, robust):
    understated = simulator(replace(example, error=example.error / 3))
    np.testing.assert_allclose(understated.noise.error, robust.noise.error, rtol=1e-3)


def test_a_noise_free_model_keeps_its_errors(example, robust):
    clean = simulator(replace(mock_transit(4100, 0, instrument=Instrument(noise=1)), error=example.error))
    assert "errors were kept" in clean.notes[-1]
    np.testing.assert_allclose(clean.noise.error, robust.noise.error, rtol=0.1)
    np.testing.assert_allclose(clean.instrument.data, clean.signal(np.array([[4100, 0]]))[0], atol=1)


def test_another_spectrum_must_share_the_pixels(example, robust):
    with pytest.raises(InputError, match="not on the pixels"):
        robust.instrument.observe(replace(example, wavelength=example.wavelength + 3e-7), robust.request, False)


def test_only_an_excess_draws_a_caution(robust, paper):
    medians = {"temperature": 6000, "log_metallicity": 0}
    for each in (robust, paper):
        hottest = each.simulate(np.tile([6000.0, 0.5], (30, 1)), np.random.default_rng(0))
        assert not any(each.cautions(data, medians) for data in hottest)
        (caution,) = each.cautions(hottest[0] * np.where(each.axis.details["species"] == "Fe+", 2, 1), medians)
        assert caution.startswith("Fe+ is stronger than in any model")
        assert "temperature cannot be trusted" in caution


def test_an_unbound_median_draws_a_caution(robust):
    light = replace(robust.model, planet=Planet(mass=1))
    assert "cannot hold" in light.cautions(robust.instrument.data, {"temperature": 6000, "log_metallicity": -1})[0]


def test_estimator_inverts_a_curved_surface_more_finely_than_its_anchors():
    def surface(theta):
        return np.float32(300 * np.column_stack([theta[:, 0], np.sin(3 * theta[:, 1]), np.cos(3 * theta[:, 1])]))

    theta = np.random.default_rng(0).uniform(0.05, 0.95, (200, 2))
    estimates = transform([estimate_step(surface, np.array([[0.0, 0], [1, 1]]))], surface(theta))
    np.testing.assert_allclose(estimates, theta, atol=0.002)  # the anchors lie 0.02 apart

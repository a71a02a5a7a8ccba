import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg

import hela
from hela.highres.mock import mock_kelt9b, mock_transit
from hela.highres.setup import Instrument
from hela.retrieval.storage import load
from hela.spectra.spectrum import air_to_vacuum

SMALL = {"trees": 64, "simulations": 5000}


@pytest.fixture(scope="module")
def example():
    return mock_kelt9b()


@pytest.fixture(scope="module")
def robust(example):
    return hela.train(example, ["ccf"], **SMALL)


def holds(posterior, **truth):
    return all(
        posterior.quantile(name, 0.025) <= value <= posterior.quantile(name, 0.975) for name, value in truth.items()
    )


def test_robust_recovers_the_example(example, robust):
    result = robust.retrieve(example)
    assert holds(result.posterior, temperature=4100, log_metallicity=0)
    assert robust.validation.r2["temperature"] > 0.97
    assert robust.validation.r2["log_metallicity"] > 0.94
    assert result.fit_check.messages == ()
    assert "not an observation" in json.dumps(result.summary())


def test_ions_tell_the_temperature_and_neutrals_the_metallicity(robust):
    is_ion = np.char.endswith(robust.simulator.axis.details["species"], "+")
    assert robust.importances["temperature"][is_ion].sum() > 0.5
    assert robust.importances["log_metallicity"][~is_ion].sum() > 0.5


def test_fit_check_seldom_flags_simulations(robust):
    rng = np.random.default_rng(1)
    fresh = robust.simulator.run(robust.simulator.prior.draw(1500, rng), rng).data
    assert robust.checker.is_outside(fresh).mean() <= 0.05


def test_saved_retriever_gives_the_same_posterior_of_another_spectrum(robust, tmp_path):
    other = mock_transit(5200, 0.7, seed=1)
    robust.save(tmp_path / "ccf.h5")
    before, after = robust.posterior(other), load(tmp_path / "ccf.h5").posterior(other)
    assert holds(before, temperature=5200, log_metallicity=0.7)
    np.testing.assert_array_equal(before.theta, after.theta)
    np.testing.assert_array_equal(before.weights, after.weights)


def test_ideal_is_as_narrow_as_the_exact_posterior(example):
    ideal = hela.train(example, ["ccf"], method="ideal", **SMALL)
    simulator, mocks = ideal.simulator, ideal.held_out[:300]
    axes = np.linspace(*simulator.prior.bounds, 61).T
    theta = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    factor = simulator.model.table.correlation_factor * np.float32(simulator.noise.error)[:, None]
    models, data = (
        linalg.solve_triangular(factor, each.T, lower=True) for each in (simulator.signal(theta), mocks.data)
    )
    log_likelihood = data.T @ models - (models**2).sum(axis=0) / 2
    exact = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True)).reshape(-1, 61, 61)
    validation = ideal.validate(mocks)
    for name, axis, marginals in zip(simulator.names, axes, (exact.sum(axis=2), exact.sum(axis=1)), strict=True):
        cumulative = (marginals.cumsum(axis=1) - marginals / 2) / marginals.sum(axis=1, keepdims=True)
        width = np.median([np.ptp(np.interp([0.16, 0.84], each, axis)) for each in cumulative])
        assert validation.width68[name] < 1.3 * width
        assert 0.58 < validation.coverage68[name] < 0.78


def test_vsys_is_recovered(example):
    retriever = hela.train(example, ["ccf"], priors={"vsys": (-10, 10), "delta_kp": (0, 60)}, **SMALL)
    assert retriever.validation.r2["vsys"] > 0.95


def test_paper_works_on_sequences_and_shows_the_degeneracy(example):
    paper = hela.train(example, ["ccf"], method="paper", trees=64, simulations=541 * 12)
    assert paper.validation.r2["temperature"] > 0.97
    assert paper.validation.r2["log_metallicity"] > 0.8
    posteriors = [paper.posterior(paper.mock(temperature=3200, log_metallicity=1.9, seed=seed)) for seed in range(20)]
    low, middle, high = sum(
        np.histogram(each.samples["log_metallicity"], [-1, 0.3, 1.3, 2], weights=each.weights / 20)[0]
        for each in posteriors
    )
    assert high > low > max(0.05, 3 * middle)


def test_direct_retrieval_fails(example, tmp_path):
    direct = hela.train(example, ["ccf"], method="paper", direct=True, trees=32, simulations=541 * 3)
    assert len(direct.simulator.axis.values) == pytest.approx(10_000, abs=1)
    assert max(direct.validation.r2.values()) < 0.3
    result = direct.retrieve(example)
    result.save(tmp_path / "direct.h5")
    np.testing.assert_array_equal(
        load(tmp_path / "direct.h5").retriever.posterior(example).theta, result.posterior.theta
    )


def test_own_pixels_are_built_with_progress_and_can_be_stopped():
    """A normalised flux in vacuum, from another instrument, with a mask over garbage."""
    instrument = Instrument(resolution=70_000, coverage=(0.425, 0.435), pixel_width=0.017, noise=150)
    mock = mock_transit(5100, 0.6, instrument=instrument)
    vacuum = air_to_vacuum(mock.wavelength)
    flux = np.where((vacuum > 0.4301) & (vacuum < 0.4309), 7, 1 - mock.flux)
    spectrum, settings = replace(mock, wavelength=vacuum, flux=flux, medium=None), {"masks": [(0.43, 0.431)], **SMALL}

    def stop(stage, fraction):
        if "961" in stage and fraction > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        hela.train(spectrum, "ccf", progress=stop, **settings)
    reports = []
    retriever = hela.train(spectrum, "ccf", progress=lambda *report: reports.append(report), **settings)
    assert len([fraction for stage, fraction in reports if "961" in stage]) > 30
    result = retriever.retrieve(spectrum)
    assert holds(result.posterior, temperature=5100, log_metallicity=0.6)
    assert retriever.validation.r2["temperature"] > 0.95
    assert any("in vacuum" in note and "pointing down" in note for note in result.notes)


@pytest.mark.reference
def test_kelt9b_has_more_ionised_iron_than_any_model(reference):
    spectrum = hela.read_spectrum(reference / "kelt9b/harpsn_stack.fits")
    result = hela.train(spectrum, ["ccf"]).retrieve(spectrum)
    assert result.posterior.quantile("temperature", 0.5) > 5800
    assert "temperature" in result.fit_check.edges
    assert "Fe+" in result.fit_check.regions
    assert "Fe+ is stronger than in any model" in result.fit_check.messages[-1]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        (lambda mock: {"error": 3 * mock.error}, {}, "noise of .* is 3 times"),
        (lambda mock: {"resolution": 50_000}, {}, "resolving power"),
        (lambda mock: {}, {"distance": 200}, "only to brown dwarfs"),
    ],
)
def test_an_unlike_spectrum_is_refused(example, robust, changes, options, message):
    with pytest.raises(hela.InputError, match=message):
        robust.retrieve(replace(example, **changes(example)), **options)

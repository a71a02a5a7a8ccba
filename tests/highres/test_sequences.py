from dataclasses import replace

import numpy as np
import pytest

from hela.highres.correlation import TEMPLATES, VELOCITIES, Correlator, templates
from hela.highres.instrument import Pixels
from hela.highres.sequences import LENGTH, RIDGE, model_spectra, noise_covariance
from hela.highres.setup import SPECIES, Instrument, Planet
from hela.highres.store import SHIPPED, sequence_grid
from hela.highres.wavelengths import LIGHT_SPEED

PLANET, HARPS = Planet(), Instrument()


@pytest.fixture(scope="module")
def harps():
    return Pixels.of(HARPS)


@pytest.fixture(scope="module")
def shipped(harps):
    return sequence_grid(PLANET, HARPS, harps)


@pytest.fixture(scope="module")
def sequences_of(harps):
    correlate = Correlator(templates(PLANET, harps.lattice), 20)
    sums = correlate(harps.coverage)
    return lambda spectra: 1e6 * (correlate(harps.filtered_on_lattice(spectra)) / sums).reshape(-1, LENGTH)


def test_shipped_grid_is_small():
    assert SHIPPED.stat().st_size < 10e6


@pytest.mark.parametrize(
    ("temperature", "log_metallicity", "ppm"), [(3000, 2, 0.02), (4100, 0, 0.02), (6000, -1, 0.02), (4650, 1.23, 0.1)]
)
def test_shipped_sequences_match_the_code(harps, shipped, sequences_of, temperature, log_metallicity, ppm):
    computed = sequences_of(model_spectra(PLANET, HARPS, harps, temperature)([log_metallicity]))
    np.testing.assert_allclose(shipped(np.array([[temperature, log_metallicity]])), computed, atol=ppm)


def test_shipped_covariance_matches_the_code(harps, shipped):
    sample = [5, 58]
    points = np.arange(LENGTH).reshape(64, -1)[sample].ravel()
    covariance = noise_covariance(harps, templates(PLANET, harps.lattice)[sample])
    noise, factor = shipped.noise[points] / 1e6, shipped.correlation_factor[points]
    np.testing.assert_allclose(noise, np.sqrt(np.diag(covariance)), rtol=1e-4)
    np.testing.assert_allclose(factor @ factor.T, covariance / np.outer(noise, noise), atol=2 * RIDGE)


def test_velocities_equal_shifting_the_spectrum(harps, shipped, sequences_of):
    vsys, delta_kp = 6.3, 47.0
    spectrum = model_spectra(PLANET, HARPS, harps, 5000)([0.5])[:, 0]
    shifts = vsys + delta_kp * np.sin(PLANET.transit_phase * np.linspace(-39 / 40, 39 / 40, 40))
    stack = np.mean(
        [np.interp(harps.wavelength / (1 + v / LIGHT_SPEED), harps.wavelength, spectrum) for v in shifts], 0
    )
    expected = sequences_of(np.float32(stack)[:, None])
    found = shipped(np.array([[5000, 0.5, vsys, delta_kp]]))
    np.testing.assert_allclose(found, expected, atol=0.005 * expected.max())


def test_peaks_are_near_an_independent_calculation(shipped):
    """That one's peaks lie between ours for a rotating ring and for a rotating disc."""
    expected = {4000: (199, 227, 119, 321), 5000: (176, 531, 67, 588), 6000: (166, 817, 38, 775)}
    rows = [TEMPLATES.index((species, 4000, 0)) for species in SPECIES]
    for temperature, peaks in expected.items():
        found = shipped(np.array([[temperature, 0]])).reshape(64, -1)[rows].max(axis=1)
        np.testing.assert_allclose(found, peaks, rtol=0.25)


def test_cool_iron_peak_turns_over_at_high_metallicity(shipped):
    metallicities = np.linspace(-1, 2, 31)
    sequences = shipped(np.column_stack([np.full(31, 3000), metallicities])).reshape(31, 64, -1)
    assert 0.7 <= metallicities[sequences[:, TEMPLATES.index(("Fe", 4000, 0))].max(axis=1).argmax()] <= 1.3


@pytest.fixture(scope="module")
def ragged():
    """Pixels with a gap and rough errors; two templates; and their CCF weights as the definition gives them."""
    pixels = Pixels.of(Instrument(coverage=(0.43, 0.434)))
    wavelength = np.delete(pixels.wavelength, slice(700, 1000))
    pixels = replace(pixels, wavelength=wavelength, error=np.random.default_rng(0).uniform(1e-3, 4e-3, len(wavelength)))
    shapes = templates(PLANET, pixels.lattice)[[5, 58]]
    at_rest = wavelength * np.exp(-VELOCITIES[:, None] / LIGHT_SPEED)
    weights = np.concatenate([np.interp(at_rest, pixels.lattice.wavelength, shape) for shape in shapes])
    return pixels, shapes, weights / weights.sum(axis=1, keepdims=True)


def test_correlator_equals_the_definition(ragged):
    pixels, shapes, weights = ragged
    spectrum = np.random.default_rng(1).normal(size=(len(pixels.error), 1)).astype(np.float32)
    correlate = Correlator(shapes, 20)
    found = correlate(pixels.filtered_on_lattice(spectrum)) / correlate(pixels.coverage)
    np.testing.assert_allclose(found.ravel(), weights @ pixels.high_pass(spectrum)[:, 0], atol=1e-5)


def test_covariance_matches_monte_carlo(ragged):
    pixels, shapes, weights = ragged
    draws = 4000
    noisy = np.random.default_rng(2).normal(size=(len(pixels.error), draws)) * pixels.error[:, None]
    covariance = noise_covariance(pixels, shapes)
    scale = np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    sampled = np.cov(weights @ pixels.high_pass(noisy))
    np.testing.assert_allclose(sampled / scale, covariance / scale, atol=5 * np.sqrt(2 / draws))
    exact = pixels.high_pass_transposed(weights.T) * pixels.error[:, None]
    np.testing.assert_allclose(exact.T @ exact / scale, covariance / scale, atol=1e-4)

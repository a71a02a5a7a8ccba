from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from hela import InputError, Spectrum
from hela.highres.correlation import templates
from hela.highres.mock import mock_kelt9b, mock_transit
from hela.highres.scan import PROBES, Scan
from hela.highres.sequences import model_spectra, noise_covariance
from hela.highres.setup import Conventions, Instrument, Planet
from hela.highres.transmission import Transmission
from hela.highres.wavelengths import LIGHT_SPEED
from hela.spectra.spectrum import air_to_vacuum

PLANET, BLUE = Planet(), Instrument(coverage=(0.42, 0.46), noise=300)


def observe(spectrum, **conventions):
    return Transmission.of(spectrum, PLANET, BLUE, Conventions(**conventions))


@pytest.fixture(scope="module")
def mock():
    return mock_transit(5000, 0, instrument=BLUE)


@pytest.fixture(scope="module")
def sequence(mock):
    return observe(mock).sequence(PLANET)


def test_example_says_that_it_is_a_mock():
    example = mock_kelt9b()
    assert example.name == "Mock KELT-9b"
    assert "not an observation" in example.notes[0]


@pytest.mark.parametrize(
    ("resave", "expected"),
    [
        (lambda s: {"medium": None}, ("air", "up", "fraction")),
        (lambda s: {"wavelength": air_to_vacuum(s.wavelength), "medium": None}, ("vacuum", "up", "fraction")),
        (lambda s: {"wavelength": air_to_vacuum(s.wavelength), "medium": "vacuum"}, ("vacuum", "up", "fraction")),
        (lambda s: {"flux": 1 - s.flux}, ("air", "down", "fraction")),
        (lambda s: {"flux": s.flux.mean() - s.flux}, ("air", "down", "fraction")),
        (lambda s: {"flux": s.flux * 1e6, "error": s.error * 1e6}, ("air", "up", "ppm")),
        (lambda s: {"flux": 100 - s.flux * 100, "error": s.error * 100}, ("air", "down", "percent")),
    ],
)
def test_each_convention_gives_the_same_sequence(mock, sequence, resave, expected):
    observation = observe(replace(mock, **resave(mock)))
    assert tuple(observation.conventions.values().values()) == expected
    assert f"in {expected[0]}" in observation.notes[0]
    np.testing.assert_allclose(observation.sequence(PLANET), sequence, atol=0.01)


def test_depths_in_percent_need_their_unit(mock, sequence):
    percent = replace(mock, flux=mock.flux * 100, error=mock.error * 100)
    with pytest.raises(InputError, match="depth_unit"):
        observe(percent)
    np.testing.assert_allclose(observe(percent, depth_unit="percent").sequence(PLANET), sequence, atol=0.01)


def test_a_unit_applied_twice_is_refused(mock):
    with pytest.raises(InputError, match="already applied"):
        observe(mock, depth_unit="ppm")


def test_the_users_conventions_win_and_are_questioned(mock, sequence):
    upside_down = observe(mock, absorption="down")
    np.testing.assert_allclose(upside_down.sequence(PLANET), -sequence)
    assert "other way" in upside_down.notes[-1]
    assert "does not describe" in observe(mock, medium="vacuum").notes[-1]


def test_wrongly_stated_medium_is_refused(mock):
    with pytest.raises(InputError, match="set medium to air"):
        observe(replace(mock, medium="vacuum"))


def test_spectrum_outside_the_planets_frame_is_refused(mock):
    with pytest.raises(InputError, match="planet's frame"):
        observe(replace(mock, wavelength=mock.wavelength * (1 - 40 / LIGHT_SPEED)))


def test_noise_alone_is_no_detection(mock):
    noise = replace(mock, flux=np.random.default_rng(0).normal(0, mock.error), medium=None)
    observation = observe(noise)
    assert "a guess" in observation.notes[0]
    assert "not detected" in observation.notes[1]


def test_pixels_flagged_by_a_huge_error_are_left_out(mock, sequence):
    flagged = np.arange(len(mock)) % 5000 == 77
    observation = observe(replace(mock, flux=np.where(flagged, 50, mock.flux), error=np.where(flagged, 99, mock.error)))
    assert "Left out 8 pixels" in observation.notes[0]
    np.testing.assert_allclose(observation.sequence(PLANET), sequence, atol=10)


@pytest.mark.parametrize(
    ("wavelength", "cause"),
    [
        (np.linspace(1, 2, 5000), "has 0 there"),
        (np.linspace(0.4, 0.7, 2000), "km/s wide"),
        (np.linspace(0.4, 0.7, 1_000_001), "Bin it"),
    ],
)
def test_other_kinds_of_spectra_are_refused(wavelength, cause):
    with pytest.raises(InputError, match=cause):
        observe(Spectrum(wavelength, np.ones_like(wavelength), np.full_like(wavelength, 1e-3)))


@pytest.mark.parametrize("smoothing", [0, 1])
def test_off_peak_scatter_is_the_true_noise_despite_a_strong_signal(mock, smoothing):
    pixels = observe(mock).pixels
    model = model_spectra(PLANET, BLUE, pixels, 6000)([0])[:, 0]
    noise = 2 * np.random.default_rng(0).normal(0, pixels.error)
    if smoothing:  # resampling shrinks the scatter a pixel by half, and that of a CCF hardly at all
        noise = gaussian_filter1d(noise, smoothing)
    formal = np.sqrt(np.diag(noise_covariance(pixels, templates(PLANET, pixels.lattice)[PROBES])))[20::41]
    scatter = Scan(PLANET, BLUE, pixels).scatter(np.float32(3 * model + noise), model)
    np.testing.assert_allclose(scatter / formal, 2, rtol=0.15)

import astropy.units as u
import numpy as np
import pytest

from hela.errors import InputError
from hela.spectra.spectrum import Spectrum


def test_quantities_are_converted(truth):
    frequency = (truth.wavelength * u.um).to(u.THz, u.spectral())
    truth.check(Spectrum(frequency, truth.jy * u.Jy, truth.jy_error * 1e3 * u.mJy))


def test_depths_become_uncalibrated_fractions():
    spectrum = Spectrum([400, 500] * u.nm, [1, 2] * u.percent, [0.1, 0.1] * u.percent)
    assert (spectrum.flux.tolist(), spectrum.calibrated) == ([0.01, 0.02], False)


def test_repeated_wavelengths_are_averaged_by_weight():
    spectrum = Spectrum([2, 1, 2], [1, 5, 6], [1, 1, 2])
    np.testing.assert_allclose([spectrum.flux, spectrum.error], [[5, 2], [1, 0.8**0.5]])


def test_a_flux_without_an_error_is_kept_and_the_input_is_untouched():
    error = np.array([1, -np.inf, 3])
    assert Spectrum(np.array([1.0, 2, 3]), np.array([1.0, -1, 1]), error).error.tolist() == [1, 2, 3]
    assert error[1] == -np.inf


def test_masked_and_padded_pixels_are_dropped():
    flux = np.ma.array([1, 2, 0, 0, 5], mask=[0, 1, 0, 0, 0])
    assert Spectrum([1, 2, 3, 4, 5], flux, [1, 1, 0, 1, 1]).wavelength.tolist() == [1, 4, 5]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (([1, 2], [1], [1]), "one length"),
        (([1, 2], [np.nan] * 2, [1, 1]), "fewer than two"),
        (([1, 2], [1, 1], [0, 0]), "no usable errors"),
        (([1, 2] * u.kg, [1, 1], [1, 1]), "units"),
    ],
)
def test_bad_arrays(columns, cause):
    with pytest.raises(InputError, match=cause):
        Spectrum(*columns)

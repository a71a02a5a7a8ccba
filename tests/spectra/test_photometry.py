import astropy.units as u
import numpy as np
import pytest

from hela.errors import InputError
from hela.files import bundled
from hela.spectra.photometry import calibration_scale
from hela.spectra.reading import read_spectrum
from hela.spectra.spectrum import Spectrum

MAGNITUDES = {"J": (15.32, 0.05), "H": (15.27, 0.09), "Ks": (15.24, 0.16)}


def part(truth, kept):
    return Spectrum(truth.wavelength[kept], truth.flux[kept], truth.error[kept])


def test_gj570d_needs_the_known_scale():
    spectrum = read_spectrum(bundled("assets/spectra/gj570d.fits.gz"))
    scale, error = calibration_scale(spectrum.wavelength, spectrum.flux, spectrum.error, MAGNITUDES)
    assert [scale * 1e15, error * 1e15] == pytest.approx([5.57, 0.22], rel=0.01)


@pytest.mark.parametrize(("band", "jansky"), [("J", 1594), ("h", 1024), ("K", 666.7)])
def test_a_flat_f_nu_at_magnitude_zero_is_the_zero_point(band, jansky):
    wavelength = np.linspace(1, 2.5, 900) * u.um
    spectrum = Spectrum(wavelength, np.ones(900) * u.Jy, np.full(900, 1e-6) * u.Jy)
    calibrated = spectrum.calibrate(**{band: (0, 0.1)})
    np.testing.assert_allclose(calibrated.flux / spectrum.flux, jansky, rtol=1e-6)
    assert calibrated.calibration_error == pytest.approx(0.0921, rel=1e-3)


def test_a_band_that_is_not_covered_is_left_out_with_a_note(truth):
    for kept in truth.wavelength < 2.15, (truth.wavelength < 2.05) | (truth.wavelength > 2.2):
        calibrated = part(truth, kept).calibrate(**MAGNITUDES)
        expected = part(truth, kept).calibrate(J=MAGNITUDES["J"], H=MAGNITUDES["H"])
        np.testing.assert_array_equal(calibrated.flux, expected.flux)
        assert "does not cover 2MASS Ks" in calibrated.notes[-1]


def test_with_no_band_covered_there_is_no_scale(truth):
    with pytest.raises(InputError, match=r"covers only \d+% of the 2MASS J"):
        part(truth, truth.wavelength < 1.25).calibrate(**MAGNITUDES)


def test_bands_that_disagree_widen_the_error(truth):
    calibrated = part(truth, slice(None)).calibrate(J=(15.32, 0.02), H=(14.5, 0.02))
    assert calibrated.calibration_error > 0.2
    assert "disagree" in calibrated.notes[-1]


@pytest.mark.parametrize(
    "magnitudes",
    [
        {},
        {"V": (15, 0.1)},
        {"J": 15.3},
        {"J": (15, 0)},
        {"J": (np.nan, 1)},
        {"J": (15, None)},
        {"K": (15, 1), "Ks": (15, 1)},
    ],
)
def test_bad_magnitudes(truth, magnitudes):
    with pytest.raises(InputError):
        part(truth, slice(None)).calibrate(**magnitudes)

from dataclasses import replace

import numpy as np
import pytest

from hela import InputError, Spectrum
from hela.spectra.resampling import FWHM_PER_SIGMA
from hela.spectra.sampling import MOST_POINTS, Sampling, unmasked

FINE = np.linspace(1.3, 1.7, 4001)


def line(wavelength, fwhm):
    sigma = fwhm / FWHM_PER_SIGMA
    return 1 + 0.01 * np.exp(-0.5 * ((wavelength - 1.5) / sigma) ** 2) / sigma


def everything(spectrum, blurs=()):
    return Sampling.of(spectrum, np.ones(len(spectrum), bool), blurs)


@pytest.mark.parametrize(("data_fwhm", "model_fwhm"), [(0.01, 0.025), (0.025, 0.01), (0.02, 0.02)])
def test_the_sharper_side_is_blurred_to_the_other(data_fwhm, model_fwhm):
    pixels = np.linspace(1.4, 1.6, 201)
    spectrum = Spectrum(pixels, line(pixels, data_fwhm), np.ones(201), resolution=1.5 / data_fwhm)
    blur = np.full(len(FINE), model_fwhm)
    sampling = everything(spectrum, [(FINE, blur)])
    expected = line(pixels, max(data_fwhm, model_fwhm))
    np.testing.assert_allclose(sampling.blur @ sampling.binned(spectrum)[0], expected, rtol=0.01)
    np.testing.assert_allclose(sampling.models(FINE, line(FINE, model_fwhm)[None], blur)[0], expected, rtol=0.01)


def test_an_unknown_resolution_only_bins():
    pixels = np.linspace(1.4, 1.6, 201)
    spectrum, blur = Spectrum(pixels, line(pixels, 0.01), np.ones(201)), np.full(len(FINE), 0.025)
    sampling = everything(spectrum, [(FINE, blur)])
    np.testing.assert_allclose(sampling.blur @ spectrum.flux, spectrum.flux)
    np.testing.assert_allclose(sampling.models(FINE, line(FINE, 0.025)[None], blur)[0], line(pixels, 0.025), rtol=1e-3)


def test_a_mask_neither_leaks_nor_biases_a_slope():
    pixels, blur = np.linspace(1.4, 1.6, 201), np.full(len(FINE), 0.025)
    kept = unmasked(pixels, None, [(1.48, 1.52)])
    spectrum = Spectrum(pixels, np.where(kept, 10 * pixels - 13, 1e6), np.ones(201), resolution=300)
    sampling = Sampling.of(spectrum, kept, [(FINE, blur)])
    model = sampling.models(FINE, 10 * FINE[None] - 13, blur)[0]
    np.testing.assert_allclose(sampling.blur @ sampling.binned(spectrum)[0], model, rtol=1e-5)
    assert sampling.segment.max() == 1


def test_many_pixels_are_binned_with_their_errors():
    pixels = np.geomspace(1, 3, 20 * MOST_POINTS)
    spectrum = Spectrum(pixels, np.full(len(pixels), 2.0), np.ones(len(pixels)))
    flux, error = everything(spectrum).binned(spectrum)
    assert len(flux) == pytest.approx(MOST_POINTS, abs=2)
    np.testing.assert_allclose(flux, 2)
    assert np.median(error) == pytest.approx(20**-0.5, rel=1e-3)


def test_other_pixels_are_refused(gj570d):
    with pytest.raises(InputError, match="not on the pixels"):
        everything(gj570d).binned(replace(gj570d, wavelength=gj570d.wavelength + 0.001))

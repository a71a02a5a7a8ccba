import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from hela.spectra.resampling import FWHM_PER_SIGMA, bin_matrix, blur_matrix, pixel_edges


@given(st.integers(2, 300), st.integers(1, 300), st.integers(0, 999))
def test_binning_is_the_integral_of_the_interpolated_flux(n_samples, n_bins, seed):
    rng = np.random.default_rng(seed)
    wavelength, flux = 1 + np.cumsum(rng.uniform(0.1, 1, n_samples)), rng.normal(size=n_samples)
    edges = np.sort(rng.uniform(wavelength[0], wavelength[-1], n_bins + 1))
    integral = make_interp_spline(wavelength, flux, k=1).antiderivative()(edges)
    binned = bin_matrix(wavelength, edges[:-1], edges[1:]) @ flux
    np.testing.assert_allclose(binned * np.diff(edges), np.diff(integral), atol=1e-9)


def test_a_bin_beyond_the_samples_averages_what_is_covered():
    assert bin_matrix(np.array([1.0, 2, 3]), np.array([0.0]), np.array([2.0])) @ [2, 4, 9] == pytest.approx([3])


def test_pixels_do_not_reach_into_a_gap():
    lower, upper = pixel_edges(np.array([1.0, 2, 3, 4, 20, 21, 22, 23]))
    np.testing.assert_allclose(upper - lower, 1)


def test_blur_matches_scipy():
    wavelength, flux = np.linspace(1, 2, 501), np.random.default_rng(0).normal(size=501)
    ours = blur_matrix(wavelength, np.ones(501), np.full(501, 5 * 0.002 * FWHM_PER_SIGMA)) @ flux
    np.testing.assert_allclose(ours[30:-30], gaussian_filter1d(flux, 5)[30:-30], atol=2e-4)

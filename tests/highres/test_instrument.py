import numpy as np
import pytest

from hela.highres.instrument import Pixels, broaden, broadening_kernel
from hela.highres.setup import Instrument, Planet
from hela.highres.wavelengths import LIGHT_SPEED, STEP


@pytest.fixture(scope="module")
def pixels():
    wavelength = np.delete(0.5 + 1e-6 * np.arange(4000), slice(1500, 1900))
    return Pixels(wavelength, np.full(len(wavelength), 1e-3), 150.0)


def test_kernel_has_the_variance_of_a_gaussian_and_a_ring():
    kernel = broadening_kernel(Planet(), Instrument())
    velocity = STEP * (np.arange(len(kernel)) - len(kernel) // 2)
    assert kernel @ velocity**2 == pytest.approx((2.7 / 2.3548) ** 2 + Planet().limb_speed ** 2 / 2, rel=1e-3)


def test_broadening_is_a_convolution():
    depth, kernel = np.random.default_rng(0).random(5000, np.float32), broadening_kernel(Planet(), Instrument())
    edge = len(kernel) // 2
    np.testing.assert_allclose(broaden(depth, kernel)[edge:-edge], np.convolve(depth, kernel, "valid"), rtol=1e-5)


def test_high_pass_subtracts_a_gaussian_mean_across_a_gap(pixels):
    velocity = LIGHT_SPEED * np.log(pixels.wavelength)
    spectrum = np.sin(velocity / 200) + np.random.default_rng(0).normal(size=len(velocity))
    weights = np.exp(-0.5 * ((velocity[:, None] - velocity) / 150) ** 2)
    np.testing.assert_allclose(pixels.high_pass(spectrum), spectrum - weights @ spectrum / weights.sum(1), atol=0.01)


def test_transposed_filter_is_the_transpose(pixels):
    left, right = np.random.default_rng(0).normal(size=(2, len(pixels.wavelength)))
    assert left @ pixels.high_pass(right) == pytest.approx(pixels.high_pass_transposed(left) @ right)

"""From a model on the lattice to an observation's pixels: broadening, sampling and the high-pass filter.

Spectra are the columns of single-precision arrays.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from hela.highres.setup import Instrument, Planet
from hela.highres.wavelengths import LIGHT_SPEED, STEP, Lattice, interpolation
from hela.spectra.spectrum import air_to_vacuum

MARGIN = 1100.0
"""km/s of model on either side of the pixels, for templates to be shifted through."""
_BINS_PER_SIGMA = 4


def broadening_kernel(planet: Planet, instrument: Instrument) -> np.ndarray:
    """The line-spread function convolved with the planet's rotation, on the lattice's steps.

    A transit probes a ring, on which the velocity along the line of sight is the limb's speed times cos(latitude).
    """
    sigma = LIGHT_SPEED / instrument.resolving_power / np.sqrt(8 * np.log(2))
    reach = int((planet.limb_speed + 4.5 * sigma) / STEP) + 1
    ring = planet.limb_speed * np.cos(np.pi * (np.arange(512) + 0.5) / 512)
    kernel = np.exp(-0.5 * ((STEP * np.arange(-reach, reach + 1)[:, None] - ring) / sigma) ** 2).sum(axis=1)
    return (kernel / kernel.sum()).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def broaden(depth: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Convolve one spectrum with a symmetric kernel, six times as fast as NumPy. The ends are left at zero."""
    broadened = np.zeros_like(depth)
    inner = broadened[len(kernel) // 2 : len(depth) - len(kernel) // 2]
    for start in range(0, len(inner), 2048):
        block = inner[start : start + 2048]
        for offset in range(len(kernel)):
            source, weight = depth[start + offset :], kernel[offset]
            for k in range(len(block)):
                block[k] += weight * source[k]
    return broadened


@dataclass(frozen=True, eq=False)
class Pixels:
    """Where a spectrum is measured and how well. There may be gaps."""

    wavelength: np.ndarray
    """um, in vacuum, ascending"""
    error: np.ndarray
    """1 sigma, as a transit depth"""
    high_pass_sigma: float
    """km/s"""

    @classmethod
    def of(cls, instrument: Instrument) -> "Pixels":
        """The pixels of a mock observation."""
        air, error = mock_pixels(instrument)
        return cls(air_to_vacuum(air), error, instrument.high_pass)

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice.around(self.wavelength, MARGIN)

    @cached_property
    def sampling(self) -> sparse.csr_array:
        """Interpolates from the lattice to the pixels."""
        return interpolation(self.lattice.position(self.wavelength), self.lattice.size)

    @property
    def coverage(self) -> np.ndarray:
        """Shape (lattice.size, 1): the pixels at each point. Its correlation with a template is that template's sum."""
        return self.sampling.sum(axis=0)[:, None]

    def filtered_on_lattice(self, spectra: np.ndarray) -> np.ndarray:
        """High-pass, then bin so that a sum with a template on the lattice equals the sum on the pixels."""
        return self.sampling.T @ self.high_pass(spectra)

    def high_pass(self, spectra: np.ndarray) -> np.ndarray:
        """Subtract a Gaussian running mean, taken over the pixels that exist."""
        mean = self._running_mean @ self._smooth(self._binning.T @ spectra)
        return np.subtract(spectra, mean, out=mean)

    def high_pass_transposed(self, weights: np.ndarray) -> np.ndarray:
        """The weights on unfiltered pixels that give the same sums as `weights` on filtered ones."""
        mean = self._binning @ self._smooth(self._running_mean.T @ weights)
        return np.subtract(weights, mean, out=mean)

    @cached_property
    def _binning(self) -> sparse.csr_array:
        position = self.lattice.position(self.wavelength) * STEP / self.high_pass_sigma * _BINS_PER_SIGMA
        return interpolation(position, int(position[-1]) + 2)

    @cached_property
    def _running_mean(self) -> sparse.csr_array:
        """Interpolates smoothed sums at the pixels, and divides them by the weight of the pixels in them."""
        weight = self._binning @ self._smooth(self._binning.sum(axis=0))
        return sparse.diags_array(1 / weight) @ self._binning

    @staticmethod
    def _smooth(binned: np.ndarray) -> np.ndarray:
        # Binning and interpolating back each add a variance of 1/6 bin^2.
        return gaussian_filter1d(binned, np.sqrt(_BINS_PER_SIGMA**2 - 1 / 3), axis=0, mode="constant")


def mock_pixels(instrument: Instrument) -> tuple[np.ndarray, np.ndarray]:
    """The instrument's air wavelengths in um, and its noise on each as a transit depth."""
    (low, high), width = instrument.coverage, instrument.pixel_width / 1e4
    air = low + width * np.arange(round((high - low) / width) + 1)
    noise = np.broadcast_to(instrument.noise, len(instrument.noise_wavelengths))
    return air, 1e-6 * np.interp(air, instrument.noise_wavelengths, noise)

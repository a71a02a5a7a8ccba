"""A spectrum condensed into bins and named bands, for the fit check."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from hela.spectra.resampling import averaging_matrix

BINS = 48
TROUGHS = (0.95, 1.14, 1.40, 1.87, 2.6, 3.4, 4.4, 5.5, 8.0, 12.0, 20.0)
"""um: the absorption bands that part a brown dwarf's flux peaks."""


@dataclass(frozen=True, eq=False)
class Bands:
    wavelength: np.ndarray
    noise: np.ndarray

    def digest(self, data: np.ndarray) -> np.ndarray:
        """The shape, logarithmic in the peaks and linear in the troughs and the noise; and then the brightness."""
        binned = data @ self._binning.T
        noise = np.sqrt(self._binning.power(2) @ self.noise**2)
        level = np.sqrt(np.mean(binned**2, axis=1, keepdims=True))
        floor = np.hypot(level, 10 * noise)
        return np.column_stack([np.arcsinh(binned / floor), np.log(level)]).astype(np.float32)

    @cached_property
    def regions(self) -> dict[str, np.ndarray]:
        band, regions = np.searchsorted(TROUGHS, self._binning @ self.wavelength), {}
        for bins in np.split(np.arange(len(band)), np.flatnonzero(np.diff(band)) + 1):
            covered = self.wavelength[self._binning[bins].indices]
            regions[f"{covered.min():.2f}-{covered.max():.2f} µm"] = bins
        return regions

    @cached_property
    def _binning(self) -> sparse.csr_array:
        points = np.arange(len(self.wavelength))
        return averaging_matrix(
            1 / (self.noise**2 + np.median(self.noise) ** 2), points * min(BINS, len(points)) // len(points), points
        )

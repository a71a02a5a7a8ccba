"""The vacuum wavelengths of the models: equal steps in velocity, so that a Doppler shift is an index shift."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

LIGHT_SPEED = 299_792.458
"""km/s"""
STEP = 0.5
"""km/s. Iron's thermal sigma at 3000 K is 0.67 km/s."""


def steps(wavelength: np.ndarray) -> np.ndarray:
    """How many steps each wavelength lies above 1 um."""
    return np.log(wavelength) * (LIGHT_SPEED / STEP)


@dataclass(frozen=True)
class Lattice:
    """`size` points, the first of them `start` steps above 1 um."""

    start: int
    size: int

    @classmethod
    def around(cls, wavelength: np.ndarray, margin: float) -> "Lattice":
        """Cover `wavelength` (um) and `margin` km/s on either side."""
        first, last = steps(np.array([np.min(wavelength), np.max(wavelength)]))
        return cls(int(first - margin / STEP), int(last - first + 2 * margin / STEP) + 2)

    @property
    def wavelength(self) -> np.ndarray:
        return np.exp((self.start + np.arange(self.size)) * (STEP / LIGHT_SPEED))

    def position(self, wavelength: np.ndarray) -> np.ndarray:
        """The fractional index of each wavelength."""
        return steps(wavelength) - self.start


def interpolation(position: np.ndarray, size: int, dtype: type = np.float32) -> sparse.csr_array:
    """The matrix that interpolates `size` values linearly at fractional indices. Its transpose bins onto them."""
    left = position.astype(np.int32)
    weights: np.ndarray = np.column_stack([left + 1 - position, position - left]).astype(dtype)
    columns = np.column_stack([left, left + 1])
    rows = np.arange(0, columns.size + 1, 2, dtype=np.int32)
    matrix = sparse.csr_array((weights.ravel(), columns.ravel(), rows), shape=(len(position), size))
    matrix.check_format()  # SciPy does not check bounds when it multiplies
    return matrix

"""Templates, and cross-correlation with them at many velocities at once."""

from functools import lru_cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from hela.errors import InputError
from hela.highres.opacity import opacities
from hela.highres.setup import SPECIES, Planet
from hela.highres.transit import Atmosphere, as_absorbers
from hela.highres.wavelengths import STEP, Lattice
from hela.threads import map_in_threads

TEMPLATE_TEMPERATURES = (3000, 4000, 5000, 6000)
TEMPLATE_LOG_METALLICITIES = (-1, 0, 1, 2)
TEMPLATES = tuple(product(SPECIES, TEMPLATE_TEMPERATURES, TEMPLATE_LOG_METALLICITIES))
"""(species, temperature, log metallicity), in the order of a sequence."""
VELOCITIES = np.arange(-20, 21)
"""km/s, of each template's part of a sequence. Positive is a redshift."""
STEPS_PER_KM_S = round(1 / STEP)


@lru_cache(maxsize=1)
def templates(planet: Planet, lattice: Lattice) -> np.ndarray:
    """Shape (64, lattice.size): the unbroadened depth that one species' lines add to the continuum."""
    if Atmosphere.of(planet, min(TEMPLATE_TEMPERATURES), max(TEMPLATE_LOG_METALLICITIES)).unbound:
        raise InputError(
            f"A planet of {planet.mass:g} Jupiter masses and {planet.radius:g} Jupiter radii cannot hold any "
            "atmosphere of the grid, which starts at 3000 K. Check its mass and radius."
        )
    shape = (len(SPECIES), len(TEMPLATE_TEMPERATURES), len(TEMPLATE_LOG_METALLICITIES), lattice.size)
    depths = np.empty(shape, np.float32)

    def fill(row: int) -> None:
        absorbers = as_absorbers(opacities(lattice, TEMPLATE_TEMPERATURES[row]))
        for column, log_metallicity in enumerate(TEMPLATE_LOG_METALLICITIES):
            atmosphere = Atmosphere.of(planet, TEMPLATE_TEMPERATURES[row], log_metallicity)
            continuum = atmosphere.keeping().depth(absorbers)
            depths[:, row, column] = [atmosphere.keeping(name).depth(absorbers) - continuum for name in SPECIES]

    map_in_threads(fill, range(len(TEMPLATE_TEMPERATURES)))
    return depths.reshape(len(TEMPLATES), -1)


class Correlator:
    """Sums of spectrum times shifted template over a lattice, for each km/s from -`reach` to `reach`.

    Few shifts of long spectra are wanted. So the lattice is cut into blocks, and the products of the blocks' Fourier
    transforms are summed before one short inverse transform: a matrix product for each frequency.
    """

    def __init__(self, templates: np.ndarray, reach: int) -> None:
        self._lags = 2 * int(reach) * STEPS_PER_KM_S
        self._length = 1 << (4 * self._lags).bit_length()
        self._block = self._length - self._lags
        self._blocks = -(-templates.shape[1] // self._block)
        after = self._blocks * self._block + self._lags // 2 - templates.shape[1]
        self._transforms = np.empty((self._length // 2 + 1, len(templates), self._blocks), np.complex64)
        for index, template in enumerate(templates):
            windows = sliding_window_view(np.pad(template, (self._lags // 2, after)), self._length)[:: self._block]
            self._transforms[:, index] = fft.rfft(windows).conj().T

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        """From (lattice points, spectra) to (spectra, templates, velocities)."""
        blocks = np.zeros((self._blocks, self._length, spectra.shape[1]), np.float32)
        for block, start in zip(blocks, range(0, len(spectra), self._block), strict=True):
            part = spectra[start : start + self._block]
            block[: len(part)] = part
        products = self._transforms @ fft.rfft(blocks, axis=1).transpose(1, 0, 2)
        shifts = np.arange(-self._lags, 1, STEPS_PER_KM_S)
        return fft.irfft(products, self._length, axis=0)[shifts].transpose(2, 1, 0)

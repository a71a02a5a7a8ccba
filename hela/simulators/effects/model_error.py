"""The ways in which a real spectrum departs from a model, drawn at random.

Grids differ from each other most in the troughs, so a purely multiplicative error does not imitate them. With u the
flux over its peak, three smooth random curves add to sqrt(u), bend the contrast of u, and multiply it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hela.simulators.parts import Effect, Values

LOG_AMPLITUDES = np.log([0.05, 0.12])
"""The ends of the log-uniform strength of the departure."""
FILLING, BENDING, SCALING = 0.6, 0.7, 0.5
"""The three curves' strengths, relative to it. More scaling would hide a mis-scaled band from the fit check."""
SCALES = {0.1: 0.45, 0.025: 0.45, 0.005: 0.1}
"""The curves' correlation lengths in ln wavelength, and the share of the variance at each."""
LEVEL = 0.2  # in ln: grids differ by about this in the share of the luminosity that they put into a band
ROUGHER = 2.2
"""The factor on the amplitudes for the simulations that summaries are fitted to."""
OPTICAL = ((0.85, 1.05), (2.5, 1))  # um, and the factor on the curves there: the alkali lines' wings are poorly known
PEAK_REACH = 0.7  # how far in ln wavelength a peak counts: the width of 1.2-2.4 um
_CURVES = 2048
_STRETCH = 0.1


@dataclass(frozen=True, eq=False)
class ModelError(Effect):
    is_random = True

    roughness: float = 1  # times the usual amplitudes

    @property
    def applies(self) -> bool:
        return self.request.model_error == "generic"

    def __call__(self, flux: np.ndarray, values: Values, rng: Any) -> np.ndarray:
        return self.departed(flux, np.float32(1), rng)

    def roughened(self) -> Self:
        return replace(self, roughness=ROUGHER)

    def departed(self, flux: np.ndarray, strength: Any, rng: np.random.Generator) -> np.ndarray:
        """`flux` (n, points), positive float32, with a departure of its own in each row."""
        usual = np.exp(rng.uniform(LOG_AMPLITUDES[0], LOG_AMPLITUDES[1], size=(len(flux), 1))).astype(np.float32)
        amplitude = usual * self.roughness * strength
        contrast = rng.standard_normal((len(flux), 1), np.float32)
        filling, bending, scaling = (
            amplitude * self._curves[rng.integers(_CURVES * 2, size=len(flux))] for _ in range(3)
        )
        scaling = SCALING * scaling + LEVEL * strength * rng.standard_normal((len(flux), 1), np.float32)
        peak = self._local_peak(flux)
        root = np.maximum(np.sqrt(flux / peak) + FILLING * filling, 1e-6)
        log_share = 2 * np.log(root) * np.exp(amplitude * contrast + BENDING * bending) + scaling
        return peak * np.exp(np.minimum(log_share, 3))  # the rarest draws would overflow

    @cached_property
    def _curves(self) -> np.ndarray:
        """A stock of unit Gaussian processes and their negatives. Picking from it is far cheaper than drawing anew."""
        position = np.log(self.wavelength)
        squared = (position[:, None] - position) ** 2
        covariance = sum(share * np.exp(-squared / (2 * scale**2)) for scale, share in SCALES.items())
        factor = np.linalg.cholesky(covariance + 1e-6 * np.eye(len(position))).astype(np.float32)
        curves = np.random.default_rng(0).standard_normal((_CURVES, len(position)), np.float32) @ factor.T
        curves *= np.interp(self.wavelength, *OPTICAL).astype(np.float32)
        return np.concatenate([curves, -curves])

    def _local_peak(self, flux: np.ndarray) -> np.ndarray:
        position = np.log(self.wavelength / self.wavelength[0])
        if position[-1] <= PEAK_REACH:
            return flux.max(axis=1, keepdims=True)
        starts = np.flatnonzero(np.diff(position // _STRETCH, prepend=-1))
        peaks, anchors = np.maximum.reduceat(flux, starts, axis=1), position[starts]
        within_reach = np.abs(anchors[:, None] - anchors) <= PEAK_REACH
        local = np.column_stack([peaks[:, near].max(axis=1) for near in within_reach])
        spread = np.array([np.interp(position, anchors, row) for row in np.eye(len(anchors))], np.float32)
        return np.exp(np.log(local) @ spread)

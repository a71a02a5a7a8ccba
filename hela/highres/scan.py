"""Cross-correlation far to either side of the planet's velocity: where the lines are, and how noisy a CCF really is."""

import numpy as np
from scipy.ndimage import convolve1d
from scipy.stats import median_abs_deviation

from hela.highres.correlation import STEPS_PER_KM_S, TEMPLATES, VELOCITIES, Correlator, templates
from hela.highres.instrument import Pixels, broadening_kernel
from hela.highres.setup import SPECIES, Instrument, Planet

_REACH = 1000  # km/s
_VELOCITY = np.arange(-_REACH, _REACH + 1)
_SEARCHED = np.abs(_VELOCITY) <= 200
_OFF_PEAK = np.abs(_VELOCITY) >= 100
PROBES = [TEMPLATES.index((species, 5000, 0)) for species in SPECIES]
"""One template stands for each species."""


class Scan:
    """The CCF of each species from -1000 to 1000 km/s."""

    def __init__(self, planet: Planet, instrument: Instrument, pixels: Pixels) -> None:
        shapes = templates(planet, pixels.lattice)[PROBES]
        self._pixels = pixels
        self._correlate = Correlator(shapes, _REACH)
        self._profile = broadening_kernel(planet, instrument)
        self._sums = self._correlate(pixels.coverage)[0, :, _REACH]
        variance = pixels.sampling.T @ (pixels.error / np.median(pixels.error))[:, None] ** 2
        variance = Correlator((shapes / shapes.max()) ** 2, _REACH)(variance)[0]
        # A shift moves lines into gaps and onto other errors; this makes the noise the same as at zero velocity.
        self._evening = np.sqrt(variance[:, [_REACH]] / np.maximum(variance, 1e-4 * variance.max(axis=1)[:, None]))

    def __call__(self, depth: np.ndarray) -> np.ndarray:
        """Shape (species, velocities), as a transit depth."""
        products = self._correlate(self._pixels.filtered_on_lattice(depth[:, None]))[0]
        return products / self._sums[:, None] * self._evening

    def strongest(self, depth: np.ndarray) -> tuple[int, float]:
        """The velocity (km/s) of the strongest signal of all species together, and its signed signal-to-noise ratio."""
        kernel = self._profile[len(self._profile) // 2 % STEPS_PER_KM_S :: STEPS_PER_KM_S]
        smoothed = convolve1d(self(depth), kernel, axis=1)
        significance = _standardised(_standardised(smoothed).sum(axis=0))[_SEARCHED]
        best = np.abs(significance).argmax()
        return int(_VELOCITY[_SEARCHED][best]), float(significance[best])

    def scatter(self, depth: np.ndarray, model: np.ndarray) -> np.ndarray:
        """Each species' off-peak standard deviation.

        Lines also meet other lines of the template away from the peak. That is signal, so a `model` that resembles
        the planet is shifted and scaled to the peak and subtracted first.
        """
        observed, expected = self(depth), self(model)
        shifted = np.array([np.roll(expected, shift, axis=1) for shift in VELOCITIES])
        amplitudes = (shifted * observed).sum(axis=2) / (expected**2).sum(axis=1)
        residuals = observed - amplitudes[:, :, None] * shifted
        best = np.log(residuals.var(axis=2) + np.finfo(np.float32).tiny).sum(axis=1).argmin()
        return residuals[best][:, _OFF_PEAK].std(axis=1)


def _standardised(curves: np.ndarray) -> np.ndarray:
    spread = median_abs_deviation(curves, axis=-1, scale="normal", keepdims=True)
    return curves / np.where(spread > 0, spread, np.inf)

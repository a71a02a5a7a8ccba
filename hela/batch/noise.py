"""The noise of a whole group of objects, so that one forest serves them all."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.noise import unit_noise
from hela.simulators.parts import Noise, Tails

NEGLIGIBLE = np.array([0.03, 0.08])  # below about these values, the conditions make no difference beside model error
NOISIEST = 10.0
_STEP = 1.05  # resolving powers this close share a blur


@dataclass(frozen=True, eq=False)
class CatalogueNoise(Noise):
    """Each simulation takes one object's errors and resolution, under conditions of its own.

    A data vector ends with those: its noise level, the median error over the mean flux, and its flux scale's error.
    """

    extra_columns = 2

    instrument: Spectrograph
    error: np.ndarray
    profiles: np.ndarray  # (examples, points): the objects' errors, each over its median
    resolutions: np.ndarray  # (examples,), or NaN if none is known
    conditions: np.ndarray  # (objects, 2)
    zero_error: float
    scatter: float = 0.3  # in ln, of the simulations' conditions about the objects'
    blurs: dict[int, sparse.csr_array] = field(default_factory=dict)

    def __call__(self, signal: np.ndarray, rng: np.random.Generator, tails: Tails) -> np.ndarray:
        level, scale_error = self._draw_conditions(len(signal), rng).T
        data = signal * np.exp(scale_error * rng.standard_normal(len(signal)))[:, None].astype(np.float32)
        error, example = level * (data @ self.instrument.weights), rng.integers(len(self.profiles), size=len(data))
        noise = (
            unit_noise(rng, data.shape, tails, self.zero_error)
            * self.profiles[example]
            * error[:, None].astype(np.float32)
        )
        steps = _steps(self.resolutions[example])
        for step in np.unique(steps).tolist():
            data[steps == step] += (self._blur(step) @ noise[steps == step].T).T
        return self._with_conditions(data, error, scale_error)

    def observed(self, flux: np.ndarray, error: np.ndarray, scale_error: float, resolution: float) -> np.ndarray:
        """The data vector of an object's flux and error on the common pixels."""
        blurred, unit = self._blur(int(_steps(resolution))) @ flux, self.instrument.unit
        data = self._with_conditions(blurred[None] / unit, np.median(error)[None] / unit, np.array([scale_error]))
        return self.instrument.normalised(data)[0]

    def _draw_conditions(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Half follow the objects, and half spread evenly over their range, so that rare ones are served too."""
        logs = np.log(np.hypot(self.conditions, NEGLIGIBLE))
        usual = np.take_along_axis(self.conditions, rng.integers(len(logs), size=(n, 2)), axis=0)
        even = np.exp(2 * rng.uniform(logs.min(axis=0), logs.max(axis=0), (n, 2))) - NEGLIGIBLE**2
        drawn = np.where(rng.random((n, 2)) < 0.5, usual, np.sqrt(np.maximum(even, 0)))
        return drawn * np.exp(self.scatter * rng.standard_normal(drawn.shape))

    def _with_conditions(self, flux: np.ndarray, error: np.ndarray, scale_error: np.ndarray) -> np.ndarray:
        level = error / np.maximum(flux @ self.instrument.weights, error / NOISIEST)
        return np.column_stack([flux, level, scale_error]).astype(np.float32)

    def _blur(self, step: int) -> sparse.csr_array:
        """From one of `_steps` to the common resolution."""
        if step not in self.blurs:
            sampling = replace(self.instrument.sampling, resolution=_STEP**step if step else None)
            self.blurs[step] = sampling.blur.astype(np.float32)
        return self.blurs[step]


def _steps(resolution: np.ndarray | float) -> np.ndarray:
    """0 for an unknown resolving power."""
    return np.nan_to_num(np.round(np.log(resolution) / np.log(_STEP))).astype(int)

"""Emission spectra as a whole group of objects was observed, for one forest that serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from hela.batch.groups import Group
from hela.batch.target import Target
from hela.grids.grid import Grid
from hela.settings import Method, Settings
from hela.simulators.emission import EmissionSimulator
from hela.simulators.simulator import Axis, Tails, unit_noise
from hela.spectra.resampling import pixel_edges
from hela.spectra.spectrum import Spectrum

CONDITIONS = 2
"""A data vector ends with its noise level, which is the median error over the mean flux, and its flux scale's error."""
NEGLIGIBLE = np.array([0.03, 0.08])
"""Below about these values, the conditions make no difference beside the model error."""
NOISIEST = 10.0
MOST_EXAMPLES = 500
CONDITION_SHARE = 0.05
"""Each condition is repeated to this share of the features, or a tree would hardly ever be offered it."""
LARGE_GROUP = 20
_TYPICAL_FLUX = 1e-14  # W m-2 um-1 at the common distance; it only sets the unit
_WORST_PIXEL = 1000  # times the median error. One file's absurd errors must not overflow the simulations of all
_STEP = 1.05  # resolving powers this close share a blur
_SCATTER = 0.3  # in ln, of the simulations' conditions about the objects'
_WEIGHTING_LEVEL = 0.2  # the noise level at which pixels are weighted for a spectrum's mean and rms


@dataclass(frozen=True, eq=False)
class SharedSimulator(EmissionSimulator):
    """Each simulation takes one object's errors and resolution, at a noise level and scale error of its own."""

    profiles: np.ndarray
    """(examples, points): the objects' errors, each over its median."""
    resolutions: np.ndarray
    """(examples,), or NaN if none is known."""
    usual_resolution: float
    conditions: np.ndarray
    """(objects, CONDITIONS)"""
    scatter: float = _SCATTER

    @classmethod
    def for_group(cls, group: Group, grids: Sequence[Grid], settings: Settings) -> "SharedSimulator":
        examples, edges = group.targets[:MOST_EXAMPLES], pixel_edges(group.wavelength)
        errors = np.array([target.on_pixels(*edges)[1] for target in examples])
        profiles = np.minimum(errors / np.median(errors, axis=1, keepdims=True), _WORST_PIXEL)
        level = _TYPICAL_FLUX if examples[0].spectrum.calibrated else 1.0
        template = Spectrum(
            *(group.wavelength, np.full(len(group.wavelength), level)),
            _WEIGHTING_LEVEL * level * np.median(profiles, axis=0),
            calibrated=examples[0].spectrum.calibrated,
            resolution=min(group.resolutions, default=None),  # everything is blurred to the coarsest
        )
        plain = EmissionSimulator.of(template, grids, settings)
        return cls(
            **{field.name: getattr(plain, field.name) for field in fields(plain)},
            profiles=profiles.astype(np.float32),
            resolutions=np.array([target.spectrum.resolution or group.usual_resolution for target in examples]),
            usual_resolution=group.usual_resolution,
            conditions=np.empty((0, CONDITIONS)),
        )._with_conditions(group.targets)

    @cached_property
    def axis(self) -> Axis:
        size = len(self.flux) + CONDITIONS
        return Axis(np.arange(size), "Point", "Flux, and then the conditions", np.zeros(size, int))

    def data_of(self, target: Target) -> np.ndarray:
        flux, error = target.on_pixels(self.sampling.lower, self.sampling.upper)
        blur = self._blur(int(_steps(target.spectrum.resolution or self.usual_resolution)))
        scale_error = np.array([target.spectrum.calibration_error])
        return self._finished((blur @ flux)[None] / self.unit, np.median(error)[None] / self.unit, scale_error)[0]

    def under(self, conditions: np.ndarray) -> "SharedSimulator":
        """With every simulation at these conditions."""
        return replace(self, conditions=conditions[None], scatter=0.0)

    def adapt(self, method: Method) -> Method:
        return replace(method, simulations=3 * method.simulations) if len(self.conditions) >= LARGE_GROUP else method

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        level, scale_error = self._draw_conditions(len(theta), rng).T
        data = self.signal(theta, rng)
        if self.distance:
            data *= np.exp(scale_error * rng.standard_normal(len(data)))[:, None].astype(np.float32)
        error, example = level * (data @ self._weights), rng.integers(len(self.profiles), size=len(data))
        noise = unit_noise(rng, data.shape, tails) * self.profiles[example] * error[:, None].astype(np.float32)
        steps = _steps(self.resolutions[example])
        for step in np.unique(steps).tolist():
            data[steps == step] += (self._blur(step) @ noise[steps == step].T).T
        return self._finished(data, error, scale_error)

    def features(self, data: np.ndarray) -> np.ndarray:
        spectral, conditions = super().features(data[:, :-CONDITIONS]), data[:, -CONDITIONS:]
        copies = int(np.ceil(CONDITION_SHARE * spectral.shape[1]))
        return np.hstack([spectral, np.repeat(conditions if self.distance else conditions[:, :1], copies, axis=1)])

    def point_importances(self, importances: np.ndarray) -> np.ndarray:
        """A catalogue's table has no use for them, so they stay by feature."""
        return importances

    def digest(self, data: np.ndarray) -> np.ndarray:
        return self._noiseless.digest(data[:, :-CONDITIONS])

    def _with_conditions(self, targets: Sequence[Target]) -> "SharedSimulator":
        return replace(self, conditions=np.array([self.data_of(target)[-CONDITIONS:] for target in targets], float))

    def _draw_conditions(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Half follow the objects, and half spread evenly over their range, so that rare ones are served too."""
        felt = np.log(np.hypot(self.conditions, NEGLIGIBLE))
        usual = np.take_along_axis(self.conditions, rng.integers(len(felt), size=(n, CONDITIONS)), axis=0)
        even = np.exp(2 * rng.uniform(felt.min(axis=0), felt.max(axis=0), (n, CONDITIONS))) - NEGLIGIBLE**2
        drawn = np.where(rng.random((n, CONDITIONS)) < 0.5, usual, np.sqrt(np.maximum(even, 0)))
        return drawn * np.exp(self.scatter * rng.standard_normal(drawn.shape))

    def _finished(self, flux: np.ndarray, error: np.ndarray, scale_error: np.ndarray) -> np.ndarray:
        level = error / np.maximum(flux @ self._weights, error / NOISIEST)
        return np.column_stack([flux if self.distance else self._shape(flux), level, scale_error]).astype(np.float32)

    def _blur(self, step: int) -> sparse.csr_array:
        """From one of `_steps` to the common resolution."""
        if step not in self._blurs:
            own = replace(self.sampling, data_fwhm=self.sampling.pixels / _STEP**step) if step else self.sampling
            self._blurs[step] = own.blur.astype(np.float32)
        return self._blurs[step]

    @cached_property
    def _blurs(self) -> dict[int, sparse.csr_array]:
        return {}

    @cached_property
    def _noiseless(self) -> EmissionSimulator:
        """Its digest holds no one object's absolute errors, so it treats bright and faint objects alike."""
        plain = {field.name: getattr(self, field.name) for field in fields(EmissionSimulator)}
        return EmissionSimulator(**plain | {"noise": 1e-12 * self.noise})


def _steps(resolution: np.ndarray | float) -> np.ndarray:
    """0 for an unknown resolving power."""
    return np.nan_to_num(np.round(np.log(resolution) / np.log(_STEP))).astype(int)

"""The CCF-sequences of all 961 models on one set of pixels, and the covariance of their noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import TypeVar

import numpy as np
from scipy import linalg

from hela.highres.correlation import STEPS_PER_KM_S, TEMPLATES, VELOCITIES, Correlator, templates
from hela.highres.instrument import Pixels, broaden, broadening_kernel
from hela.highres.opacity import opacities
from hela.highres.setup import Instrument, Planet
from hela.highres.table import LOG_METALLICITIES, NODES, TEMPERATURES, ModelTable
from hela.highres.transit import Atmosphere, as_absorbers
from hela.progress import Progress, silent
from hela.threads import chunks, map_in_threads, serial_blas

MAX_VSYS, MAX_DELTA_KP = 10.0, 60.0
"""km/s"""
PPM = 1e6
LENGTH = len(TEMPLATES) * len(VELOCITIES)
RIDGE = 2e-4
"""Added to the diagonal of the noise's correlation matrix, which near-identical templates make singular."""
_BATCH = 16  # spectra at a time: 22 MB an array for HARPS-N, which the allocator still reuses
_SINC_REACH = 4  # km/s
_EXPOSURES = 64  # across the transit, to smear a line by an error in Kp

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class SequenceGrid:
    """Noise-free cross-correlations in ppm, and their noise."""

    models: ModelTable
    """Each is (templates, velocities), over more velocities than a sequence so that it can be shifted."""
    noise: np.ndarray
    """(points,) the standard deviation of each point"""
    correlation_factor: np.ndarray
    """(points, points) the lower Cholesky factor of the noise's correlation matrix"""
    transit_phase: float
    unbound: int
    """How many models were cut at the star's limb."""

    def __call__(self, parameters: np.ndarray) -> np.ndarray:
        """(n, points) from rows of temperature and log metallicity, followed or not by vsys and delta_kp."""
        if not parameters[:, 2:].any():
            return self._at_rest(parameters)
        shifts = displacement(parameters[:, 2], parameters[:, 3], self.transit_phase, self._reach)
        return (self.models(parameters) @ shifts).reshape(len(parameters), -1)

    def only(self, kept: np.ndarray) -> "SequenceGrid":
        """With the templates that the booleans `kept` select."""
        if kept.all():
            return self
        points = np.repeat(kept, len(VELOCITIES))
        rows = self.correlation_factor[points].astype(float)
        return replace(
            self,
            models=replace(self.models, components=self.models.components[:, kept]),
            noise=self.noise[points],
            correlation_factor=np.linalg.cholesky(rows @ rows.T).astype(np.float32),
        )

    @property
    def _reach(self) -> int:
        return self.models.components.shape[2] // 2

    @cached_property
    def _at_rest(self) -> ModelTable:
        components = self.models.components[:, :, VELOCITIES + self._reach]
        return replace(self.models, components=components.reshape(len(components), -1))


def displacement(vsys: np.ndarray, delta_kp: np.ndarray, transit_phase: float, reach: int) -> np.ndarray:
    """(n, wide velocities, 41) matrices that shift a CCF, and average it over the transit's wrong velocities."""
    phase = transit_phase * ((np.arange(_EXPOSURES) + 0.5) * 2 / _EXPOSURES - 1)
    shift = vsys[:, None] + delta_kp[:, None] * np.sin(phase)
    nearby = np.floor(shift)[..., None] + np.arange(1 - _SINC_REACH, _SINC_REACH + 1)
    distance = (nearby - shift[..., None]).astype(np.float32)
    weight = np.sinc(distance) * np.cos(distance * (np.pi / 2 / _SINC_REACH)) ** 2
    # A row's kernel sits in a band wide enough that any (wide velocity, velocity) pair indexes it.
    centre = reach + VELOCITIES[-1]
    cell = (np.arange(len(vsys))[:, None, None] * (2 * centre + 1) + centre + nearby).astype(int)
    kernel = np.bincount(cell.ravel(), weight.ravel(), len(vsys) * (2 * centre + 1)).reshape(len(vsys), -1)
    kernel = (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32)
    return kernel[:, centre + VELOCITIES - np.arange(-reach, reach + 1)[:, None]]


def model_spectra(
    planet: Planet, instrument: Instrument, pixels: Pixels, temperature: float
) -> Callable[[Sequence[float] | np.ndarray], np.ndarray]:
    """A function from log metallicities to (pixels, models) depths beyond the opaque disc's, not yet high-passed."""
    absorbers = as_absorbers(opacities(pixels.lattice, temperature))
    kernel = broadening_kernel(planet, instrument)

    def at(log_metallicities: Sequence[float] | np.ndarray) -> np.ndarray:
        depths = [Atmosphere.of(planet, temperature, each).depth(absorbers) for each in log_metallicities]
        return pixels.sampling @ np.array([broaden(depth, kernel) for depth in depths]).T

    return at


def build_grid(planet: Planet, instrument: Instrument, pixels: Pixels, progress: Progress = silent) -> SequenceGrid:
    """Compute every model from the line list, and cross-correlate it."""
    progress("Computing templates", 0)
    shapes = templates(planet, pixels.lattice)
    with serial_blas():
        models = _model_correlations(planet, instrument, pixels, shapes, progress)
        covariance = noise_covariance(pixels, shapes, progress)
    noise = np.sqrt(np.diag(covariance))
    factor = linalg.cholesky(covariance / np.outer(noise, noise) + RIDGE * np.eye(LENGTH), lower=True)
    unbound = sum(Atmosphere.of(planet, *node).unbound for node in NODES)
    return SequenceGrid(
        ModelTable.of(models * PPM), noise * PPM, factor.astype(np.float32), planet.transit_phase, unbound
    )


def _model_correlations(
    planet: Planet, instrument: Instrument, pixels: Pixels, shapes: np.ndarray, progress: Progress
) -> np.ndarray:
    smear = int(np.ceil(MAX_VSYS + MAX_DELTA_KP * np.sin(planet.transit_phase)))
    correlate = Correlator(shapes, VELOCITIES[-1] + smear + _SINC_REACH)
    sums = correlate(pixels.coverage)[0]
    models = np.empty((len(TEMPERATURES), len(LOG_METALLICITIES), *sums.shape), np.float32)

    def fill(row: int) -> None:
        spectra = model_spectra(planet, instrument, pixels, TEMPERATURES[row])
        for part in chunks(len(LOG_METALLICITIES), _BATCH):
            models[row, part] = correlate(pixels.filtered_on_lattice(spectra(LOG_METALLICITIES[part]))) / sums

    _each(fill, range(len(TEMPERATURES)), "Computing 961 model spectra", progress)
    return models


def noise_covariance(pixels: Pixels, shapes: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """W diag(error^2) W^T, where W takes pixels through the high-pass filter to the CCFs with templates `shapes`.

    A column is the sequence of the "spectrum" error^2 times one row of W, so W itself (3 GB) is never formed.
    """
    correlate = Correlator(shapes, VELOCITIES[-1])
    sums = correlate(pixels.coverage)[0].astype(float).ravel()
    typical = np.median(pixels.error)
    variance = ((pixels.error / typical) ** 2).astype(np.float32)[:, None]
    products = np.empty((len(shapes), len(VELOCITIES), len(sums)))

    def fill(index: int) -> None:
        padded = np.pad(shapes[index], VELOCITIES[-1] * STEPS_PER_KM_S)
        shifted = np.lib.stride_tricks.sliding_window_view(padded, len(padded) - shapes.shape[1] + 1)
        for part in chunks(len(VELOCITIES), _BATCH):
            weights = pixels.high_pass_transposed(pixels.sampling @ shifted[:, ::-STEPS_PER_KM_S][:, part])
            weights *= variance
            products[index, part] = correlate(pixels.filtered_on_lattice(weights)).reshape(-1, len(sums))

    _each(fill, range(len(shapes)), "Propagating the noise", progress)
    covariance = products.reshape(len(sums), -1) * typical**2 / np.outer(sums, sums)
    return (covariance + covariance.T) / 2


def _each(work: Callable[[Item], None], items: Sequence[Item], stage: str, progress: Progress) -> None:
    """`work` on each item in threads, reporting as each one ends."""
    finished = count(1)

    def step(item: Item) -> None:
        work(item)
        progress(stage, next(finished) / len(items))

    progress(stage, 0)
    map_in_threads(step, items)

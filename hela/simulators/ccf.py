"""CCF-sequences of a high-resolution transit, on one observation's pixels (Fisher et al. 2020)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from hela.highres.correlation import TEMPLATES, VELOCITIES
from hela.highres.measurement import measure
from hela.highres.observation import Observation
from hela.highres.scan import PROBES
from hela.highres.sequences import SequenceGrid
from hela.highres.setup import SELECTIONS, SPECIES
from hela.highres.table import NODES
from hela.progress import Progress, silent
from hela.settings import Method, Settings
from hela.simulators.ccf_direct import DirectSimulator
from hela.simulators.ccf_estimates import Estimator
from hela.simulators.ccf_transit import PUBLISHED_TREES, TransitSimulator, masked, resolve_priors, shared_fields
from hela.simulators.simulator import Axis, Simulator, Tails, unit_noise
from hela.spectra.spectrum import Spectrum
from hela.threads import serial_blas

PUBLISHED_COPIES = 120
SIMULATIONS = 10_000
"""While the velocities are fixed. Twice as many narrow the posteriors by only 5%."""
_POINTS = len(TEMPLATES) // len(SPECIES) * len(VELOCITIES)  # of one species
_WEAKEST, _FEWEST, _MOST = 1.0, 5, 24  # keep the components in which the models spread by this many sigma
_DIGEST = 4  # numbers a species
_DIGEST_VELOCITIES = np.array([-9, -3, 3, 9])
_EXCESS = 3.5  # sigma, in any of a species' 16 closely correlated CCFs


def build_ccf_simulator(spectrum: Spectrum, settings: Settings, progress: Progress = silent) -> Simulator:
    with serial_blas():
        return (DirectSimulator if settings.direct else CCFSimulator).of(spectrum, settings, progress)


@dataclass(frozen=True, eq=False)
class CCFSimulator(TransitSimulator):
    """The published recipe draws each point's noise alone, and the others draw from the true covariance."""

    species: tuple[str, ...]
    grid: SequenceGrid
    whitening: np.ndarray
    """(points, components): takes a sequence to the directions in which the models differ most, at unit noise."""
    species_filters: np.ndarray
    """(species, its points, components): the same for each species alone, for the fit check."""

    @classmethod
    def of(cls, spectrum: Spectrum, settings: Settings, progress: Progress = silent) -> "CCFSimulator":
        resolve_priors(settings)  # refuses a bad one before the slow part
        kept, instrument = masked(spectrum, settings)
        measured = measure(kept, settings.planet, instrument, settings.conventions, progress)
        species = SELECTIONS[settings.species]
        unfiltered = cls(
            **shared_fields(kept, settings, instrument, measured.observation),
            notes=measured.notes,
            observed=_of_species(measured.sequence, species),
            species=species,
            grid=measured.grid.only(np.array([name in species for name, *_ in TEMPLATES])),
            whitening=np.empty(0),
            species_filters=np.empty(0),
        )
        return unfiltered._with_filters()

    @cached_property
    def axis(self) -> Axis:
        templates = [template for template in TEMPLATES if template[0] in self.species]
        details = {
            "species": np.repeat([name for name, *_ in templates], len(VELOCITIES)),
            "template": np.repeat([f"{kelvin} K, log M {log_m}" for _, kelvin, log_m in templates], len(VELOCITIES)),
            "velocity": np.tile(VELOCITIES, len(templates)),
        }
        points = np.arange(len(self.observed))
        return Axis(points, "Point of the CCF-sequence", "CCF (ppm)", points // len(VELOCITIES), details=details)

    @property
    def error(self) -> np.ndarray:
        return self.grid.noise

    @property
    def regions(self) -> Mapping[str, np.ndarray]:
        return dict(zip(self.species, np.arange(len(self.species) * _DIGEST).reshape(-1, _DIGEST), strict=True))

    def data_of(self, observation: Observation) -> np.ndarray:
        return _of_species(observation.sequence(self.planet), self.species)

    def adapt(self, method: Method) -> Method:
        if self.recipe == "published":
            return replace(method, trees=PUBLISHED_TREES, simulations=PUBLISHED_COPIES * max(len(self.split()[0]), 50))
        return method if len(self.parameters) > 2 else replace(method, simulations=SIMULATIONS)

    def model(self, theta: np.ndarray) -> np.ndarray:
        return self.grid.sequences(self.all_parameters(theta))

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        shape = (len(theta), len(self.error))
        if self.recipe == "published":
            noise = unit_noise(rng, shape, tails)
        else:
            noise = _correlated(unit_noise(rng, shape, "gaussian"), self.grid.correlation_factor)
            if tails == "cauchy":  # the multivariate one: each point is Cauchy, and the correlations stay
                noise /= np.abs(unit_noise(rng, (len(theta), 1), "gaussian"))
        noise *= self.error.astype(np.float32)
        noise += self.model(theta)
        return noise

    def features(self, data: np.ndarray) -> np.ndarray:
        return data if self.recipe == "published" else self.whitened(data)

    def point_importances(self, importances: np.ndarray) -> np.ndarray | None:
        return importances if self.recipe == "published" else None

    def linearised(self, data: np.ndarray) -> np.ndarray:
        return self._estimator(self.whitened(data))

    def whitened(self, data: np.ndarray) -> np.ndarray:
        """(n, components) whose true noise is independent and of unit variance."""
        return data @ self.whitening

    def digest(self, data: np.ndarray) -> np.ndarray:
        if self.recipe != "published":
            by_species = data.reshape(len(data), -1, _POINTS).swapaxes(0, 1)
            return np.hstack(list(by_species @ self.species_filters))
        # Points so far apart are independent in real noise too, so a real sequence can resemble these simulations.
        own = PROBES[0] * len(VELOCITIES) + _DIGEST_VELOCITIES - VELOCITIES[0]
        points = (_POINTS * np.arange(len(self.species))[:, None] + own).ravel()
        return data[:, points] / self.error[points].astype(np.float32)

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        cautions = super().cautions(data, medians)
        observed, strongest = self._strengths(data[None])[0], self._strengths(self._nodes).max(axis=0)
        for name, seen, most in zip(self.species, observed, strongest, strict=True):
            worst = (seen - most).argmax()
            if (excess := seen[worst] - most[worst]) > _EXCESS:
                cautions.append(
                    f"{name} is stronger than in any model: up to {seen[worst] / most[worst]:.1f} times the strongest, "
                    f"{excess:.0f} sigma above it. The models lack some physics, such as an outflow, so the "
                    f"{'temperature' if 'temperature' in self.names else 'result'} cannot be trusted."
                )
        return cautions

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator.of(lambda theta: self.whitened(self.model(theta)), self.bounds)

    @cached_property
    def _nodes(self) -> np.ndarray:
        """Every model of the grid, in the middle of the prior on vsys and as sharp as that on delta_kp allows."""
        ends = self.all_parameters(self.bounds)
        velocities = [ends[:, 2].mean(), ends[0, 3]]
        return self.grid.sequences(np.column_stack([NODES, np.tile(velocities, (len(NODES), 1))]))

    def _strengths(self, data: np.ndarray) -> np.ndarray:
        """(n, species, templates): each CCF weighted by the mean model's, in sigmas of the true noise."""
        weights = (self._nodes.mean(axis=0) / self.error).astype(np.float32).reshape(-1, 1, len(VELOCITIES))
        factor = self.grid.correlation_factor.reshape(len(weights), len(VELOCITIES), -1)
        sums = np.einsum("ntv,tv->nt", (data / self.error).reshape(len(data), len(weights), -1), weights[:, 0])
        return (sums / np.linalg.norm(weights @ factor, axis=(1, 2))).reshape(len(data), len(self.species), -1)

    def _with_filters(self) -> "CCFSimulator":
        noise, factor = self.error.astype(np.float32), self.grid.correlation_factor
        signal = self.model(self.draw(400, np.random.default_rng(0))) / noise
        whitening, spread = _leading_filters(signal - signal.mean(axis=0), factor, _MOST)
        whitening = whitening[:, : max(_FEWEST, np.count_nonzero(spread > _WEAKEST))] / noise[:, None]
        filters = []
        for own in np.arange(len(noise)).reshape(-1, _POINTS):
            rows = factor[own].astype(float)
            each = _leading_filters(signal[:, own], np.linalg.cholesky(rows @ rows.T), _DIGEST)[0]
            filters.append(each * np.copysign(1, signal[:, own].mean(axis=0) @ each) / noise[own, None])
        return replace(self, whitening=whitening, species_filters=np.array(filters, np.float32))


def _leading_filters(signal: np.ndarray, factor: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights (points, count) that give the principal components of the whitened signal, and its rms in each.

    `factor` is the lower Cholesky factor of the noise's covariance.
    """
    whitened = linalg.solve_triangular(factor, signal.T, lower=True, check_finite=False).astype(float)
    power, mix = (part[..., : -count - 1 : -1] for part in np.linalg.eigh(whitened.T @ whitened))
    directions = np.linalg.qr(whitened @ mix)[0].astype(factor.dtype)
    filters = linalg.solve_triangular(factor, directions, lower=True, trans="T", check_finite=False)
    return filters, np.sqrt(np.maximum(power, 0) / len(signal))


def _correlated(noise: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """noise @ factor.T in place, skipping most of the triangle's zeros."""
    for stop in range(len(factor), 0, -_POINTS // 2):
        part = slice(stop - _POINTS // 2, stop)
        noise[:, part] = noise[:, :stop] @ factor[part, :stop].T
    return noise


def _of_species(sequence: np.ndarray, species: tuple[str, ...]) -> np.ndarray:
    return sequence.reshape(len(SPECIES), -1)[np.isin(SPECIES, species)].ravel()

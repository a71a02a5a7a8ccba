"""A trained estimator with the simulator that it learnt from, and what it gives for one observation."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hela.errors import InputError
from hela.estimators.estimator import Estimator
from hela.estimators.forest import ForestEstimator
from hela.progress import Progress, silent
from hela.retrieval import schema
from hela.retrieval.distance import with_distance
from hela.retrieval.document import write_document
from hela.retrieval.fit_check import FitCheck, FitChecker
from hela.retrieval.posterior import Posterior
from hela.retrieval.validation import LEVELS, Validation
from hela.simulators.assembly import true_noise
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.models.pool import Pool
from hela.simulators.parts import Tails
from hela.simulators.simulator import Simulations, Simulator
from hela.spectra.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Retriever:
    """An estimator that is trained for one spectrum's pixels and errors."""

    settings: Any  # the Request, or for a dataset the Settings
    simulator: Simulator
    estimator: Estimator
    held_out: Simulations  # of models that the estimator has not seen
    checker: FitChecker

    def posterior(self, observation: Spectrum | np.ndarray, progress: Progress = silent, **distance: Any) -> Posterior:
        """As `retrieve`, without the fit check."""
        retriever, data = self._observe(observation, distance)
        return retriever._posterior(observation, data, progress)

    def retrieve(
        self,
        observation: Spectrum | np.ndarray,
        progress: Progress = silent,
        *,
        distance: float | None = None,
        distance_error: float | None = None,
        parallax: Any = None,
    ) -> "Result":
        """The posterior and the fit check of a spectrum, or of a data vector such as `mock` makes.

        Another object's spectrum needs its `distance` (pc) or `parallax` (mas), to which the retriever is rescaled.
        It must have the same pixels, and noise, resolution and calibration error like those of the training.
        """
        place = {"distance": distance, "distance_error": distance_error, "parallax": parallax}
        retriever, data = self._observe(observation, place)
        posterior = retriever._posterior(observation, data, progress)
        spectrum = observation if isinstance(observation, Spectrum) else None
        return Result(retriever, spectrum, data, posterior, self.checker.check(self.simulator, data, posterior))

    def mock(self, *, tails: Tails = "gaussian", seed: int = 0, **values: float) -> np.ndarray:
        """A data vector simulated at chosen parameters, with Gaussian or Cauchy noise and no model error."""
        simulator = self.simulator
        if simulator.request is None:
            raise InputError("A dataset has no model to simulate new mocks with. Use one of its test rows.")
        simulator = replace(simulator, noise=true_noise(simulator))
        if simulator.instrument.is_shape and "f" in simulator.names:  # a shape does not depend on it
            values = {"f": float(np.median(simulator.prior_samples["f"]))} | values
        if set(values) != set(simulator.names) or tails not in ("gaussian", "cauchy"):
            raise InputError(
                f"A mock takes a value for each of {', '.join(simulator.names)}, and gaussian or cauchy tails."
            )
        theta = np.array([[values[name] for name in simulator.names]], float)
        if not simulator.prior.covers(theta)[0]:
            ranges = ", ".join(f"{each.name} {each.low:g} to {each.high:g}" for each in simulator.prior.parameters)
            raise InputError(f"There is no model at these values. Stay within {ranges}, and away from holes.")
        return simulator.observed(simulator.signal(theta), np.random.default_rng(seed), tails)[0]

    @property
    def importances(self) -> dict[str, np.ndarray]:
        """Each point's share of the variance removed, for each parameter and "joint". Only a forest has any."""
        if not isinstance(self.estimator, ForestEstimator):
            return {}
        return dict(zip((*self.simulator.names, "joint"), self.estimator.importances, strict=True))

    @cached_property
    def validation(self) -> Validation:
        """Predicted against real, on the held-out simulations. It is quick only for a forest."""
        return self.validate(self.held_out)

    def validate(self, mocks: Simulations, progress: Progress = silent) -> Validation:
        estimates = self.estimator.estimates(self.simulator, mocks.data, LEVELS, progress)
        return Validation(self.simulator.names, mocks.parameters, *estimates)

    def save(self, path: str | Path) -> None:
        """To one HDF5 file, which `hela.load` opens."""
        write_document(schema.describe_retriever(self), path)

    def _posterior(self, observation: Any, data: np.ndarray, progress: Progress) -> Posterior:
        simulator: Any = self.simulator
        posterior = Posterior.of(simulator, *next(self.estimator.samples(simulator, data[None], progress)))
        if isinstance(simulator.instrument, Spectrograph) and getattr(observation, "calibrated", False):
            return with_distance(posterior, simulator, simulator.instrument.unit, observation.calibration_error)
        return posterior

    def _observe(self, observation: Any, place: dict[str, Any]) -> tuple["Retriever", np.ndarray]:
        has_place = any(value is not None for value in place.values())
        if not isinstance(observation, Spectrum):
            data, size = np.asarray(observation), self.simulator.width
            if has_place:
                raise InputError("A data vector is at the retriever's own distance. Leave the distance out.")
            if data.shape != (size,) or data.dtype.kind not in "fiu" or not np.isfinite(data).all():
                raise InputError(f"This retriever takes a Spectrum, from hela.read_spectrum, or {size} finite numbers.")
            return self, data.astype(float)
        settings = self.settings
        if has_place:
            settings = settings.replace(**{"distance": None, "distance_error": None} | place)
        instrument, data = self.simulator.instrument.observe(observation, settings, settings is not self.settings)
        if instrument is self.simulator.instrument:
            return self, data
        return replace(
            self, settings=settings, simulator=replace(self.simulator, request=settings, instrument=instrument)
        ), data


class BestFit(NamedTuple):
    model: np.ndarray
    reduced_chi_square: float


@dataclass(frozen=True, eq=False)
class Result:
    """One observation's retrieval."""

    retriever: Retriever
    spectrum: Spectrum | None  # as it was given, masked pixels included. None for a bare data vector
    data: np.ndarray  # what the estimator was given, on `retriever.simulator.axis`
    posterior: Posterior
    fit_check: FitCheck
    stored_band: np.ndarray | None = None

    @property
    def name(self) -> str:
        return self.spectrum.name if self.spectrum else "a data vector"

    @property
    def notes(self) -> tuple[str, ...]:
        notes = (self.spectrum.notes if self.spectrum else ()) + self.retriever.simulator.notes
        if len(shares := self.grid_shares) > 1:
            parts = ", ".join(f"{title} {share:.0%}" for title, share in shares.items() if share >= 0.005)
            notes += (f"The models behind the posterior: {parts}.",)
        return notes

    @cached_property
    def grid_shares(self) -> dict[str, float]:
        """Each pooled grid's part in the posterior's models, by its title."""
        simulator = self.retriever.simulator
        if not isinstance(pool := simulator.model, Pool):
            return {}
        shares = pool.shares(simulator.prior.values(self.posterior.theta)) @ self.posterior.weights
        return {grid.title or grid.name: round(float(share), 3) for grid, share in zip(pool.grids, shares, strict=True)}

    def models(self, rows: np.ndarray) -> np.ndarray:
        """(n, points): the noise-free data of these posterior samples, less any that fell into a hole."""
        simulator, theta = self.retriever.simulator, self.posterior.theta[rows]
        theta = theta[simulator.prior.covers(theta)]
        return simulator.signal(theta) if len(theta) else np.full((1, len(self.data)), np.nan)

    @cached_property
    def band(self) -> np.ndarray:
        """(5, points): the 2.5, 16, 50, 84 and 97.5 percentiles of the posterior's models that fit the data."""
        if self.stored_band is not None:
            return self.stored_band
        models = self._ranked[0]
        if self.retriever.simulator.has_model_error:  # most samples then fit only together with an error of their own
            models = models[: len(models) // 5 + 1]
        return np.percentile(models, [2.5, 16, 50, 84, 97.5], axis=0)

    @cached_property
    def best_fit(self) -> BestFit:
        """The closest of the posterior's models. Its chi-square counts the data's errors, and no model error."""
        models, chi_square = self._ranked
        return BestFit(models[0], float(f"{chi_square[0]:.4g}"))

    @cached_property
    def _ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """Models of the posterior, the closest first, and their reduced chi-squares."""
        simulator, models = self.retriever.simulator, self.models(self.posterior.resample(400))
        left = simulator.noise.whiten(self.data[: models.shape[1]] - models)
        chi_square = (left**2).sum(axis=1) / max(left.shape[1] - len(simulator.names), 1)
        order = np.argsort(chi_square)
        return models[order], chi_square[order]

    @property
    def validation(self) -> Validation | None:
        """The retriever's, where that is quick."""
        return self.retriever.validation if isinstance(self.retriever.estimator, ForestEstimator) else None

    def summary(self) -> dict[str, Any]:
        """The figures, as `hela retrieve --json` prints them. A single estimate has no p16 and p84."""
        settings, validation = self.retriever.settings, self.validation
        no_interval = {"p16": None, "p84": None} if len(self.posterior.weights) == 1 else {}
        columns = {name: figures | no_interval for name, figures in self.posterior.summary().items()}
        return {
            "name": self.name,
            "grids": [asdict(grid) for grid in self.retriever.simulator.model.grids],
            "method": settings.method,
            "settings": settings.changes(),
            "parameters": {name: columns.pop(name) for name in self.retriever.simulator.names},
            "derived": columns,
            "mostly_prior": self.posterior.mostly_prior,
            "grid_shares": self.grid_shares,
            "reduced_chi_square": chi_square if np.isfinite(chi_square := self.best_fit.reduced_chi_square) else None,
            "r2": validation.r2 if validation else {},
            "r2_mean": validation.r2_mean if validation else {},
            "fit_check": asdict(self.fit_check),
            "notes": self.notes,
        }

    def save(self, path: str | Path) -> None:
        """To one HDF5 file with its retriever, which `hela.load` opens."""
        write_document(schema.describe_retriever(self.retriever) | schema.describe_result(self), path)

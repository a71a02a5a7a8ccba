"""A trained estimator with the simulator that it learnt from, and what it gives for one observation."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.estimators.estimator import Estimator
from hela.estimators.forest import ForestEstimator
from hela.progress import Progress, silent
from hela.retrieval import schema
from hela.retrieval.document import write_document
from hela.retrieval.fit_check import FitCheck, FitChecker
from hela.retrieval.posterior import Posterior
from hela.retrieval.validation import LEVELS, Validation
from hela.simulators.assembly import assemble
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
        retriever, data = self._observe(observation, **distance)
        return Posterior.of(retriever.simulator, *next(self.estimator.samples(self.simulator, data[None], progress)))

    def retrieve(
        self,
        observation: Spectrum | np.ndarray,
        progress: Progress = silent,
        *,
        distance: float | None = None,
        distance_error: float | None = None,
    ) -> "Result":
        """The posterior and the fit check of a spectrum, or of a data vector such as `mock` makes.

        Another object's spectrum needs its `distance` (pc), to which the retriever is rescaled. It is refused unless
        it has the same pixels, and noise, resolution and calibration error like those of the training.
        """
        retriever, data = self._observe(observation, distance, distance_error)
        posterior, spectrum = (
            retriever.posterior(data, progress),
            observation if isinstance(observation, Spectrum) else None,
        )
        return Result(retriever, spectrum, data, posterior, self.checker.check(self.simulator, data, posterior))

    def mock(self, *, tails: Tails = "gaussian", seed: int = 0, **values: float) -> np.ndarray:
        """A data vector simulated at chosen parameters, with Gaussian or Cauchy noise and no model error."""
        simulator = self.simulator
        if simulator.request:
            simulator = assemble(simulator.request.replace(method="ideal"), simulator.instrument, simulator.model)
        if set(values) != set(simulator.names) or tails not in ("gaussian", "cauchy"):
            raise InputError(
                f"A mock takes a value for each of {', '.join(simulator.names)}, and gaussian or cauchy tails."
            )
        theta = np.array([[values[name] for name in simulator.names]], float)
        if not simulator.prior.covers(theta)[0]:
            ranges = ", ".join(f"{each.name} {each.low:g} to {each.high:g}" for each in simulator.prior.parameters)
            raise InputError(f"There is no model at these values. Stay within {ranges}, and away from holes.")
        return simulator.simulate(theta, np.random.default_rng(seed), tails)[0]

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

    def _observe(
        self, observation: Any, distance: Any = None, distance_error: Any = None
    ) -> tuple["Retriever", np.ndarray]:
        if not isinstance(observation, Spectrum):
            data, size = np.asarray(observation), self.simulator.width
            if distance is not None or distance_error is not None:
                raise InputError("A data vector is at the retriever's own distance. Leave the distance out.")
            if data.shape != (size,) or data.dtype.kind not in "fiu" or not np.isfinite(data).all():
                raise InputError(f"This retriever takes a Spectrum, from hela.read_spectrum, or {size} finite numbers.")
            return self, data.astype(float)
        settings = self.settings
        if distance is not None or distance_error is not None:
            settings = settings.replace(distance=distance, distance_error=distance_error)
        instrument, data = self.simulator.instrument.observe(observation, settings, settings is not self.settings)
        if instrument is self.simulator.instrument:
            return self, data
        return replace(
            self, settings=settings, simulator=replace(self.simulator, request=settings, instrument=instrument)
        ), data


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
        return (self.spectrum.notes if self.spectrum else ()) + self.retriever.simulator.notes

    def models(self, rows: np.ndarray) -> np.ndarray:
        """(n, points): the noise-free data of these posterior samples, less any that fell into a hole."""
        simulator, theta = self.retriever.simulator, self.posterior.theta[rows]
        theta = theta[simulator.prior.covers(theta)]
        return simulator.signal(theta) if len(theta) else np.full((1, len(self.data)), np.nan)

    @cached_property
    def band(self) -> np.ndarray:
        """(5, points): the 2.5, 16, 50, 84 and 97.5 percentiles of the posterior's models."""
        if self.stored_band is not None:
            return self.stored_band
        return np.percentile(self.models(self.posterior.resample(400)), [2.5, 16, 50, 84, 97.5], axis=0)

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
            "r2": validation.r2 if validation else {},
            "r2_mean": validation.r2_mean if validation else {},
            "fit_check": asdict(self.fit_check),
            "notes": self.notes,
        }

    def save(self, path: str | Path) -> None:
        """To one HDF5 file with its retriever, which `hela.load` opens."""
        write_document(schema.describe_retriever(self.retriever) | schema.describe_result(self), path)

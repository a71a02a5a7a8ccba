"""A trained forest together with the simulator that it learnt from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.forest import Forest
from hela.retrieval.fit_check import FitCheck, FitChecker
from hela.retrieval.posterior import Posterior, weighted_quantiles
from hela.retrieval.summaries import Adjustment, Summaries
from hela.retrieval.validation import LEVELS, Validation
from hela.settings import Settings
from hela.simulators.simulator import Simulations, Simulator, Tails
from hela.spectra.spectrum import Spectrum

Observation = Spectrum | np.ndarray
"""A spectrum, or a data vector as the simulator makes them."""


@dataclass(frozen=True, eq=False)
class Retriever:
    """What `hela.train` returns."""

    settings: Settings
    simulator: Simulator
    forest: Forest
    held_out: Simulations
    """Simulations of models that the forest has not seen."""
    importances: Mapping[str, np.ndarray]
    """Each point's share of the variance removed, for each parameter and "joint"."""
    checker: FitChecker
    summaries: Summaries | None = None
    adjustment: Adjustment | None = None

    def posterior(self, observation: Observation) -> Posterior:
        """Of the spectrum that it was trained for, or of any other on the same pixels."""
        return Posterior.of(self.simulator, *next(self.samples(self._data(observation)[None])))

    def retrieve(self, observation: Observation) -> "Result":
        """The posterior with its fit check."""
        data = self._data(observation)
        posterior = self.posterior(data)
        spectrum = observation if isinstance(observation, Spectrum) else None
        return Result(self, spectrum, data, posterior, self.checker.check(self.simulator, data, posterior))

    def mock(self, *, tails: Tails = "gaussian", seed: int = 0, **values: float) -> np.ndarray:
        """A data vector simulated at chosen parameters, with Gaussian or Cauchy noise and no model error."""
        simulator = self.simulator.without_model_error()
        if set(values) != set(simulator.names) or tails not in ("gaussian", "cauchy"):
            raise InputError(
                f"A mock takes a value for each of {', '.join(simulator.names)}, and gaussian or cauchy tails."
            )
        theta = np.array([[values[name] for name in simulator.names]], float)
        if not simulator.covers(theta)[0]:
            ranges = ", ".join(f"{each.name} {each.low:g} to {each.high:g}" for each in simulator.parameters)
            raise InputError(f"There is no model at these values. Stay within {ranges}, and away from holes.")
        return simulator.simulate(theta, np.random.default_rng(seed), tails)[0]

    @cached_property
    def validation(self) -> Validation:
        """Predicted against real, on the held-out simulations."""
        return self.validate(self.held_out)

    def validate(self, mocks: Simulations) -> Validation:
        if self.summaries is None:
            features = self.simulator.features(mocks.data)
            mean, quantiles = self.forest.predict(features), self.forest.predict_quantiles(features, LEVELS)
        else:
            each = [(w @ theta, weighted_quantiles(theta, w, LEVELS).T) for theta, w in self.samples(mocks.data)]
            mean, quantiles = map(np.array, zip(*each, strict=True))
        return Validation(self.simulator.names, mocks.parameters, mean, quantiles)

    def save(self, path: str | Path) -> None:
        """To one HDF5 file, which `hela.load` opens."""
        from hela.retrieval.storage import save

        save(self, path)

    def _data(self, observation: Observation) -> np.ndarray:
        if isinstance(observation, Spectrum):
            return self.simulator.observe(observation)
        data, size = np.asarray(observation, float), len(self.simulator.axis.values)
        if data.shape != (size,) or not np.isfinite(data).all():
            raise InputError(f"This retriever takes {size} finite numbers, but got an array of shape {data.shape}.")
        return data

    def samples(self, data: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The samples (n, parameters) and weights of each data vector's posterior."""
        features = forest_input(self.simulator, self.summaries, data)
        for own, (rows, weights) in zip(features, self.forest.posterior_weights(features), strict=True):
            theta = self.forest.outputs_[rows]
            if self.adjustment is not None:
                theta = _folded(self.adjustment(theta, rows, weights, own), *self.simulator.bounds)
            yield theta, weights


def _folded(theta: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Mirrored back into the prior. Clipping alone would pile samples up on its ends."""
    return np.clip(np.where(theta < low, 2 * low - theta, np.where(theta > high, 2 * high - theta, theta)), low, high)


def forest_input(simulator: Simulator, summaries: Summaries | None, data: np.ndarray) -> np.ndarray:
    return simulator.features(data) if summaries is None else summaries(simulator.linearised(data))


@dataclass(frozen=True, eq=False)
class Result:
    """One observation's retrieval."""

    retriever: Retriever
    spectrum: Spectrum | None
    """As it was given, masked pixels included. None for a bare data vector."""
    data: np.ndarray
    """What the forest was given, on `retriever.simulator.axis`."""
    posterior: Posterior
    fit_check: FitCheck

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.spectrum.notes if self.spectrum else ()) + self.retriever.simulator.notes

    def models(self, rows: np.ndarray) -> np.ndarray:
        """(n, points): the noise-free data of these posterior samples, less any that fell into a hole."""
        simulator, theta = self.retriever.simulator, self.posterior.theta[rows]
        return simulator.model(theta[simulator.covers(theta)])

    @cached_property
    def band(self) -> np.ndarray:
        """(5, points): the 2.5, 16, 50, 84 and 97.5 percentiles of the posterior's models."""
        models = self.models(self.posterior.resample(400))
        return (
            np.percentile(models, [2.5, 16, 50, 84, 97.5], axis=0)
            if len(models)
            else np.full((5, len(self.data)), np.nan)
        )

    def summary(self) -> dict[str, Any]:
        """The figures, as `hela retrieve --json` prints them."""
        retriever, columns = self.retriever, self.posterior.summary()
        return {
            "grids": [vars(source) for source in retriever.simulator.sources],
            "method": retriever.settings.method,
            "settings": retriever.settings.changes(),
            "parameters": {name: columns.pop(name) for name in retriever.simulator.names},
            "derived": columns,
            "r2": retriever.validation.r2,
            "r2_mean": retriever.validation.r2_mean,
            "fit_check": vars(self.fit_check),
            "notes": self.notes,
        }

    def save(self, path: str | Path) -> None:
        """To one HDF5 file with its retriever, which `hela.load` opens."""
        from hela.retrieval.storage import save

        save(self, path)

"""Weighted samples, whichever method made them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hela.errors import InputError
from hela.estimators.estimator import ONE_SIGMA, weighted_quantiles
from hela.simulators.parameter import Parameter
from hela.simulators.simulator import Simulator


@dataclass(frozen=True, eq=False)
class Posterior:
    parameters: tuple[Parameter, ...]
    """The free ones."""
    samples: dict[str, np.ndarray]
    """A column for each free parameter, and then for each derived quantity."""
    weights: np.ndarray
    """They sum to 1."""

    @classmethod
    def of(cls, simulator: Simulator, theta: np.ndarray, weights: np.ndarray) -> "Posterior":
        """From samples `theta` (n, parameters) of the simulator's parameters."""
        samples = dict(zip(simulator.names, theta.T, strict=True))
        derived = {name: column for name, column in simulator.derived(theta).items() if name not in samples}
        return cls(simulator.prior.parameters, samples | derived, weights / weights.sum())

    @property
    def theta(self) -> np.ndarray:
        """(n, free parameters)"""
        return np.column_stack([self.samples[parameter.name] for parameter in self.parameters])

    def quantile(self, name: str, levels: ArrayLike) -> np.ndarray:
        if name not in self.samples:
            raise InputError(f"This posterior has no {name!r}. It has {', '.join(self.samples)}.")
        return weighted_quantiles(self.samples[name], self.weights, levels)

    def summary(self) -> dict[str, dict[str, float]]:
        """The median and the 68% interval of every column."""
        keys = ("p16", "median", "p84")
        return {name: dict(zip(keys, self.quantile(name, ONE_SIGMA).tolist(), strict=True)) for name in self.samples}

    def resample(self, n: int) -> np.ndarray:
        """`n` rows that stand for the posterior with equal weights. Nothing here is random."""
        return np.minimum(np.searchsorted(np.cumsum(self.weights), (np.arange(n) + 0.5) / n), len(self.weights) - 1)

"""Weighted samples, whichever method made them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hela.errors import InputError
from hela.estimators.estimator import ONE_SIGMA, weighted_quantiles
from hela.simulators.parameter import Parameter
from hela.simulators.simulator import Simulator

MOSTLY_PRIOR = 0.45  # of the prior within the 68% interval. Data that say nothing would leave 0.68


@dataclass(frozen=True, eq=False)
class Posterior:
    parameters: tuple[Parameter, ...]
    """The free ones."""
    samples: dict[str, np.ndarray]
    """A column for each free parameter, and then for each derived quantity."""
    weights: np.ndarray
    """They sum to 1."""
    prior_samples: dict[str, np.ndarray] = field(default_factory=dict)
    """The same columns for draws from the prior, of equal weight."""

    @classmethod
    def of(cls, simulator: Simulator, theta: np.ndarray, weights: np.ndarray) -> "Posterior":
        """From samples `theta` (n, parameters) of the simulator's parameters."""
        columns = simulator.columns(theta)
        return cls(simulator.prior.parameters, columns, weights / weights.sum(), simulator.prior_samples)

    @cached_property
    def mostly_prior(self) -> tuple[str, ...]:
        """The columns that the data have hardly narrowed."""
        names = []
        for name, drawn in self.prior_samples.items():
            low, _, high = self.quantile(name, ONE_SIGMA)
            if ((drawn >= low) & (drawn <= high)).mean() > MOSTLY_PRIOR:
                names.append(name)
        return tuple(names)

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

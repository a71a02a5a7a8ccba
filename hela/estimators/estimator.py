"""What every estimator is given, and what it offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hela.estimators.features import Features
from hela.progress import Progress
from hela.simulators.simulator import Simulations, Simulator
from hela.threads import serial_blas

ONE_SIGMA = (0.16, 0.5, 0.84)
Samples = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Training:
    settings: Any
    simulator: Simulator
    simulations: Simulations
    features: Features
    rng: np.random.Generator
    progress: Progress


class Estimator(ABC):
    @classmethod
    @abstractmethod
    def fit(cls, training: Training, first_preview: float) -> Iterator[Self]:
        """The estimator. One that is usable before it is finished yields previews, from `time.monotonic()` that on."""

    @abstractmethod
    def samples(self, simulator: Simulator, data: np.ndarray, progress: Progress) -> Iterator[Samples]:
        """For each data vector of `data` (n, points), posterior samples (samples, parameters) and their weights."""

    def estimates(
        self, simulator: Simulator, data: np.ndarray, levels: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """The posteriors' means (n, parameters) and their quantiles (n, parameters, levels)."""
        means, quantiles = list[np.ndarray](), list[np.ndarray]()

        def report(stage: str, fraction: float) -> None:
            progress(f"{stage}: retrieving mocks", (len(means) + fraction) / len(data))

        with serial_blas():
            for theta, weights in self.samples(simulator, data, report):
                means.append(weights @ theta)
                quantiles.append(weighted_quantiles(theta, weights, levels).T)
        return np.array(means), np.array(quantiles)


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """Along the first axis. The levels come first in the result."""
    return np.quantile(values, np.asarray(levels), axis=0, weights=weights, method="inverted_cdf")

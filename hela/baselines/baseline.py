"""What the other methods offer: the same two calls as a Retriever."""

from abc import ABC, abstractmethod

import numpy as np

from hela.errors import InputError
from hela.progress import Progress, silent
from hela.retrieval.posterior import Posterior, weighted_quantiles
from hela.retrieval.retriever import Observation
from hela.retrieval.validation import LEVELS, Validation
from hela.simulators.simulator import Simulations, Simulator
from hela.spectra.spectrum import Spectrum
from hela.threads import serial_blas


class Baseline(ABC):
    simulator: Simulator
    seed: int

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def sample(self, data: np.ndarray, rng: np.random.Generator, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """(n, parameters) samples for one data vector, and their weights, which sum to 1."""

    def posterior(self, observation: Observation, progress: Progress = silent) -> Posterior:
        """Of a spectrum on the simulator's pixels, or of a data vector."""
        data = self.simulator.observe(observation) if isinstance(observation, Spectrum) else np.asarray(observation)
        if data.shape != self.simulator.axis.values.shape or not np.isfinite(data).all():
            raise InputError(f"{self.title} takes a spectrum, or {len(self.simulator.axis.values)} finite numbers.")
        with serial_blas():
            return Posterior.of(self.simulator, *self.sample(data, np.random.default_rng(self.seed), progress))

    def validate(self, mocks: Simulations, progress: Progress = silent) -> Validation:
        """Retrieve each mock."""
        means, quantiles = list[np.ndarray](), list[np.ndarray]()

        def report(_stage: str, fraction: float) -> None:
            progress(f"{self.title}: retrieving mocks", (len(means) + fraction) / len(mocks))

        with serial_blas():
            for data, rng in zip(mocks.data, np.random.default_rng(self.seed).spawn(len(mocks)), strict=True):
                report("", 0)
                theta, weights = self.sample(data, rng, report)
                means.append(weights @ theta)
                quantiles.append(weighted_quantiles(theta, weights, LEVELS).T)
        return Validation(self.simulator.names, mocks.parameters, np.array(means), np.array(quantiles))

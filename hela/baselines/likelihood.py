"""The Gaussian likelihood of a traditional retrieval: the grid is taken as true, and only the instrument errs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hela.simulators.ccf import CCFSimulator
from hela.simulators.emission import EmissionSimulator
from hela.simulators.simulator import Simulator

FAINTEST_MODE = 0.01
"""A blur leaves some patterns with almost no noise. Those with less than this share of the variance are not fitted."""
FREE_SCALE = 1.0
"""The error of the flux scale where only the shape is fitted."""


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The published recipe takes the points as independent, as the papers do. The others use the true covariance."""

    simulator: Simulator

    def __call__(self, theta: np.ndarray, data: np.ndarray) -> np.ndarray:
        """(n,): ln likelihood up to a constant, and -inf where the grid has no model."""
        covered, values = self.simulator.covers(theta), np.full(len(theta), -np.inf)
        if covered.any():
            model = self._whitened(self.simulator.model(theta[covered]))
            residual = self._whitened(data[None]) - model
            chi_square = np.einsum("ij,ij->i", residual, residual)
            if variance := self._scale_error**2:  # the flux scale is a Gaussian nuisance, integrated out
                widening = 1 + variance * np.einsum("ij,ij->i", model, model)
                chi_square += np.log(widening) - variance * np.einsum("ij,ij->i", residual, model) ** 2 / widening
            values[covered] = -chi_square / 2
        return values

    def _whitened(self, data: np.ndarray) -> np.ndarray:
        if isinstance(self.simulator, CCFSimulator) and self.simulator.recipe != "published":
            return self.simulator.whitened(data).astype(float)
        return data / self._error if self._deblurring is None else data @ self._deblurring

    @cached_property
    def _error(self) -> np.ndarray:
        return self.simulator.error.astype(float)

    @cached_property
    def _deblurring(self) -> np.ndarray | None:
        """(points, modes) to independent unit noise, or None where dividing by the errors does that."""
        simulator = self.simulator
        if not isinstance(simulator, EmissionSimulator) or simulator.recipe == "published":
            return None
        if simulator.sampling.blur.nnz == len(self._error):
            return None
        factor = simulator.sampling.blur.toarray() * simulator.noise / self._error[:, None]
        variances, modes = np.linalg.eigh(factor @ factor.T)
        kept = variances > FAINTEST_MODE
        return modes[:, kept] / np.sqrt(variances[kept]) / self._error[:, None]

    @property
    def _scale_error(self) -> float:
        if not isinstance(self.simulator, EmissionSimulator):
            return 0
        if self.simulator.distance is None:
            return FREE_SCALE
        return 0 if self.simulator.recipe == "published" else self.simulator.scale_error

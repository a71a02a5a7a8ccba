"""Regression adjustment (Beaumont et al. 2002): a forest's neighbours, moved to the summaries of the data."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Adjustment:
    summaries: np.ndarray  # (training rows, summaries)
    is_logarithmic: np.ndarray  # (parameters,): which of them the forest holds, and this moves, as logarithms
    width_factors: np.ndarray  # (parameters,) on the moved samples' distances from their mean

    def moved(self, outputs: np.ndarray, rows: np.ndarray, weights: np.ndarray, summaries: np.ndarray) -> np.ndarray:
        """(n, neighbours, parameters), for `rows` and `weights` (n, neighbours) of data with these `summaries`."""
        theta, offsets = outputs[rows, : len(self.width_factors)], self.summaries[rows] - summaries[:, None]
        weights = weights[:, None]
        centred = offsets - weights @ offsets
        weighted = centred.mT * weights
        spread = np.sqrt(np.einsum("nsk,nks->ns", weighted, centred))[..., None] + 1e-300
        correlation = weighted @ centred / spread / spread.mT + 1e-9 * np.eye(offsets.shape[2])
        slopes = np.linalg.solve(correlation, weighted @ (theta - weights @ theta) / spread) / spread
        theta = theta - offsets @ slopes
        mean = weights @ theta
        return mean + (theta - mean) * self.width_factors

    def within(self, moved: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """As parameters again, mirrored back into the prior's bounds. Clipping would pile samples up on those."""
        low, high = logarithms(bounds, self.is_logarithmic)
        theta = np.where(moved < low, 2 * low - moved, np.where(moved > high, 2 * high - moved, moved))
        theta[..., self.is_logarithmic] = np.exp(theta[..., self.is_logarithmic])
        return np.clip(theta, *bounds)


def logarithms(theta: np.ndarray, is_logarithmic: np.ndarray) -> np.ndarray:
    return np.log(theta, out=theta.copy(), where=is_logarithmic)

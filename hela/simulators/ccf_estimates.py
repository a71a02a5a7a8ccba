"""Point estimates of the parameters from whitened components: the summaries that method `ideal` sharpens on.

The models lie on a surface that folds back at high metallicity, so no linear function of the components will do.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from scipy.stats import qmc

from hela.threads import chunks

_ANCHORS = 2048


@dataclass(frozen=True, eq=False)
class Estimator:
    """The likelihood-weighted mean of models spread over the prior, and one least-squares step from there.

    The step matters where the noise is smaller than the gaps between those models.
    """

    anchors: np.ndarray
    """(anchors, parameters), each from 0 to 1 over its prior"""
    components: np.ndarray
    """(anchors, components)"""
    gains: np.ndarray
    """(anchors, parameters, components)"""

    @classmethod
    def of(cls, whitened_model: Callable[[np.ndarray], np.ndarray], bounds: np.ndarray) -> "Estimator":
        count, step = bounds.shape[1], 1e-3
        anchors = qmc.Halton(count, scramble=False).random(_ANCHORS) * (1 - 2 * step)
        at, *moved = (
            whitened_model(bounds[0] + (anchors + shift) * (bounds[1] - bounds[0]))
            for shift in (0, *(step * np.eye(count)))
        )
        slopes = (np.stack(moved, axis=1) - at[:, None]) / step
        gap = _ANCHORS ** (-1 / count)
        gains = np.linalg.solve(slopes @ slopes.mT + np.eye(count) / gap**2, slopes)
        return cls(anchors.astype(np.float32), at, gains.astype(np.float32))

    def __call__(self, components: np.ndarray) -> np.ndarray:
        """(n, parameters), on the scale of `anchors`."""
        return np.concatenate([self._estimate(components[rows]) for rows in chunks(len(components), 512)])

    def _estimate(self, components: np.ndarray) -> np.ndarray:
        log_likelihood = components @ self.components.T - (self.components**2).sum(axis=1) / 2
        weights = softmax(log_likelihood, axis=1)
        left_over = components - weights @ self.components
        return weights @ self.anchors + np.einsum("npk,nk->np", self.gains[weights.argmax(axis=1)], left_over)

"""How well retrievals of mocks recover their true parameters."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np
from sklearn.metrics import r2_score

LEVELS = np.arange(1, 50) / 50
"""The quantiles kept of each mock's posterior: 2%, 4%, ... 98%."""


@dataclass(frozen=True, eq=False)
class Validation:
    """Each figure is a dict with a value for each parameter."""

    names: tuple[str, ...]
    truth: np.ndarray
    """(mocks, parameters)"""
    mean: np.ndarray
    quantiles: np.ndarray
    """(mocks, parameters, LEVELS)"""

    def only(self, names: Collection[str]) -> "Validation":
        kept = [name in names for name in self.names]
        return Validation(
            tuple(compress(self.names, kept)), self.truth[:, kept], self.mean[:, kept], self.quantiles[:, kept]
        )

    def at(self, level: float) -> np.ndarray:
        """(mocks, parameters): the posteriors' quantile at one of LEVELS."""
        return self.quantiles[:, :, np.flatnonzero(np.isclose(LEVELS, level))[0]]

    @property
    def median(self) -> np.ndarray:
        return self.at(0.5)

    @property
    def r2(self) -> dict[str, float]:
        """Of the posterior median."""
        return self._named(r2_score(self.truth, self.median, multioutput="raw_values"))

    @property
    def r2_mean(self) -> dict[str, float]:
        return self._named(r2_score(self.truth, self.mean, multioutput="raw_values"))

    @property
    def bias(self) -> dict[str, float]:
        return self._named((self.median - self.truth).mean(axis=0))

    @property
    def width68(self) -> dict[str, float]:
        """The mean width of the 68% interval."""
        return self._named((self.at(0.84) - self.at(0.16)).mean(axis=0))

    @property
    def coverage68(self) -> dict[str, float]:
        """How often the 68% interval holds the truth."""
        return self._named(((self.at(0.16) <= self.truth) & (self.truth <= self.at(0.84))).mean(axis=0))

    @property
    def interval_score(self) -> dict[str, float]:
        """The 68% interval's width, plus 2 / 0.32 times the distance by which it misses. Lower is better."""
        low, high = self.at(0.16), self.at(0.84)
        miss = np.maximum(low - self.truth, 0) + np.maximum(self.truth - high, 0)
        return self._named((high - low + 2 / 0.32 * miss).mean(axis=0))

    def coverage_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The central intervals' nominal levels (k,), and how often each holds the truth (parameters, k)."""
        half, truth = len(LEVELS) // 2, self.truth[:, :, None]
        held = (self.quantiles[:, :, half - 1 :: -1] <= truth) & (truth <= self.quantiles[:, :, half + 1 :])
        return 2 * LEVELS[half + 1 :] - 1, held.mean(axis=0)

    def ranks(self) -> np.ndarray:
        """(mocks, parameters): the posterior weight below the truth. Uniform if the posteriors are honest."""
        truth = self.truth[:, :, None]
        below, tied = (self.quantiles < truth).sum(axis=2), (self.quantiles == truth).sum(axis=2)
        # A posterior on grid nodes ties with the truth. Spreading the ties keeps an honest histogram flat.
        return (below + (tied + 1) * np.random.default_rng(0).random(below.shape)) / (len(LEVELS) + 1)

    def summary(self) -> dict[str, dict[str, float]]:
        return {
            name: getattr(self, name) for name in ("r2", "r2_mean", "bias", "width68", "coverage68", "interval_score")
        }

    def _named(self, values: np.ndarray) -> dict[str, float]:
        return dict(zip(self.names, values.tolist(), strict=True))

"""The random forest as an estimator: a posterior is the simulations that share the data's leaves."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from hela.estimators.estimator import ONE_SIGMA, Estimator, Training, weighted_quantiles
from hela.estimators.steps import Steps, transform
from hela.estimators.summaries import estimate_step, regression_steps
from hela.forest import Forest
from hela.progress import Progress, silent
from hela.settings import Settings
from hela.simulators.methods import METHODS
from hela.simulators.simulator import Simulations, Simulator

SET_ASIDE = (0.3, 0.1)
"""The shares of the simulations that fit the summaries and calibrate the widths. The forest grows on the rest."""


@dataclass(frozen=True, eq=False)
class ForestEstimator(Estimator):
    steps: Steps
    forest: Forest
    importances: np.ndarray  # (parameters + 1, points): each point's share of the variance removed; jointly last
    summaries: np.ndarray | None = None  # (rows, parameters) of the training rows, where it grew on summaries
    width_factors: np.ndarray | None = None  # (parameters,) on the adjusted samples' distances from their mean

    @classmethod
    def fit(cls, training: Training, first_preview: float) -> Iterator[Self]:
        simulator, rows, features, rng = training.simulator, training.simulations, training.features, training.rng
        method, steps, point_of, started = (
            METHODS[training.settings.method],
            features.forest,
            features.point_of,
            time.monotonic(),
        )
        if method.summarise:
            cuts = (np.cumsum(SET_ASIDE) * len(rows)).astype(int)
            fitting, calibration, rows = (rows[each] for each in np.split(rng.permutation(len(rows)), cuts))
            steps, point_of = _summary_steps(training, fitting), None
        if point_of is None:
            training.progress("Measuring importances", 0)
            importances = _importances_of_points(rows, rng)
        inputs = transform(steps, rows.data)
        forest = Forest(
            number_of_trees(simulator, training.settings),
            min_samples_leaf=method.min_samples_leaf,
            min_impurity_decrease=method.min_impurity_decrease,
            equal_trees=method.equal_trees,
            random_state=training.settings.seed,
        )
        next_preview = first_preview
        for grown in forest.grow(inputs, rows.parameters):
            training.progress("Growing trees", grown / forest.n_estimators)
            if grown < forest.n_estimators and (time.monotonic() < next_preview or grown >= 0.7 * forest.n_estimators):
                continue
            next_preview = 2 * time.monotonic() - started + 1
            forest.trees_  # noqa: B018 (joins the trees once for both the forest and its copy)
            if point_of is not None:
                importances = np.array([np.bincount(point_of, shares) for shares in _importances(forest)])
            estimator = cls(steps, copy.copy(forest), importances)
            yield estimator._calibrated(simulator, inputs, calibration) if method.summarise else estimator

    def samples(
        self, simulator: Simulator, data: np.ndarray, progress: Progress
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        inputs = transform(self.steps, data)
        for own, (rows, weights) in zip(inputs, self.forest.posterior_weights(inputs), strict=True):
            theta = self.forest.outputs_[rows]
            if self.summaries is not None:
                theta = _adjusted(theta, weights, self.summaries[rows] - own)
                mean = weights @ theta
                theta = _reflected(mean + (theta - mean) * self.width_factors, *simulator.prior.bounds)
            yield theta, weights

    def estimates(
        self, simulator: Simulator, data: np.ndarray, levels: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.summaries is not None:
            return super().estimates(simulator, data, levels, progress)
        inputs = transform(self.steps, data)
        return self.forest.predict(inputs), self.forest.predict_quantiles(inputs, levels)

    def _calibrated(self, simulator: Simulator, summaries: np.ndarray, mocks: Simulations) -> Self:
        """Curvature that the adjustment leaves widens a posterior. The factors make 68% intervals hold 68%."""
        loose, truth = replace(self, summaries=summaries, width_factors=np.ones(summaries.shape[1])), mocks.parameters
        posteriors = loose.samples(simulator, mocks.data, silent)
        figures = [
            (weights @ theta, *weighted_quantiles(theta, weights, ONE_SIGMA[::2])) for theta, weights in posteriors
        ]
        mean, low, high = np.moveaxis(np.array(figures), 1, 0)
        reach = np.maximum(np.where(truth > mean, high - mean, mean - low), 1e-12)
        return replace(loose, width_factors=np.clip(np.quantile(np.abs(truth - mean) / reach, 0.68, axis=0), 0.25, 4))


def number_of_trees(simulator: Simulator, settings: Settings) -> int:
    return settings.trees or min(METHODS[settings.method].trees, simulator.most_usual_trees)


@cache
def compile_forest() -> None:
    """Use each kernel once, so that the wait for the compiler falls where it can be announced."""
    X = np.eye(4, dtype=np.float32)
    Forest(1).fit(X, X).predict_quantiles(X, [0.5])


def _summary_steps(training: Training, fitting: Simulations) -> Steps:
    steps, simulator = training.features.smooth, training.simulator
    if training.features.point_of is None:
        step = estimate_step(
            lambda theta: transform(training.features.smooth, simulator.signal(theta)), simulator.prior.bounds
        )
        steps = [*steps, step]
    return [*steps, *regression_steps(transform(steps, fitting.data), fitting.parameters)]


def _adjusted(theta: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Regression adjustment (Beaumont et al. 2002), by the `offsets` of the samples' summaries from the data's."""
    root = np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq(root * np.column_stack([offsets, np.ones(len(theta))]), root * theta)[0][:-1]
    return theta - offsets @ slopes


def _reflected(theta: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Mirrored back into the prior. Clipping alone would pile samples up on its ends."""
    return np.clip(np.where(theta < low, 2 * low - theta, np.where(theta > high, 2 * high - theta, theta)), low, high)


def _importances(forest: Forest) -> np.ndarray:
    return np.vstack([forest.parameter_importances_, forest.feature_importances_])


def _importances_of_points(rows: Simulations, rng: np.random.Generator) -> np.ndarray:
    """A forest on summaries cannot tell which points matter, so a small one on the points themselves does."""
    some = rows[np.sort(rng.permutation(len(rows))[:5000])]
    forest = Forest(96, min_samples_leaf=5, min_impurity_decrease=0.01, random_state=rng.integers(2**31))
    return _importances(forest.fit(some.data, some.parameters))

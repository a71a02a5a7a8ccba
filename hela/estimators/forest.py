"""The random forest as an estimator: a posterior is the simulations that share the data's leaves."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np

from hela.estimators.adjustment import Adjustment, logarithms
from hela.estimators.estimator import ONE_SIGMA, Estimator, Samples, Training
from hela.estimators.importances import importances_of, importances_of_points
from hela.estimators.steps import Steps, transform
from hela.estimators.summaries import estimate_step, regression_steps
from hela.forest import Forest
from hela.progress import Progress
from hela.settings import Settings
from hela.simulators.methods import METHODS, ON_SUMMARIES, Growth
from hela.simulators.simulator import Simulator
from hela.threads import chunks, map_in_threads

CALIBRATION_SHARE = 0.1  # of the simulations, to set the widths on
REGRESSIONS = {"auto": (16, 1e-6), "generic": (32, 1e-6), "empirical": (32, 0.3)}
"""Components and ridge, by the kind of model error. A ridge helps where real dwarfs lie off the simulations."""
RESAMPLED = 250  # neighbours that stand for each of many mocks' posteriors


@dataclass(frozen=True, eq=False)
class ForestEstimator(Estimator):
    steps: Steps
    forest: Forest
    importances: np.ndarray  # (parameters + 1, points): each point's share of the variance removed; jointly last
    adjustment: Adjustment | None = None  # where it grew on summaries

    @classmethod
    def fit(cls, training: Training, first_preview: float) -> Iterator[Self]:
        rows, features, started = training.simulations, training.features, time.monotonic()
        growth, steps, outputs = growth_of(training.simulator, training.settings), features.forest, rows.parameters
        has_own_importances = features.point_of is not None and not growth.summarise
        if not has_own_importances:
            training.progress("Measuring importances", 0)
            importances = importances_of_points(rows, features, training.rng)
        if growth.summarise:
            order, count = training.rng.permutation(len(rows)), round(CALIBRATION_SHARE * len(rows))
            is_logarithmic = np.isin(training.simulator.names, ("teff", "f")) & (training.simulator.prior.bounds[0] > 0)
            is_logarithmic &= training.simulator.has_model_error  # which is fractional
            steps, summaries, outputs = _summarise(training, order[count:], is_logarithmic)
            inputs, mocks = summaries[order[count:]], (summaries[order[:count]], rows.parameters[order[:count]])
            adjustment = Adjustment(inputs, is_logarithmic, np.ones(len(is_logarithmic)))
        else:
            inputs = transform(steps, rows.data)

        forest = Forest(
            growth.trees,
            min_samples_leaf=growth.min_samples_leaf,
            min_impurity_decrease=growth.min_impurity_decrease,
            equal_trees=growth.equal_trees,
            random_state=training.settings.seed,
        )
        next_preview = first_preview
        if growth.summarise:
            forest.set_params(max_features=0.6)
        for grown in forest.grow(inputs, outputs):
            training.progress("Growing trees", grown / growth.trees)
            # A preview costs more than the last trees do.
            is_nearly_grown = grown >= 0.7 * growth.trees or growth.trees - grown <= 32
            if grown < growth.trees and (time.monotonic() < next_preview or is_nearly_grown):
                continue
            next_preview = 2 * time.monotonic() - started + 1
            forest.trees_  # noqa: B018 (joins the trees once for both the forest and its copy)
            if has_own_importances:
                importances = importances_of(forest, features.point_of)
            estimator = cls(steps, copy.copy(forest), importances)
            yield estimator._calibrated(adjustment, training.simulator, *mocks) if growth.summarise else estimator

    def samples(self, simulator: Simulator, data: np.ndarray, progress: Progress) -> Iterator[Samples]:
        inputs = transform(self.steps, data)
        for own, (rows, weights) in zip(inputs, self.forest.posterior_weights(inputs), strict=True):
            if self.adjustment is None:
                yield self.forest.outputs_[rows], weights
                continue
            moved = self.adjustment.moved(self.forest.outputs_, rows[None], weights[None], own[None])[0]
            theta = self.adjustment.within(moved, simulator.prior.bounds)
            # Far from every simulation all may be moved out of the prior, and are then left where they were.
            if weights @ (admitted := simulator.prior.admits(theta)) < 0.1:
                unmoved = self.forest.outputs_[rows, : theta.shape[1]]
                yield self.adjustment.within(unmoved, simulator.prior.bounds), weights
            else:
                yield theta[admitted], weights[admitted] / (weights @ admitted)

    def estimates(self, simulator: Simulator, data: np.ndarray, levels: np.ndarray, progress: Progress) -> Samples:
        inputs = transform(self.steps, data)
        if self.adjustment is None:
            return self.forest.predict(inputs), self.forest.predict_quantiles(inputs, levels)
        theta = self.adjustment.within(self._moved(self.adjustment, inputs), simulator.prior.bounds)
        return theta.mean(axis=1), np.sort(theta.mT)[..., (levels * RESAMPLED).astype(int)]

    def _moved(self, adjustment: Adjustment, summaries: np.ndarray) -> np.ndarray:
        """(n, RESAMPLED, parameters) with equal weights, which lets many posteriors be adjusted at once."""
        levels = (np.arange(RESAMPLED) + 0.5) / RESAMPLED
        neighbours = np.array(
            [
                rows[np.searchsorted(weights.cumsum(), levels)]
                for rows, weights in self.forest.posterior_weights(summaries)
            ]
        )
        even = np.full((1, RESAMPLED), 1 / RESAMPLED)

        def move(some: slice) -> np.ndarray:
            return adjustment.moved(self.forest.outputs_, neighbours[some], even, summaries[some])

        return np.concatenate(map_in_threads(move, chunks(len(summaries), 100)))

    def _calibrated(self, loose: Adjustment, simulator: Simulator, summaries: np.ndarray, truth: np.ndarray) -> Self:
        """With the factors at which the 68% intervals of these mocks hold 68% of their `truth`."""
        moved, truth = self._moved(loose, summaries), logarithms(truth, loose.is_logarithmic)
        mean, factors = moved.mean(axis=1, keepdims=True), np.ones(truth.shape[1])
        for _ in range(2):  # the second allows for the samples that the first moves across a bound
            theta = np.sort(loose.within(mean + (moved - mean) * factors, simulator.prior.bounds).mT)
            low, middle, high = (logarithms(theta[..., int(q * RESAMPLED)], loose.is_logarithmic) for q in ONE_SIGMA)
            reach = np.maximum(np.where(truth > middle, high - middle, middle - low), 1e-12)
            factors = np.clip(factors * np.quantile(np.abs(truth - middle) / reach, 0.68, axis=0), 0.25, 4)
        return replace(self, adjustment=replace(loose, width_factors=factors))


def growth_of(simulator: Simulator, settings: Settings) -> Growth:
    """Summaries would sharpen a real object's posterior beyond belief, unless the simulations hold model error."""
    growth = ON_SUMMARIES if simulator.has_model_error else METHODS[settings.method].growth
    return replace(growth, trees=settings.trees or min(growth.trees, simulator.most_usual_trees))


@cache
def compile_forest() -> None:
    """Use each kernel once, so that the wait for the compiler falls where it can be announced."""
    X = np.eye(4, dtype=np.float32)
    Forest(1).fit(X, X).predict_quantiles(X, [0.5])


def _summarise(
    training: Training, fitted: np.ndarray, is_logarithmic: np.ndarray
) -> tuple[Steps, np.ndarray, np.ndarray]:
    """The steps, every simulation's summaries, and the forest's outputs for the `fitted` rows."""
    features, simulator = training.features, training.simulator
    steps: Any = features.smooth
    if features.point_of is None:
        whitened_model = lambda theta: transform(features.smooth, simulator.signal(theta))  # noqa: E731
        steps = [*steps, estimate_step(whitened_model, simulator.prior.bounds)]
    theta, inputs = training.simulations.parameters, transform(steps, training.simulations.data)
    outputs, model_error = logarithms(theta, is_logarithmic), getattr(simulator.request, "model_error", "auto")
    sizes = features.n_conditions, *REGRESSIONS[model_error]
    if model_error == "generic":
        # Another grid differs in ways that no generic error has. Fitted to rougher spectra, summaries ignore those.
        some = fitted[: len(fitted) // 3]
        rough = transform(steps, simulator.roughened().run(theta[some], training.rng).data)
        regression, _ = regression_steps(rough, outputs[some], np.arange(len(some)), *sizes)
        blocks = [inputs[rows] for rows in chunks(len(inputs), 1024)]
        summaries = np.concatenate(map_in_threads(partial(transform, regression), blocks))
    else:
        regression, summaries = regression_steps(inputs, outputs, fitted, *sizes)
    # A forest splits only where its outputs differ, so it must be given the conditions as outputs too.
    return [*steps, *regression], summaries, np.hstack([outputs, summaries[:, outputs.shape[1] :]])[fitted]

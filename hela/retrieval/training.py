"""From an observation and grids to a Retriever."""

import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.forest import Forest
from hela.grids.catalogue import load_grid
from hela.grids.grid import Grid
from hela.progress import Progress, silent
from hela.retrieval.fit_check import LIBRARY, FitChecker
from hela.retrieval.retriever import Retriever, forest_input
from hela.retrieval.summaries import Adjustment, Summaries, tightening_for
from hela.settings import METHODS, Settings
from hela.simulators.emission import EmissionSimulator
from hela.simulators.simulator import Simulations, Simulator
from hela.spectra.spectrum import Spectrum

GridLike = str | Path | Grid
MOST_LEAF_ENTRIES = 250_000_000
"""Trees times simulations. The forest then takes about 3 GB."""
SET_ASIDE = (0.3, 0.1)
"""The shares of the simulations that fit the summaries and calibrate the adjustment. The forest grows on the rest."""


def train(
    spectrum: Spectrum, grids: GridLike | Sequence[GridLike], *, progress: Progress = silent, **settings: Any
) -> Retriever:
    """Train a forest on simulations like `spectrum`. Several grids are pooled. For the keywords, see `Settings`."""
    chosen = Settings(**settings)
    return train_on(build_simulator(spectrum, grids, chosen, progress), chosen, progress)


def build_simulator(
    spectrum: Spectrum, grids: GridLike | Sequence[GridLike], settings: Settings, progress: Progress = silent
) -> Simulator:
    listed = as_list(grids)
    if any(isinstance(grid, str) and grid.lower() == "ccf" for grid in listed):
        if len(listed) > 1:
            raise InputError("The CCF grid describes transits and cannot be pooled with another grid. Choose it alone.")
        from hela.simulators.ccf import build_ccf_simulator

        return build_ccf_simulator(spectrum, settings, progress)
    if settings.species != "all" or settings.direct:
        raise InputError("Species and direct retrieval apply only to the CCF grid. Choose it, or leave them out.")
    return EmissionSimulator.of(spectrum, [load_grid(grid) for grid in listed], settings)


def as_list(grids: GridLike | Sequence[GridLike]) -> list[GridLike]:
    listed = [grids] if isinstance(grids, str | Path | Grid) else list(dict.fromkeys(grids))
    if not listed:
        raise InputError("Choose at least one grid.")
    return listed


def train_on(simulator: Simulator, settings: Settings, progress: Progress = silent) -> Retriever:
    return next(train_live(simulator, settings, progress, first_preview=np.inf))


def train_live(
    simulator: Simulator, settings: Settings, progress: Progress = silent, *, first_preview: float = 0.5
) -> Iterator[Retriever]:
    """Yield previews on the trees so far, from `first_preview` seconds on and ever more rarely; then the full one."""
    method = simulator.adapt(METHODS[settings.method])
    method = replace(
        method, trees=settings.trees or method.trees, simulations=settings.simulations or method.simulations
    )
    if method.trees * method.simulations > MOST_LEAF_ENTRIES:
        raise InputError(f"Trees times simulations may not pass {MOST_LEAF_ENTRIES:,}. Lower one of them.")
    progress("Loading the forest's code (compiled on the first run only)", 0)
    compile_forest()
    started = time.monotonic()

    progress("Simulating", 0)
    rng = np.random.default_rng(settings.seed)
    training, held_out = simulator.training_sets(method.simulations, rng)
    library = rng.permutation(len(training))[:LIBRARY]
    checker = FitChecker(simulator.digest(training.data[library]), simulator.digest(held_out.data))
    summaries = None
    if method.sharpen:
        cuts = (np.cumsum(SET_ASIDE) * len(training)).astype(int)
        fitting, calibration, training = (training[rows] for rows in np.split(rng.permutation(len(training)), cuts))
        summaries = Summaries.fit(simulator.linearised(fitting.data), fitting.parameters)
    features = forest_input(simulator, summaries, training.data)
    has_own_importances = summaries is None and simulator.point_importances(np.zeros(features.shape[1])) is not None
    raw_importances = None if has_own_importances else _raw_importances(training, rng, progress)

    forest = Forest(
        method.trees,
        min_samples_leaf=method.min_samples_leaf,
        min_impurity_decrease=method.min_impurity_decrease,
        equal_trees=method.equal_trees,
        random_state=settings.seed,
    )
    next_preview = first_preview
    for grown in forest.grow(features, training.parameters):
        progress("Growing trees", grown / method.trees)
        elapsed = time.monotonic() - started
        if grown == method.trees or (elapsed > next_preview and grown < 0.7 * method.trees):
            next_preview = 2 * elapsed + 1
            forest.trees_  # noqa: B018 (joins the trees once for both the forest and its copy)
            importances = (
                simulator.point_importances(_importances(forest)) if raw_importances is None else raw_importances
            )
            named = dict(zip((*simulator.names, "joint"), np.asarray(importances), strict=True))
            retriever = Retriever(settings, simulator, copy.copy(forest), held_out, named, checker, summaries)
            yield retriever if summaries is None else _adjusted(retriever, features, calibration)


def _adjusted(retriever: Retriever, training_summaries: np.ndarray, calibration: Simulations) -> Retriever:
    loose = replace(retriever, adjustment=Adjustment(training_summaries, np.ones(training_summaries.shape[1])))
    tightening = tightening_for(loose.samples(calibration.data), calibration.parameters)
    return replace(retriever, adjustment=Adjustment(training_summaries, tightening))


@cache
def compile_forest() -> None:
    """Use each kernel once, so that the wait for the compiler falls where it can be announced."""
    X = np.eye(4, dtype=np.float32)
    Forest(1).fit(X, X).predict_quantiles(X, [0.5])


def _importances(forest: Forest) -> np.ndarray:
    return np.vstack([forest.parameter_importances_, forest.feature_importances_])


def _raw_importances(training: Simulations, rng: np.random.Generator, progress: Progress) -> np.ndarray:
    """A forest on summaries cannot tell which points matter, so a small one on the points themselves does."""
    progress("Measuring importances", 0)
    some = training[np.sort(rng.permutation(len(training))[:5000])]
    return _importances(
        Forest(96, min_samples_leaf=5, min_impurity_decrease=0.01, random_state=rng.integers(2**31)).fit(some.data, some.parameters)
    )

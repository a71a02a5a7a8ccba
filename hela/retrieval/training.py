"""From an observation and grids to a Retriever."""

import inspect
import textwrap
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.estimators.estimator import Training
from hela.estimators.features import Features, features_of
from hela.estimators.forest import compile_forest, growth_of
from hela.estimators.kinds import estimator_class, why_unavailable
from hela.options import help_of
from hela.progress import Progress, silent
from hela.request import AUTO, DwarfRequest, TransitRequest, request_for
from hela.retrieval.fit_check import LIBRARY, FitChecker
from hela.retrieval.retriever import Retriever
from hela.settings import Settings
from hela.simulators.assembly import build_simulator
from hela.simulators.simulator import Simulator
from hela.spectra.spectrum import Spectrum
from hela.threads import serial_blas

MOST_LEAF_ENTRIES = 250_000_000  # trees times simulations. The forest then takes about 3 GB


def train(spectrum: Spectrum, grids: Any = None, *, progress: Progress = silent, **options: Any) -> Retriever:
    """Train an estimator on simulations with the pixels and errors of `spectrum`.

    Every option takes effect or raises InputError, and None stands for its default, except in `evolution`.

    progress: Called with a stage and its finished fraction. Raise in it to stop.
    """
    return train_on(build_simulator(spectrum, request_for(grids, **options), progress), None, progress)


def train_on(
    simulator: Simulator, settings: Any, progress: Progress = silent, features: Features | None = None
) -> Retriever:
    """On a dataset with its `settings`, or on a simulator. None stands for the request that it was built for."""
    return next(train_live(simulator, settings, progress, features, first_preview=np.inf))


def train_live(
    simulator: Simulator,
    settings: Any,
    progress: Progress = silent,
    features: Features | None = None,
    *,
    first_preview: float = 0.5,
) -> Iterator[Retriever]:
    """Yield previews on the trees so far, from `first_preview` seconds on and ever more rarely; then the full one."""
    settings = settings or simulator.request or Settings()
    free = {name: getattr(settings, name) for name in Settings.options() if name != "method"}
    asked, settings = settings, (simulator.request or Settings(method=settings.method)).replace(**free)
    left_open = {name: getattr(settings, name) for name, value in asked.values().items() if value == AUTO}
    if asked.replace(**left_open).changes() != settings.changes():
        raise InputError("These settings are not those that the simulations were made for. Use hela.train.")
    if reason := why_unavailable(settings.estimator, simulator):
        raise InputError(reason)
    count = settings.simulations or (LIBRARY if settings.estimator == "nested" else simulator.usual_simulations)
    if settings.estimator == "forest":
        if growth_of(simulator, settings).trees * count > MOST_LEAF_ENTRIES:
            raise InputError(f"Trees times simulations may not pass {MOST_LEAF_ENTRIES:,}. Lower one of them.")
        progress("Loading the forest's code (compiled on the first run only)", 0)
        compile_forest()

    progress("Simulating", 0)
    rng, preview_time = np.random.default_rng(settings.seed), time.monotonic() + first_preview
    with serial_blas():
        features = features or features_of(simulator)
        simulations, held_out = simulator.training_sets(count, rng)
        library = simulations.data[rng.permutation(len(simulations))[:LIBRARY]]
        checker = FitChecker.of(features.statistics, library, held_out.data)
    del library
    training = Training(settings, simulator, simulations, features, rng, progress)
    for estimator in estimator_class(settings.estimator).fit(training, preview_time):
        yield Retriever(settings, simulator, estimator, held_out, checker)


def _show_options(function: Any) -> None:
    """Put the requests' options into the signature and the docstring that `help` shows."""
    options, signature = DwarfRequest.options() | TransitRequest.options(), inspect.signature(function)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
        for name, option in options.items()
        if name not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=[*list(signature.parameters.values())[:-1], *keywords])
    lines = [
        textwrap.fill(f"{name}: {help_of(option)}", 110, subsequent_indent="    ") for name, option in options.items()
    ]
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", *lines])


_show_options(train)

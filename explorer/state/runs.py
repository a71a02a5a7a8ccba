"""Retrievals: making them, and the list of those so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hela.progress import Progress
from hela.request import AUTO
from hela.retrieval.posterior import Posterior
from hela.retrieval.retriever import Result
from hela.retrieval.training import train_live

from .form import Form, Plan, resolved

MOST_RUNS = 8
MOST_PINNED = 4
MOST_BYTES = 1_000_000_000
"""Of forests that are neither shown nor pinned."""
_FIRST_PREVIEW = 0.2  # seconds

_first_screens: dict[str, tuple[Plan, list[object], Result]] = {}
"""Each example's untouched retrieval, which every visitor would otherwise repeat."""


@dataclass(eq=False)
class Run:
    form: Form
    plan: Plan
    result: Result
    is_final: bool = True
    number: int = 0
    is_pinned: bool = False
    others: dict[str, Posterior] = field(default_factory=dict)
    """The other inference methods' posteriors, by their titles."""

    @property
    def title(self) -> str:
        changes, grids = self.plan.settings.changes(), self.result.retriever.simulator.model.grids
        words = [changes[name] for name in ("method", "species") if name in changes]
        if "direct" in changes:
            words.append("direct")
        models = "Auto" if self.plan.grids == (AUTO,) else " + ".join(grid.title for grid in grids)
        return ", ".join([models, *words])

    @property
    def size(self) -> int:
        forest = getattr(self.result.retriever.estimator, "forest", None)
        return sum(getattr(part, "nbytes", 0) for part in vars(forest.trees_).values()) if forest else 0


def labelled(runs: Sequence[Run]) -> dict[str, Run]:
    titles = [run.title for run in runs]
    return {run.title + f" (run {run.number})" * (titles.count(run.title) > 1): run for run in runs}


def trimmed(runs: Sequence[Run], shown: Sequence[Run]) -> tuple[Run, ...]:
    """Less the oldest of those that nobody looks at. `runs` come newest first."""
    idle = [run for run in runs if not run.is_pinned and run not in shown]
    room = max(MOST_RUNS - (len(runs) - len(idle)), 0)
    fitting = min(room, int(np.searchsorted(np.cumsum([run.size for run in idle]), MOST_BYTES)))
    return tuple(run for run in runs if run not in idle[fitting:])


def train(form: Form, plan: Plan, earlier: Sequence[Run], progress: Progress) -> Iterator[Run]:
    """Previews as the trees arrive, and then the final run."""
    progress("Reading the data", 0)
    observation, grids = plan.observation(), list(map(resolved, plan.grids))
    if (first := _first_screens.get(plan.subject.kind)) and first[:2] == (plan, grids):
        yield Run(form, plan, first[2])
        return
    same_forest = [run.result.retriever for run in earlier if replace(run.plan, row=plan.row) == plan]
    retrievers: Any = same_forest[:1]
    if not retrievers:
        simulator = plan.simulator(observation, progress)
        retrievers = train_live(simulator, plan.settings, progress, first_preview=_FIRST_PREVIEW)
    for retriever in retrievers:
        is_final = len(retriever.estimator.forest.trees_) == retriever.estimator.forest.n_estimators
        result = ready_to_draw(retriever.retrieve(observation))
        yield Run(form, plan, result, is_final)
    if plan.subject.is_example and [plan] == Form.of_example(plan.subject.kind).plans():
        _first_screens[plan.subject.kind] = plan, grids, result


def ready_to_draw(result: Result) -> Result:
    """Fill its caches here, off the page's thread."""
    _ = result.band, result.best_fit, result.notes, result.posterior.mostly_prior, result.validation
    return result

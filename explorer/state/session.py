"""One visitor's state, and everything that changes it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import param

from hela.errors import InputError
from hela.grids.catalogue import Entry, list_grids
from hela.grids.grid import Grid
from hela.plots.palette import series_colors
from hela.retrieval.posterior import Posterior
from hela.retrieval.retriever import Result
from hela.settings import ESTIMATORS

from . import runs
from .form import CCF, Form, GridChoice, Plan, default_grid
from .jobs import Job, Jobs, Schedule
from .runs import Run
from .subject import Subject, examples

MOST_UPLOADS = 4
"""Subjects, and also grids. The oldest gives way."""
MOST_MASKS = 60
OTHER_ESTIMATORS = {name: title for name, title in ESTIMATORS.items() if name != "forest"}


@dataclass(eq=False)
class Mock:
    """A simulation's retrieval, to be shown with its truth."""

    result: Result
    truth: Mapping[str, float]
    row: int | None = None
    others: dict[str, Posterior] = field(default_factory=dict)


def _watched(default: object = None, doc: str = "") -> Any:
    return param.Parameter(default, doc=doc)


class Session(param.Parameterized):
    form: Form = _watched()
    is_live: bool = _watched(True, "Whether a change of the form starts training.")
    is_waiting: bool = _watched(False, "Whether the first training has yet to start.")
    view: str = _watched("retrieve")
    is_dark: bool = _watched(False)
    problem: str = _watched("")
    history: tuple[Run, ...] = _watched((), "The finished runs, newest first.")
    current: tuple[Run, ...] = _watched((), "The latest form's runs, previews included. The first leads.")
    mock: Mock | None = _watched(None, "The held-out simulation that stands in for the observation.")
    selected: np.ndarray | None = _watched(None, "Rows of the leading posterior.")
    catalogue: list[Entry] = _watched()
    uploaded_grids: tuple[Grid, ...] = _watched(())
    changed = param.Event(doc="For what changes in place: jobs, pins and the views' own state.")

    def __init__(self, form: Form, schedule: Schedule) -> None:
        super().__init__(form=form, catalogue=list_grids())
        self.jobs = Jobs(schedule, self.touch, self.complain)
        self.forms = {subject: Form.of_example(name) for name, subject in examples().items()} | {form.subject: form}
        """The last form of each subject."""
        self._count = 0

    def touch(self) -> None:
        self.param.trigger("changed")

    def complain(self, message: str) -> None:
        self.problem = message

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Bad input becomes a message on the page."""
        try:
            yield
        except InputError as problem:
            self.complain(str(problem))

    @property
    def run(self) -> Run | None:
        return self.current[0] if self.current else None

    @property
    def shown(self) -> dict[str, Run]:
        """The current runs and the pinned ones, by their labels."""
        pinned = [run for run in self.history if run.is_pinned and run not in self.current]
        return runs.labelled([*self.current, *pinned] if self.current else [])

    def colors(self) -> dict[str, str]:
        """Of the shown runs and of the other methods. A run keeps its colour whichever one leads."""
        by_age = sorted(self.shown.items(), key=lambda item: item[1].number)
        grids = {
            label: "+".join(each.name for each in run.result.retriever.simulator.model.grids) for label, run in by_age
        }
        return series_colors(grids | dict.fromkeys(OTHER_ESTIMATORS.values(), ""))

    @property
    def is_stale(self) -> bool:
        try:
            plans = self.form.plans()
        except InputError:
            return bool(self.current)
        if any(run.plan not in plans for run in self.current):
            return True
        return 0 < len(self.current) < len(plans) and "train" not in self.jobs.running

    @property
    def is_final(self) -> bool:
        return all(run.is_final for run in self.current)

    def edit(self, form: Form) -> None:
        if form == self.form:
            return
        self.forms[form.subject] = form
        others = [subject for subject in self.forms if not subject.is_example and subject is not form.subject]
        for old in others[: 1 - MOST_UPLOADS]:
            del self.forms[old]
        self.param.update(form=form, problem="")
        if self.is_live and self.view != "preview":
            self.train()

    def fill(self, key: str, text: str) -> None:
        self.edit(self.form.filled({key: text}))

    def toggle(self, key: str, _: str = "") -> None:
        self.fill(key, "" if self.form[key] else "1")

    def add_masks(self, *masks: tuple[float, float]) -> None:
        every = tuple(sorted({*self.form.masks, *masks}))
        if len(every) > MOST_MASKS:
            raise InputError(f"There may be at most {MOST_MASKS} masks. Remove some, or draw wider ones.")
        self.edit(replace(self.form, masks=every))

    def choose_subject(self, subject: Subject) -> None:
        if subject is not self.form.subject:
            self.view = "retrieve" if self.view == "preview" else self.view
            self.edit(self.forms[subject])

    def toggle_grid(self, grid: GridChoice) -> None:
        """The CCF grid stands alone, and each example goes with its own kind of grid."""
        form = self.form
        if grid == CCF or form.mode == "ccf":
            grids: tuple[GridChoice, ...] = (default_grid(),) if grid in form.grids else (grid,)
            if form.subject.is_example:
                form = self.forms[examples()["kelt9b" if CCF in grids else "gj570d"]]
        else:
            grids = tuple(each for each in form.grids if each != grid) if grid in form.grids else (*form.grids, grid)
        self.edit(replace(form, grids=grids))

    def train(self) -> None:
        """Retrieve what the form asks for. What is in the history is not trained again."""
        self.jobs.stop("train")
        self.param.update(is_waiting=False, problem="", view="retrieve" if self.view == "preview" else self.view)
        with self.guarded():
            form, plans, history = self.form, self.form.plans(), self.history
            known = [run for plan in plans for run in history if run.plan == plan]
            missing = [plan for plan in plans if all(run.plan != plan for run in known)]
            if known:
                self._show(tuple(known))

            def work(job: Job) -> None:
                for plan in missing:
                    for run in runs.train(form, plan, history, job.progress):
                        job.publish(self.receive, run, plans)

            if missing:
                self.jobs.start("train", work)

    def receive(self, run: Run, plans: list[Plan]) -> None:
        """Put a new run among the current ones that `plans` asked for."""
        run.number = self._count + 1
        self._count += run.is_final
        siblings = [each for each in self.current if each.plan in plans and each.plan != run.plan]
        self._show(tuple(sorted([*siblings, run], key=lambda each: plans.index(each.plan))))
        if run.is_final:
            others = (each for each in self.history if each.plan != run.plan)
            self.history = runs.trimmed([run, *others], self.current)

    def reopen(self, run: Run) -> None:
        """Let a run lead, with its settings back in the sidebar."""
        if run in self.current and not self.is_stale:
            self._show((run, *(each for each in self.current if each is not run)))
            return
        self.jobs.stop("train")
        form = replace(run.form, grids=run.plan.grids)
        form = form.filled({"species": run.plan.settings.species}) if form["species"] and form.mode == "ccf" else form
        self.forms[form.subject] = form
        self.param.update(form=form, problem="")
        self._show((run,))

    def toggle_pin(self, run: Run) -> None:
        if not run.is_pinned and sum(each.is_pinned for each in self.history) >= runs.MOST_PINNED:
            raise InputError(f"At most {runs.MOST_PINNED} runs can be pinned. Unpin one first.")
        run.is_pinned = not run.is_pinned
        self.touch()

    def show_mock(self, row: int) -> None:
        if self.run:
            retriever = self.run.result.retriever
            truth = dict(zip(retriever.simulator.names, retriever.held_out.parameters[row].tolist(), strict=True))
            self.param.update(mock=Mock(retriever.retrieve(retriever.held_out.data[row]), truth, row), selected=None)

    def in_background(self, name: str, work: Callable[[Job], object], then: Callable[..., None], stage: str) -> None:
        """Run `work` as a job, and hand what it returns to `then` on the page's thread."""
        self.jobs.start(name, lambda job: job.publish(then, work(job)), stage)

    def _show(self, current: tuple[Run, ...]) -> None:
        if current[0] is not self.run:
            self.param.update(mock=None, selected=None)
        self.current = current

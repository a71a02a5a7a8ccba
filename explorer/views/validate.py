"""Whether the error bars are honest: coverage, ranks, mocks at chosen parameters, and the other inference methods."""

from hela import baselines, plots
from hela.estimators.kinds import why_unavailable
from hela.retrieval.posterior import Posterior
from hela.retrieval.retriever import Retriever
from hela.simulators.parts import Tails

from ..parts.canvas import Canvas, Strip
from ..parts.layout import Figure, card, row, screen
from ..parts.markup import Markup
from ..parts.sliders import Sliders
from ..state.jobs import Job
from ..state.runs import Run
from ..state.session import OTHER_ESTIMATORS, Mock, Session
from .run_list import summary_of

_FOREST = "Random forest"


class ValidateView:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._run: Run | None = None
        self._mock: Mock | None = None
        self._tails: Tails = "gaussian"
        self._seed = 0
        self._prepared: dict[str, Retriever] = {}
        self._coverage, self._ranks = Canvas(session, "coverage"), Canvas(session, "ranks")
        self._fit, self._corner = Strip(session, "mock-fit"), Canvas(session, "mock-corner")
        self._target = Markup(session, "target", {"target": self._choose_target})
        self._sliders = Sliders(self._simulate, while_dragging=False)
        self._controls = Markup(
            session, "validate", {"tails": self._choose_tails, "again": self._again, "method": self._add_method}
        )
        self._figures = (
            Figure(session, "Coverage", self._coverage),
            Figure(session, "Ranks", self._ranks),
            Figure(session, "Fit", self._fit, weight=1.55),
            Figure(session, "Posteriors", self._corner, weight=1.6),
        )
        coverage, ranks, fit, corner = (figure.card for figure in self._figures)
        controls = card(
            self._target, self._sliders.layout, self._controls, gap="8px", padding="10px 12px", overflow="hidden auto"
        )
        self.layout = screen(row(coverage, ranks), row(controls, fit, corner, weight=1.8))

    def refresh(self) -> None:
        session, run = self._session, self._session.run
        if run is not self._run:
            self._run, self._mock, self._prepared = run, None, {}
        can_mock = run is not None and run.plan.subject.dataset is None
        if run and can_mock:
            medians = {name: each["median"] for name, each in summary_of(run.result.posterior).items()}
            self._sliders.show(run.result.retriever.simulator.prior.parameters, medians)
        self._sliders.layout.visible = can_mock
        retriever, shown, is_stale = run.result.retriever if run else None, self._mock or run, session.is_stale
        self._coverage.show(plots.coverage, run and run.result.validation)
        self._ranks.show(plots.ranks, run and run.result.validation)

        colors = session.colors()
        colors[_FOREST] = colors.get(next(iter(session.shown), ""), "")
        truth = self._mock.truth if self._mock else run.plan.truth() if run else {}
        self._fit.show(plots.fit, shown and {_FOREST: shown.result}, colors=colors, window=self._fit.window)
        self._corner.show(
            plots.corner, shown and {_FOREST: shown.result.posterior, **shown.others}, truth=truth, colors=colors
        )

        count = (
            f"Of {len(retriever.held_out):,} held-out simulations"
            if retriever
            else "Train first, with the button in the sidebar"
        )
        self._figures[2].title = "Mock" if self._mock else "Observation"
        hints = count, "Flat is honest; a U is too narrow, a hump too wide", "", ""
        for figure, hint in zip(self._figures, hints, strict=True):
            figure.caption(hint, is_stale=is_stale)
        simulator = retriever.simulator if retriever else None
        methods = {name: (title, why_unavailable(name, simulator)) for name, title in OTHER_ESTIMATORS.items()}
        self._target.fill(can_mock=can_mock, is_mock=self._mock is not None)
        self._controls.fill(
            can_mock=can_mock, tails=self._tails, methods=methods, shown=shown, jobs=session.jobs.running
        )

    def _simulate(self) -> None:
        if self._run:
            retriever, truth = self._run.result.retriever, self._sliders.values
            self._session.complain("")
            with self._session.guarded():
                self._mock = Mock(
                    retriever.retrieve(retriever.mock(tails=self._tails, seed=self._seed, **truth)), truth
                )
            self._session.touch()

    def _choose_target(self, target: str) -> None:
        self._mock = None
        if target == "mock":
            self._simulate()
        self._session.touch()

    def _choose_tails(self, tails: str) -> None:
        self._tails = "cauchy" if tails == "cauchy" else "gaussian"
        self._simulate()

    def _again(self, _: str) -> None:
        self._seed += 1
        self._simulate()

    def _add_method(self, name: str) -> None:
        shown, title = self._mock or self._run, OTHER_ESTIMATORS.get(name)
        if shown is None or title is None or shown.others.pop(title, None) is not None:
            self._session.touch()
            return
        result, retriever, prepared = shown.result, shown.result.retriever, self._prepared

        def work(job: Job) -> Posterior:
            if name not in prepared:
                prepared[name] = baselines.prepare(name, retriever.simulator, retriever.settings, job.progress)
            return prepared[name].posterior(result.data, job.progress)

        self._session.in_background(name, work, lambda posterior: shown.others.update({title: posterior}), title)

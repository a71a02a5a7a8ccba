"""The result: its numbers, the fit, the importances, the corner plot and predicted against real, all linked."""

import math
from typing import Any

from hela import plots
from hela.errors import InputError
from hela.plots.checks import nearest_mock
from hela.plots.marks import Span
from hela.plots.posteriors import rows_within
from hela.request import Request
from hela.retrieval.posterior import Posterior
from hela.retrieval.retriever import Result

from ..parts.canvas import Canvas, Strip
from ..parts.layout import Figure, card, column, row, screen
from ..parts.markup import Markup
from ..state.session import Session
from .run_list import RunList, summary_of

MASK_TIP = "Drag to mask wavelengths"


class RetrieveView:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._headline = Markup(session, "headline", {"observation": self._leave_mock}, min_height=46)
        self._fit = Strip(session, "fit", weight=5, x_labels=False)
        self._residuals = Strip(session, "residuals", weight=1.9, under=self._fit, x_labels=False)
        self._importances = Strip(session, "importances", weight=3.5, under=self._fit)
        for strip in (self._fit, self._residuals, self._importances):
            strip.on_box(self._mask_fit, tip=MASK_TIP, dimensions="width")
        self._corner, self._mocks = Canvas(session, "corner"), Canvas(session, "mocks")
        self._corner.on_box(self._select, tip="Drag to select samples")
        self._corner.on_tap(self._unselect)
        self._mocks.on_tap(self._tap_mock)
        self._fit_figure = Figure(session, "Spectrum", self._fit, self._residuals, self._importances, weight=2.05)
        self._corner_figure = Figure(
            session, "Posterior", self._corner, weight=2.05, actions={"unselect": self._unselect}
        )
        self._mocks_figure = Figure(session, "Predicted vs real", self._mocks)
        self._runs = RunList(session)
        self._transit: TransitRow | None = None
        left = column(self._fit_figure.card, self._mocks_figure.card, weight=1.42)
        body = row(left, column(self._corner_figure.card, self._runs.layout))
        self.layout = column(screen(card(self._headline, weight=None, padding="6px 14px"), body), weight=None)

    def refresh(self) -> None:
        session, run, mock = self._session, self._session.run, self._session.mock
        is_stale, is_training = session.is_stale, session.is_waiting or "train" in session.jobs.running
        results, posteriors, colors, truth = self._content()
        first = next(iter(results.values()), None)
        self._headline.fill(
            result=first,
            summary=first and summary_of(first.posterior),
            session=session,
            truth=truth,
            is_stale=is_stale,
            is_training=is_training,
        )
        self._runs.refresh(first)

        masking, selected, retriever = _masking(session), session.selected, first.retriever if first else None
        along: dict[str, Any] = {"masking": masking, "window": self._fit.window}
        self._fit.show(plots.fit, results, selected=selected, colors=colors, **along)
        self._residuals.show(plots.residuals, results, colors=colors, **along)
        self._importances.show(
            plots.importances,
            retriever if first and first.validation else None,
            spectrum=first and first.spectrum,
            **along,
        )
        self._corner.show(plots.corner, posteriors, truth=truth, selected=selected, colors=colors)
        self._mocks.show(plots.predicted_vs_real, first and first.validation, marked=mock and mock.row)

        axis = first and first.retriever.simulator.axis
        is_sequence = bool(axis and "species" in axis.details)
        self._fit_figure.title = (
            "CCF-sequence" if is_sequence else "Data" if axis and not axis.is_wavelength else "Spectrum"
        )
        self._fit_figure.caption("Drag to mask" if axis and axis.is_wavelength else "", is_stale=is_stale)
        share = None if selected is None or first is None else first.posterior.weights[selected].sum()
        self._corner_figure.caption("Drag a box to select samples" * bool(first), is_stale=is_stale, share=share)
        self._mocks_figure.caption("Tap a point to see that mock" * bool(first), is_stale=is_stale)
        if is_sequence and self._transit is None:
            self._transit = TransitRow(session)
            self.layout.append(self._transit.layout)
        if self._transit:
            self._transit.layout.visible = is_sequence
            if is_sequence and run:
                self._transit.refresh(run.result, masking, is_stale)

    def _content(self) -> tuple[dict[str, Result], dict[str, Posterior], dict[str, str], dict[str, float]]:
        """The results, the posteriors, their colours and the truth, if it is known."""
        session, run, colors = self._session, self._session.run, self._session.colors()
        results = {label: each.result for label, each in session.shown.items()}
        if run is None:
            return {}, {}, {}, {}
        if mock := session.mock:
            label = next(iter(results))
            return {label: mock.result}, {label: mock.result.posterior}, colors, dict(mock.truth)
        posteriors = {label: result.posterior for label, result in results.items()} | run.others
        return results, posteriors, colors, run.plan.truth()

    def _mask_fit(self, x: Span, _: Span) -> None:
        run = self._session.run
        if run and run.result.retriever.simulator.axis.is_wavelength:
            self._session.add_masks(_tidy(x))

    def _select(self, x: Span, y: Span) -> None:
        session, chart = self._session, self._corner.chart
        shown = session.mock or session.run
        if shown and chart and (tile := chart.tile_at(sum(x) / 2, sum(y) / 2)):
            session.selected = rows_within(shown.result.posterior, tile, x, y)

    def _unselect(self, *_: object) -> None:
        self._session.selected = None

    def _tap_mock(self, x: float, y: float) -> None:
        run, chart = self._session.run, self._mocks.chart
        if run and chart and (tile := chart.tile_at(x, y)):
            self._session.show_mock(nearest_mock(run.result.retriever.validation, tile, x, y))

    def _leave_mock(self, _: str) -> None:
        self._session.param.update(mock=None, selected=None)


class TransitRow:
    """What only the CCF grid has: the spectrum behind the sequence, and the importances by group."""

    def __init__(self, session: Session) -> None:
        self._spectrum, self._groups = Strip(session, "transit"), Canvas(session, "groups")
        self._spectrum.on_box(lambda x, _: session.add_masks(_tidy(x)), tip=MASK_TIP, dimensions="width")
        self._figures = (
            Figure(session, "Transmission spectrum", self._spectrum),
            Figure(session, "Importance", self._groups),
        )
        self.layout = column(*(figure.card for figure in self._figures), weight=None, height="520px")

    def refresh(self, result: Result, masking: Request | None, is_stale: bool) -> None:
        window = self._spectrum.window
        self._spectrum.show(plots.observed, result.spectrum, quantity="Transmission", masking=masking, window=window)
        self._groups.show(plots.grouped_importances, result.retriever)
        self._figures[0].caption("Drag to mask")
        self._figures[1].caption(is_stale=is_stale)


def _masking(session: Session) -> Request | None:
    """The sidebar's masks, so that a new one shows before its result does."""
    try:
        return session.form.masking() if session.run and session.run.plan.subject is session.form.subject else None
    except InputError:
        return None


def _tidy(span: Span) -> Span:
    """A dragged span, without the digits that a hand cannot mean."""
    low, high = sorted(span)
    digits = max(2 - math.floor(math.log10(high - low)), 3)
    return round(low, digits), round(high, digits)

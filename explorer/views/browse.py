"""A slider a parameter, the model over the data, and a map of the grid's nodes and holes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hela import plots
from hela.errors import InputError
from hela.grids.priors import resolve_priors
from hela.highres.table import NODES
from hela.plots.chart import Chart
from hela.plots.labels import title_of
from hela.plots.marks import Size, Span
from hela.simulators.models.transit import LIMITS
from hela.simulators.simulator import Simulator

from ..parts.canvas import Canvas, Strip
from ..parts.fields import Choice, numbered
from ..parts.layout import Figure, card, column, row, screen
from ..parts.markup import Markup
from ..parts.sliders import Sliders
from ..sidebar.grids import color_of, ready_grids
from ..state.form import Plan, resolved
from ..state.jobs import Job
from ..state.session import Session
from .run_list import summary_of


@dataclass(frozen=True, eq=False)
class Browsed:
    simulator: Simulator
    data: np.ndarray
    nodes: Mapping[str, np.ndarray]
    fixed: Mapping[str, float]
    """Where the parameters that a retrieval fixes begin."""


def model_at(simulator: Simulator, values: Mapping[str, float]) -> np.ndarray | None:
    """None in a hole, or outside the grid. A parameter with no value is taken at the middle of its range."""
    theta = np.array([[values.get(each.name, (each.low + each.high) / 2) for each in simulator.prior.parameters]])
    return simulator.signal(theta)[0] if simulator.prior.covers(theta)[0] else None


def data_of(simulator: Simulator, spectrum: Any) -> np.ndarray:
    """The data vector of the spectrum that `simulator` was built for."""
    return simulator.instrument.observe(spectrum, simulator.request, False)[1]


class BrowseView:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._plan: Plan | None = None
        self._browsed: Browsed | None = None
        self._chosen: dict[str, Any] = {}
        self._grid = Choice(session, "Grid", "The grid to look through.", partial(self._choose, "grid"))
        self._axes = {
            side: Choice(session, f"Map's {side} axis", "A parameter to map.", partial(self._choose, side))
            for side in "xy"
        }
        self._sliders, self._about = Sliders(session.touch, while_dragging=True), Markup(session, "browse")
        self._model, self._map = Strip(session, "model"), Canvas(session, "nodes")
        self._map.on_tap(self._tap)
        self._figures = Figure(session, "Model", self._model), Figure(session, "Nodes", self._map)
        axes = row(*(choice.widget for choice in self._axes.values()), weight=None)
        controls = card(
            self._grid.widget,
            self._sliders.layout,
            axes,
            self._about,
            gap="14px",
            padding="16px 14px",
            overflow="hidden auto",
            max_width="320px",
        )
        self.layout = screen(row(controls, column(*(figure.card for figure in self._figures), weight=2.7)))

    def refresh(self) -> None:
        session, run = self._session, self._session.run
        self._prepare()
        browsed = self._browsed
        if browsed:
            medians = {name: each["median"] for name, each in summary_of(run.result.posterior).items()} if run else {}
            self._sliders.show(browsed.simulator.prior.parameters, {**browsed.fixed, **medians})
        for side, name in zip("xy", self._mapped(), strict=False):
            self._axes[side].show({title_of(each): each for each in browsed.nodes} if browsed else {}, name)
        values = self._sliders.values
        self._model.show(_model_chart, browsed, values=values, window=self._model.window)
        self._map.show(_map_chart, browsed, names=self._mapped(), values=values)
        is_missing = browsed is not None and model_at(browsed.simulator, values) is None
        self._figures[0].caption("There is no model here: this is a hole in the grid" * is_missing)
        self._figures[1].caption("Tap to go there" * bool(browsed))
        self._about.fill(browsed=browsed, is_busy="browse" in session.jobs.running, mode=session.form.mode)

    def _prepare(self) -> None:
        session, form = self._session, self._session.form
        grids = ready_grids(session)
        self._grid.widget.visible = form.mode == "emission"
        if form.mode == "emission":
            grid = next(each for each in (self._chosen.get("grid"), *form.grids, *grids) if each in grids)
            self._grid.show(numbered(grids.values()), list(grids).index(grid))
            form = replace(form, grids=(grid,))
        try:
            plan = form.plans()[0]
        except InputError:  # the sidebar's problem is on the page already
            return
        if plan != self._plan:
            self._plan = plan
            session.in_background("browse", partial(_browse, plan), self._keep, "Loading the grid")

    def _keep(self, browsed: Browsed) -> None:
        self._browsed = browsed

    def _choose(self, key: str, value: Any) -> None:
        self._chosen[key] = list(ready_grids(self._session))[value] if key == "grid" else value
        self._session.touch()

    def _mapped(self) -> list[str]:
        names = list(self._browsed.nodes) if self._browsed else []
        wanted = [name for name in (self._chosen.get("x", names and names[0]), self._chosen.get("y")) if name in names]
        return (list(dict.fromkeys(wanted + names)) * 2)[:2]

    def _tap(self, x: float, y: float) -> None:
        if self._map.chart and (tile := self._map.chart.tile_at(x, y)):
            self._sliders.move(dict(zip(tile.key, tile.values(x, y), strict=True)))


def _model_chart(browsed: Browsed, values: Mapping[str, float], window: Span | None) -> Chart:
    label, model = browsed.simulator.model.grids[0].title, model_at(browsed.simulator, values)
    return plots.models_over_data(
        {label: browsed.simulator}, {} if model is None else {label: model}, browsed.data, window=window
    )


def _map_chart(browsed: Browsed, names: list[str], values: Mapping[str, float], size: Size | None) -> Chart:
    color = color_of(browsed.simulator.model.grids[0].name)
    return plots.node_map(browsed.nodes, names[0], names[1], values, color=color, size=size)


def _browse(plan: Plan, job: Job) -> Browsed:
    """The plan's grid with every parameter free."""
    observation, dataset = plan.observation(), plan.subject.dataset
    if dataset:
        return Browsed(
            dataset, np.asarray(observation), dict(zip(dataset.names, dataset.training.parameters.T, strict=True)), {}
        )
    grid = resolved(plan.grids[0])
    if isinstance(grid, str):
        nodes, priors = dict(zip(("temperature", "log_metallicity"), NODES.T, strict=True)), dict(LIMITS)
        fixed = {"vsys": 0.0, "delta_kp": 0.0}
    else:
        columns = zip(grid.parameter_names, grid.parameters.T, strict=True)
        nodes, defaults = {name: column for name, column in columns if np.ptp(column)}, resolve_priors(grid)
        priors = {name: (column.min(), column.max()) for name, column in nodes.items() if defaults[name] is not None}
        fixed = {name: value for name, value in defaults.items() if isinstance(value, float)}
    if getattr(plan.settings, "direct", False):
        priors = {name: priors[name] for name in nodes}
    freed = replace(plan, settings=plan.settings.replace(priors=priors, method="ideal"))
    simulator = freed.simulator(observation, job.progress)
    return Browsed(simulator, data_of(simulator, observation), nodes, fixed)

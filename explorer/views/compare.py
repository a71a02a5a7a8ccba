"""Train on each grid and test on the others, over the full range and the masked one."""

from dataclasses import replace
from functools import partial

import numpy as np

from hela import plots
from hela.errors import InputError
from hela.plots.chart import Chart
from hela.retrieval.comparison import Comparison, compare_live
from hela.retrieval.retriever import Retriever
from hela.simulators.parameter import label_of
from hela.spectra.spectrum import Spectrum

from ..parts.canvas import Canvas, Strip
from ..parts.fields import Choice
from ..parts.layout import Figure, card, column, row, screen
from ..parts.markup import Markup
from ..sidebar.grids import color_of, ready_grids
from ..sidebar.masks import written_mask
from ..state.form import GridChoice, Plan, resolved
from ..state.jobs import Job
from ..state.session import Session
from .browse import data_of, model_at
from .run_list import summary_of

RANGES = ("Full range", "Masked")
MOST_GRIDS = 5
Cell = tuple[str, str, str]
"""The range, the training grid and the tested grid."""


class CompareView:
    def __init__(self, session: Session) -> None:
        self._session, ready = session, list(ready_grids(session))
        chosen = [grid for grid in session.form.grids if grid in ready]
        self._grids: list[GridChoice] = (chosen if len(chosen) > 1 else ready[:3])[:MOST_GRIDS]
        self._plan: Plan | None = None
        self._pairs: dict[Cell, Comparison] = {}
        self._spectrum: Spectrum | None = None
        self._cell: Cell | None = None
        self._titles: dict[str, str] = {}
        self._bar = Markup(
            session, "compare", {"grid": self._toggle, "compare": lambda _: self._start()}, min_height=30
        )
        self._matrices = {name: Canvas(session, f"matrix-{name.split()[0].lower()}") for name in RANGES}
        for name, canvas in self._matrices.items():
            canvas.on_tap(partial(self._tap, name))
        self._picker = Choice(
            session, "Cell", "The pair of grids to look at. Tapping a cell does the same.", self._open
        )
        self._mocks, self._models = Canvas(session, "pair"), Strip(session, "models", x_labels=False)
        self._importances = Strip(session, "grid-importances", weight=1.3, under=self._models)
        self._figures = {
            name: Figure(session, f"R², {name.lower()}", canvas) for name, canvas in self._matrices.items()
        }
        self._mocks_figure = Figure(session, "Predicted vs real", self._mocks)
        self._mocks_figure.card.insert(1, column(self._picker.widget, weight=None, padding="10px 0 6px"))
        self._models_figure = Figure(session, "Grids", self._models, self._importances)
        self.layout = screen(
            card(self._bar, weight=None, padding="8px 14px"),
            row(*(figure.card for figure in self._figures.values())),
            row(self._mocks_figure.card, self._models_figure.card, weight=1.25),
        )
        if session.form.mode == "emission":
            with session.guarded():
                self._start()

    def refresh(self) -> None:
        session, plan, cell = self._session, self._plan, self._cell
        try:
            is_stale = plan is not None and plan != self._asked()
        except InputError:
            is_stale = plan is not None
        grids = [(title, grid in self._grids, color_of(grid)) for grid, title in ready_grids(session).items()]
        is_busy = "compare" in session.jobs.running
        self._bar.fill(grids=grids, mode=session.form.mode, is_stale=is_stale, is_busy=is_busy, count=len(self._pairs))
        for name, canvas in self._matrices.items():
            pairs = [pair for key, pair in self._pairs.items() if key[0] == name]
            canvas.show(
                plots.comparison_matrix,
                pairs,
                titles=self._titles,
                marked=cell[1:] if cell and cell[0] == name else None,
            )
            self._figures[name].caption(self._describe(name), is_stale=is_stale)
        cells = {
            f"{name}: trained on {self._titles[train]}, tested on {self._titles[test]}": index
            for index, (name, train, test) in enumerate(self._pairs)
        }
        self._picker.show(cells or {"Nothing compared yet": 0}, list(self._pairs).index(cell) if cell else 0)
        pair = self._pairs[cell] if cell else None
        self._mocks.show(plots.predicted_vs_real, pair and pair.validation)
        self._mocks_figure.caption(
            f"{len(pair.mocks)} mocks, where the grids overlap" if pair else "", is_stale=is_stale
        )
        trained = {
            self._titles[each.train]: each.retriever for key, each in self._pairs.items() if cell and key[0] == cell[0]
        }
        self._models.show(self._overlaid, pair, trained=trained)
        self._importances.show(plots.importances, trained)
        self._models_figure.caption(is_stale=is_stale)

    def _asked(self) -> Plan:
        form = replace(
            self._session.form, grids=tuple(grid for grid in ready_grids(self._session) if grid in self._grids)
        )
        if self._session.form.mode != "emission" or len(form.grids) < 2:
            raise InputError("A comparison takes a brown dwarf's spectrum and at least two grids. Choose them first.")
        if len({getattr(grid, "name", grid) for grid in form.grids}) < len(form.grids):
            raise InputError("Two of these grids have the same name. Rename the uploaded file, and open it again.")
        return form.filled({"pooled": "1"}).plans()[0]

    def _start(self) -> None:
        plan = self._plan = self._asked()
        self._pairs, self._cell, ready = {}, None, ready_grids(self._session)
        self._titles = {grid if isinstance(grid, str) else grid.name: ready[grid] for grid in plan.grids}
        self._session.complain("")

        def work(job: Job) -> None:
            spectrum, grids = plan.observation(), list(map(resolved, plan.grids))
            assert isinstance(spectrum, Spectrum)
            both = plan.settings.replace(masks=None), plan.settings
            for name, settings in zip(RANGES, both[: 1 + bool(plan.settings.masks)], strict=False):
                for pair in compare_live(grids, grids, like=spectrum, progress=job.progress, **settings.changes()):
                    # The plots need no trees, which are most of the memory.
                    bare = replace(pair.retriever.estimator, forest=None)  # type: ignore[type-var]
                    job.publish(
                        self._add, name, replace(pair, retriever=replace(pair.retriever, estimator=bare)), spectrum
                    )

        self._session.jobs.start("compare", work)

    def _add(self, name: str, pair: Comparison, spectrum: Spectrum) -> None:
        self._pairs[name, pair.train, pair.test], self._spectrum = pair, spectrum
        if self._cell is None and pair.train != pair.test:
            self._cell = name, pair.train, pair.test
        self._session.touch()

    def _describe(self, name: str) -> str:
        if self._plan is None:
            return ""
        settings = self._plan.settings
        if name == RANGES[0]:
            span = written_mask(settings.wavelength_range) if settings.wavelength_range else "Every wavelength"
            return f"{span}. An empty cell has no overlap."
        return ", ".join(map(written_mask, settings.masks)) if settings.masks else "Add a mask to fill this side"

    def _overlaid(self, pair: Comparison, trained: dict[str, Retriever]) -> Chart:
        """Each grid's model at one point: the retrieved one, brought within the pair's overlap."""
        run, values = self._session.run, {}
        retrieved = summary_of(run.result.posterior) if run else {}
        for name, tested in zip(pair.validation.names, pair.validation.truth.T, strict=True):
            wanted = retrieved[name]["median"] if name in retrieved else np.median(tested)
            values[name] = float(f"{np.clip(wanted, *np.quantile(tested, [0.02, 0.98])):.3g}")
        note = "Models at " + ", ".join(f"{label_of(name)} {value:g}" for name, value in values.items())
        simulators = {label: retriever.simulator for label, retriever in trained.items()}
        models = {label: model for label, each in simulators.items() if (model := model_at(each, values)) is not None}
        return plots.models_over_data(simulators, models, data_of(pair.retriever.simulator, self._spectrum), note=note)

    def _toggle(self, index: str) -> None:
        for grid in (grid for at, grid in enumerate(ready_grids(self._session)) if str(at) == index):
            if grid not in self._grids and len(self._grids) >= MOST_GRIDS:
                raise InputError(f"At most {MOST_GRIDS} grids can be compared at once. Take one out first.")
            self._grids = (
                [each for each in self._grids if each != grid] if grid in self._grids else [*self._grids, grid]
            )
        self._session.touch()

    def _tap(self, name: str, x: float, y: float) -> None:
        chart = self._matrices[name].chart
        if chart and (tile := chart.tile_at(x, y)) and (cell := (name, tile.key[0], tile.key[1])) in self._pairs:
            self._open(list(self._pairs).index(cell))

    def _open(self, index: int) -> None:
        self._cell = list(self._pairs)[index] if self._pairs else None
        self._session.touch()

"""One Bokeh figure that is built once and then fed charts.

Rendering a chart's HoloViews object takes 0.1 to 0.7 s, too long for a tap to feel answered. Here a new chart costs
only the columns that changed.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import bokeh.models
import numpy as np
import panel as pn
from bokeh import events

from hela.plots.chart import Chart
from hela.plots.marks import Area, Dots, Line, Mark, Scale, Size, Span, Text

from ..state.session import Session
from ..theme import FONT, axis_style, surface, themed

models: Any = bokeh.models  # its type stubs reject arguments that it takes

_SMALLEST = 20  # pixels; a hidden figure reports less
_AS_TEXT = "\u200b"  # Bokeh would take a label that starts with $$ for mathematics
_LEAST_DRAG = 4  # pixels
_STYLES: dict[type[Mark], tuple[str, ...]] = {
    Area: ("color", "alpha"),
    Line: ("color", "alpha", "width", "dash"),
    Dots: ("color", "alpha", "size"),
    Text: ("color", "size", "align", "upright"),
}


class Canvas:
    """For charts that are made of tiles, which draw their own axes."""

    def __init__(self, session: Session, name: str, *, weight: float = 1) -> None:
        self._session, self._inputs = session, list[Any]()
        self.chart: Chart | None = None
        self._draw: Callable[..., Chart] | None = None
        self._columns = {kind: _columns(kind, [], False) for kind in _STYLES}
        self._scales: dict[str, Scale] = {}
        self._sources = {kind: models.ColumnDataSource(self._columns[kind], syncable=False) for kind in _STYLES}
        self.figure = models.Plot(
            name=name,
            x_range=models.Range1d(),
            y_range=models.Range1d(),
            sizing_mode="stretch_both",
            title=None,
            toolbar_location=None,
            min_border=0,
            outline_line_color=None,
            styles={"flex": f"{weight} 1 0", "min-height": "0", "min-width": "0", "clip-path": "inset(1px)"},
            css_classes=[name],
            lod_threshold=None,
        )
        stroke = {"line_color": "color", "line_alpha": "alpha", "line_width": "width", "line_dash": {"field": "dash"}}
        fill = {"fill_color": "color", "fill_alpha": "alpha", "line_color": None}
        font = {"text_color": "color", "text_font_size": "size", "text_align": {"field": "align"}, "angle": "upright"}
        glyphs = (
            models.Patches(xs="x", ys="y", **fill),
            models.MultiLine(xs="x", ys="y", **stroke),
            models.Scatter(x="x", y="y", size="size", **fill),
            models.Text(x="x", y="y", text="text", text_baseline="middle", text_font={"value": FONT}, **font),
        )
        for source, glyph in zip(self._sources.values(), glyphs, strict=True):
            self.figure.add_glyph(source, glyph, selection_glyph=None, nonselection_glyph=None)
        for side in ("inner_width", "inner_height"):
            self.figure.on_change(side, lambda attr, old, new: self._resized())
        self._size: Size | None = None
        self.pane = pn.pane.Bokeh(self.figure, sizing_mode="stretch_both", margin=0, css_classes=[name])

    def show(self, draw: Callable[..., Chart], what: Any, **options: Any) -> None:
        """Show `draw(what, **options)`, or nothing if there is no `what`. It is drawn only if something has changed."""
        given = [draw, what, options, self._size, self._session.is_dark]
        if _same(given, self._inputs):
            return
        self._inputs, self._draw = given, partial(draw, what, **options) if what else None
        self.chart = chart = self.drawn(self._size or (500, 300))
        self._paint(self._session.is_dark)
        for kind, source in self._sources.items():
            columns = _columns(kind, chart.merged(kind) if chart else [], self._session.is_dark)
            if not _same(columns, self._columns[kind]):
                source.data = self._columns[kind] = columns
        for side, scale in (("x", chart.x), ("y", chart.y)) if chart else ():
            self._rescale(side, scale)
            self._scales[side] = scale

    def drawn(self, size: Size | None = None) -> Chart | None:
        """The chart at a size in pixels, or else at the one that suits print."""
        return self._draw(size=size) if self._draw else None

    def on_tap(self, answer: Callable[[float, float], None]) -> None:
        self.figure.on_event(events.Tap, lambda event: answer(event.x, event.y))

    def on_box(self, answer: Callable[[Span, Span], None], *, tip: str, dimensions: str = "both") -> None:
        """A dragged box, in the chart's coordinates."""

        def ended(event: Any) -> None:
            box = event.geometry
            if event.final and box["type"] == "rect" and abs(box["sx1"] - box["sx0"]) >= _LEAST_DRAG:
                with self._session.guarded():
                    answer((box["x0"], box["x1"]), (box["y0"], box["y1"]))

        tool = models.BoxSelectTool(dimensions=dimensions, renderers=[], description=tip)
        self.figure.toolbar.update(tools=[tool, *self.figure.toolbar.tools], active_drag=tool)
        self.figure.on_event(events.SelectionGeometry, ended)

    def _paint(self, is_dark: bool) -> None:
        self.figure.update(background_fill_color=surface(is_dark), border_fill_color=surface(is_dark))

    def _resized(self) -> None:
        values = self.figure._property_values
        size = values.get("inner_width", 0), values.get("inner_height", 0)
        if min(size) > _SMALLEST and size != self._size:
            self._size = size
            self._session.touch()

    def _rescale(self, side: str, scale: Scale) -> None:
        """The user's zoom stays until the chart's extent changes."""
        earlier = self._scales.get(side)
        if earlier is None or (earlier.low, earlier.high) != (scale.low, scale.high):
            ends = {"start": scale.low, "end": scale.high, "reset_start": scale.low, "reset_end": scale.high}
            getattr(self.figure, f"{side}_range").update(**ends)


class Strip(Canvas):
    """For charts along a data axis. They zoom and pan, and can share that axis."""

    def __init__(
        self, session: Session, name: str, *, weight: float = 1, under: "Strip | None" = None, x_labels: bool = True
    ) -> None:
        super().__init__(session, name, weight=weight)
        fixed_ticks = under is not None  # residuals and importances
        self.window: Span | None = None
        """The stretch that the user has zoomed to."""
        self._leader: Strip = under or self
        self._axes = {side: models.LinearAxis(axis_label_standoff=2) for side in "xy"}
        self._axes["y"].update(axis_label_standoff_mode="axis", axis_label_standoff=51)  # stacked labels line up
        self._axes["x"].update(visible=x_labels, ticker=models.BasicTicker(desired_num_ticks=9))
        self._axes["y"].ticker = (
            models.FixedTicker(ticks=[]) if fixed_ticks else models.BasicTicker(desired_num_ticks=4)
        )
        self.figure.add_layout(self._axes["x"], "below")
        self.figure.add_layout(self._axes["y"], "left")
        self.figure.update(min_border_left=72, min_border_right=32, min_border_top=4, min_border_bottom=4)
        self.figure.update(x_range=self._leader.figure.x_range)
        wheel = models.WheelZoomTool(dimensions="width", description="Zoom with the wheel")
        tools = [models.PanTool(dimensions="width", description="Drag to pan"), wheel]
        if under is None:
            tools += [
                models.BoxZoomTool(description="Drag a box to zoom"),
                models.ResetTool(description="Show everything"),
            ]
            self.figure.toolbar_location = "right"
        wheel.visible = False
        self.figure.toolbar.update(tools=tools, active_scroll=wheel, active_drag=tools[0], logo=None)
        self.figure.on_event(events.RangesUpdate, lambda event: self._leader._zoomed((event.x0, event.x1)))

    def drawn(self, size: Size | None = None) -> Chart | None:
        return self._draw() if self._draw else None

    def _paint(self, is_dark: bool) -> None:
        super()._paint(is_dark)
        style = axis_style(is_dark)
        self.figure.outline_line_color = style["major_tick_line_color"]
        if self.chart is None:  # an empty frame has no numbers
            style["major_label_text_color"] = style["major_tick_line_color"] = None
        for axis in self._axes.values():
            axis.update(**style)

    def _zoomed(self, window: Span) -> None:
        self.window = window
        self._session.touch()

    def _rescale(self, side: str, scale: Scale) -> None:
        earlier, axis = self._scales.get(side), self._axes[side]
        if side == "y" or self._leader is self:
            super()._rescale(side, scale)
        if side == "x" and earlier and (earlier.low, earlier.high) != (scale.low, scale.high):
            self.window = None
        axis.axis_label = scale.label
        if earlier is None or earlier.ticks != scale.ticks:
            labels = {place: _AS_TEXT + label for place, label in scale.ticks or ()}
            if labels and isinstance(axis.ticker, models.FixedTicker):
                axis.ticker.ticks = list(labels)  # a new model would make Bokeh walk the whole document
            elif labels or isinstance(axis.ticker, models.FixedTicker):
                axis.ticker = (
                    models.FixedTicker(ticks=list(labels)) if labels else models.BasicTicker(desired_num_ticks=9)
                )
            axis.major_label_overrides = labels


def _columns(kind: type[Mark], marks: Sequence[Any], is_dark: bool) -> dict[str, Any]:
    """A row a mark for areas and lines, and a row a point for dots and text."""
    by_point = kind in (Dots, Text)
    exact = np.float32 if by_point else float  # a zoomed wavelength needs every digit
    columns: dict[str, Any] = {axis: [np.asarray(getattr(mark, axis), exact) for mark in marks] for axis in "xy"}
    counts = [len(x) if by_point else 1 for x in columns["x"]]
    if by_point:
        columns = {axis: np.concatenate([np.empty(0, exact), *parts]) for axis, parts in columns.items()}
    for name in _STYLES[kind]:
        values = [getattr(mark, name) for mark in marks]
        if name == "color":
            values = [themed(color, is_dark) for color in values]
        elif kind is Text and name != "align":
            values = [f"{value}px" if name == "size" else value * np.pi / 2 for value in values]
        columns[name] = [value for value, count in zip(values, counts, strict=True) for _ in range(count)]
    if kind is Text:
        columns["text"] = [text for mark in marks for text in mark.text]
    return columns


def _same(new: Any, old: Any) -> bool:
    if new is old or type(new) is not type(old):
        return new is old
    if isinstance(new, np.ndarray):
        return np.array_equal(new, old, equal_nan=True)
    if isinstance(new, dict):
        return list(new) == list(old) and _same(list(new.values()), list(old.values()))
    if isinstance(new, list):
        return len(new) == len(old) and all(map(_same, new, old))
    return bool(new == old)

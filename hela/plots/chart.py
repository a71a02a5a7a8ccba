"""A figure as plain data. It becomes a HoloViews object for notebooks and files, and streams into the explorer."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from hela.plots.palette import INK

if TYPE_CHECKING:
    from hela.plots.tiles import Tile

Size = tuple[float, float]
"""Width and height in pixels."""
Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Mark:
    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    color: str = INK
    alpha: float = 1.0

    @property
    def style(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("x", "y", "text")}


@dataclass(frozen=True, eq=False)
class Area(Mark):
    """Filled polygons, separated by NaN."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Line(Mark):
    """It breaks at NaN."""

    width: float = 1.5
    dash: Literal["solid", "dashed"] = "solid"


@dataclass(frozen=True, eq=False, kw_only=True)
class Dots(Mark):
    size: float = 3


@dataclass(frozen=True, eq=False)
class Text(Mark):
    text: Sequence[str]
    _: KW_ONLY
    size: float = 11
    align: Literal["left", "center", "right"] = "center"
    upright: bool = False


@dataclass(frozen=True)
class Scale:
    label: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...] | None = None
    """Places and labels. None leaves them to the renderer."""


@dataclass(frozen=True, eq=False)
class Chart:
    """Areas lie under lines, lines under dots, and dots under text. A chart with tiles draws its own axes."""

    marks: Sequence[Mark]
    x: Scale
    y: Scale
    size: Size
    legend: Sequence[tuple[str, str]] = ()
    """Labels and their colours."""
    tiles: Sequence["Tile"] = ()

    def merged(self, kind: type[Mark]) -> list[Any]:
        """The marks of one kind, those of one style joined: renderers pay by the mark, not by the point."""
        groups: dict[tuple, list[Any]] = {}
        for mark in self.marks:
            if type(mark) is kind and np.size(mark.x):
                groups.setdefault(tuple(mark.style.values()), []).append(mark)
        join = joined if kind in (Area, Line) else np.hstack
        merged = []
        for marks in groups.values():
            columns: dict[str, Any] = {axis: join([getattr(mark, axis) for mark in marks]) for axis in "xy"}
            if kind is Text:
                columns["text"] = [text for mark in marks for text in mark.text]
            merged.append(replace(marks[0], **columns))
        return merged

    def tile_at(self, x: float, y: float) -> "Tile | None":
        return next((tile for tile in self.tiles if tile.holds(x, y)), None)

    def holoviews(self, backend: Literal["bokeh", "matplotlib"] = "bokeh") -> Any:
        """A styled `holoviews.Overlay`."""
        from hela.plots.overlay import overlay

        return overlay(self, backend)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        import holoviews

        if not holoviews.extension._loaded:
            holoviews.extension("bokeh", logo=False)
        return self.holoviews()._repr_mimebundle_(**options)


def joined(pieces: Iterable[ArrayLike]) -> np.ndarray:
    """One array, with NaN between the pieces."""
    return np.hstack([[], *(part for piece in pieces for part in (np.nan, piece))])[1:]


def box(left: float, right: float, bottom: float, top: float) -> tuple[np.ndarray, np.ndarray]:
    return np.array([left, right, right, left, left]), np.array([bottom, bottom, top, top, bottom])


def padded(low: float, high: float, *, share: float = 0.05) -> Span:
    margin = share * (high - low) or abs(high) / 10 or 1
    return float(low - margin), float(high + margin)

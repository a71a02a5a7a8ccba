"""A figure as plain data. It becomes a HoloViews object for notebooks and files, and streams into the explorer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from hela.plots.marks import Area, Line, Mark, Scale, Size, Text, joined
from hela.plots.tiles import Tile


@dataclass(frozen=True, eq=False)
class Chart:
    """Areas lie under lines, lines under dots, and dots under text. A chart with tiles draws its own axes."""

    marks: Sequence[Mark]
    x: Scale
    y: Scale
    size: Size
    legend: Sequence[tuple[str, str]] = ()
    """Labels and their colours."""
    tiles: Sequence[Tile] = ()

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

    def tile_at(self, x: float, y: float) -> Tile | None:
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


def tiled(marks: Sequence[Mark], tiles: Sequence[Tile], size: Size, legend: Sequence[tuple[str, str]] = ()) -> Chart:
    return Chart(marks, Scale("", 0, size[0]), Scale("", 0, size[1]), size, legend, tiles)

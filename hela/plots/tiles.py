"""Small panels drawn on one canvas, so that a corner plot of any size costs a renderer a single figure."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hela.plots.labels import number, shortened
from hela.plots.marks import Line, Mark, Scale, Size, Text, box, joined
from hela.plots.palette import MUTED

LEFT, BOTTOM = 54, 38
"""Room for an axis' numbers and label, in pixels."""
_TALLEST = 1.25  # height over width


@dataclass(frozen=True)
class Tile:
    """A panel's place in pixels from the canvas' lower left, and its scales."""

    left: float
    bottom: float
    width: float
    height: float
    x: Scale
    y: Scale
    key: Any = None
    """What it shows, for whoever handles a click on it."""

    def at(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The pixels of values, kept within the panel."""
        across, up = np.broadcast_arrays(_share(self.x, x), _share(self.y, y))
        return self.left + self.width * across, self.bottom + self.height * up

    def values(self, x: float, y: float) -> tuple[float, float]:
        """The values at a pixel."""
        return (
            self.x.low + (x - self.left) / self.width * (self.x.high - self.x.low),
            self.y.low + (y - self.bottom) / self.height * (self.y.high - self.y.low),
        )

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.left <= self.width and 0 <= y - self.bottom <= self.height

    def frame(self, *, x_labels: bool = True, y_labels: bool = True) -> list[Mark]:
        left, bottom = self.left, self.bottom
        across, up = _ticks(self.x, self.width, 40), _ticks(self.y, self.height, 26)
        xs, ys = self.at(list(across), self.y.low)[0], self.at(self.x.low, list(up))[1]
        strokes: list[Any] = [box(left, left + self.width, bottom, bottom + self.height)]
        strokes += [([x, x], [bottom, bottom + 4]) for x in xs] + [([left, left + 4], [y, y]) for y in ys]
        marks: list[Mark] = [Line(*map(joined, zip(*strokes, strict=True)), color=MUTED, alpha=0.7, width=1)]
        if x_labels:
            marks.append(Text(xs, np.full(len(xs), bottom - 10), list(across.values()), color=MUTED, size=10))
            marks.append(Text(left + self.width / 2, bottom - 27, [shortened(self.x.label, self.width + 8)]))
        if y_labels:
            marks.append(Text(np.full(len(ys), left - 4), ys, list(up.values()), color=MUTED, size=10, align="right"))
            label = shortened(self.y.label, self.height + 8)
            marks.append(Text(left - LEFT + 9, bottom + self.height / 2, [label], upright=True))
        return marks

    def title(self, text: str, *, line: int = 0, may_overhang: bool = False, **style: Any) -> Text:
        """Above the panel. Lines count upward. One that is too long is cut, or may overhang to the right."""
        level, size = self.bottom + self.height + 9 + 14 * line, style.get("size", 11)
        if may_overhang and shortened(text, self.width + 12, size) != text:
            return Text(self.left, level, [text], align="left", **style)
        return Text(self.left + self.width / 2, level, [shortened(text, self.width + 24, size)], **style)


def places(count: int, size: Size, *, top: float = 34, gap: float = 44) -> list[tuple[float, float, float, float]]:
    """Left, bottom, width and height of `count` panels, in as many rows as makes them largest."""

    def shape(rows: int) -> Size:
        columns = math.ceil(count / rows)
        return (size[0] - LEFT - 12 + gap) / columns - gap, size[1] / rows - top - BOTTOM

    rows = max(range(1, count + 1), key=lambda rows: min(shape(rows)))
    columns, (width, height) = math.ceil(count / rows), (max(side, 10) for side in shape(rows))
    spare = max(height - _TALLEST * width, 0)
    bottoms = [(rows - 1 - index // columns) * size[1] / rows + BOTTOM + spare / 2 for index in range(count)]
    return [(LEFT + at % columns * (width + gap), bottom, width, height - spare) for at, bottom in enumerate(bottoms)]


def steps(edges: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A histogram's outline, from the baseline to the baseline."""
    return np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0]


def _share(scale: Scale, values: ArrayLike) -> np.ndarray:
    return np.clip((np.asarray(values, float) - scale.low) / (scale.high - scale.low), 0, 1)


def _ticks(scale: Scale, pixels: float, spacing: float) -> dict[float, str]:
    """Round numbers at least `spacing` apart, and far enough from the ends to clear a neighbour's."""
    if scale.ticks is not None:
        return dict(scale.ticks)
    per_pixel = (scale.high - scale.low) / pixels
    margin, decade = spacing / 6 * per_pixel, 10 ** math.floor(math.log10(spacing * per_pixel))

    def multiples(step: float) -> range:
        return range(math.ceil((scale.low + margin) / step), math.floor((scale.high - margin) / step) + 1)

    roomy = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= 0.99 * spacing * per_pixel)
    # A scale cannot be read from one number, so a small panel takes closer and less round ones.
    closer = [factor * decade for factor in (5, 4, 3, 2, 1) if 0.65 * spacing * per_pixel <= factor * decade < roomy]
    step = next((step for step in (roomy, *closer) if len(multiples(step)) > 1), roomy)
    counts = multiples(step)
    return {count * step: number(count * step) for count in counts}

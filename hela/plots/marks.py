"""What a chart is drawn from."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from hela.plots.palette import INK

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


def joined(pieces: Iterable[ArrayLike]) -> np.ndarray:
    """One array, with NaN between the pieces."""
    return np.hstack([[], *(part for piece in pieces for part in (np.nan, piece))])[1:]


def box(left: float, right: float, bottom: float, top: float) -> tuple[np.ndarray, np.ndarray]:
    return np.array([left, right, right, left, left]), np.array([bottom, bottom, top, top, bottom])


def padded(low: float, high: float, *, share: float = 0.05) -> Span:
    margin = share * (high - low) or abs(high) / 10 or 1
    return float(low - margin), float(high + margin)

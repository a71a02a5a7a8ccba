"""Where a grid has models, and where it has none."""

from collections.abc import Mapping

import numpy as np

from hela.plots.chart import Chart, tiled
from hela.plots.labels import title_of
from hela.plots.marks import Dots, Line, Mark, Scale, Size, joined, padded
from hela.plots.palette import HIGHLIGHT, INK, MUTED
from hela.plots.tiles import Tile, places

_MOST_NODES = 60
"""A parameter with more values than this was drawn at random, and has no holes to show."""


def node_map(
    nodes: Mapping[str, np.ndarray],
    across: str,
    up: str,
    at: Mapping[str, float],
    *,
    color: str = INK,
    size: Size | None = None,
) -> Chart:
    """The models in the plane of two parameters, at the nodes of the others that are nearest to the point `at`."""
    size = size or (560, 360)
    axes = {name: np.unique(column) for name, column in nodes.items()}
    in_plane = np.ones(len(nodes[across]), bool)
    for name, axis in axes.items():
        if name not in (across, up) and name in at and len(axis) <= _MOST_NODES:
            in_plane &= nodes[name] == axis[np.abs(axis - at[name]).argmin()]
    present = np.unique(np.column_stack([nodes[across], nodes[up]])[in_plane], axis=0)
    scales = (Scale(title_of(name), *padded(axes[name][0], axes[name][-1])) for name in (across, up))
    tile = Tile(*places(1, size, top=6)[0], *scales, key=(across, up))  # type: ignore[call-arg, misc]
    is_lattice = len(axes[across]) * len(axes[up]) <= _MOST_NODES**2
    drawn = present[:: len(present) // 4000 + 1]
    marks: list[Mark] = [*tile.frame(), Dots(*tile.at(*drawn.T), color=color, size=5 if is_lattice else 2)]
    legend = [("Model", color)]
    known = set(map(tuple, present.tolist()))
    if holes := is_lattice and [(x, y) for x in axes[across] for y in axes[up] if (x, y) not in known]:
        xs, ys = tile.at(*np.transpose(holes))
        strokes = np.array([-3, 3, np.nan, -3, 3]), np.array([-3, 3, np.nan, 3, -3])
        marks.append(Line(joined(xs[:, None] + strokes[0]), joined(ys[:, None] + strokes[1]), color=MUTED, width=1))
        legend.append(("Hole (×)", MUTED))
    if across in at and up in at:
        marks.append(Dots(*tile.at(at[across], at[up]), color=HIGHLIGHT, size=11))
        legend.append(("Shown", HIGHLIGHT))
    return tiled(marks, [tile], size, legend)

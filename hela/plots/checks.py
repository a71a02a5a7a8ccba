"""How well retrievals of mocks recover their true parameters."""

from collections.abc import Mapping, Sequence

import numpy as np

from hela.plots.chart import Chart, tiled
from hela.plots.labels import number, shortened, title_of
from hela.plots.marks import Area, Dots, Line, Mark, Scale, Size, Text, box, padded
from hela.plots.palette import HIGHLIGHT, MUTED, parameter_colors
from hela.plots.tiles import LEFT, Tile, places, steps
from hela.retrieval.comparison import Comparison
from hela.retrieval.validation import Validation
from hela.simulators.parameter import label_of

_SHARES = ((0, "0"), (0.5, "0.5"), (1, "1"))
_NARROW_GAP = 16  # between panels that share their y scale
_RANK_BINS = 10
_MOST_DOTS = 2000
_GOOD, _BAD = "#2b83c6", "#d55e00"


def predicted_vs_real(validation: Validation, *, marked: int | None = None, size: Size | None = None) -> Chart:
    """Each mock's posterior median against its truth, with R2 of the median and of the mean."""
    size, colors = size or _size_for(len(validation.names)), parameter_colors(validation.names)
    marks, tiles = list[Mark](), []
    median, r2, r2_mean = validation.median, validation.r2, validation.r2_mean
    for column, (name, place) in enumerate(zip(validation.names, places(len(colors), size), strict=True)):
        real, predicted = validation.truth[:, column], median[:, column]
        ends = padded(min(real.min(), predicted.min()), max(real.max(), predicted.max()))
        tile = Tile(*place, Scale("Real", *ends), Scale("Predicted" * (place[0] == LEFT), *ends), column)
        tiles.append(tile)
        scores = f"R² {number(r2[name], '.3f')}" + f" (mean: {number(r2_mean[name], '.3f')})" * (tile.width > 115)
        marks += [
            *tile.frame(),
            tile.title(title_of(name), line=1),
            tile.title(scores, color=MUTED, size=10),
            Line(*tile.at(ends, ends), color=MUTED, width=1, dash="dashed"),
            Dots(*tile.at(real[:_MOST_DOTS], predicted[:_MOST_DOTS]), color=colors[name], alpha=0.45),
        ]
        if marked is not None:
            marks.append(Dots(*tile.at(real[marked], predicted[marked]), color=HIGHLIGHT, size=9))
    return tiled(marks, tiles, size)


def nearest_mock(validation: Validation, tile: Tile, x: float, y: float) -> int:
    """The mock that `predicted_vs_real` draws closest to a pixel of one of its panels."""
    across, up = tile.at(validation.truth[:_MOST_DOTS, tile.key], validation.median[:_MOST_DOTS, tile.key])
    return int(np.hypot(across - x, up - y).argmin())


def coverage(validation: Validation, *, size: Size | None = None) -> Chart:
    """How often each central interval holds the truth. Honest posteriors stay in the grey 2-sigma band."""
    size, colors = size or _size_for(len(validation.names)), parameter_colors(validation.names)
    marks, tiles = list[Mark](), []
    (levels, held), at68 = validation.coverage_curve(), validation.coverage68
    even = np.linspace(0, 1, 41)
    spread = 2 * np.sqrt(even * (1 - even) / len(validation.truth))
    for name, curve, place in zip(validation.names, held, places(len(colors), size, gap=_NARROW_GAP), strict=True):
        tile = Tile(*place, Scale("Stated level", 0, 1, _SHARES), Scale("Coverage", 0, 1, _SHARES))
        tiles.append(tile)
        marks += [
            *tile.frame(y_labels=tile.left == LEFT),
            tile.title(label_of(name), line=1),
            tile.title(f"68% holds {at68[name]:.0%}", color=MUTED, size=10),
            Area(
                *tile.at(np.r_[even, even[::-1]], np.r_[even - spread, (even + spread)[::-1]]), color=MUTED, alpha=0.2
            ),
            Line(*tile.at([0, 1], [0, 1]), color=MUTED, width=1, dash="dashed"),
            Line(*tile.at(levels, curve), color=colors[name], width=2),
        ]
    return tiled(marks, tiles, size)


def ranks(validation: Validation, *, size: Size | None = None) -> Chart:
    """Where the truth falls in each posterior: flat if honest, a U if too narrow, a hump if too wide."""
    size, colors = size or _size_for(len(validation.names)), parameter_colors(validation.names)
    marks, tiles, edges = list[Mark](), [], np.linspace(0, 1, _RANK_BINS + 1)
    heights = [np.histogram(column, edges, density=True)[0] for column in validation.ranks().T]
    top, spread = max(2.0, 1.1 * np.max(heights)), 2 * np.sqrt((_RANK_BINS - 1) / len(validation.truth))
    for name, height, place in zip(
        validation.names, heights, places(len(colors), size, top=22, gap=_NARROW_GAP), strict=True
    ):
        tile = Tile(*place, Scale("Truth's rank", 0, 1, _SHARES), Scale("Density", 0, top))
        tiles.append(tile)
        marks += [
            *tile.frame(y_labels=tile.left == LEFT),
            tile.title(label_of(name)),
            Area(*tile.at(*box(0, 1, 1 - spread, 1 + spread)), color=MUTED, alpha=0.2),
            Area(*tile.at(*steps(edges, height)), color=colors[name], alpha=0.3),
            Line(*tile.at(*steps(edges, height)), color=colors[name]),
        ]
    return tiled(marks, tiles, size)


def comparison_matrix(
    comparisons: Sequence[Comparison],
    *,
    titles: Mapping[str, str] | None = None,
    marked: tuple[str, str] | None = None,
    size: Size | None = None,
) -> Chart:
    """R2 of each parameter, a row a training grid and a column a tested one. Grids with `titles` get cells at once."""
    pairs = {(pair.train, pair.test): pair.validation.r2 for pair in comparisons}
    trains, tests = (list(dict.fromkeys([*(titles or ()), *(pair[side] for pair in pairs)])) for side in (0, 1))
    titles = {name: name for name in (*trains, *tests)} | dict(titles or {})
    # A parameter that only one grid has would leave a blank line in every other cell.
    crossed = [r2 for (train, test), r2 in pairs.items() if train != test] or pairs.values()
    names = list(dict.fromkeys(name for r2 in crossed for name in r2))
    size = size or (140 + 130 * len(tests), 40 + (8 + 19 * len(names)) * len(trains))
    left = min(30 + 6.2 * max(len(titles[train]) for train in trains), size[0] / 3)
    width, height = (size[0] - left) / len(tests), (size[1] - 38) / len(trains)
    marks: list[Mark] = [
        Text((left + size[0]) / 2, size[1] - 8, ["Tested on"], color=MUTED),
        Text(8, (size[1] - 38) / 2, ["Trained on"], color=MUTED, upright=True),
        *(
            Text(left + (at + 0.5) * width, size[1] - 26, [shortened(titles[test], width)])
            for at, test in enumerate(tests)
        ),
    ]
    tiles = []
    for row, train in enumerate(reversed(trains)):
        marks.append(Text(left - 6, (row + 0.5) * height, [shortened(titles[train], left - 26)], align="right"))
        for column, test in enumerate(tests):
            scales = Scale("", 0, 1), Scale("", len(names) or 1, 0)
            tile = Tile(left + column * width + 2, row * height + 2, width - 4, height - 4, *scales, (train, test))
            tiles.append(tile)
            is_marked = tile.key == marked
            outline = tile.at(*box(0, 1, 0, tile.y.low))
            marks.append(
                Line(*outline, color=HIGHLIGHT, width=2)
                if is_marked
                else Line(*outline, color=MUTED, alpha=0.3, width=1)
            )
            for line, name in enumerate(names):
                if (r2 := pairs.get(tile.key, {}).get(name)) is None:
                    continue
                strength = round(min(abs(r2), 1) ** 2, 1)
                color = _GOOD if r2 > 0 else _BAD
                marks += [
                    Area(*tile.at(*box(0, 1, line, line + 1)), color=color, alpha=0.05 + 0.4 * strength),
                    Text(*tile.at(0.06, line + 0.5), [shortened(label_of(name), width / 2)], align="left"),
                    Text(*tile.at(0.94, line + 0.5), [number(r2, ".2f")], align="right"),
                ]
    return tiled(marks, tiles, size)


def _size_for(panels: int) -> Size:
    rows = -(-panels // 4)
    return 22 + 230 * -(-panels // rows), 260 * rows

"""The corner plot."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from contourpy import contour_generator
from scipy import fft, ndimage

from hela.estimators.estimator import ONE_SIGMA, weighted_quantiles
from hela.plots.chart import Chart, tiled
from hela.plots.labels import interval_of, number, shortened, title_of
from hela.plots.marks import Area, Dots, Line, Mark, Scale, Size, Text, joined, padded
from hela.plots.palette import HIGHLIGHT, INK, MUTED, series_colors
from hela.plots.tiles import BOTTOM, LEFT, Tile, steps
from hela.retrieval.posterior import Posterior
from hela.simulators.parameter import label_of

CONTOURS = (0.95, 0.68)
_CELLS = 64
_GAP = 6


def corner(
    posteriors: Posterior | Mapping[str, Posterior],
    *,
    names: Sequence[str] | None = None,
    truth: Mapping[str, float] | None = None,
    selected: np.ndarray | None = None,
    colors: Mapping[str, str] | None = None,
    size: Size | None = None,
) -> Chart:
    """Weighted histograms and 68% and 95% contours of labelled posteriors, with their medians and 68% intervals.

    `names` are the first posterior's free parameters unless given, and `selected` are rows of it to mark.
    """
    labelled = {"": posteriors} if isinstance(posteriors, Posterior) else dict(posteriors)
    first = next(iter(labelled.values()))
    names, truth = list(names or (each.name for each in first.parameters)), truth or {}
    labelled = {label: each for label, each in labelled.items() if set(names) & set(each.samples)}
    colors = colors or series_colors({label: label for label in labelled})
    count, titled = len(names), list(labelled)[:4]
    size = size or (max(420, 80 + 130 * count),) * 2
    scales = {name: _scale(name, labelled, truth.get(name)) for name in names}
    top = 22 + 14 * len(titled)
    width, height = (size[0] - LEFT - 12 + _GAP) / count, (size[1] - BOTTOM - top + _GAP) / count

    marks: list[Mark] = []
    tiles = []
    for row, up in enumerate(names):
        for column, across in enumerate(names[: row + 1]):
            y = scales[up] if row > column else Scale("", 0, 1.08, ())
            left, bottom = LEFT + column * width, BOTTOM + (count - 1 - row) * height
            tile = Tile(left, bottom, max(width - _GAP, 5), max(height - _GAP, 5), scales[across], y, (across, up))
            tiles.append(tile)
            marks += tile.frame(x_labels=row == count - 1, y_labels=column == 0 < row)
            shown = {label: each for label, each in labelled.items() if {across, up} <= set(each.samples)}
            if row == column and across in first.prior_samples:
                marks += _prior(tile, first)
            for label, posterior in reversed(shown.items()):
                draw = _estimate if len(posterior.weights) == 1 else _contours if row > column else _histogram
                marks += draw(tile, posterior, colors[label], posterior is first)
            if selected is not None:
                marks += _selection(tile, first, selected)
            marks += _truth(tile, truth)
            if row == column:
                lines = [label for label in titled if label in shown][::-1]
                for line, label in enumerate(lines):
                    low, median, high = shown[label].quantile(across, ONE_SIGMA)
                    color = colors[label] if len(labelled) > 1 else INK
                    text = interval_of(median, low, high) if len(shown[label].weights) > 1 else number(median, ".4g")
                    marks.append(
                        tile.title(text, line=line, may_overhang=True, color=color, size=11 if width > 100 else 9)
                    )
                marks.append(tile.title(label_of(across) + " †" * (across in first.mostly_prior), line=len(lines)))

    key = [(label, colors[label]) for label in labelled if label] + [("True value", HIGHLIGHT)] * bool(truth)
    if first.prior_samples:
        key.append(("Prior († mostly prior)" if set(names) & set(first.mostly_prior) else "Prior", MUTED))
    room = max(size[0] - LEFT - width - 40, size[0] / 3)
    for line, (label, color) in enumerate(key):
        level = size[1] - 12 - 15 * line
        marks.append(Text(size[0] - 26, level, [shortened(label, room)], align="right"))
        marks.append(Dots(size[0] - 17, level, color=color, size=8))
    return tiled(marks, tiles, size)


def rows_within(posterior: Posterior, tile: Tile, x: Sequence[float], y: Sequence[float]) -> np.ndarray:
    """The samples in a box that spans the pixels `x` and `y` of a corner plot's panel."""
    (across, up), ends = tile.key, np.array([tile.values(*point) for point in zip(sorted(x), sorted(y), strict=True)])
    inside = (ends[0, 0] <= posterior.samples[across]) & (posterior.samples[across] <= ends[1, 0])
    if up != across:
        inside &= (ends[0, 1] <= posterior.samples[up]) & (posterior.samples[up] <= ends[1, 1])
    return np.flatnonzero(inside)


def _density(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(y cells, x cells) over the unit square: the samples smoothed with a kernel of their own shape (Scott's rule)."""
    cells = np.histogram2d(y, x, _CELLS, [(0, 1), (0, 1)], weights=weights)[0]
    points = np.vstack([y, x])
    centred = points - (points @ weights)[:, None]
    kernel = (centred * weights) @ centred.T * (weights**2).sum() ** (1 / 3)
    # Samples on a grid's nodes would otherwise come out as stripes.
    kernel += np.diag([max(0.45 * _node_spacing(values), 0.6 / _CELLS) ** 2 for values in points])
    mirrored = np.pad(cells, _CELLS // 2, mode="symmetric")  # a prior's edge is a wall
    rows, columns = fft.fftfreq(2 * _CELLS, 1 / _CELLS)[:, None], fft.rfftfreq(2 * _CELLS, 1 / _CELLS)
    spread = kernel[0, 0] * rows**2 + 2 * kernel[0, 1] * rows * columns + kernel[1, 1] * columns**2
    inner = slice(_CELLS // 2, -_CELLS // 2)
    return np.maximum(fft.irfft2(fft.rfft2(mirrored) * np.exp(-2 * np.pi**2 * spread))[inner, inner], 0)


def _node_spacing(values: np.ndarray) -> float:
    """Of values in units of their panel's width: 0 unless they sit on a few nodes."""
    nodes = np.unique(values[(values >= 0) & (values <= 1)].round(9))
    if not 1 < len(nodes) < min(_CELLS, len(values) / 4):
        return 0.0
    return max(float(np.median(np.diff(nodes))), 1 / _CELLS)


def _scale(name: str, posteriors: Mapping[str, Posterior], truth: float | None) -> Scale:
    holding = [each for each in posteriors.values() if name in each.samples]
    ends = np.hstack(
        [each.quantile(name, [0.004, 0.996]) for each in holding] + ([] if truth is None else [np.array([truth])])
    )
    low, high = padded(ends.min(), ends.max(), share=0.12)
    priors = [parameter for each in holding for parameter in each.parameters if parameter.name == name]
    if priors:
        low = max(low, min(ends.min(), *(prior.low for prior in priors)))
        high = min(high, max(ends.max(), *(prior.high for prior in priors)))
    return Scale(title_of(name), low, high)


def _estimate(tile: Tile, posterior: Posterior, color: str, is_first: bool) -> list[Mark]:
    """One value with no interval, as a plain network gives."""
    across, up = (posterior.samples[name] for name in tile.key)
    if tile.key[0] == tile.key[1]:
        return [Line(*tile.at(across, [0, 2]), color=color, width=2)]
    return [Dots(*tile.at(across, up), color=color, size=8)]


def _contours(tile: Tile, posterior: Posterior, color: str, is_first: bool) -> list[Mark]:
    x, y = (
        (posterior.samples[name] - s.low) / (s.high - s.low) for name, s in zip(tile.key, (tile.x, tile.y), strict=True)
    )
    cells = _density(x, y, posterior.weights)
    # The levels hold those shares of the samples themselves, which the smoothing would otherwise inflate.
    at_samples = ndimage.map_coordinates(cells, _CELLS * np.array([y, x]) - 0.5, order=1, mode="nearest")
    levels = 0.999 * weighted_quantiles(at_samples, posterior.weights, 1 - np.array(CONTOURS))
    centres = np.r_[0, (np.arange(_CELLS) + 0.5) / _CELLS, 1]
    # A rim of zeros closes the contours that run into the panel's edge.
    tracer = contour_generator(tile.left + tile.width * centres, tile.bottom + tile.height * centres, np.pad(cells, 1))
    ends = {each.name: (each.low, each.high) for each in posterior.parameters}
    walls = tile.at(*(ends.get(name, (-np.inf, np.inf)) for name in tile.key))  # other posteriors may reach farther
    marks: list[Mark] = []
    for share, level in zip(CONTOURS, levels, strict=True):
        loops: Any = tracer.lines(level)
        outline = [np.clip(joined(loop[:, axis] for loop in loops), *walls[axis]) for axis in (0, 1)]
        alpha = (0.32 if share == CONTOURS[1] else 0.16) * (1 if is_first else 0.5)
        marks += [Area(*outline, color=color, alpha=alpha), Line(*outline, color=color, width=1.2)]
    return marks


def _binned(tile: Tile, posterior: Posterior) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The samples, their bins' edges, and each bin's weight."""
    values, span = posterior.samples[tile.key[0]], tile.x.high - tile.x.low
    if spacing := span * _node_spacing((values - tile.x.low) / span):
        edges = np.arange(values[values >= tile.x.low].min() - spacing / 2, tile.x.high + spacing, spacing)
    else:
        low, high = posterior.quantile(tile.key[0], [0.25, 0.75])
        width = 2.5 * (high - low) * (posterior.weights**2).sum() ** (1 / 3)
        edges = np.linspace(tile.x.low, tile.x.high, int(np.clip(span / (width or span), 14, 60)) + 1)
    return values, edges, np.histogram(values, edges, weights=posterior.weights)[0]


def _histogram(tile: Tile, posterior: Posterior, color: str, is_first: bool) -> list[Mark]:
    _, edges, heights = _binned(tile, posterior)
    x, y = steps(edges, heights / heights.max())
    marks: list[Mark] = [Line(*tile.at(x, y), color=color, width=1.2)]
    if is_first:
        low, median, high = posterior.quantile(tile.key[0], ONE_SIGMA)
        marks += [
            Area(*tile.at(x, y), color=color, alpha=0.16),
            Area(*tile.at(np.clip(x, low, high), y), color=color, alpha=0.32),
            Line(*tile.at(median, [0, 2]), color=color, width=1.2, dash="dashed"),
        ]
    return marks


def _prior(tile: Tile, posterior: Posterior) -> list[Mark]:
    """Its shape within the panel, at half height."""
    name, edges = tile.key[0], np.linspace(tile.x.low, tile.x.high, 25)
    drawn, centres = posterior.prior_samples[name], (edges[1:] + edges[:-1]) / 2
    counts = np.histogram(drawn, edges)[0]
    heights = ndimage.gaussian_filter1d(counts.astype(float), np.clip(60 / np.sqrt(counts.sum() + 1), 1, 6))
    return [Line(*tile.at(centres, 0.5 * heights / (heights.max() or 1)), color=MUTED, width=1.4, dash="dashed")]


def _selection(tile: Tile, posterior: Posterior, rows: np.ndarray) -> list[Mark]:
    across, up = tile.key
    if across != up:
        some = rows[np.argsort(-posterior.weights[rows], kind="stable")[:600]]
        x, y = posterior.samples[across][some], posterior.samples[up][some]
        seen = (tile.x.low <= x) & (x <= tile.x.high) & (tile.y.low <= y) & (y <= tile.y.high)
        return [Dots(*tile.at(x[seen], y[seen]), color=HIGHLIGHT, alpha=0.55, size=2.5)]
    values, edges, heights = _binned(tile, posterior)
    part = np.histogram(values[rows], edges, weights=posterior.weights[rows])[0]
    return [Area(*tile.at(*steps(edges, part / heights.max())), color=HIGHLIGHT, alpha=0.55)]


def _truth(tile: Tile, truth: Mapping[str, float]) -> list[Mark]:
    across, up = tile.key
    marks: list[Mark] = []
    if across in truth:
        marks.append(Line(*tile.at(truth[across], [tile.y.low, tile.y.high]), color=HIGHLIGHT, width=1.2))
    if up in truth and up != across:
        marks.append(Line(*tile.at([tile.x.low, tile.x.high], truth[up]), color=HIGHLIGHT, width=1.2))
        if across in truth:
            marks.append(Dots(*tile.at(truth[across], truth[up]), color=HIGHLIGHT, size=6))
    return marks

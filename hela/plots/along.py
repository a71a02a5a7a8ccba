"""What the charts along a simulator's axis share: its scale, broken lines and bands, and masks."""

from collections.abc import Sequence

import numpy as np

from hela.plots.marks import Area, Mark, Scale, Span, box, joined, padded
from hela.plots.palette import MUTED
from hela.simulators.parts import Axis
from hela.spectra.resampling import pixel_edges

MOST_DRAWN = 3000
"""Longer lines are thinned to about this many points in view."""
_MOST_TEMPLATE_LABELS = 6


def runs(labels: np.ndarray) -> list[slice]:
    """The stretches over which `labels` stays the same."""
    starts = np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1, len(labels)]
    return list(map(slice, starts[:-1], starts[1:]))


def broken(axis: Axis, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One or several data vectors as one line, broken between the segments and the vectors."""
    rows = np.atleast_2d(rows)
    breaks = np.r_[np.flatnonzero(np.diff(axis.segment)) + 1, len(axis.values)]
    x = np.insert(axis.values.astype(float), breaks, np.nan)
    return np.tile(x, len(rows)), np.insert(rows.astype(float), breaks, np.nan, axis=1).ravel()


def between(axis: Axis, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A polygon for each segment."""
    parts = runs(axis.segment)
    return (
        joined(np.hstack([axis.values[part], axis.values[part][::-1]]) for part in parts),
        joined(np.hstack([lower[part], upper[part][::-1]]) for part in parts),
    )


def thinned(x: np.ndarray, y: np.ndarray, window: Span | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest point of each short stretch, so that narrow lines survive. Finest within `window`."""
    start, stop = np.searchsorted(x, window) if window else (0, len(x))
    start, stop = max(start - 1, 0), min(stop + 1, len(x))
    kept = [np.array([0, len(x) - 1])]
    for first, last, budget in ((0, start, 0.2), (start, stop, 1), (stop, len(x), 0.2)):
        length = int(2 * (last - first) / (budget * MOST_DRAWN)) + 1
        whole = (last - first) // length * length
        blocks, offsets = y[first : first + whole].reshape(-1, length), np.arange(first, first + whole, length)
        kept += [offsets + blocks.argmin(axis=1), offsets + blocks.argmax(axis=1), np.arange(first + whole, last)]
    rows = np.unique(np.concatenate(kept))
    return x[rows], y[rows]


def pixel_line(wavelength: np.ndarray, flux: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Broken at the wavelengths of `gaps`."""
    at = np.searchsorted(wavelength, gaps)
    return np.insert(wavelength, at, np.nan), np.insert(flux, at, np.nan)


def gaps_in(wavelength: np.ndarray) -> np.ndarray:
    """The middles of the stretches where several pixels are missing."""
    lower, upper = pixel_edges(wavelength)
    return ((lower[1:] + upper[:-1]) / 2)[lower[1:] - upper[:-1] > 1.5 * (upper - lower)[1:]]


def scale_of(axis: Axis, extent: Span | None = None, window: Span | None = None) -> Scale:
    """A CCF-sequence is labelled by species, and by template once few are in `window`."""
    low, high = padded(*(extent or (axis.values.min(), axis.values.max())), share=0.01)
    if "species" not in axis.details:
        return Scale(axis.label, low, high)
    start, stop = window or (low, high)
    templates = [part for part in runs(axis.segment) if start <= axis.values[part].mean() <= stop]
    species, template = axis.details["species"], axis.details["template"]
    if len(templates) <= _MOST_TEMPLATE_LABELS:
        ticks = [(axis.values[part].mean(), f"{species[part.start]}, {template[part.start]}") for part in templates]
    else:
        seen = (axis.values >= start) & (axis.values <= stop)
        ticks = [(axis.values[seen][part].mean(), str(species[seen][part.start])) for part in runs(species[seen])]
    return Scale(axis.label, low, high, tuple((float(place), label) for place, label in ticks))


def backdrop(axis: Axis, x: Scale, y: Scale, wavelength_range: Span | None, masks: Sequence[Span]) -> list[Mark]:
    """Shade what is masked or out of range, or else every other species."""
    if "species" in axis.details:
        spans = [axis.values[part][[0, -1]] for part in runs(axis.details["species"])[1::2]]
        return [Area(*box(low, high, y.low, y.high), color=MUTED, alpha=0.07) for low, high in spans]
    return masked(x, y, wavelength_range, masks) if axis.is_wavelength else []


def masked(x: Scale, y: Scale, wavelength_range: Span | None, masks: Sequence[Span]) -> list[Mark]:
    beyond = [(x.low, wavelength_range[0]), (wavelength_range[1], x.high)] if wavelength_range else []
    spans: list[list[float]] = []
    for low, high in sorted(np.clip([*masks, *beyond], x.low, x.high).tolist()):
        if spans and low <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], high)
        else:
            spans.append([low, high])
    return [Area(*box(low, high, y.low, y.high), color=MUTED, alpha=0.13) for low, high in spans if low < high]

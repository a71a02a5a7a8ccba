"""Which points of the data tell the forest about each parameter."""

from collections.abc import Mapping

import numpy as np

from hela.plots.along import backdrop, between, broken, scale_of
from hela.plots.chart import Chart, tiled
from hela.plots.data import extent
from hela.plots.labels import shortened
from hela.plots.marks import Area, Line, Mark, Scale, Size, Span, box, padded
from hela.plots.palette import MUTED, parameter_colors, series_colors
from hela.plots.tiles import Tile, places
from hela.request import Request
from hela.retrieval.retriever import Retriever
from hela.simulators.parameter import label_of
from hela.spectra.spectrum import Spectrum


def importances(
    retrievers: Retriever | Mapping[str, Retriever],
    *,
    spectrum: Spectrum | None = None,
    masking: Request | None = None,
    window: Span | None = None,
    colors: Mapping[str, str] | None = None,
) -> Chart:
    """A row a parameter, each scaled to its own peak: in the parameter's colour, or a colour a labelled retriever.

    With `spectrum`, the axis spans all of it, as in `fit`.
    """
    several = {"": retrievers} if isinstance(retrievers, Retriever) else retrievers
    first = next(iter(several.values()))
    names = list(dict.fromkeys(name for each in several.values() for name in each.simulator.names))
    colors = colors or series_colors({label: each.simulator.model.grids[0].name for label, each in several.items()})
    own_colors, settings = parameter_colors(names), masking or first.simulator.request or Request()
    x = scale_of(first.simulator.axis, extent(first.simulator, spectrum), window)
    ticks = tuple((row + 0.4, _brief(label_of(name))) for row, name in enumerate(reversed(names)))
    y = Scale("Importance", 0, len(names), ticks)
    marks = backdrop(first.simulator.axis, x, y, settings.wavelength_range, settings.masks)
    for row, name in enumerate(reversed(names)):
        shown = {label: each for label, each in several.items() if name in each.importances}
        peak = max(each.importances[name].max() for each in shown.values()) or 1
        marks.append(Line([x.low, x.high], [row, row], color=MUTED, alpha=0.35, width=1))
        for label, retriever in shown.items():
            axis, top = retriever.simulator.axis, row + 0.9 * retriever.importances[name] / peak
            color = colors[label] if label else own_colors[name]
            marks.append(Area(*between(axis, np.full(len(top), row), top), color=color, alpha=0.12 if label else 0.45))
            marks.append(Line(*broken(axis, top), color=color, width=1))
    return Chart(marks, x, y, (760, 40 + 45 * len(names)), [(label, colors[label]) for label in several if label])


def grouped_importances(retriever: Retriever, *, size: Size | None = None) -> Chart:
    """A CCF-sequence's importances, summed by species, by template and by velocity."""
    size = size or (760, 230)
    details, names = retriever.simulator.axis.details, retriever.simulator.names
    colors, marks, tiles = parameter_colors(names), list[Mark](), list[Tile]()
    for key, place in zip(("species", "template", "velocity"), places(3, size, top=22), strict=True):
        groups = list(dict.fromkeys(details[key].tolist()))
        sums = np.array(
            [[retriever.importances[name][details[key] == group].sum() for group in groups] for name in names]
        )
        y = Scale("" if tiles else "Importance", 0, 1.08 * sums.max() or 1)
        if key == "velocity":
            tile = Tile(*place, Scale("Velocity (km/s)", *padded(min(groups), max(groups), share=0.02)), y)
            marks += [Line(*tile.at(groups, row), color=colors[name]) for name, row in zip(names, sums, strict=True)]
        else:
            tile = Tile(*place, _categories(key, groups), y)
            width = 0.8 / len(names)
            for column, name in enumerate(names):
                for left, height in zip(np.arange(len(groups)) - 0.4 + column * width, sums[column], strict=True):
                    marks.append(Area(*tile.at(*box(left, left + width, 0, height)), color=colors[name]))
        tiles.append(tile)
        marks += [*tile.frame(), tile.title(f"By {key}")]
    return tiled(marks, tiles, size, [(label_of(name), colors[name]) for name in names])


def _brief(label: str) -> str:
    return "T" if label == "Temperature" else shortened(label, 44, 10)


def _categories(key: str, groups: list[str]) -> Scale:
    if key == "species":
        return Scale("Species", -0.6, len(groups) - 0.4, tuple(enumerate(groups)))
    # Templates come in blocks of one temperature, with metallicity rising within each.
    heads = [str(group).split(",")[0] for group in groups]
    blocks = {head: np.mean([at for at, each in enumerate(heads) if each == head]) for head in heads}
    ticks = tuple((float(at), head.removesuffix(" K")) for head, at in blocks.items()) if len(blocks) <= 6 else ()
    return Scale("Template T (K), then log M", -0.6, len(groups) - 0.4, ticks)

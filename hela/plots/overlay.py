"""A chart as a HoloViews overlay, styled for Bokeh or for Matplotlib."""

from importlib import import_module
from typing import Any

import holoviews as hv
import numpy as np

from hela.plots.labels import typeset
from hela.plots.marks import Area, Dots, Line, Text

POINTS_PER_PIXEL = 0.75


def overlay(chart: Any, backend: str) -> hv.Overlay:
    is_bokeh = backend == "bokeh"
    import_module("holoviews.plotting." + ("bokeh" if is_bokeh else "mpl"))
    written = str if is_bokeh else _for_matplotlib

    def styled(element: Any, bokeh: dict[str, Any], matplotlib: dict[str, Any], **both: Any) -> Any:
        return element.opts(**(bokeh if is_bokeh else matplotlib), **both, backend=backend)

    layers = []
    for area in chart.merged(Area):
        corners = np.column_stack([area.x, area.y])
        pieces = [
            piece[np.isfinite(piece).all(axis=1)] for piece in np.split(corners, np.flatnonzero(np.isnan(area.x)))
        ]
        polygons = hv.Polygons([piece for piece in pieces if len(piece) > 2])
        fill = {"color": area.color, "line_color": None}, {"facecolor": area.color, "linewidth": 0}
        layers.append(styled(polygons, *fill, alpha=area.alpha))
    for line in chart.merged(Line):
        stroke = {"line_width": line.width, "line_dash": line.dash}
        pen = {"linewidth": line.width * POINTS_PER_PIXEL, "linestyle": line.dash}
        layers.append(styled(hv.Curve((line.x, line.y)), stroke, pen, color=line.color, alpha=line.alpha))
    for dots in chart.merged(Dots):
        sizes = {"size": dots.size, "line_color": None}, {"s": (dots.size * POINTS_PER_PIXEL) ** 2, "linewidth": 0}
        layers.append(styled(hv.Points((dots.x, dots.y)), *sizes, color=dots.color, alpha=dots.alpha))
    for text in chart.merged(Text):
        labels, angle = hv.Labels((text.x, text.y, list(map(written, text.text)))), 90 * text.upright
        font = {"text_color": text.color, "text_font_size": f"{text.size}px", "text_align": text.align, "angle": angle}
        face = {
            "color": text.color,
            "size": text.size * POINTS_PER_PIXEL,
            "horizontalalignment": text.align,
            "rotation": angle,
        }
        layers.append(styled(labels, font, face))
    for label, color in chart.legend:
        # A leading space keeps Matplotlib from hiding a label that starts with an underscore.
        entry = hv.Curve(([np.nan], [np.nan]), label=f" {written(label)}")
        layers.append(styled(entry, {"line_width": 3}, {"linewidth": 2}, color=color))

    axes: dict[str, Any] = {"show_legend": bool(chart.legend), "title": ""}
    for side, scale in (("x", chart.x), ("y", chart.y)):
        axes |= {f"{side}lim": (scale.low, scale.high), f"{side}label": written(scale.label)}
        if chart.tiles:
            axes |= {f"{side}axis": None, "show_frame": False}
        elif scale.ticks:
            axes[f"{side}ticks"] = [(place, written(label)) for place, label in scale.ticks]
    frame = {"frame_width": int(chart.size[0]), "frame_height": int(chart.size[1])}
    page = {"aspect": chart.size[0] / chart.size[1], "fig_inches": chart.size[0] / 96, "show_frame": not chart.tiles}
    return styled(hv.Overlay(layers), frame | axes, page | axes)


def _for_matplotlib(text: str) -> str:
    return typeset(text, lambda plain: plain.replace("$", r"\$"))

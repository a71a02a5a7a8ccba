"""Charts as PDF, PNG or SVG, through HoloViews and Matplotlib."""

import io
import threading
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hela import plots
from hela.errors import InputError
from hela.files import atomic_write
from hela.plots.chart import Chart
from hela.plots.data import result_colors
from hela.retrieval.retriever import Result

FORMATS = ("pdf", "png", "svg")
Figure = Chart | Sequence[Chart]
"""One chart, or several that are stacked on one x axis."""

_STYLE: Any = {
    "pdf.fonttype": 42,
    "font.size": 8.5,
    "axes.linewidth": 0.6,
    "xtick.direction": "in",
    "ytick.direction": "in",
}
_MARGINS = {"left": 72, "right": 12, "bottom": 42, "top": 8, "between": 6, "legend": 18}
_PIXELS_PER_INCH = 96
_matplotlib = threading.Lock()  # its settings are global


def figures_of(results: Mapping[str, Result]) -> dict[str, Figure]:
    """The usual figures by their file names. The diagnostics are those of the first result."""
    return overview_of(results) | diagnostics_of(next(iter(results.values())))


def overview_of(results: Mapping[str, Result]) -> dict[str, Figure]:
    corner = plots.corner({label: result.posterior for label, result in results.items()}, colors=result_colors(results))
    return {"spectrum": [plots.fit(results), plots.residuals(results)], "corner": corner}


def diagnostics_of(result: Result) -> dict[str, Figure]:
    """Only a forest has any."""
    figures: dict[str, Figure] = {}
    if result.validation:
        figures["importances"] = plots.importances(result.retriever, spectrum=result.spectrum)
        figures["predicted_vs_real"] = plots.predicted_vs_real(result.validation)
        if "species" in result.retriever.simulator.axis.details:
            figures["grouped_importances"] = plots.grouped_importances(result.retriever)
    return figures


def save_figure(figure: Figure, path: str | Path) -> None:
    """In the format of the path's suffix. The file appears whole or not at all."""
    content = figure_bytes(figure, Path(path).suffix.lower().lstrip("."))
    with atomic_write(path) as scratch:
        scratch.write_bytes(content)


def figure_bytes(figure: Figure, file_format: str) -> bytes:
    if file_format not in FORMATS:
        raise InputError(f"A figure cannot be saved as {file_format!r}. End its name in .{', .'.join(FORMATS)}.")
    import holoviews as hv
    import matplotlib.figure

    charts, stream = [figure] if isinstance(figure, Chart) else list(figure), io.BytesIO()
    margin = dict.fromkeys(_MARGINS, 2) if charts[0].tiles else dict(_MARGINS)
    margin["top"] += _MARGINS["legend"] * -(-len(charts[0].legend) // 4)
    width = margin["left"] + charts[0].size[0] + margin["right"]
    height = margin["bottom"] + sum(chart.size[1] + margin["between"] for chart in charts) + margin["top"]
    with _matplotlib, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script shows as boxes
        page, top = matplotlib.figure.Figure(), height - margin["top"]
        for chart in charts:
            top -= chart.size[1] + margin["between"]
            axes = page.add_axes((0, 0, 1, 1))
            overlay = chart.holoviews("matplotlib")
            hv.Store.renderers["matplotlib"].get_plot(overlay, fig=page, axis=axes).cleanup()
            axes.set_aspect("auto")
            axes.set_position((margin["left"] / width, top / height, chart.size[0] / width, chart.size[1] / height))
            axes.yaxis.set_label_coords(-54 / chart.size[0], 0.5)
            if chart is not charts[-1]:
                axes.set_xlabel("")
                axes.tick_params(labelbottom=False)
            if chart.legend:
                axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0)
        page.set_size_inches(width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH)
        page.savefig(stream, format=file_format, dpi=200, facecolor="white")
    return stream.getvalue()

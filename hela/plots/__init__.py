"""Every figure, written once for all simulators.

Each function returns a `Chart`. A notebook shows it, `chart.holoviews()` is its HoloViews object, and
`hela.export.save_figure` writes it as PDF or PNG.
"""

from hela.plots.chart import Chart
from hela.plots.checks import comparison_matrix, coverage, predicted_vs_real, ranks
from hela.plots.data import fit, models_over_data, observed, residuals
from hela.plots.importance import grouped_importances, importances
from hela.plots.nodes import node_map
from hela.plots.posteriors import corner

__all__ = [
    "Chart",
    "comparison_matrix",
    "corner",
    "coverage",
    "fit",
    "grouped_importances",
    "importances",
    "models_over_data",
    "node_map",
    "observed",
    "predicted_vs_real",
    "ranks",
    "residuals",
]

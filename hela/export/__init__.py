"""Results as files: figures, tables, a report, and the recipe that repeats them."""

from hela.export.figures import figure_bytes, figures_of, save_figure
from hela.export.folder import write_folder
from hela.export.recipe import Recipe, citations, command_line, python_script
from hela.export.report import html_report
from hela.export.tables import latex_table, samples_csv, summary_json

__all__ = [
    "Recipe",
    "citations",
    "command_line",
    "figure_bytes",
    "figures_of",
    "html_report",
    "latex_table",
    "python_script",
    "samples_csv",
    "save_figure",
    "summary_json",
    "write_folder",
]

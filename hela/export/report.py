"""One HTML file that holds a run's numbers, figures and recipe, and loads nothing."""

import base64
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from hela import plots
from hela.export.figures import figure_bytes, figures_of
from hela.export.recipe import Recipe, citations, command_line, python_script
from hela.files import product_version
from hela.plots.labels import interval_of, title_of
from hela.retrieval.retriever import Result
from hela.simulators.parameter import label_of

_templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
_templates.filters["label_of"] = label_of


def html_report(results: Mapping[str, Result], recipe: Recipe | None = None) -> str:
    """`recipe` is that of the first result."""
    first, summaries = next(iter(results.values())), [result.posterior.summary() for result in results.values()]
    figures = figures_of(results)
    if first.validation:
        figures["coverage"] = plots.coverage(first.validation)
    names = dict.fromkeys(name for summary in summaries for name in summary)
    return _templates.get_template("report.html").render(
        name=first.name,
        version=product_version(),
        results=results,
        rows={
            title_of(name): [interval_of(**each[name]) if name in each else "" for each in summaries] for name in names
        },
        notes=dict.fromkeys(note for result in results.values() for note in result.notes),
        figures={name: base64.b64encode(figure_bytes(figure, "png")).decode() for name, figure in figures.items()},
        script=recipe and python_script(recipe),
        command=recipe and command_line(recipe),
        citations=citations(results).splitlines(),
    )

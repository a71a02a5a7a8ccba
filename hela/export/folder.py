"""Everything about some results, in one folder."""

import re
from collections.abc import Mapping
from pathlib import Path

from hela import plots
from hela.baselines import TITLES
from hela.export.figures import figures_of, save_figure
from hela.export.recipe import citations
from hela.export.tables import Others, latex_table, samples_csv, summary_json
from hela.files import atomic_write
from hela.retrieval.retriever import Result


def write_folder(results: Mapping[str, Result], out: str | Path, others: Others | None = None) -> None:
    """Write result.h5, samples.csv, summary.json, table.tex, citations.txt and the figures as PDF.

    Several results share the tables, the spectrum and the corner plot; their own files end in their labels.
    """
    out, shared = Path(out), figures_of(results)
    texts = {
        "summary.json": summary_json(results, others),
        "table.tex": latex_table(results),
        "citations.txt": citations(results),
    }
    figures = {name: shared[name] for name in ("spectrum", "corner")}
    for number, (label, result) in enumerate(results.items(), 1):
        ending = f"-{file_stem(label)}" if len(results) > 1 else ""
        ending += f"-{number}" * (f"samples{ending}.csv".lower() in map(str.lower, texts))
        result.save(out / f"result{ending}.h5")
        texts[f"samples{ending}.csv"] = samples_csv(result.posterior)
        own = shared if number == 1 else figures_of({label: result})
        figures |= {name + ending: figure for name, figure in own.items() if name not in ("spectrum", "corner")}
    if others and any(others.values()):
        posteriors = {}
        for label, result in results.items():
            posteriors[label if len(results) > 1 else "Forest"] = result.posterior
            for name, posterior in others[label].items():
                posteriors[f"{label}: {name}" if len(results) > 1 else TITLES[name]] = posterior
                texts[f"samples-{file_stem(label)}-{name}.csv"] = samples_csv(posterior)
        figures["corner"] = plots.corner(posteriors)
    for name, text in texts.items():
        with atomic_write(out / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    for name, figure in figures.items():
        save_figure(figure, out / f"{name}.pdf")


def file_stem(text: str) -> str:
    """Any text as part of a file's name."""
    return re.sub(r"[^\w+-]+", "_", text).strip("_+-")[:60] or "result"

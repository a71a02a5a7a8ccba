"""Everything about some results, in one folder."""

import re
from collections.abc import Mapping
from pathlib import Path

from hela.export.figures import diagnostics_of, overview_of, save_figure
from hela.export.recipe import citations
from hela.export.run_folder import run_folder
from hela.export.tables import Others, latex_table, samples_csv, summary_json
from hela.retrieval.retriever import Result
from hela.settings import ESTIMATORS


def write_folder(results: Mapping[str, Result], out: str | Path, others: Others | None = None) -> None:
    """Write result.h5, samples.csv, summary.json, table.tex, citations.txt and the figures as PDF.

    Several results share the tables, the spectrum and the corner plot; their own files end in their labels. They
    replace the files of an earlier run, and no others.
    """
    every, endings = dict[str, Result](), dict[str, str]()
    for number, (label, result) in enumerate(results.items(), 1):
        stem = file_stem(label)
        if f"-{stem}".lower() in map(str.lower, endings.values()):
            stem += f"-{number}"
        every[label], endings[label] = result, f"-{stem}" if len(results) > 1 else ""
        for name, other in (others or {}).get(label, {}).items():
            title = f"{label}: {name}" if len(results) > 1 else ESTIMATORS[name]
            every[title], endings[title] = other, f"-{stem}-{name}"
    texts = {
        "summary.json": summary_json(results, others),
        "table.tex": latex_table(every),
        "citations.txt": citations(every),
    }
    figures = overview_of(every)
    with run_folder(out, "retrieve") as folder:
        for label, result in every.items():
            result.save(folder / f"result{endings[label]}.h5")
            texts[f"samples{endings[label]}.csv"] = samples_csv(result.posterior)
            figures |= {name + endings[label]: figure for name, figure in diagnostics_of(result).items()}
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")
        for name, figure in figures.items():
            save_figure(figure, folder / f"{name}.pdf")


def file_stem(text: str) -> str:
    """Any text as part of a file's name."""
    return re.sub(r"[^\w+-]+", "_", text).strip("_+-")[:60] or "result"

"""A result's numbers as CSV, LaTeX and JSON."""

import csv
import io
import json
import re
from collections.abc import Mapping

import numpy as np

from hela.estimators.estimator import ONE_SIGMA
from hela.plots.labels import title_of, typeset
from hela.retrieval.posterior import Posterior
from hela.retrieval.retriever import Result
from hela.simulators.parameter import rounded

Others = Mapping[str, Mapping[str, Result]]
"""For each result's label, the results of other estimators by their names."""
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break it would open an optional argument
    "\n": " ",
    "\r": " ",
    "·": r"$\cdot$",
    "–": "--",
    **{letter: f"$\\{name}$" for letter, name in zip("αβκµτ", ("alpha", "beta", "kappa", "mu", "tau"), strict=True)},
    **{digit: f"$_{value}$" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}


def samples_csv(posterior: Posterior) -> str:
    """A row a sample, with its weight last."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*map(as_cell, posterior.samples), "weight"])
    writer.writerows(np.column_stack([*posterior.samples.values(), posterior.weights]).tolist())
    return text.getvalue()


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula, whichever separator it splits the line at."""
    text = re.sub(r"[;\t\r\n]", " ", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def latex_table(results: Mapping[str, Result]) -> str:
    """A column a result: medians with their 68% intervals, and the fit check. Its warnings stand under the table."""
    posteriors = [result.posterior for result in results.values()]
    rows = [["Parameter", *map(_escaped, results)]]
    for name in dict.fromkeys(name for posterior in posteriors for name in posterior.samples):
        rows.append([_escaped(title_of(name)), *(_cell(posterior, name) for posterior in posteriors)])
    rows.append([r"Reduced $\chi^2$", *(f"{each.best_fit.reduced_chi_square:.1f}" for each in results.values())])
    rows.append(["Fit check", *("outside" if each.fit_check.outside else "inside" for each in results.values())])
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    lines = [f"\\begin{{tabular}}{{l{'c' * len(results)}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    remarks = [r"$^\dagger$Mostly prior."] if any(posterior.mostly_prior for posterior in posteriors) else []
    remarks += [_escaped(f"{label}: {text}") for label, each in results.items() for text in each.fit_check.messages]
    lines += [
        f"\\multicolumn{{{len(results) + 1}}}{{p{{0.9\\linewidth}}}}{{\\footnotesize {text}}} \\\\" for text in remarks
    ]
    return "\n".join([r"% Posterior medians with 16th and 84th percentiles", *lines, r"\end{tabular}", ""])


def summary_json(results: Mapping[str, Result], others: Others | None = None) -> str:
    """As `hela retrieve --json` prints it."""
    summaries = []
    for label, result in results.items():
        also = {name: other.summary() for name, other in (others or {}).get(label, {}).items()}
        summaries.append(result.summary() | ({"also": also} if also else {}))
    return json.dumps(summaries[0] if len(summaries) == 1 else {"results": summaries}, indent=2) + "\n"


def _cell(posterior: Posterior, name: str) -> str:
    if name not in posterior.samples:
        return "--"
    p16, median, p84 = posterior.quantile(name, ONE_SIGMA)
    text = ("${}^{{+{}}}_{{-{}}}$" if p84 > p16 else "${}$").format(*rounded(median, p16, p84))
    return text + r"$^\dagger$" * (name in posterior.mostly_prior)


def _escaped(text: str) -> str:
    return typeset(text, lambda plain: plain.translate(str.maketrans(_LATEX)))

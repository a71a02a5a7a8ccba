"""What a reproduction yields, and its table."""

from collections.abc import Sequence
from dataclasses import dataclass

from hela.export.figures import Figure
from hela.retrieval.posterior import Posterior
from hela.simulators.parameter import rounded


@dataclass(frozen=True)
class Value:
    item: str
    """Where it stands in the paper."""
    quantity: str
    published: str
    ours: str


@dataclass(frozen=True)
class Skipped:
    item: str
    reason: str


@dataclass(frozen=True)
class Drawing:
    stem: str
    figure: Figure


Finding = Value | Skipped | Drawing


def interval(posterior: Posterior, name: str) -> str:
    return "{} +{} -{}".format(*rounded(**posterior.summary()[name]))


def markdown(title: str, findings: Sequence[Finding]) -> str:
    lines = [f"## {title}", ""]
    if values := [each for each in findings if isinstance(each, Value)]:
        rows = [("In the paper", "Quantity", "Published", "Ours"), *(tuple(vars(each).values()) for each in values)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, tuple("-" * width for width in widths))
        lines += ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows] + [""]
    if skipped := [each for each in findings if isinstance(each, Skipped)]:
        lines += ["Skipped:", "", *(f"- {each.item}: {each.reason}" for each in skipped), ""]
    return "\n".join(lines)

"""Numbers and missing values, as people and spreadsheets write them in a table's cells."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from hela.errors import InputError

_MISSING = re.compile(
    r"[-–—.*?\"']*|[-+]?nan(?:\(ind\))?|n/?a|n\.a\.|<na>|null|none|nil|indef|masked|missing|bad|\\n|#[\w/]+[!?]?"
    r"|-?1\.#\w+",
    re.IGNORECASE,
)
_COMMA_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_POINT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
_SPACE_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}([ '’\xa0\u202f]\d{3})+([.,]\d*)?")
_RESPELLING = str.maketrans({"−": "-", "d": "e", "D": "e", ",": "."})  # D is Fortran's exponent


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_number(cell: str) -> bool:
    return not is_missing(cell) and number(cell) is not None


def is_text(cell: str) -> bool:
    return number(cell) is None


def number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value: NaN where it is marked as missing, and None where it is text."""
    if decimal == ",":
        cell = (cell.replace(".", "") if "." in cell and _POINT_GROUPS.fullmatch(cell) else cell).replace(",", ".")
    try:
        return None if "_" in cell else float(cell)
    except ValueError:
        if is_missing(cell):
            return math.nan
    if decimal == "." and _COMMA_GROUPS.fullmatch(cell):
        cell = cell.replace(",", "")
    elif _SPACE_GROUPS.fullmatch(cell) or _POINT_GROUPS.fullmatch(cell):
        cell = re.sub(r"[^-\d,]" if "," in cell else r"[^-\d.]", "", cell)
    try:
        return None if cell.endswith(",") else float(cell.translate(_RESPELLING).removeprefix("'"))
    except ValueError:
        return None


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Whether a table's numbers have a decimal point or comma. Refuses cells that could be 1.234 or 1234."""
    numbers = [cell for cell in cells if is_number(cell)]
    commas = [cell for cell in numbers if "," in cell]
    points = [cell for cell in numbers if "." in cell and "," not in cell]
    if not commas or any("." in cell and _COMMA_GROUPS.fullmatch(cell) for cell in commas):
        return "."
    if all(_COMMA_GROUPS.fullmatch(cell) for cell in commas) and (points or separator != ";"):
        doubtful = commas
    elif any("." in cell for cell in commas):
        return ","
    else:
        doubtful = [cell for cell in points if _POINT_GROUPS.fullmatch(cell)]
    if doubtful:
        raise InputError(
            f"In the value {doubtful[0]}, the mark could be a decimal or a thousands separator. "
            "Save the table with one decimal mark and no thousands separators."
        )
    return ","


def to_numbers(cells: Sequence[str], decimal: str) -> np.ndarray | None:
    """A column as floats, or None if a cell is text."""
    joined = "\n".join(cells)
    if "_" not in joined and joined.count("\n") < len(cells) and not (decimal == "," and "." in joined):
        with suppress(ValueError):  # the usual case, several times faster
            return np.fromiter((cell or "nan" for cell in joined.replace(decimal, ".").split("\n")), float, len(cells))
    values: dict[str, float] = {}
    for cell in set(cells):
        if (value := number(cell, decimal)) is None:
            return None
        values[cell] = value
    return np.fromiter(map(values.__getitem__, cells), float, len(cells))

"""Numbers, missing values and measurements, as people and spreadsheets write them. Light to import: no NumPy."""

import math
import re
from collections.abc import Iterable

from hela.errors import InputError

PLUS_MINUS = re.compile(r"\s*(?:±|\+/?-|:)\s*|\s+")
_MISSING = re.compile(
    r"[-–—.*?\"']*|[-+]?nan(?:\(ind\))?|n/?a|n\.a\.|<na>|null|none|nil|indef|masked|missing|bad|\\n|#n/a|#[\w/]+[!?]"
    r"|#+|-?1\.#\w+",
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
        if is_missing(cell := cell.strip()):
            return math.nan
    if decimal == "." and _COMMA_GROUPS.fullmatch(cell):
        cell = cell.replace(",", "")
    elif _SPACE_GROUPS.fullmatch(cell) or _POINT_GROUPS.fullmatch(cell):
        cell = re.sub(r"[^-\d,]" if "," in cell else r"[^-\d.]", "", cell)
    try:
        return None if cell.endswith(",") else float(cell.translate(_RESPELLING).removeprefix("'"))
    except ValueError:
        return None


def parse_measurement(text: str, what: str, decimal: str | None = None) -> tuple[float, float | None]:
    """A value and its error, or None for no error: 15.32, 15.32 ± 0.05, 15.32+-0.05, 15.32:0.05 or 15.32 0.05.

    `what` begins the message. A comma is refused, unless a table has shown its `decimal` mark.
    """
    text = text.strip()
    if decimal is None and "," in text:
        raise InputError(f"{what} must be a number, not {text[:40]!r}. Write decimals with a point.")
    parts = [text] if is_number(text) or len(text) > 100 else PLUS_MINUS.split(text)
    found = [number(part, decimal or ".") for part in parts]
    values = [value for value in found if value is not None and math.isfinite(value)]
    if len(values) != len(parts) or len(values) > 2 or min(values[1:], default=0) < 0:
        raise InputError(f"{what} must be a number, or one with its error such as 15.32 ± 0.05, not {text[:40]!r}.")
    return values[0], values[1] if len(values) == 2 else None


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

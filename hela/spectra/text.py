"""Text tables as people and spreadsheets save them."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hela.errors import InputError
from hela.spectra.layout import MARGIN, MAX_PREAMBLE, NOT_A_ROW, Layout
from hela.spectra.limits import MAX_PIXELS, MAX_TEXT_CELLS, require_within

if TYPE_CHECKING:
    from astropy.table import Table

_LONGEST_LINE = 30_000
_SAMPLE = 60  # rows
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass
class TextTable:
    """Columns of floats (NaN where missing) or of text, under the labels that the file gives them."""

    labels: list[str]
    """As written, with any row of units added in brackets. Empty where a column has none."""
    columns: list[np.ndarray] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    """The lines above the data."""


def read_text_table(data: bytes, *, text_columns: Collection[str] = ()) -> "Table":
    """Read CSV, TSV or columns of text, whatever the separator, decimal mark, line ends and title rows.

    Names are in lower case, without a bracketed unit; `description` keeps the label as written. A column without a
    label is `col1`, `col2`, ... A column is of floats, NaN where missing, unless a cell is text or `text_columns`
    names it; then missing cells are "". `meta["comments"]` has the lines above the data.
    """
    from astropy.table import Column, Table

    table = parse_text(decode(data), text_columns)
    names = unique_names(map(_name, table.labels))
    return Table(
        [Column(*column, description=label) for *column, label in zip(table.columns, names, table.labels, strict=True)],
        meta={"comments": table.comments},
        copy=False,
    )


def decode(data: bytes) -> str:
    text = data.decode(json.detect_encoding(data), errors="replace")
    if _CONTROL.search(text, 0, 100_000):
        raise InputError("The file is binary, and in no format that can be read here. Save the table as CSV.")
    return text


def unique_names(labels: Iterable[str]) -> list[str]:
    names: list[str] = []
    for position, label in enumerate(labels, 1):
        name = label or f"col{position}"
        while name in names:
            name += f"_{position}"
        names.append(name)
    return names


def parse_text(text: str, text_columns: Collection[str] = ()) -> TextTable:
    """Find the separator, the header and the data in a text table."""
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    require_within(text.count("\n"), MAX_PIXELS + MAX_PREAMBLE, "lines")
    lines = text.split("\n")
    require_within(max(map(len, lines)), _LONGEST_LINE, "characters in one line")
    positions = [at for at, line in enumerate(lines) if line[:1].isdigit() or not NOT_A_ROW.match(line)]
    if not positions:
        raise InputError("The file has no rows of data. Check that it was saved whole.")
    rows = [lines[at] for at in positions]
    # The later rows show the layout: the earlier ones may be titles.
    later = rows[min(len(rows) // 2, MAX_PREAMBLE) :]
    layout = Layout(later[:: len(later) // _SAMPLE + 1])
    require_within(layout.width * len(rows), MAX_TEXT_CELLS, "cells")
    start, first_whole = layout.first_data_rows(rows)
    labels, header_at = layout.header(lines[: positions[first_whole] if first_whole < len(rows) else None])
    as_text = [_name(label) in text_columns for label in labels]
    if header_at is not None:
        below = next((at for at in range(header_at + 1, len(lines)) if lines[at].strip(MARGIN)), header_at)
        if units := layout.units(lines[below], as_text):
            labels = [f"{label} ({unit})" if unit else label for label, unit in zip(labels, units, strict=True)]
            header_at = below
        start = int(np.searchsorted(positions, header_at, side="right"))
    if start == len(rows):
        raise InputError("The file has a header or a title but no rows of data. Check that it was saved whole.")
    if positions[-1] == len(lines) - 1 and layout.is_cut_short(rows[-1], rows[len(rows) - 2]):
        raise InputError(f"The file ends in the middle of line {len(lines)}. Copy it again, or delete that line.")
    columns = layout.columns(rows[start:], positions[start:], labels, as_text)
    # Spreadsheets leave empty columns on either side.
    used = [at for at, label in enumerate(labels) if label or at in layout.filled or _has_values(columns[at])]
    kept = range(min(used, default=0), max(used, default=-1) + 1)
    comments = [comment for line in lines[: positions[start]][:MAX_PREAMBLE] if (comment := line.strip(MARGIN))]
    return TextTable([labels[at] for at in kept], [columns[at] for at in kept], comments)


def _has_values(column: np.ndarray) -> bool:
    return column.dtype.kind != "f" or not np.isnan(column).all()


def _name(label: str) -> str:
    return re.sub(r"(?<=.)\s*[(\[].*", "", label).strip().lower()

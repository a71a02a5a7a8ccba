"""The table that a catalogue's retrieval gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hela.export.tables import as_cell
from hela.files import atomic_write
from hela.spectra.cells import is_number

FIRST = ("name", "file", "status", "reason", "fitted", "forest")
LAST = ("outside", "p_value", "regions", "edges", "beside_hole", "mostly_prior", "warnings", "notes")
_TEXT = ["name", "file", "status", "reason", "fitted", "regions", "edges", "mostly_prior", "warnings", "notes"]


def table_of(rows: Sequence[Mapping[str, Any]], extras: Sequence[Mapping[str, str]]) -> pd.DataFrame:
    """The quantiles lie between FIRST and LAST, in the order of the fullest row. The catalogue's `extras` follow."""
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    table = pd.DataFrame(rows, columns=[*FIRST, *(name for name in names if name not in FIRST + LAST), *LAST])
    table[_TEXT] = table[_TEXT].astype(object).fillna("")
    table = table.astype({"forest": "Int64", "outside": "boolean", "beside_hole": "boolean", "p_value": float})
    copied = pd.DataFrame(extras, index=table.index).fillna("")
    return table.join(copied.rename(columns={name: f"{name} (catalogue)" for name in table.columns}))


def is_our_table(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(100).startswith(",".join(FIRST).encode())


def write_table(table: pd.DataFrame, out: Path) -> None:
    texts = [*_TEXT, *table.columns[table.columns.get_loc(LAST[-1]) + 1 :]]
    safe = table.assign(**{name: table[name].map(_number_or_cell) for name in texts}).rename(columns=as_cell)
    with atomic_write(out) as scratch:
        safe.to_csv(scratch, index=False, float_format="%.6g", lineterminator="\n")


def _number_or_cell(text: str) -> str:
    """A copied declination of -21.4 is no formula."""
    return text if is_number(text) else as_cell(text)

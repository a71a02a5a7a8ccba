"""The table that a catalogue's retrieval gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hela.export.tables import as_cell
from hela.files import atomic_write

FIRST = ("name", "file", "status", "reason", "fitted", "forest")
LAST = ("outside", "p_value", "regions", "edges", "beside_hole", "warnings", "notes")
_TEXT = ["name", "file", "status", "reason", "fitted", "regions", "edges", "warnings", "notes"]


def table_of(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """The quantiles lie between FIRST and LAST, in the order of the fullest row."""
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    table = pd.DataFrame(rows, columns=[*FIRST, *(name for name in names if name not in FIRST + LAST), *LAST])
    table[_TEXT] = table[_TEXT].astype(object).fillna("")
    return table.astype({"forest": "Int64", "outside": "boolean", "beside_hole": "boolean", "p_value": float})


def write_table(table: pd.DataFrame, out: Path) -> None:
    safe = table.assign(**{name: table[name].map(as_cell) for name in _TEXT}).rename(columns=as_cell)
    with atomic_write(out) as scratch:
        safe.to_csv(scratch, index=False, float_format="%.6g", lineterminator="\n")

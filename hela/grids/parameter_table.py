"""The table that gives each model file's parameters."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING

import numpy as np

from hela.errors import InputError
from hela.grids.members import MAX_MEMBER_BYTES
from hela.grids.validation import check_parameter_names

if TYPE_CHECKING:
    from astropy.table import Column, Table

FILE_COLUMNS = ("file", "filename", "file name", "file_name", "path", "spectrum")
# By a label's letters and digits alone.
USUAL_NAMES = {
    "teff": ("teff", "teffk", "temperature", "t"),
    "logg": ("logg", "log10g"),
    "feh": ("feh", "mh", "metallicity"),
    "co": ("co",),
    "fsed": ("fsed",),
    "log_kzz": ("logkzz",),
}
ROW_NUMBERS = re.compile(r"id|index|no|row|col\d+|unnamed.*")


class ParameterTable:
    """Hands each row to the one file that it names, by its path or an ending of it, in any letter case."""

    def __init__(self, path: Path) -> None:
        from hela.spectra.text import read_text_table

        if not path.is_file() or path.stat().st_size > MAX_MEMBER_BYTES:
            raise InputError(f"{path} is not a table of parameters. Check the path.")
        try:
            self._rows = _rows(read_text_table(path.read_bytes(), text_columns=FILE_COLUMNS))
        except InputError as problem:
            raise InputError(f"{path.name}: {problem}") from None
        self._by_name = defaultdict(list)
        for file in self._rows:
            self._by_name[_parts(file)[-1]].append(file)
        self._taken: dict[str, PurePosixPath] = {}

    def take(self, path: PurePosixPath) -> dict[str, float] | None:
        """The parameters of the file at `path` in the folder or archive, if the table has it."""
        parts = _parts(str(path))
        # The table may leave out leading folders, or have more of them.
        files = [
            file
            for file in self._by_name.get(parts[-1], ())
            if all(a == b for a, b in zip(reversed(_parts(file)), reversed(parts), strict=False))
        ]
        files = [file for file in files if _parts(file) == parts] or files
        if len(files) > 1:
            raise InputError(f"The table has both {files[0]} and {files[1]} for {path}. Keep one.")
        if files and (other := self._taken.setdefault(files[0], path)) != path:
            raise InputError(f"{files[0]} in the table could be {other} or {path}. Give its folder too.")
        return self._rows[files[0]] if files else None

    def unused(self) -> list[str]:
        return [file for file in self._rows if file not in self._taken]


def _rows(table: "Table") -> dict[str, dict[str, float]]:
    texts = [column for column in table.itercols() if column.dtype.kind != "f"]
    named = [column for column in texts if column.name in FILE_COLUMNS] or texts
    if not named or not all(column.description for column in table.itercols() if column.name != "col1"):
        raise InputError(
            "it needs a header, a column called file and a column for each parameter, like file,teff,logg."
        )
    files = [str(cell) for cell in named[0]]
    if not all(map(_parts, files)):
        raise InputError("a row has no file name. Fill it in, or delete the row.")
    columns = [column for column in table.itercols() if column is not named[0] and _is_parameter(column, files)]
    names = tuple(map(_parameter_name, columns))
    check_parameter_names(names)
    rows: dict[str, dict[str, float]] = {}
    for index, file in enumerate(files):
        row = {name: float(column[index]) for name, column in zip(names, columns, strict=True)}
        _check_row(file, row)
        if rows.setdefault(file, row) != row:
            raise InputError(f"{file} has two rows with different parameters. Keep one.")
    return rows


def _is_parameter(column: "Column", files: list[str]) -> bool:
    """Remarks and row numbers are not. A column of numbers with a slip in it is, and must not pass for remarks."""
    if ROW_NUMBERS.fullmatch(column.name):
        return False
    if column.dtype.kind == "f":
        return bool(np.isfinite(column).any()) or _parameter_name(column) in USUAL_NAMES
    numeric = np.array([bool(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", str(cell), re.IGNORECASE)) for cell in column])
    if numeric.mean() >= 0.5 or _parameter_name(column) in USUAL_NAMES:
        row = numeric.argmin()
        raise InputError(f"{column.description} of {files[row]} is {str(column[row])!r}. Write a plain number.")
    return False


def _parameter_name(column: "Column") -> str:
    for label in (column.description, column.name, re.sub(r"(?<=\S)\s+[(\[].*", "", column.description)):
        bare = re.sub(r"[^a-z0-9]", "", label.lower())
        for name, spellings in USUAL_NAMES.items():
            if bare in spellings:
                return name
    return re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_")


def _check_row(file: str, row: dict[str, float]) -> None:
    for name, value in row.items():
        if not np.isfinite(value):
            raise InputError(f"{file} has no value for {name}. Fill it in, or delete the row.")
    if row.get("teff", 100) < 20:
        raise InputError(f"teff of {file} is {row['teff']:g}. Give it in K, with no thousands separator.")
    if abs(row.get("logg", 0)) > 10:
        raise InputError(f"logg of {file} is {row['logg']:g}. Give the logarithm of the gravity in cm s-2.")


def _parts(path: str) -> tuple[str, ...]:
    """A Windows path takes either slash."""
    return PureWindowsPath(path.strip().lower().removesuffix(".gz")).parts

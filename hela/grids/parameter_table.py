"""The table that gives each model file's parameters."""

import math
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath, PureWindowsPath

from hela.errors import InputError
from hela.grids.members import MAX_MEMBER_BYTES
from hela.grids.validation import check_parameter_names
from hela.spectra.cells import decimal_mark, is_missing, is_number, is_text, number
from hela.spectra.text import bare_name, read_rows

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
ROW_NUMBERS = re.compile(r"|id|index|no|row|unnamed.*")
MAX_ROWS = 1_000_000


class ParameterTable:
    """Hands each row to the one file that it names, by its path or an ending of it, in any letter case."""

    def __init__(self, path: Path) -> None:
        if not path.is_file() or path.stat().st_size > MAX_MEMBER_BYTES:
            raise InputError(f"{path} is not a table of parameters. Check the path.")
        try:
            self._rows = _rows(path.read_bytes())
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


def _rows(data: bytes) -> dict[str, dict[str, float]]:
    columns, separator = _columns(data)
    texts = [cells for _, cells in columns if any(map(is_text, cells))]
    named = [cells for label, cells in columns if bare_name(label) in FILE_COLUMNS] or texts
    if not named or any(is_number(label) or (not label and any(cells)) for label, cells in columns[1:]):
        raise InputError(
            "it needs a header, a column called file and a column for each parameter, like file,teff,logg."
        )
    files = named[0]
    if not all(map(_parts, files)):
        raise InputError("a row has no file name. Fill it in, or delete the row.")
    columns = [(label, cells) for label, cells in columns if cells is not files and _is_parameter(label, cells, files)]
    names = tuple(_parameter_name(label) for label, _ in columns)
    check_parameter_names(names)
    decimal = decimal_mark((cell for _, cells in columns for cell in cells), separator)
    rows: dict[str, dict[str, float]] = {}
    for index, file in enumerate(files):
        values = (number(cells[index], decimal) for _, cells in columns)
        row = {name: math.nan if value is None else value for name, value in zip(names, values, strict=True)}
        _check_row(file, row)
        if rows.setdefault(file, row) != row:
            raise InputError(f"{file} has two rows with different parameters. Keep one.")
    return rows


def _columns(data: bytes) -> tuple[list[tuple[str, list[str]]], str]:
    """Each label with its cells, and the separator. Rows that are commented out, and a total, are left out."""
    labels, rows, separator = read_rows(data, _is_usual, MAX_ROWS)
    rows = [(cells, fault) for cells, fault in rows if cells and not re.match(r"(?i)#|total$", cells[0])]
    for _, fault in rows:
        if fault:
            raise InputError(fault)
    return [(label, [cells[at] for cells, _ in rows]) for at, label in enumerate(labels)], separator


def _is_usual(label: str) -> bool:
    return bare_name(label) in FILE_COLUMNS or _parameter_name(label) in USUAL_NAMES


def _is_parameter(label: str, cells: list[str], files: list[str]) -> bool:
    """Remarks and row numbers are not. A column of numbers with a slip in it is, and must not pass for remarks."""
    if ROW_NUMBERS.fullmatch(bare_name(label)):
        return False
    is_usual = _parameter_name(label) in USUAL_NAMES
    slips = [row for row, cell in enumerate(cells) if is_text(cell)]
    if not slips:
        return is_usual or not all(map(is_missing, cells))
    if is_usual or 2 * sum(map(is_number, cells)) >= len(cells):
        raise InputError(f"{label} of {files[slips[0]]} is {cells[slips[0]]!r}. Write a plain number.")
    return False


def _parameter_name(written: str) -> str:
    for label in (written, bare_name(written), re.sub(r"(?<=\S)\s+[(\[].*", "", written)):
        bare = re.sub(r"[^a-z0-9]", "", label.lower())
        for name, spellings in USUAL_NAMES.items():
            if bare in spellings:
                return name
    return re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_")


def _check_row(file: str, row: dict[str, float]) -> None:
    for name, value in row.items():
        if not math.isfinite(value):
            raise InputError(f"{file} has no value for {name}. Fill it in, or delete the row.")
    if row.get("teff", 100) < 20:
        raise InputError(f"teff of {file} is {row['teff']:g}. Give it in K, with no thousands separator.")
    if abs(row.get("logg", 0)) > 10:
        raise InputError(f"logg of {file} is {row['logg']:g}. Give the logarithm of the gravity in cm s-2.")


def _parts(path: str) -> tuple[str, ...]:
    """A Windows path takes either slash."""
    return PureWindowsPath(path.strip().lower().removesuffix(".gz")).parts

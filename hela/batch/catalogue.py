"""A table of spectrum files with their distances and magnitudes."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import astropy.units as u

from hela.errors import InputError
from hela.spectra.cells import decimal_mark, is_missing, number
from hela.spectra.limits import load_bytes
from hela.spectra.text import read_text_table

MAX_ROWS = 100_000
ASSUMED_MAGNITUDE_ERROR = 0.05
BANDS = ("J", "H", "Ks")

_TEXT = {
    "file": ("file", "filename", "file_name", "file name", "path", "spectrum"),
    "name": ("name", "object", "target", "designation", "id"),
    "wavelength_unit": ("wavelength_unit", "wavelength unit"),
    "flux_unit": ("flux_unit", "flux unit"),
}
_NUMBERS = {
    "distance": "distance|dist|d(?!e$)",  # DE is a declination
    "parallax": "parallax|plx",
    "J": "j",
    "H": "h",
    "Ks": "ks?",
    "resolution": "resolution|resolvingpower",
    "snr": "snr",
}
_UNITS = {"distance": u.pc, "parallax": u.mas}
_DECORATION = re.compile(r"2mass|mag(nitude)?|(?<![a-z])(pc|mas)(?![a-z])|_m(?=(sigcom)?$)|[\W_]")
_ERROR = "(?:e|err|error|unc|uncertainty|sig|sigma|sigcom)"
_PLUS_MINUS = re.compile(r"±|\+/?-|:")

Cells = Mapping[str, str | float]


@dataclass(frozen=True)
class Entry:
    """One row. If it has a `problem`, its measurements are left unset."""

    name: str
    file: str
    path: Path
    distance: float | None = None
    distance_error: float = 0.0
    options: Mapping[str, Any] = field(default_factory=dict)
    """For `hela.read_spectrum`."""
    notes: tuple[str, ...] = ()
    problem: str = ""


def read_catalogue(path: str | Path) -> tuple[list[Entry], list[str]]:
    """The rows, and the labels of the columns that were not understood. Files count from the catalogue's folder."""
    path = Path(path).expanduser()
    try:
        table = read_text_table(load_bytes(path), text_columns=[name for names in _TEXT.values() for name in names])
        if len(table) > MAX_ROWS:
            raise InputError(f"It has {len(table):,} rows, and the limit is {MAX_ROWS:,}. Split it.")
        roles = _roles(table.colnames)
        columns = {role: table[name].tolist() for role, name in roles.items()}
        scales = _scales({role: table[name].description for role, name in roles.items()})
        typed = [
            cell for role, cells in columns.items() if role not in _TEXT for cell in cells if isinstance(cell, str)
        ]
        decimal = decimal_mark((part.strip() for cell in typed for part in _PLUS_MINUS.split(cell)), ";")
    except InputError as problem:
        raise InputError(f"{path.name}: {problem}") from None
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    ignored = [table[name].description or name for name in table.colnames if name not in roles.values()]
    return [_entry(_Row(cells, scales, decimal), path.parent) for cells in rows], ignored


def _roles(names: list[str]) -> dict[str, str]:
    """The column that holds each thing. A number's error is under its role followed by _error."""
    roles = {
        role: found[0] for role, spellings in _TEXT.items() if (found := [each for each in spellings if each in names])
    }
    if "file" not in roles:
        raise InputError(
            f"No column is named file; the names read are {', '.join(names[:12])}. "
            "Start the table with a header such as: file,distance,J,e_J,H,e_H,Ks,e_Ks"
        )
    for quantity, stem in _NUMBERS.items():
        for role, pattern in ((quantity, stem), (f"{quantity}_error", f"{_ERROR}(?:{stem})|(?:{stem}){_ERROR}")):
            found = [name for name in names if re.fullmatch(pattern, _DECORATION.sub("", name))]
            if len(found) > 1:
                raise InputError(f"The columns {found[0]} and {found[1]} both seem to hold the {role}. Remove one.")
            roles |= dict.fromkeys([role] * len(found), *found)
    return roles


def _scales(labels: Mapping[str, str]) -> dict[str, float]:
    """From the units in the labels' brackets to pc and mas. An error has its value's unit or its own."""
    scales = {}
    for quantity, wanted in _UNITS.items():
        scale = 1.0
        for role in (quantity, f"{quantity}_error"):
            if stated := re.search(r"[(\[]\s*(.+?)\s*[)\]]", labels.get(role, "").lower()):
                try:
                    scale = float(u.Unit({"ly": "lyr", "parsecs": "pc"}.get(stated[1], stated[1])).to(wanted))
                except (ValueError, TypeError):
                    raise InputError(
                        f"The unit of the column {labels[role]} is unknown. Give it in {wanted}."
                    ) from None
            scales[role] = scale
    return scales


@dataclass(frozen=True)
class _Row:
    cells: Cells
    scales: Mapping[str, float]
    decimal: str

    def text(self, role: str) -> str:
        cell = str(self.cells.get(role, ""))
        return "" if is_missing(cell) else cell

    def measurement(self, role: str) -> tuple[float | None, float | None]:
        """A value and its error, from two cells or from one such as 15.32±0.05."""
        cell = self.cells.get(role, math.nan)
        value, *error = _PLUS_MINUS.split(cell, 1) if isinstance(cell, str) else [cell]
        if error:
            return self._number(role, value), self._number(role, error[0])
        return self._number(role, value), self._number(f"{role}_error", self.cells.get(f"{role}_error", math.nan))

    def _number(self, role: str, cell: str | float) -> float | None:
        value = number(cell.strip(), self.decimal) if isinstance(cell, str) else cell
        if value is None:
            raise InputError(
                f"Its {role} is {str(cell)[:40]!r}, which is not a number. Correct that cell, or empty it."
            )
        return None if math.isnan(value) else value * self.scales.get(role, 1)


def _entry(row: _Row, folder: Path) -> Entry:
    file = row.text("file")
    name, path = row.text("name") or Path(file).name, folder / file.replace("\\", "/")
    try:
        if not file:
            raise InputError("The row names no file. Fill that cell in.")
        magnitudes, notes = _magnitudes(row)
        options: dict[str, Any] = {role: row.text(role) for role in ("wavelength_unit", "flux_unit")}
        options |= {role: row.measurement(role)[0] for role in ("resolution", "snr")} | {"magnitudes": magnitudes}
        given = {option: value for option, value in options.items() if value}
        return Entry(name, file, path, *_distance(row), given, notes)
    except InputError as problem:
        return Entry(name, file, path, problem=str(problem))


def _distance(row: _Row) -> tuple[float | None, float]:
    distance, error = row.measurement("distance")
    if distance is not None:
        return distance, error or 0.0
    parallax, error = row.measurement("parallax")
    if parallax is None:
        return None, 0.0
    if parallax <= 0:
        raise InputError(f"A parallax of {parallax:g} mas gives no distance. Empty that cell to fit the shape alone.")
    return 1000 / parallax, 1000 * (error or 0) / parallax**2


def _magnitudes(row: _Row) -> tuple[dict[str, tuple[float, float]], tuple[str, ...]]:
    magnitudes, notes = {}, []
    for band in BANDS:
        value, error = row.measurement(band)
        if value is None:
            continue
        if error:
            magnitudes[band] = value, error
        elif f"{band}_error" in row.cells:
            notes.append(f"{band} has no error, as with an upper limit in 2MASS, and was not used.")
        else:
            magnitudes[band] = value, ASSUMED_MAGNITUDE_ERROR
            notes.append(f"The error of {band} was taken as {ASSUMED_MAGNITUDE_ERROR}.")
    return magnitudes, tuple(notes)

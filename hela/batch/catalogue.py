"""A table of spectrum files with their distances and magnitudes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import astropy.units as u

from hela.errors import InputError
from hela.spectra.cells import PLUS_MINUS, decimal_mark, is_missing, parse_measurement
from hela.spectra.hints import ASSUMED_MAGNITUDE_ERROR
from hela.spectra.limits import load_bytes
from hela.spectra.text import bare_name, read_rows, unique_names

MAX_ROWS = 100_000
BANDS = {"J": "j", "H": "h", "Ks": "ks?"}

_TEXT = {
    "file": ("file", "filename", "file_name", "file name", "path", "spectrum"),
    "name": ("name", "object", "target", "designation", "id"),
    "wavelength_unit": ("wavelength_unit", "wavelength unit"),
    "flux_unit": ("flux_unit", "flux unit"),
    "bad_flags": ("bad_flags", "bad flags"),
}
_NUMBERS = {
    "distance": "distance|dist|d(?!e$)",  # DE is a declination
    "parallax": "parallax|plx",
    "resolution": "resolution|resolvingpower",
    "snr": "snr",
}
_UNITS = {"distance": u.pc, "parallax": u.mas}
_DECORATION = re.compile(r"2mass|vega|mag(nitude)?|(?<![a-z])(pc|mas)(?![a-z])|_m(?=(sigcom)?$)|[\W_]")
_ERROR = "(?:e|err|error|unc|uncertainty|sig|sigma|sigcom)"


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
    extra: Mapping[str, str] = field(default_factory=dict)
    """The cells of the columns that are not used, by their labels."""


def read_catalogue(path: str | Path) -> tuple[list[Entry], list[str]]:
    """An entry for each row, and the labels of the unused columns. Files count from the catalogue's folder."""
    path = Path(path).expanduser()
    try:
        labels, rows, separator = read_rows(load_bytes(path), lambda label: bool(_role(label)), MAX_ROWS)
        columns = _columns(labels)
        scales = {role: _scale(role, labels, columns) for role in columns if role not in _TEXT}
        typed = (cells[columns[role]] for cells, fault in rows if not fault for role in scales)
        decimal = decimal_mark((part for cell in typed for part in PLUS_MINUS.split(cell)), separator)
    except InputError as problem:
        raise InputError(f"{path.name}: {problem}") from None
    names, entries = unique_names(labels), []
    unused = sorted(set(range(len(labels))).difference(columns.values()))
    unused = [at for at in unused if labels[at] or any(cells[at] for cells, _ in rows)]
    for cells, fault in rows:
        row = {role: "" if is_missing(cells[at]) else cells[at] for role, at in columns.items()}
        file, extra = row["file"], {names[at]: cells[at] for at in unused}
        try:
            if fault or not file:
                raise InputError(fault or "The row names no file. Fill that cell in.")
            found = _measurements(row, scales, decimal)
        except InputError as problem:
            found = {"problem": str(problem)}
        name = row.get("name") or Path(file).name
        entries.append(Entry(name, file, path.parent / file.replace("\\", "/"), extra=extra, **found))
    return entries, [names[at] for at in unused]


def _role(label: str) -> str:
    """What a column holds, if that is used. A number's error has its role followed by _error."""
    for role, spellings in _TEXT.items():
        if bare_name(label) in spellings:
            return role
    whole, bare = (_DECORATION.sub("", name) for name in (label.lower(), bare_name(label)))
    for role, stem in (_NUMBERS | BANDS).items():
        # A band's bracket may name another system, as in J (MKO) or J (mJy), so it is never set aside.
        for name in [whole] if role in BANDS else [whole, bare]:
            if re.fullmatch(stem, name):
                return role
            if re.fullmatch(f"{_ERROR}(?:{stem})|(?:{stem}){_ERROR}", name):
                return f"{role}_error"
    return ""


def _columns(labels: list[str]) -> dict[str, int]:
    """The position of the column that has each role."""
    columns: dict[str, int] = {}
    for at, label in enumerate(labels):
        role = _role(label)
        first = labels[columns.setdefault(role, at)]
        if role in _TEXT and _TEXT[role].index(bare_name(label)) < _TEXT[role].index(bare_name(first)):
            columns[role] = at
        elif role and role not in _TEXT and columns[role] != at:
            raise InputError(f"The columns {first} and {label} both seem to hold the {role}. Remove one.")
    if "file" not in columns:
        raise InputError(
            f"No column is named file; the names read are {', '.join(labels[:12])[:200]}. "
            "Start the table with a header such as: file,distance,J,e_J,H,e_H,Ks,e_Ks"
        )
    return {role: at for role, at in columns.items() if role}


def _scale(role: str, labels: list[str], columns: Mapping[str, int]) -> float:
    """From the unit in the label's brackets to pc or mas. An error that has none has its value's."""
    quantity, label = role.removesuffix("_error"), labels[columns[role]]
    stated = re.search(r"[(\[](.+?)[)\]]", label.lower() + labels[columns.get(quantity, columns[role])].lower())
    if not stated or quantity not in _UNITS:
        return 1
    name = {"ly": "lyr", "parsecs": "pc"}.get(stated[1].strip(), stated[1].strip())
    unit = u.Unit(name, parse_strict="silent") if name.isalpha() else u.one
    if not unit.is_equivalent(_UNITS[quantity]):
        raise InputError(f"The unit of the column {label} is unknown. Give it in {_UNITS[quantity]}.")
    return float(unit.to(_UNITS[quantity]))


def _measurements(row: Mapping[str, str], scales: Mapping[str, float], decimal: str) -> dict[str, Any]:
    """The fields of an Entry that a row's cells give."""
    values: dict[str, float] = {}
    for role in filter(row.get, scales):
        value, error = parse_measurement(row[role], f"Its {role}", decimal)
        values.setdefault(role, value * scales[role])
        if error is not None:
            values[f"{role}_error"] = error * scales[role]
    magnitudes, notes = {}, []
    for band in filter(values.__contains__, BANDS):
        if error := values.get(f"{band}_error"):
            magnitudes[band] = values[band], error
        elif f"{band}_error" in row:
            notes.append(f"{band} has no error, as with an upper limit in 2MASS, and was not used.")
        else:
            magnitudes[band] = values[band], ASSUMED_MAGNITUDE_ERROR
            notes.append(f"The error of {band} was taken as {ASSUMED_MAGNITUDE_ERROR}.")
    options: dict[str, Any] = {role: row.get(role) for role in ("wavelength_unit", "flux_unit", "bad_flags")}
    options |= {"resolution": values.get("resolution"), "snr": values.get("snr"), "magnitudes": magnitudes}
    given = {option: value for option, value in options.items() if value}
    distance, error = _distance(values)
    return {"distance": distance, "distance_error": error, "options": given, "notes": tuple(notes)}


def _distance(values: Mapping[str, float]) -> tuple[float | None, float]:
    if "distance" in values:
        return values["distance"], values.get("distance_error", 0.0)
    if (parallax := values.get("parallax")) is None:
        return None, 0.0
    if not 1e-6 < parallax < 1e6:
        raise InputError(f"A parallax of {parallax:g} mas gives no distance. Empty that cell to fit the shape alone.")
    return 1000 / parallax, 1000 * values.get("parallax_error", 0) / parallax**2

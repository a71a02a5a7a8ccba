"""What a spectrum file holds, whatever its format, and the readers of the table formats."""

import io
import re
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from hela.errors import InputError
from hela.spectra.cells import is_text, number
from hela.spectra.limits import MAX_COLUMNS, MAX_PIXELS, require_within
from hela.spectra.text import decode, parse_text, unique_names
from hela.spectra.units import split_label

if TYPE_CHECKING:
    from astropy.table import Table

MAX_ARCHIVE_CELLS = 1_000_000
"""VOTable, CDS and IPAC tables are parsed far more slowly than the other formats."""

_KEYWORD = re.compile(r"([A-Za-z][\w .-]{0,40}?)\s*[=:][\s,;]*(.+)")
_CELL_BREAKS = re.compile(r'[;\t"]+|(?<!\d),|,(?!\d)')  # where a spreadsheet has split a comment
_NUMERIC_KINDS = "fiub"


@dataclass
class Contents:
    """Numeric columns of one length, and what the file says about them."""

    format: str
    columns: dict[str, np.ndarray]
    units: dict[str, str] = field(default_factory=dict)
    """Each column's unit, as the file spells it."""
    keywords: dict[str, Any] = field(default_factory=dict)
    """Header values, under upper-case names."""
    comments: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    typos: dict[str, str] = field(default_factory=dict)
    """For a column of numbers that also holds text, the first such cell."""
    from_pipeline: bool = False
    """Laid out as Spextool or IRAF write spectra. Unless they say otherwise, those are in F_lambda."""

    def __post_init__(self) -> None:
        if len(self.columns) < 2:
            raise InputError(
                "The file has fewer than two columns that hold numbers. A spectrum needs wavelength and flux, "
                "as FITS, VOTable, ECSV, CDS, CSV, text or .npy."
            )
        require_within(self.rows, MAX_PIXELS, "pixels")
        if not self.rows:
            raise InputError("The file has no rows of data. Check that it was saved whole.")

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))


def read_contents(data: bytes) -> Contents:
    """Read a file in the format that its content shows. File names are too often wrong to go by."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _reader(data)(data)
    except (InputError, MemoryError):
        raise
    except Exception as problem:  # Astropy and NumPy report a damaged file with almost any exception.
        reason = (str(problem).strip().splitlines() or [type(problem).__name__])[0][:200].rstrip(".")
        raise InputError(f"The file is damaged or cut short ({reason}). Save or download it again.") from problem


def _reader(data: bytes) -> Any:
    if data.startswith(b"SIMPLE  ="):
        from hela.spectra.fits import read_fits

        return read_fits
    if data.startswith(b"\x93NUMPY"):
        return _read_npy
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("The file is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive.")
    if data.startswith(b"\x89HDF"):
        raise InputError("The file is HDF5, as grids and saved results are. Give a spectrum as FITS, CSV or text.")
    head = data[:100_000].lower()
    if b"<votable" in head:
        return _read_votable
    if b"%ecsv" in head[:20]:
        return _read_ecsv
    if b"byte-by-byte description" in head:
        return _read_cds
    return _read_ipac if re.search(rb"^\|.*\|\s*\n\|\s*(double|real|float|int|long|char)", head, re.M) else _read_text


def _read_text(data: bytes) -> Contents:
    table = parse_text(decode(data))
    labels = [split_label(label) for label in table.labels]
    # A bracketed unit leaves the name; `flux_mjy` stays whole, as the user will look for it.
    names = [
        name if "(" in label or "[" in label else label for label, (name, _) in zip(table.labels, labels, strict=True)
    ]
    columns, units, typos = {}, {}, {}
    for name, (_, unit), column in zip(unique_names(names), labels, table.columns, strict=True):
        if column.dtype.kind != "f":
            sample = [cell for cell in column[:: len(column) // 100 + 1].tolist() if cell]
            if 2 * sum(map(is_text, sample)) > len(sample):
                continue
            typos[name] = next(filter(is_text, column.tolist()), "?")
            column = np.array([number(cell) for cell in column[:100].tolist()] + [None] * (len(column) - 100), float)
        columns[name], units[name] = column, unit
    found = filter(None, (_KEYWORD.match(_CELL_BREAKS.sub(" ", line)) for line in table.comments))
    keywords = {match[1].upper(): match[2].split(" / ")[0].strip("'\" ") for match in found}
    return Contents("text", columns, units, keywords, table.comments, typos=typos)


def _read_ecsv(data: bytes) -> Contents:
    from astropy.table.meta import get_header_from_yaml

    # Astropy's own ECSV reader takes several times as long over the rows.
    contents = _read_text(data)
    lines = [line[1:] for line in decode(data[:200_000]).splitlines() if line.startswith("# ")]
    header = get_header_from_yaml([line for line in lines[1:] if line.strip() != "---"])
    units = {column["name"]: str(column.get("unit") or "") for column in header["datatype"]}
    contents.units = {name: units.get(name) or unit for name, unit in contents.units.items()}
    contents.keywords = {str(key).upper(): value for key, value in dict(header.get("meta") or {}).items()}
    contents.format, contents.comments = "ECSV", []
    return contents


def _read_votable(data: bytes) -> Contents:
    from astropy.io import votable

    if re.search(rb"<(\w+:)?(STREAM[^>]*\shref|PARQUET)|<!ENTITY", data):
        raise InputError("The VOTable points to data outside itself. Save it with the data inside.")
    require_within(data.count(b"<TD"), MAX_ARCHIVE_CELLS, "cells")
    require_within(len(data) if b"<STREAM" in data else 0, 8 * MAX_ARCHIVE_CELLS, "bytes of binary VOTable")
    # Astropy sets memory aside for the sizes that a file declares.
    for size in re.findall(rb"""(?:nrows|arraysize)\s*=\s*["']([\dx]+)""", data):
        require_within(int(np.prod([float(side or 1) for side in size.split(b"x")])), MAX_ARCHIVE_CELLS, "cells")
    table = votable.parse(io.BytesIO(data), verify="ignore").get_first_table()
    contents = _from_table("VOTable", table.to_table(use_names_over_ids=True))
    # Read as VOUnit, the A of erg/cm2/s/A would be an ampere, so the spelling is taken from the file.
    for tag in re.findall(r"<FIELD\s[^>]*>", decode(data[:200_000])):
        attributes = {key: value for key, _, value in re.findall(r"""(\w+)\s*=\s*(["'])(.*?)\2""", tag)}
        if attributes.get("name") in contents.units and "unit" in attributes:
            contents.units[attributes["name"]] = attributes["unit"]
    contents.keywords = {param.name.upper(): param.value for param in table.params}
    return contents


def _read_cds(data: bytes) -> Contents:
    return _read_fixed_width("CDS", data)


def _read_ipac(data: bytes) -> Contents:
    return _read_fixed_width("IPAC", data)


def _read_fixed_width(format: str, data: bytes) -> Contents:
    from astropy.io import ascii

    lines = decode(data).splitlines()
    require_within(len(lines) * len(data[-10_000:].strip().splitlines()[-1].split()), MAX_ARCHIVE_CELLS, "cells")
    if re.match(r"\(End\)", data[-200:].strip().splitlines()[-1].decode("latin-1")):
        raise InputError("This is a CDS ReadMe, which only describes the data. Open the data file that it names.")
    return _from_table(format, ascii.read(lines, format=format.lower(), guess=False))


def _from_table(format: str, table: "Table") -> Contents:
    columns = flatten({name: table[name].data for name in table.colnames})
    return Contents(format, columns, {name: str(table[name].unit or "") for name in columns})


def _read_npy(data: bytes) -> Contents:
    stream = io.BytesIO(data)
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, is_fortran, dtype = header(stream)
    if dtype.hasobject:
        raise InputError("The .npy file holds pickled objects, which are never loaded. Save a plain array of numbers.")
    # A view of the bytes cannot claim more memory than the file has.
    array = np.ndarray(shape, dtype, data, stream.tell(), order="F" if is_fortran else "C").squeeze()
    if dtype.names:
        return Contents(".npy", flatten({name: array[name] for name in dtype.names}))
    if array.ndim != 2:
        raise InputError(f"The array has the shape {shape}. Save wavelength, flux and error as 3 x N or N x 3.")
    require_within(min(array.shape), MAX_COLUMNS, "columns")
    rows = array if array.shape[0] < array.shape[1] else array.T
    return Contents(".npy", flatten(dict(zip(unique_names([""] * len(rows)), rows, strict=True))))


def flatten(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The numeric columns that have a value a pixel. Archives often pack a spectrum, or an order, into one cell."""
    flat = {}
    for name, column in columns.items():
        if column.dtype.kind == "O" and len(column) and np.ndim(column[0]):
            require_within(sum(map(np.size, column)), MAX_PIXELS, "pixels")
            column = np.ma.concatenate(list(column))
        if column.dtype.kind in _NUMERIC_KINDS:
            require_within(column.size, MAX_PIXELS, "pixels")
            is_masked = np.ma.isMaskedArray(column)
            flat[name] = (np.ma.filled(column.astype(float), np.nan) if is_masked else np.asarray(column)).ravel()
    pixels = max(map(len, flat.values()), default=0)
    return {name: column for name, column in flat.items() if len(column) == pixels}

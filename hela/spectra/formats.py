"""Which format a file has, and the readers of the table formats."""

import io
import re
import warnings
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.spectra.contents import Contents, flatten
from hela.spectra.layout import read_columns
from hela.spectra.limits import MAX_COLUMNS, load_npy, require_within
from hela.spectra.text import text_lines, unique_names
from hela.spectra.units import split_label

MAX_ARCHIVE_CELLS = 1_000_000  # Astropy parses VOTable, ECSV, CDS and IPAC far more slowly than FITS
_SIGNATURES = {"ECSV": r"^# %ecsv", "CDS": "byte-by-byte descr", "IPAC": r"\| *\n\| *(double|real|float|int|long|char)"}
_KEYWORD = re.compile(r"([A-Za-z][\w .-]{0,40}?)\s*[=:][\s,;]*(.+)")
_CELL_BREAKS = re.compile(r'[;\t"]+|(?<!\d),|,(?!\d)')  # where a spreadsheet has split a comment


def read_contents(data: bytes) -> Contents:
    """Read a file in the format that its content shows. File names are too often wrong to go by."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parse(data)
    except InputError:
        raise
    except Exception as problem:  # Astropy and NumPy report a damaged file with almost any exception.
        reason = (str(problem).strip().splitlines() or [type(problem).__name__])[0][:200].rstrip(".")
        raise InputError(f"The file is damaged or cut short ({reason}). Save or download it again.") from problem


def _parse(data: bytes) -> Contents:
    if data.startswith(b"SIMPLE  ="):
        from hela.spectra.fits import read_fits

        return read_fits(data)
    if data.startswith(b"\x93NUMPY"):
        return _from_array(load_npy(data).squeeze())
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("The file is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive.")
    if data.startswith((b"\x89HDF", b"CDF\x01", b"CDF\x02")):
        raise InputError("The file is HDF5 or netCDF, as models and results are. Give a spectrum as FITS, CSV or text.")
    lines = text_lines(data)
    head = "\n".join(lines[:2000])[:100_000].lower()
    if "<votable" in head:
        return _read_votable("\n".join(lines))
    for format, signature in _SIGNATURES.items():
        if re.search(signature, head):
            return _read_by_astropy(format, lines)
    return _read_text(lines)


def _read_text(lines: list[str]) -> Contents:
    labels, values, slips, comments = read_columns(lines)
    # A bracketed unit leaves the name; `flux_mjy` stays whole, as the user will look for it.
    bare = (split_label(label)[0] if label.endswith((")", "]")) else label for label in labels.values())
    names = dict(zip(labels, unique_names(bare), strict=True))
    columns = {names[at]: values[at] for at in names if at in values}
    units = {names[at]: split_label(labels[at])[1] for at in names}
    typos = {names[at]: slips[at].strip()[:40] for at in names if at in slips}
    statements = filter(None, (_KEYWORD.match(_CELL_BREAKS.sub(" ", line)) for line in comments))
    keywords = {match[1].upper(): match[2].split(" / ")[0].strip("'\" ") for match in statements}
    return Contents("text", columns, units, keywords, comments, typos=typos, labels=list(units))


def _read_votable(text: str) -> Contents:
    from astropy.io import votable

    if re.search(r"<(\w+:)?(STREAM[^>]*\shref|PARQUET)|<!ENTITY", text):
        raise InputError("The VOTable points to data outside itself. Save it with the data inside.")
    require_within(text.count("<TD"), MAX_ARCHIVE_CELLS, "cells")
    require_within(len(text) if "<STREAM" in text else 0, 8 * MAX_ARCHIVE_CELLS, "bytes of binary VOTable")
    # Astropy sets memory aside for the sizes that a file declares.
    for size in re.findall(r"""(?:nrows|arraysize)\s*=\s*["']([\dx]+)""", text):
        require_within(int(np.prod([float(side or 1) for side in size.split("x")])), MAX_ARCHIVE_CELLS, "cells")
    as_utf8 = re.sub(r"""^(<\?xml[^>]*?)encoding=\S+["']""", r"\1", text).encode()
    # As a VOUnit, any unknown word would pass for a unit with a prefix.
    table = votable.parse(io.BytesIO(as_utf8), verify="ignore", unit_format="generic").get_first_table()
    return _from_table("VOTable", table.to_table(use_names_over_ids=True), {p.name: p.value for p in table.params})


def _read_by_astropy(format: str, lines: list[str]) -> Contents:
    from astropy.io import ascii

    last = next(line for line in reversed(lines) if line.strip())
    require_within(len(lines) * len(last.replace(",", " ").split()), MAX_ARCHIVE_CELLS, "cells")
    if last.startswith("(End)"):
        raise InputError("This is a CDS ReadMe, which only describes the data. Open the data file that it names.")
    table = ascii.read(lines, format=format.lower(), guess=False)
    return _from_table(format, table, table.meta)


def _from_table(format: str, table: Any, header: dict[str, Any]) -> Contents:
    columns = flatten({name: table[name].data for name in table.colnames})
    units = {name: str(table[name].unit or "") for name in columns}
    keywords = {str(key).upper(): value for key, value in header.items()}
    return Contents(format, columns, units, keywords, labels=table.colnames)


def _from_array(array: np.ndarray) -> Contents:
    if array.dtype.names:
        return Contents(".npy", flatten({name: array[name] for name in array.dtype.names}))
    if array.ndim != 2:
        raise InputError(f"The array has the shape {array.shape}. Save wavelength, flux and error as 3 x N or N x 3.")
    require_within(min(array.shape), MAX_COLUMNS, "columns")
    rows = array if array.shape[0] < array.shape[1] else array.T
    return Contents(".npy", flatten({f"col{position}": row for position, row in enumerate(rows, 1)}))

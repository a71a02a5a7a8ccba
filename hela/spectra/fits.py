"""Spectra in FITS files: tables, Spextool's rows, and images with their wavelengths in the header."""

import io
import math
import re
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from astropy.io import fits

from hela.errors import InputError
from hela.spectra.contents import Contents, flatten
from hela.spectra.limits import MAX_PIXELS, require_within
from hela.spectra.roles import is_flux_name, is_wavelength_name, runs_one_way
from hela.spectra.text import unique_names

MAX_EXTENSIONS = 200
_MAX_ROWS = 10  # more, and the image is no extracted spectrum
_MAX_HEADER_BYTES = 2_000_000
_TABLES = (fits.BinTableHDU, fits.TableHDU)


def read_fits(data: bytes) -> Contents:
    if b"END" + b" " * 77 not in data[:_MAX_HEADER_BYTES]:
        raise InputError("The FITS file is cut short in its header. Copy or download it again.")
    if re.search(rb"(?:NAXIS   |TFIELDS )= +\+?[1-9]\d{3}", data):  # astropy would loop over each
        raise InputError("The FITS header is damaged: it claims over 999 axes or columns. Download the file again.")
    # Left compressed, a tiled image cannot expand past the limits.
    with fits.open(io.BytesIO(data), disable_image_compression=True) as file:
        hdus = list(islice(file, MAX_EXTENSIONS + 1))
        if len(hdus) > MAX_EXTENSIONS:
            raise InputError(f"The file has more than {MAX_EXTENSIONS} extensions. Save the one spectrum on its own.")
        last = hdus[-1].fileinfo()
        following = data[last["datLoc"] + last["datSpan"] :][:8]
        if last["datLoc"] + hdus[-1].size > len(data) or (following and b"XTENSION".startswith(following)):
            raise InputError("The FITS file is cut short. Copy or download it again.")
        if any(hdu.header.get("ZIMAGE") for hdu in hdus):
            raise InputError("The FITS image is tile-compressed. Unpack it with funpack.")
        tables = [hdu for hdu in hdus if isinstance(hdu, _TABLES) and hdu.size]
        images = [hdu for hdu in hdus if hdu.is_image and hdu.size]
        spectra = [hdu for hdu in tables if _names_a_spectrum(hdu)]
        if not tables and not images:
            raise InputError("The FITS file has a header but no data. Copy or download it again.")
        chosen = spectra or images or tables
        keywords = _keywords(hdus[0].header) | _keywords(chosen[0].header)
        contents = _from_images(images, keywords) if chosen is images else _from_tables(chosen)
        contents.keywords = keywords
        return contents


def _keywords(header: fits.Header) -> dict[str, Any]:
    keywords = {}
    for card in header.cards:
        with suppress(fits.VerifyError):
            keywords[card.keyword.upper()] = card.value
    return keywords


def _names_a_spectrum(table: fits.BinTableHDU) -> bool:
    names = [name or "" for name in table.columns.names]
    return any(map(is_wavelength_name, names)) and any(map(is_flux_name, names))


def _from_tables(tables: list[fits.BinTableHDU]) -> Contents:
    """Tables of one layout are the orders or detectors of one spectrum."""
    first = next((hdu for hdu in tables if hdu.name == "EXTRACT1D"), tables[0])
    layout = first.columns.names, first.columns.units
    parts = [hdu for hdu in tables if (hdu.columns.names, hdu.columns.units) == layout]
    sources = {tuple(hdu.header.get(key) for key in ("SOURCEID", "SRCNAME", "OBJECT")) for hdu in parts}
    if "SOURCE_ID" in first.columns.names:
        sources = set(np.unique(first.data["SOURCE_ID"]))
    if len(sources) > 1:
        raise InputError(f"The file holds the spectra of {len(sources)} sources. Save the one you want on its own.")
    pieces = [flatten({name: hdu.data[name] for name in hdu.columns.names}) for hdu in parts]
    columns = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    notes = [f"The file's {len(parts)} tables were joined into one spectrum."] if len(parts) > 1 else []
    units = {name: first.columns[name].unit or "" for name in columns}
    return Contents("FITS table", columns, units, notes=notes)


def _from_images(images: list[fits.ImageHDU], keywords: dict[str, Any]) -> Contents:
    shape = [side for side in images[0].shape if side > 1]
    require_within(math.prod(shape), _MAX_ROWS * MAX_PIXELS, "values")
    array = images[0].data.squeeze()
    if array.ndim == 2 and array.shape[1] < array.shape[0]:
        array = array.T
    if not 1 <= array.ndim <= 3 or (array.ndim > 1 and array.shape[-2] > _MAX_ROWS):
        raise InputError(
            f"The FITS image has the shape {images[0].shape}, which is no extracted spectrum. Extract one first."
        )
    has_axis = "CRVAL1" in keywords and (keywords["CRVAL1"] not in (0, 1) or _step(keywords) != 1)
    starts_with_wavelengths = array.ndim > 1 and runs_one_way(array.reshape(-1, array.shape[-1])[0])
    if array.ndim > 1 and "BANDID1" not in keywords and (starts_with_wavelengths or not has_axis):
        return _from_rows(array.reshape(-1, *array.shape[-2:]), keywords)
    columns = _bands(array, keywords)
    units = dict.fromkeys(columns, _unit(keywords, "BUNIT", "YUNITS"))
    others = [hdu for hdu in images[1:] if array.ndim == 1 and hdu.shape == images[0].shape]
    if others:
        names = unique_names(
            ["flux" if images[0].name in ("PRIMARY", "SCI") else images[0].name] + [h.name for h in others]
        )
        columns = {name: hdu.data.ravel() for name, hdu in zip(names, [images[0], *others], strict=True)}
        units = {name: _unit(hdu.header, "BUNIT") for name, hdu in zip(names, [images[0], *others], strict=True)}
    if any(map(is_wavelength_name, columns)):
        return Contents("FITS images", columns, units)
    if not has_axis and "MULTISPE" not in str(keywords.get("CTYPE1")):
        raise InputError("The FITS image has no wavelengths, in a row or as CRVAL1. Save it with its wavelengths.")
    wavelength, units["wavelength"] = _axis(keywords, array.shape[-1])
    return Contents(
        "FITS image, wavelengths in the header", {"wavelength": wavelength} | columns, units, from_pipeline=True
    )


def _from_rows(blocks: np.ndarray, keywords: dict[str, Any]) -> Contents:
    """Spextool's layout: rows of wavelength, flux, error and flags, in a block for each order and aperture."""
    apertures = keywords.get("NAPS", 1)
    apertures = apertures if isinstance(apertures, int) and apertures > 0 and len(blocks) % apertures == 0 else 1
    is_known = blocks.shape[1] <= 3 or (blocks.shape[1] == 4 and "XUNITS" in keywords)
    wavelength_unit, flux_unit = (
        _unit(keywords, "XUNITS", "XUNIT", "CUNIT1"),
        _unit(keywords, "YUNITS", "YUNIT", "BUNIT"),
    )
    columns, units = {}, {}
    for aperture in range(apertures):
        for row in range(3 if is_known and blocks.shape[1] > 3 else blocks.shape[1]):
            name = ("wavelength", "flux", "error")[row] if is_known else f"col{row + 1}"
            name += f"_{aperture + 1}" if apertures > 1 else ""
            columns[name], units[name] = blocks[aperture::apertures, row].ravel(), flux_unit if row else wavelength_unit
    orders = len(blocks) // apertures
    format = f"FITS image, {blocks.shape[1]} x N" + (f", {orders} orders" if orders > 1 else "")
    return Contents(format, columns, units, from_pipeline=True)


def _bands(array: np.ndarray, keywords: dict[str, Any]) -> dict[str, np.ndarray]:
    """The rows of an IRAF image, under the names that its BANDID keywords give them."""
    if array.ndim == 1:
        return {"flux": array}
    rows = array.reshape(-1, array.shape[-1])
    if "BANDID1" in keywords and array.ndim == 2 and keywords.get("NAXIS3", len(rows)) == len(rows):
        bands = [str(keywords.get(f"BANDID{band + 1}", "")).partition(" ")[0] for band in range(len(rows))]
    else:
        bands = [f"row{row + 1}" for row in range(len(rows))]
    return dict(zip(unique_names(bands), rows, strict=True))


def _axis(keywords: dict[str, Any], pixels: int) -> tuple[np.ndarray, str]:
    """The wavelengths that the header describes. astropy.wcs knows neither IRAF's DC-FLAG nor its WAT units."""
    kind = str(keywords.get("CTYPE1", "")).upper()
    if kind.startswith("MULTISPE") or re.fullmatch(r".{4}-(?!LOG).{3}", kind):
        raise InputError(
            f"The wavelengths are on a {kind} axis, which cannot be read here. Resample the spectrum to a linear or "
            "logarithmic axis, or save it as a table."
        )
    start, offsets = float(keywords["CRVAL1"]), (np.arange(1, pixels + 1) - keywords.get("CRPIX1", 1)) * _step(keywords)
    attributes = dict(word.partition("=")[::2] for word in str(keywords.get("WAT1_001", "")).split())
    unit = _unit(keywords, "CUNIT1", "XUNITS") or attributes.get("units", "")
    if keywords.get("DC-FLAG") == 1:
        return 10 ** (start + offsets), unit
    return (start * np.exp(offsets / start) if kind.endswith("-LOG") else start + offsets), unit


def _step(keywords: dict[str, Any]) -> float:
    return float(keywords.get("CD1_1") or keywords.get("CDELT1", 1) * keywords.get("PC1_1", 1))


def _unit(keywords: Any, *names: str) -> str:
    return next((str(keywords[name]).strip() for name in names if keywords.get(name)), "")

"""Spectra in FITS files: tables, Spextool's rows, and images with their wavelengths in the header."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from astropy.io import fits

from hela.errors import InputError
from hela.spectra.contents import Contents, flatten
from hela.spectra.limits import MAX_COLUMNS, MAX_EXTENSIONS, MAX_PIXELS, require_within
from hela.spectra.roles import is_flux_name, is_wavelength_name, runs_one_way
from hela.spectra.text import unique_names

_MAX_ROWS = 10  # more, and the image is no extracted spectrum
# Astropy would loop over a billion axes or columns, or repeat a size that is no number a billion times.
_BAD_SIZE = re.compile(rb"(?i)(NAXIS|TFIELDS) *= *\+?0*[1-9]\d{3}|(NAXIS\d*|BITPIX|[PG]COUNT)\b(?! *= +[-+]?\d+[ /])")


def read_fits(data: bytes) -> Contents:
    cards = range(0, len(data), 80)
    if b"END" + b" " * 77 not in data[:2_000_000] or any(_BAD_SIZE.match(data, at) for at in cards):
        raise InputError("The FITS header is damaged or cut short. Copy or download the file again.")
    # Left compressed, a tiled image cannot expand past the limits.
    with fits.open(io.BytesIO(data), disable_image_compression=True, do_not_scale_image_data=True) as file:
        hdus = list(islice(file, MAX_EXTENSIONS + 1))
        require_within(len(hdus), MAX_EXTENSIONS, "extensions or more")
        last = hdus[-1].fileinfo()
        following = data[last["datLoc"] + last["datSpan"] :][:8]
        if last["datLoc"] + hdus[-1].size > len(data) or (following and b"XTENSION".startswith(following)):
            raise InputError("The FITS file is cut short. Copy or download it again.")
        if any(hdu.header.get("ZIMAGE") for hdu in hdus):
            raise InputError("The FITS image is tile-compressed. Unpack it with funpack.")
        tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU) and hdu.size]
        images = [hdu for hdu in hdus if hdu.is_image and hdu.size]
        spectra = [hdu for hdu in tables if _names_a_spectrum(hdu)]
        if not tables and not images:
            raise InputError("The FITS file has a header but no data. Copy or download it again.")
        chosen = spectra or images or tables
        keywords = _keywords([*hdus[0].header.cards, *chosen[0].header.cards])
        return replace(_from_images(images, keywords) if chosen is images else _from_tables(chosen), keywords=keywords)


def _keywords(cards: list[fits.Card]) -> dict[str, Any]:
    keywords = {}
    for card in cards:
        with suppress(fits.VerifyError):
            keywords[card.keyword.upper()] = card.value
    if re.match(r"RA-|DEC-|[GE]LON|[GE]LAT", str(keywords.get("CTYPE1"))) or keywords.get("CUNIT1") == "deg":
        # The sky coordinates of the frame from which the spectrum was extracted.
        return {key: value for key, value in keywords.items() if key not in ("CTYPE1", "CUNIT1", "CRVAL1")}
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
    units = {name: str(first.columns[name].unit or "") for name in columns}
    notes = [f"The file's {len(parts)} tables were joined into one spectrum."] if len(parts) > 1 else []
    return Contents("FITS table", columns, units, notes=notes, labels=first.columns.names, tables=len(parts))


def _values(image: fits.ImageHDU) -> np.ndarray:
    """Scaled by BSCALE and BZERO, unless those are text: Astropy fails on that, and other readers ignore it."""
    require_within(image.size // abs(image.header["BITPIX"] // 8), _MAX_ROWS * MAX_PIXELS, "values")
    values, scale, zero = image.data.squeeze(), image.header.get("BSCALE", 1), image.header.get("BZERO", 0)
    if values.dtype.kind != "f":  # whole numbers mean nothing unscaled
        return np.where(values == image.header.get("BLANK"), np.nan, values * float(scale) + float(zero))
    return values if isinstance(scale, str) or isinstance(zero, str) else values * float(scale) + float(zero)


def _from_images(images: list[fits.ImageHDU], keywords: dict[str, Any]) -> Contents:
    alike = [hdu for hdu in images if hdu.shape == images[0].shape]
    names = unique_names(hdu.name for hdu in alike)
    if "FLUX" not in names and not is_wavelength_name(names[0]):
        names[0] = "flux"
    columns = dict(zip(names, map(_values, alike), strict=True))
    units = {name: _text(hdu.header, "BUNIT") for name, hdu in zip(names, alike, strict=True)}
    array, wavelengths = columns[names[0]], list(filter(is_wavelength_name, names))
    if wavelengths and (array.ndim == 1 or _are_orders(columns[wavelengths[0]])):
        return Contents("FITS images", flatten(columns), units)
    if array.ndim == 2 and "COL03DEF" in keywords:  # CASSIS, whose further columns are parts of the error
        names = unique_names(str(keywords.get(f"COL{at:02}DEF", "")) for at in (1, 2, 3))
        return Contents("FITS image, named columns", dict(zip(names, array.T, strict=False)))
    if array.ndim == 2 and array.shape[1] < array.shape[0]:
        array = array.T
    if not 1 <= array.ndim <= 3 or (array.ndim > 1 and array.shape[-2] > _MAX_ROWS):
        raise InputError(f"The FITS image, of shape {images[0].shape}, is no extracted spectrum. Extract one first.")
    has_axis = "CRVAL1" in keywords and (keywords["CRVAL1"] not in (0, 1) or _step(keywords) != 1)
    starts_with_wavelengths = array.ndim > 1 and runs_one_way(array.reshape(-1, array.shape[-1])[0])
    if array.ndim > 1 and "BANDID1" not in keywords and (starts_with_wavelengths or not has_axis):
        return _from_rows(array.reshape(-1, *array.shape[-2:]), keywords)
    if not has_axis and "MULTISPE" not in str(keywords.get("CTYPE1")):
        raise InputError("The FITS image has no wavelengths, in a row or as CRVAL1. Save it with its wavelengths.")
    if array.ndim > 1:
        rows = array.reshape(-1, array.shape[-1])
        are_bands = "BANDID1" in keywords and array.ndim == 2 and keywords.get("NAXIS3", len(rows)) == len(rows)
        require_within(len(rows), MAX_COLUMNS, "rows")
        bands = (_text(keywords, f"BANDID{at + 1}").partition(" ")[0] if are_bands else "" for at in range(len(rows)))
        columns = dict(zip(unique_names(bands), rows, strict=True))
    wavelength, units["wavelength"] = _axis(keywords, array.shape[-1])
    format = "FITS image, wavelengths in the header"
    return Contents(format, {"wavelength": wavelength} | columns, units, from_pipeline=True)


def _are_orders(wavelength: np.ndarray) -> bool:
    """Each order has wavelengths of its own. The rows of a slit's image all have about the same."""
    middles = np.nanmedian(wavelength, axis=-1)
    return bool(np.nanmax(middles) - np.nanmin(middles) > np.nanmedian(np.nanstd(wavelength, axis=-1)))


def _from_rows(blocks: np.ndarray, keywords: dict[str, Any]) -> Contents:
    """Spextool's layout: rows of wavelength, flux, error and flags, in a block for each order and aperture."""
    apertures = keywords.get("NAPS", 1)
    apertures = apertures if isinstance(apertures, int) and apertures > 0 and len(blocks) % apertures == 0 else 1
    is_known = blocks.shape[1] <= 3 or (blocks.shape[1] == 4 and "XUNITS" in keywords)
    names = ("wavelength", "flux", "error", "flag") if is_known else unique_names([""] * blocks.shape[1])
    columns, units = {}, {}
    for aperture in range(apertures):
        for row, name in enumerate(names[: blocks.shape[1]]):
            label = f"{name}_{aperture + 1}" if apertures > 1 else name
            columns[label] = blocks[aperture::apertures, row].ravel()
            units[label] = _text(keywords, *(("YUNITS", "YUNIT", "BUNIT") if row else ("XUNITS", "XUNIT", "CUNIT1")))
    orders = len(blocks) // apertures
    format = f"FITS image, {blocks.shape[1]} x N" + (f", {orders} orders" if orders > 1 else "")
    return Contents(format, columns, units, from_pipeline=True)


def _axis(keywords: dict[str, Any], pixels: int) -> tuple[np.ndarray, str]:
    """The wavelengths that the header describes. astropy.wcs knows neither IRAF's DC-FLAG nor its WAT units."""
    kind = str(keywords.get("CTYPE1", "")).upper()
    if kind.startswith("MULTISPE") or re.fullmatch(r".{4}-(?!LOG).{3}", kind):
        raise InputError(f"The wavelengths are on a {kind} axis, which cannot be read here. Save them in a table.")
    start, offsets = float(keywords["CRVAL1"]), (np.arange(1, pixels + 1) - keywords.get("CRPIX1", 1)) * _step(keywords)
    attributes = dict(word.partition("=")[::2] for word in str(keywords.get("WAT1_001", "")).split())
    unit = _text(keywords, "CUNIT1", "XUNITS") or attributes.get("units", "")
    if keywords.get("DC-FLAG") == 1:
        return 10 ** (start + offsets), unit
    return (start * np.exp(offsets / start) if kind.endswith("-LOG") else start + offsets), unit


def _step(keywords: dict[str, Any]) -> float:
    return float(keywords.get("CD1_1") or keywords.get("CDELT1", 1) * keywords.get("PC1_1", 1))


def _text(keywords: Any, *names: str) -> str:
    return next((str(keywords[name]).strip() for name in names if keywords.get(name)), "")

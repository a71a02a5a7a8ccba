"""Model files as their makers write them: the parameters in a name, and the spectrum in um and W m-2 um-1."""

import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hela.errors import InputError
from hela.spectra.limits import load_npy

Columns = tuple[np.ndarray, np.ndarray]
Reader = Callable[[bytes], Columns]

LIGHT_SPEED_UM = 2.99792458e14
SPECIES_NAMES = {"logkzz": "log_kzz", "adindex": "ad_index"}

_NUMBER = r"[+-]?\d+(?:\.\d+)?"
_SPECIES = re.compile(r"(?P<tag>[^_]+)(?P<pairs>(?:_[^_]+)*_teff_.+)\.(?P<suffix>dat|npy)")
_SPECIES_PAIR = re.compile(rf"_([a-z][a-z0-9]*)_({_NUMBER}(?:e[+-]?\d+)?)(?=_|$)")
_BOBCAT = re.compile(rf"sp_t(?P<teff>\d+)g(?P<g>[1-9]\d*)nc(?:_m(?P<feh>{_NUMBER})|_co(?P<co>{_NUMBER}))+")
_CHOLLA = re.compile(rf"(?P<teff>\d+)k_(?P<g>[1-9]\d*)g_logkzz(?P<log_kzz>{_NUMBER})\.spec")
_LYON = re.compile(r"lte(?P<teff>\d+(?:\.\d+)?)-(?P<logg>\d\.\d+)(?P<feh>[+-]\d\.\d+)\.ames-cond.*\.7")
_FORTRAN = rb"\d*\.\d+(?:[DE][+-]?\d+)?"
_LYON_ROW = re.compile(rb"^ *(%b)(?: +|(?=-))(-?%b)(?![^\s-])" % (_FORTRAN, _FORTRAN), re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class NativeFile:
    family: str
    """Which set of models it belongs to: a species tag, or the title of a native format."""
    parameters: dict[str, float]
    read: Reader


def recognise(file_name: str) -> NativeFile | None:
    """What a file's name says of its format and parameters."""
    name = file_name.lower().removesuffix(".gz")
    if match := _SPECIES.fullmatch(name):
        pairs = {SPECIES_NAMES.get(key, key): float(value) for key, value in _SPECIES_PAIR.findall(match["pairs"])}
        return NativeFile(match["tag"], pairs, _read_species_npy if match["suffix"] == "npy" else _columns)
    if match := _BOBCAT.fullmatch(name):
        return NativeFile("Sonora Bobcat", {"feh": 0.0, "co": 1.0} | _sonora_parameters(match), _read_bobcat)
    if match := _CHOLLA.fullmatch(name):
        return NativeFile("Sonora Cholla", _sonora_parameters(match), _read_cholla)
    if match := _LYON.fullmatch(name):
        values = {key: float(value) for key, value in match.groupdict().items()}
        return NativeFile("AMES-cond", values | {"teff": round(100 * values["teff"], 6)}, _read_lyon)
    if name.endswith("toa_flux_eclipse.dat"):
        return NativeFile("HELIOS", {}, _read_helios)
    return None


def _sonora_parameters(match: re.Match[str]) -> dict[str, float]:
    values = {key: float(value) for key, value in match.groupdict().items() if value}
    gravity = values.pop("g")  # m s-2
    return values | {"logg": round(math.log10(100 * gravity), 2)}


def _read_species_npy(data: bytes) -> Columns:
    try:
        wavelength, flux = load_npy(data).T.astype(float)
    except (ValueError, TypeError):
        raise InputError("it is not a NumPy array with two columns of numbers") from None
    return np.atleast_1d(wavelength), np.atleast_1d(flux)


def _read_bobcat(data: bytes) -> Columns:
    wavelength, flux_nu = _columns(data)  # erg s-1 cm-2 Hz-1
    return wavelength, 1e-3 * flux_nu * LIGHT_SPEED_UM / wavelength**2


def _read_cholla(data: bytes) -> Columns:
    wavelength, flux = _columns(data)  # W m-2 m-1
    return wavelength, 1e-6 * flux


def _read_helios(data: bytes) -> Columns:
    wavelength, flux = _columns(data, wavelength=1, flux=5, count=6)  # erg s-1 cm-3
    return wavelength, 1e-7 * flux


def _read_lyon(data: bytes) -> Columns:
    rows = _LYON_ROW.findall(data)
    if not rows:
        raise InputError("it has no rows of wavelength and log flux")
    angstrom, log_flux = _columns(b"\n".join(map(b" ".join, rows)).upper().replace(b"D", b"E"))
    return 1e-4 * angstrom, 10 * 10 ** (log_flux - 8)  # from erg s-1 cm-2 A-1


def _columns(data: bytes, *, wavelength: int = 0, flux: int = 1, count: int = 2) -> Columns:
    """Two columns, from the first line that holds just `count` numbers. A wider table may have more after them."""
    import pandas as pd  # its parser is the fastest at hand, and runs in threads

    number = rb"[ \t]*[+-]?(?:\.?\d[\d.e+-]*|nan|inf)(?!\S)"
    row = number * count + (rb"[ \t\r]*$" if count == 2 else b"")
    start = re.search(b"^" + row, data[:100_000], re.MULTILINE | re.IGNORECASE)
    if not start:
        raise InputError(f"it has no rows of {count} numbers")
    stream = io.BytesIO(data)
    stream.seek(start.start())
    try:
        table = pd.read_csv(stream, sep=r"\s+", header=None, comment="#", usecols=[wavelength, flux], dtype=float)
    except ValueError as problem:
        raise InputError(f"it is not a table of numbers ({str(problem)[:100].strip()})") from None
    return table[wavelength].to_numpy(), table[flux].to_numpy()

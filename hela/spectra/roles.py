"""Which column is the wavelength, the flux and the error."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hela.spectra.questions import MissingOptionError
from hela.spectra.units import is_flux, is_spectral, parse_unit, split_label

ErrorKind = Literal["sigma", "variance", "inverse variance", "snr"]

_WAVELENGTH = re.compile(
    r"(air|vac)?(wave?(len(gth)?s?|l|s)?|wl(en|s)?|wvl?|lam(b|b?da)?|λ)(air|vac)?|microns?|um|nm|angstroms?|wavenumber"
    r"|freq(uency)?|spectral"
)
_FLUX = re.compile(r"flux(es|density)?|flx?|flam|fnu|spec(trum)?|intensity")
_DEPTH = re.compile(r"depth|absorption|transmission|excess|transit")
_ERRORS: dict[ErrorKind, re.Pattern[str]] = {
    "sigma": re.compile(
        r"(fl?|flux|flam|fnu)?(err(or)?s?|unc(ert(aint(y|ies))?)?|sig(ma)?)(fl?|flux)?|noise|std(d?ev)?|rms|σ|e"
        r"|[de](fl?|flux|flam|fnu)"
    ),
    "variance": re.compile(r"var(iance)?"),
    "inverse variance": re.compile(r"ivar|invvar"),
    "snr": re.compile(r"snr?|s2n"),
}
_OTHER = re.compile(r"sky|bkgd?|bg|background|sb|model|tell(uric)?|cont(inuum)?|fwhm|width|bin|delta|flag|mask|dq|type")


class Roles(NamedTuple):
    wavelength: str
    flux: str
    error: str | None = None


def words(name: str) -> list[str]:
    """The words of a column's name, without its unit."""
    return split_words(split_label(name)[0])


def split_words(text: str) -> list[str]:
    """Lower-case words, with every spelling of F_lambda as `flam` and of F_nu as `fnu`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).lower().replace("s/n", "snr")
    joined = re.sub(r"(?<![a-z])f[\W_]*(?:(lam(?:b?da)?|λ)|nu|ν)(?![a-z])", lambda f: "flam" if f[1] else "fnu", spaced)
    return re.findall(r"[^\W_]+", joined)


def error_kind(name: str) -> ErrorKind | None:
    return next((kind for kind, pattern in _ERRORS.items() if _has(name, pattern)), None)


def is_wavelength_name(name: str) -> bool:
    return _has(name, _WAVELENGTH) and not (_has(name, _FLUX) or _has(name, _OTHER) or error_kind(name))


def is_flux_name(name: str) -> bool:
    return (_has(name, _FLUX) or _has(name, _DEPTH)) and not (_has(name, _OTHER) or error_kind(name))


def is_depth_name(name: str) -> bool:
    return _has(name, _DEPTH)


def runs_one_way(values: np.ndarray) -> bool:
    """Whether the values are positive and rise or fall as wavelengths do, but for a few joins and padding."""
    usable = values[np.isfinite(values) & (values != 0)]
    steps = np.sign(np.diff(usable.astype(float)))
    return bool(steps.any() and np.mean(usable > 0) > 0.5 and abs(steps.sum()) >= 0.8 * np.abs(steps).sum())


def chosen_roles(columns: Mapping[str, np.ndarray], choice: str | Sequence[str | int | None]) -> Roles:
    """The columns that the user named, or numbered from 1."""
    keys = [str(key).strip() for key in (choice.split(",") if isinstance(choice, str) else choice) if key is not None]
    numbered = {str(position): name for position, name in enumerate(columns, 1)}
    lookup = numbered | {name.lower(): name for name in columns} | {name: name for name in columns}
    for key in keys:
        if key not in lookup and key.lower() not in lookup:
            raise _question(f"The file has no column of numbers called {key!r}.", columns)
    names = [lookup.get(key) or lookup[key.lower()] for key in keys]
    if len(names) not in (2, 3) or len(set(names)) < len(names):
        raise _question("Two or three different columns are needed.", columns)
    return Roles(*names)


def detect_roles(columns: Mapping[str, np.ndarray], units: Mapping[str, str]) -> tuple[Roles, list[str]]:
    """The roles that names and units show, or else the order of two or three columns; and a note on a guess."""
    names = [name for name, column in columns.items() if not (len(columns) > 2 and _counts_rows(column))]
    plain = [name for name in names if not error_kind(name) and not _has(name, _OTHER)]
    wavelengths = [n for n in names if is_wavelength_name(n)] or [
        n for n in plain if is_spectral(parse_unit(units.get(n, "")))
    ]
    fluxes = [n for n in names if is_flux_name(n)] or [n for n in plain if is_flux(parse_unit(units.get(n, "")))]
    wavelength, flux = min(wavelengths, key=lambda name: len(words(name)), default=None), _plainest(fluxes)
    if wavelength and flux:
        return Roles(wavelength, flux, _error_of(flux, names, columns)), []
    fits_order = (
        len(names) in (2, 3)
        and wavelengths in ([], names[:1])
        and fluxes in ([], names[1:2], names[1:])
        and {*names[:2]} <= {*plain}
        and not any(map(is_flux_name, names[2:]))
        and (wavelength or _may_be_wavelengths(*(columns[name] for name in names)))
    )
    if not fits_order:
        raise _question("It is not clear which columns hold the spectrum.", columns)
    roles = Roles(*names[:2], *(name for name in names[2:] if not _has(name, _OTHER)))
    described = ", ".join(f"{name} as {role}" for role, name in roles._asdict().items() if name)
    return roles, [f"The columns were taken in order: {described}."]


def _error_of(flux: str, names: list[str], columns: Mapping[str, np.ndarray]) -> str | None:
    for kind in _ERRORS:
        errors = [n for n in names if error_kind(n) == kind and not _has(n, _OTHER) and not _has(n, _WAVELENGTH)]
        if errors:
            if error := _plainest(errors, ignoring=words(flux)):
                return error
            raise _question(f"More than one column may be the error of {flux}.", columns)
    return None


def _plainest(names: list[str], ignoring: Sequence[str] = ()) -> str | None:
    """The one name with the fewest other words: FLUX before FLUX_REDUCED."""
    lengths = [sum(word not in ignoring for word in words(name)) for name in names]
    return names[lengths.index(min(lengths))] if names and lengths.count(min(lengths)) == 1 else None


def _may_be_wavelengths(first: np.ndarray, *others: np.ndarray) -> bool:
    if runs_one_way(first):
        return True
    finite = first[np.isfinite(first)]  # unsorted rows
    is_varied = 4 * len(np.unique(finite)) > len(finite) or not len(finite)
    return is_varied and bool((finite > 0).all()) and not any(map(runs_one_way, others))


def _counts_rows(column: np.ndarray) -> bool:
    return len(column) > 5 and column[0] in (0, 1) and bool((np.diff(column.astype(float)) == 1).all())


def _has(name: str, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, words(name)))


def _question(cause: str, columns: Mapping[str, np.ndarray]) -> MissingOptionError:
    listed = ", ".join(name[:40] for name in list(columns)[:20]) + (", ..." if len(columns) > 20 else "")
    return MissingOptionError(f"{cause} Choose the wavelength, flux and error among: {listed}.", "columns")

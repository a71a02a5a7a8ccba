"""Which column is the wavelength, the flux and the error."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hela.errors import InputError
from hela.spectra.contents import Contents
from hela.spectra.questions import MissingOptionError
from hela.spectra.units import is_flux, is_spectral, parse_unit, split_label

Choice = str | Sequence[str | int | None]

_WAVELENGTH = r"(air|vac)?(wave?(len(gth)?s?|l|s)?|wl(en|s)?|wvl?|lam(b|b?da)?|λ)(air|vac)?|microns?|um|nm|angstroms?"
_WAVELENGTH += r"|wavenumber|freq(uency)?|spectral"
_FLUX = r"flux(es|density)?|flx?|flam|fnu|spec(trum)?|intensity|signal"
_DEPTH = r"depth|absorption|transmission|excess|transit"
_SIGMA = r"(fl?|flux|flam|fnu)?(err(or)?s?|unc(ert(aint(y|ies))?)?|sig(ma)?)(fl?|flux)?|noise|std(d?ev|err)?"
_ERRORS = {
    "sigma": _SIGMA + r"|sem|rms|σ|e|[de](fl?|flux|flam|fnu)",
    "variance": r"var(iance)?|cov(ar|ariance)?",
    "inverse variance": r"ivar|invvar",
    "snr": r"snr?|s2n",
}
_OTHER = r"sky|bkgd?|bg|background|sb|model|tell(uric)?|cont(inuum)?|fwhm|width|bin|delta|flags?|mask|dq|type"
_RESPELLINGS = {
    r"s/n|signal[\W_]*(to)?[\W_]*noise": "snr",
    r"(?<![a-z])f[\W_]*(lam(b?da)?|λ)(?![a-z])": "flam",
    r"(?<![a-z])f[\W_]*(nu|ν)(?![a-z])": "fnu",
    r"r_?p ?/? ?r_?(s|star|\*)\)?(\*\*|\^|_)?[2²]": " depth ",
    r"(?<![a-z])(log10|log|ln)(?=_?(lam|wav|wl|f))": r"\1 ",
    r"(?<![a-z])(rel|frac)(ative|tional)?(?=err|unc|sig|[\W_]|$)|(/|_over_)f(lux)?\b": " relative ",
}


class Roles(NamedTuple):
    wavelength: str
    flux: str
    error: str | None = None


def words(name: str) -> list[str]:
    """The words of a column's name, without its unit."""
    return split_words(split_label(name)[0])


@lru_cache(maxsize=1024)
def split_words(text: str) -> list[str]:
    """Lower-case words, with one spelling for F_lambda, F_nu and the like."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text[:200]).lower()
    for pattern, spelling in _RESPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return re.findall(r"[^\W_]+", text)


def error_kind(name: str) -> str | None:
    return next((kind for kind, pattern in _ERRORS.items() if _has(name, pattern)), None)


def is_wavelength_name(name: str) -> bool:
    return _has(name, _WAVELENGTH) and not (_has(name, _FLUX) or _has(name, _OTHER) or error_kind(name))


def is_flux_name(name: str) -> bool:
    return (_has(name, _FLUX) or _has(name, _DEPTH)) and not (_has(name, _OTHER) or error_kind(name))


def is_depth_name(name: str) -> bool:
    return _has(name, _DEPTH)


def logarithm_base(label: str) -> float | None:
    found = split_words(label)
    return np.e if "ln" in found else 10.0 if "log" in found or "log10" in found else None


def runs_one_way(values: np.ndarray) -> bool:
    """Whether the values are positive and rise or fall as wavelengths do, but for a few joins and padding."""
    usable = values[np.isfinite(values) & (values != 0)]
    steps = np.sign(np.diff(usable.astype(float)))
    return bool(steps.any() and np.mean(usable > 0) > 0.5 and abs(steps.sum()) >= 0.8 * np.abs(steps).sum())


def find_roles(contents: Contents, choice: Choice | None, notes: list[str]) -> tuple[Roles, np.ndarray, np.ndarray]:
    """The roles, chosen or detected, with the wavelengths and fluxes in the file's units."""
    roles = _chosen(contents.columns, choice) if choice else _detected(contents, notes)
    for name in roles:
        if name in contents.typos:
            raise InputError(f"The column {name} holds {contents.typos[name]!r}, which is not a number. Correct it.")
    if logarithm_base(contents.label(roles.flux)):
        raise InputError(f"The column {roles.flux} holds logarithms. Save the flux itself, and its error.")
    wavelength = contents.columns[roles.wavelength].astype(float)
    if base := logarithm_base(contents.label(roles.wavelength)):
        notes.append(f"The column {roles.wavelength} was read as logarithms to base {base:.4g}.")
    return roles, base**wavelength if base else wavelength, contents.columns[roles.flux].astype(float)


def _chosen(columns: Mapping[str, np.ndarray], choice: Choice) -> Roles:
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


def _detected(contents: Contents, notes: list[str]) -> Roles:
    """The roles that names and units show, or else, with a note, the order of two or three columns."""
    columns, last_comment = contents.columns, "".join(contents.comments[-1:])
    names = [name for name, column in columns.items() if not (len(columns) > 2 and _counts_rows(column))]
    plain = [name for name in names if not error_kind(name) and not _has(name, _OTHER)]
    unit = {name: parse_unit(contents.units.get(name, "")) for name in names}
    wavelengths = list(filter(is_wavelength_name, names)) or [name for name in plain if is_spectral(unit[name])]
    named, physical = list(filter(is_flux_name, names)), [name for name in names if is_flux(unit[name])]
    fluxes = named or [name for name in plain if name in physical]
    if any(map(error_kind, physical)):  # a flux and an error with units go before those without
        fluxes = [name for name in fluxes if name in physical] or fluxes
    wavelength, flux = min(wavelengths, key=lambda name: len(words(name)), default=None), _plainest(fluxes)
    if wavelength and flux:
        return Roles(wavelength, flux, _error_of(flux, names, columns))
    if not wavelength and all(name in named or error_kind(name) for name in names):
        raise InputError(f"The file has no wavelengths, only {', '.join(names)[:200]}. Add a column of them.")
    if not wavelength and not any(runs_one_way(columns[name]) for name in names):
        raise _question("No column is named or ordered as wavelengths are, so the file may have none.", columns)
    # A header whose labels could not be counted may still show that the order is not the usual one.
    mentioned = [word for word in split_words(last_comment) if is_flux_name(word) or error_kind(word)]
    fits_order = (
        len(names) in (2, 3)
        and (wavelengths == names[:1] or (not wavelengths and runs_one_way(columns[names[0]])))
        and fluxes in ([], names[1:2], names[1:])
        and {*names[:2]} <= {*plain}
        and not any(map(is_flux_name, names[2:]))
        and not (len(names) == 3 and np.ptp(columns[names[1]] * 1.0) == 0 < np.ptp(columns[names[2]] * 1.0))
        and not (len(mentioned) > 1 and error_kind(mentioned[0]))
    )
    if not fits_order:
        raise _question("It is not clear which columns hold the spectrum.", columns)
    roles = Roles(*names[:2], *(name for name in names[2:] if not _has(name, _OTHER)))
    described = ", ".join(f"{name} as {role}" for role, name in roles._asdict().items() if name)
    notes.append(f"The columns were taken in order: {described}.")
    return roles


def _error_of(flux: str, names: list[str], columns: Mapping[str, np.ndarray]) -> str | None:
    # A word that only another flux has marks that flux's error.
    foreign = {word for name in filter(is_flux_name, names) for word in words(name)} - {*words(flux), "flux"}
    own = [name for name in names if foreign.isdisjoint(words(name)) and not _has(name, f"{_OTHER}|{_WAVELENGTH}")]
    errors = next(filter(None, ([name for name in own if error_kind(name) == kind] for kind in _ERRORS)), [])
    error = _plainest(errors, ignoring=words(flux))
    if errors and not error:
        raise _question(f"More than one column may be the error of {flux}.", columns)
    return error


def _plainest(names: list[str], ignoring: Sequence[str] = ()) -> str | None:
    """The one name with the fewest other words: FLUX before FLUX_REDUCED."""
    lengths = [sum(word not in ignoring for word in words(name)) for name in names]
    return names[lengths.index(min(lengths))] if names and lengths.count(min(lengths)) == 1 else None


def _counts_rows(column: np.ndarray) -> bool:
    return len(column) > 5 and column[0] in (0, 1) and bool((np.diff(column.astype(float)) == 1).all())


@lru_cache(maxsize=4096)
def _has(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))


def _question(cause: str, columns: Mapping[str, np.ndarray]) -> MissingOptionError:
    listed = ", ".join(name[:40] for name in list(columns)[:20]) + (", ..." if len(columns) > 20 else "")
    return MissingOptionError(f"{cause} Choose the wavelength, flux and error among: {listed}.", "columns")

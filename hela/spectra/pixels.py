"""Errors and bad pixels in the spellings that only files have: variances, placeholder values and quality flags."""

import re

import numpy as np

from hela.errors import InputError
from hela.spectra.contents import Contents
from hela.spectra.questions import MissingOptionError
from hela.spectra.roles import Roles, error_kind, is_depth_name, split_words
from hela.spectra.spectrum import is_measured
from hela.spectra.units import is_depth, parse_unit

BAD_FLAGS = ("nonzero", "zero", "none")

_NINES = [9.99, 9.999, 99, 99.9, 99.99, 99.999, 999, 999.9, 999.99, 999.999, 9999, 9999.9, 9999.99, 99999, 999999]
_PLACEHOLDERS = np.array([1, 9, *_NINES], np.float32)
_HUGE = 1e20
_MARKS_BAD = r"(is_?)?(bad(_?pix(els?)?|_?mask|_?flag)?|bpm|ignored?|reject(ed)?|masked|flagged)"
_MARKS_GOOD = r"(is_?)?(good(_?pix(els?)?)?|valid|gpm)"
_FLAGS = re.compile(rf"(?i){_MARKS_BAD}|{_MARKS_GOOD}|((pix(el)?|flux|quality|q)[_ ]?)?(dq|qual(ity)?|flags?|mask)")


def sigma(contents: Contents, roles: Roles, flux: np.ndarray, notes: list[str]) -> np.ndarray:
    """The 1-sigma errors, in the flux's unit, from whatever the error column holds. NaN where there is none."""
    if roles.error is None:
        return np.full_like(flux, np.nan)
    values, kind = contents.columns[roles.error].astype(float), error_kind(roles.error)
    if kind == "variance" and "cov" in roles.error.lower():
        notes.append("The errors are the root of the covariance's diagonal. Correlations between pixels were left out.")
    if kind in ("variance", "inverse variance"):
        return np.sqrt(values if kind == "variance" else 1 / values)
    if kind == "snr":
        return np.where(values != 0, np.abs(flux / values), np.nan)
    unit, flux_unit = (parse_unit(contents.units.get(name, "")) for name in (roles.error, roles.flux))
    share = unit.to("") if unit is not None and is_depth(unit) else None
    # Beside a relative flux, a relative error is simply its error.
    own_words = set(split_words(contents.label(roles.error))).difference(split_words(contents.label(roles.flux)))
    if "relative" in own_words or (share and not is_depth(flux_unit) and not is_depth_name(roles.flux)):
        notes.append(f"The errors in the column {roles.error} were taken as relative to the flux.")
        return values * (share or 1) * np.abs(flux)
    if unit is None or flux_unit is None:
        return values * (share or 1)
    if not unit.is_equivalent(flux_unit):
        raise MissingOptionError("The flux and its error are in unlike units. Convert one, or leave it out.", "columns")
    return unit.to(flux_unit, values)


def usable(wavelength: np.ndarray, flux: np.ndarray, error: np.ndarray, notes: list[str]) -> np.ndarray:
    has_flux = is_measured(wavelength, flux, error)
    is_placeholder = _placeholders(flux, flux, error) | (_placeholders(error, flux, error) & (error > 0))
    if (has_flux & ~is_placeholder).sum() < 2:
        raise InputError(f"Fewer than two of its {len(flux):,} pixels are usable: the rest are NaN, zero or flagged.")
    if count := (has_flux & is_placeholder).sum():
        notes.append(f"{count:,} pixels with a placeholder value, such as -999, were dropped.")
    return has_flux & ~is_placeholder


def _placeholders(values: np.ndarray, flux: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Where values such as -999 or 1e30 stand for "no measurement": they lie far outside the flux, or lack an error."""
    suspect = _is_round(values)
    if not suspect.any():
        return suspect
    others = np.abs(flux[~_is_round(flux) & np.isfinite(flux) & (flux != 0)])
    if not len(others):
        return suspect & ((values < -1) | (values > _HUGE))
    is_unsupported = (values < -1) & (error <= 0)
    return suspect & (is_unsupported | (np.abs(values) > np.where(values < 0, 5, 50) * np.percentile(others, 95)))


def flag_columns(contents: Contents) -> list[str]:
    return list(contents.bad or filter(_FLAGS.fullmatch, contents.columns))


def flagged(contents: Contents, roles: Roles, bad_flags: str | None, notes: list[str]) -> np.ndarray:
    """The pixels that flags mark as bad: by the user's rule, the instrument's, or that of the column's name."""
    if bad_flags not in (None, *BAD_FLAGS):
        raise MissingOptionError(f"{bad_flags!r} is no rule for flags. Give {', '.join(BAD_FLAGS)}.", "bad_flags")
    dropped = np.zeros(contents.rows, bool)
    for name in flag_columns(contents):
        aperture = re.search(r"_\d+$", name)
        if name in roles or bad_flags == "none" or (aperture and not roles.flux.endswith(aperture[0])):
            continue
        flags = np.nan_to_num(contents.columns[name].astype(float))
        if bad_flags:
            bad = flags == 0 if bad_flags == "zero" else flags != 0
        else:
            bad = contents.bad[name] if name in contents.bad else _bad_by_name(name, flags)
        if bad.any():
            notes.append(f"{bad.sum():,} pixels that the column {name} marks as bad were dropped.")
        dropped |= bad
    return dropped


def _bad_by_name(name: str, flags: np.ndarray) -> np.ndarray:
    if re.fullmatch(_MARKS_GOOD, name.lower()):
        return flags == 0
    is_switch = "flag" in name.lower() and flags.min() == 0 and flags.max() == 1
    if re.fullmatch(_MARKS_BAD, name.lower()) or is_switch or not flags.any():
        return flags != 0
    raise MissingOptionError(
        f"The column {name} is non-zero on {np.count_nonzero(flags):,} of {len(flags):,} pixels, and instruments "
        "differ on what that means. Say which flags mark bad pixels: nonzero, zero or none.",
        "bad_flags",
    )


def _is_round(values: np.ndarray) -> np.ndarray:
    size = np.abs(values)
    is_round = size >= 1
    is_round[is_round] = np.isin(size[is_round].astype(np.float32), _PLACEHOLDERS) | (size[is_round] >= _HUGE)
    return is_round

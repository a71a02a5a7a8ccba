"""Bad pixels in the spellings that only files have: placeholder values and quality flags."""

from collections.abc import Collection, Mapping

import numpy as np

from hela.spectra.roles import error_kind

_NINES = [9.99, 9.999, 99, 99.9, 99.99, 99.999, 999, 999.9, 999.99, 999.999, 9999, 9999.9, 9999.99, 99999, 999999]
_PLACEHOLDERS = np.array([1, 9, *_NINES], np.float32)
_HUGE = 1e20
_FLAGS = ("dq", "qual", "quality", "flag", "flags", "mask", "bad", "badpix", "bpm", "good")
_DO_NOT_USE = 1  # JWST's bit; the other bits of DQ only describe a pixel


def placeholders(values: np.ndarray, flux: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Where values such as -999 or 1e30 stand for "no measurement": they lie far outside the flux, or lack an error."""
    suspect = _is_round(values)
    if not suspect.any():
        return suspect
    others = np.abs(flux[~_is_round(flux) & np.isfinite(flux) & (flux != 0)])
    if not len(others):
        return suspect & ((values < -1) | (values > _HUGE))
    is_unsupported = (values < -1) & (error <= 0)
    return suspect & (is_unsupported | (np.abs(values) > np.where(values < 0, 5, 50) * np.percentile(others, 95)))


def flagged(columns: Mapping[str, np.ndarray], used: Collection[str | None]) -> tuple[np.ndarray | bool, list[str]]:
    """The pixels that a quality column marks as bad, and a note that says so."""
    for name, column in columns.items():
        if name.lower() not in _FLAGS or name in used:
            continue
        flags = np.nan_to_num(column.astype(float))
        bad = flags % 2 == _DO_NOT_USE if name.lower() == "dq" else flags != 0
        # Pipelines disagree on whether a mask marks the good pixels or the bad ones.
        if name.lower() == "good" or (name.lower() == "mask" and bad.mean() > 0.5 and not bad.all()):
            bad = ~bad
        elif bad.all() and name.lower() not in ("dq", "bad"):
            return False, [f"The column {name} is set on every pixel, so it was not taken as a mark of bad ones."]
        return bad, [f"{bad.sum():,} pixels that the column {name} marks as bad were dropped."] if bad.any() else []
    return False, []


def as_sigma(name: str, values: np.ndarray, flux: np.ndarray) -> np.ndarray:
    """The 1-sigma error, from a column that may hold a variance, its inverse or a signal-to-noise ratio."""
    match error_kind(name):
        case "variance":
            return np.sqrt(values)
        case "inverse variance":
            return 1 / np.sqrt(values)
        case "snr":
            return np.where(values != 0, np.abs(flux / values), np.nan)
    return values


def _is_round(values: np.ndarray) -> np.ndarray:
    size = np.abs(values)
    is_round = size >= 1
    is_round[is_round] = np.isin(size[is_round].astype(np.float32), _PLACEHOLDERS) | (size[is_round] >= _HUGE)
    return is_round

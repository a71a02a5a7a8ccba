"""Pixels that would only mislead a dwarf's retrieval: those that weigh nothing, and hot ones."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WIDEST = 3  # pixels side by side that can be hot, or can be kept from setting the peak
WEIGHTLESS = 3  # times the spectrum's peak
NOISY = 20  # times the median error: such a pixel, as at an edge or in a telluric band, does not set the peak
_AROUND = np.arange(-12, 12)


def has_weight(flux: np.ndarray, error: np.ndarray) -> np.ndarray:
    """False where the error is far above any flux that was measured, so that the pixel can tell nothing."""
    return error < WEIGHTLESS * _peak(flux, error)


def is_hot(flux: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Far above its neighbours, or far below zero, beside its error, the peak and the steps between nearby pixels.

    An absorption line never counts, however deep.
    """
    excess = np.maximum(flux - _running_median(flux), -flux)
    hot = excess > np.maximum(5 * error, 0.3 * _peak(flux, error))
    near = np.clip(np.flatnonzero(hot)[:, None] + _AROUND, 0, len(flux) - 2)
    hot[hot] = excess[hot] > 20 * np.median(np.abs(np.diff(flux))[near], axis=1)
    return hot & (hot.mean() < 0.05)  # more are the spectrum's own


def _peak(flux: np.ndarray, error: np.ndarray) -> float:
    is_measured = (np.abs(flux) > 3 * error) & (error < NOISY * np.median(error))
    measured = _running_median(np.where(is_measured, np.abs(flux), 0))
    return max(measured.max(), 10 * np.quantile(error, 0.1))


def _running_median(values: np.ndarray) -> np.ndarray:
    """Near an end it is that of the first or last full window."""
    if len(values) <= 2 * WIDEST:
        return values
    return np.pad(np.sort(sliding_window_view(values, 2 * WIDEST + 1))[:, WIDEST], WIDEST, "edge")

"""Binning and blurring, as sparse matrices that act on a flux vector."""

import numpy as np
from scipy import sparse

FWHM_PER_SIGMA = 2 * np.sqrt(2 * np.log(2))
GAP = 1.8
"""A step this many times as long as the steps beside it has lost a pixel."""


def pixel_edges(wavelength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper edge of each pixel: midway to its neighbour, but not into a gap."""
    step = np.diff(wavelength)
    padded = np.pad(step, 2, mode="reflect" if len(step) > 2 else "edge")
    usual = np.median(np.lib.stride_tricks.sliding_window_view(padded, 5), axis=1)
    half = np.where(step > GAP * usual, usual, step) / 2
    return wavelength - np.r_[half[0], half], wavelength + np.r_[half, half[-1]]


def bin_matrix(wavelength: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> sparse.csr_array:
    """(bins, samples): the mean over each bin of the flux that runs straight between the samples. It conserves flux.

    A bin that sticks out beyond the samples averages over the part that they cover.
    """
    lower, upper = np.clip([lower, upper], wavelength[0], wavelength[-1])
    first = np.searchsorted(wavelength, lower, side="right") - 1
    row, segment = _spans(first, np.searchsorted(wavelength, upper))
    left, right = wavelength[segment], wavelength[segment + 1]
    start, stop = np.maximum(lower[row], left), np.minimum(upper[row], right)
    share = (stop - start) / (upper - lower)[row]
    toward_right = ((start + stop) / 2 - left) / (right - left)
    weights = np.r_[share * (1 - toward_right), share * toward_right]
    return sparse.csr_array((weights, (np.r_[row, row], np.r_[segment, segment + 1])), (len(lower), len(wavelength)))


def blur_matrix(wavelength: np.ndarray, width: np.ndarray, fwhm: np.ndarray) -> sparse.csr_array:
    """(pixels, pixels): a Gaussian blur of `fwhm` (0 for none) over pixels of `width`. A flat spectrum stays flat."""
    sigma = fwhm / FWHM_PER_SIGMA
    row, column = _spans(
        np.searchsorted(wavelength, wavelength - 4 * sigma),
        np.searchsorted(wavelength, wavelength + 4 * sigma, "right"),
    )
    offset = (wavelength[column] - wavelength[row]) / np.where(sigma > 0, sigma, 1)[row]
    return averaging_matrix(np.exp(-0.5 * offset**2) * width[column], row, column)


def averaging_matrix(weights: np.ndarray, row: np.ndarray, column: np.ndarray) -> sparse.csr_array:
    """The sparse matrix of these entries, with each row scaled to sum to 1."""
    return sparse.csr_array((weights / np.bincount(row, weights)[row], (row, column)))


def _spans(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair (i, j) with start[i] <= j < stop[i]."""
    length = stop - start
    row = np.repeat(np.arange(len(start)), length)
    return row, np.arange(len(row)) + (start - (np.cumsum(length) - length))[row]

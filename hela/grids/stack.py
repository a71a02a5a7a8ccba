"""Models gathered one by one and put on common wavelengths, with only the final array in memory."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import IO

import numpy as np

from hela.errors import InputError
from hela.grids.members import TooLargeError
from hela.hdf5 import MAX_BYTES
from hela.spectra.resampling import bin_matrix, pixel_edges

MAX_FLUX_BYTES = 0.95 * MAX_BYTES
MAX_BAD_FRACTION = 0.05
RANGE_TOLERANCE = 1.02


@dataclass(frozen=True)
class Model:
    wavelength: np.ndarray
    flux: np.ndarray
    repaired: int
    """How many negative or non-finite fluxes were replaced from the points beside them."""


def clean(
    wavelength: np.ndarray, flux: np.ndarray, wavelength_range: tuple[float, float] | None, sampling: float | None
) -> Model:
    """A spectrum sorted, cut to the range, repaired, and binned to `sampling` = wavelength / step if that is given."""
    low, high = wavelength_range or (0, np.inf)
    inside = np.isfinite(wavelength) & (wavelength > 0) & (wavelength >= low) & (wavelength <= high)
    wavelength, flux = wavelength[inside], flux[inside]
    good = (flux >= 0) & (flux < np.finfo(np.float32).max)
    if len(flux) and good.mean() < 1 - MAX_BAD_FRACTION:
        raise InputError(f"{1 - good.mean():.0%} of its fluxes are negative or not finite")
    if not (good.all() and (np.diff(wavelength) > 0).all()):
        wavelength, point = np.unique(wavelength, return_inverse=True)
        total, count = np.bincount(point, np.where(good, flux, 0)), np.bincount(point, good)
        known = count > 0
        flux = np.interp(wavelength, wavelength[known], total[known] / count[known])
    if sampling and len(wavelength) > 1:
        # One lattice serves every model, so that they need no second resampling.
        first, last = sampling * np.log(wavelength[[0, -1]])
        if last - first > MAX_FLUX_BYTES / 400:
            raise TooLargeError(f"A sampling of {sampling:g} gives {last - first:,.0f} points a model. Lower it.")
        steps = np.arange(np.ceil(first + 0.5), np.floor(last - 0.5) + 1)
        flux = bin_matrix(wavelength, np.exp((steps - 0.5) / sampling), np.exp((steps + 0.5) / sampling)) @ flux
        wavelength = np.exp(steps / sampling)
    if len(wavelength) < 2:
        raise InputError("it has fewer than 2 points" + (f" in {low:g}-{high:g} um" if wavelength_range else ""))
    flux = flux.astype(np.float32)
    if not flux.any():
        raise InputError("its flux is zero everywhere")
    return Model(wavelength, flux, int((~good).sum()))


@dataclass(frozen=True)
class _Axis:
    offset: int
    points: int
    start: float
    stop: float


class Stack:
    """Keeps models in an open scratch file until all are known."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._axes: dict[bytes, _Axis] = {}
        self._models: list[tuple[_Axis, int]] = []
        self._flux_bytes = 0

    def add(self, model: Model) -> None:
        self._flux_bytes += model.flux.nbytes
        _check_size(self._flux_bytes)
        wavelength = np.ascontiguousarray(model.wavelength)
        key = hashlib.sha256(wavelength.data).digest()
        if key not in self._axes:
            self._axes[key] = _Axis(self._write(wavelength), len(wavelength), wavelength[0], wavelength[-1])
        self._models.append((self._axes[key], self._write(model.flux)))

    def short(self) -> np.ndarray:
        """Which models lack part of the range that three quarters of them cover, as a file that is cut off does."""
        start, stop = np.array([(axis.start, axis.stop) for axis, _ in self._models]).T
        return (start > np.quantile(start, 0.75, method="inverted_cdf") * RANGE_TOLERANCE) | (
            -stop > np.quantile(-stop, 0.75, method="inverted_cdf") / RANGE_TOLERANCE
        )

    def assemble(self, rows: list[int]) -> tuple[np.ndarray, np.ndarray, int]:
        """The wavelengths, these models' fluxes on them, and how many had to be resampled.

        The wavelengths are the most common ones (of several, those of median length), where all the models overlap.
        """
        counts = Counter(self._models[row][0] for row in rows)
        most = max(counts.values())
        commonest = sorted((axis for axis in counts if counts[axis] == most), key=lambda axis: axis.points)
        common = self._read(commonest[len(commonest) // 2].offset)
        start, stop = max(axis.start for axis in counts), min(axis.stop for axis in counts)
        common = common[(common >= start * (1 - 1e-7)) & (common <= stop * (1 + 1e-7))]
        if len(common) < 2:
            raise InputError("The models have no wavelengths in common. Check their units, or import them apart.")
        _check_size(4 * len(rows) * len(common))

        flux = np.empty((len(rows), len(common)), np.float32)
        current, matrix, same, resampled = None, None, slice(0), 0
        for index, row in enumerate(rows):
            axis, offset = self._models[row]
            if axis != current:
                current, own = axis, self._read(axis.offset)
                first = int(np.searchsorted(own, common[0] * (1 - 1e-7)))
                same = slice(first, first + len(common))
                matches = len(own[same]) == len(common) and np.allclose(own[same], common, rtol=1e-7, atol=0)
                matrix = None if matches else bin_matrix(own, *pixel_edges(common))
            flux[index] = self._read(offset)[same] if matrix is None else matrix @ self._read(offset)
            resampled += matrix is not None
        return common, flux, resampled

    def _write(self, array: np.ndarray) -> int:
        offset = self._scratch.tell()
        # Not np.save, which reports a full disk without its error number.
        np.lib.format.write_array_header_1_0(self._scratch, np.lib.format.header_data_from_array_1_0(array))
        self._scratch.write(array.data)
        return offset

    def _read(self, offset: int) -> np.ndarray:
        self._scratch.seek(offset)
        return np.lib.format.read_array(self._scratch)


def _check_size(flux_bytes: int) -> None:
    if flux_bytes > MAX_FLUX_BYTES:
        raise TooLargeError(
            f"The grid would pass the limit of {MAX_FLUX_BYTES / 1e9:g} GB. Shrink it with --range or --sampling."
        )

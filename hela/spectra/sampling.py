"""The points on which a spectrum and models are compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hela.errors import InputError
from hela.spectra.resampling import averaging_matrix, bin_matrix, blur_matrix, pixel_edges
from hela.spectra.spectrum import Spectrum

MOST_POINTS = 800
"""A spectrum with more pixels is binned to about this many: model error, not noise, then limits what they can tell."""
FEWEST_POINTS = 5

Span = tuple[float, float]


def unmasked(wavelength: np.ndarray, wavelength_range: Span | None, masks: Sequence[Span]) -> np.ndarray:
    """Which pixels lie in the range and under no mask."""
    low, high = wavelength_range or (0, np.inf)
    kept = (wavelength >= low) & (wavelength <= high)
    if not kept.any():
        raise InputError(
            f"The range {low:g}-{high:g} um misses the spectrum, which covers "
            f"{wavelength[0]:.3g}-{wavelength[-1]:.3g} um. Choose a range inside it, in um."
        )
    for start, stop in masks:
        kept &= (wavelength < start) | (wavelength > stop)
    if not kept.any():
        raise InputError("The masks cover every pixel in the range. Remove or narrow a mask.")
    return kept


def pixels_in_use(spectrum: Spectrum, span: Span | None, masks: Sequence[Span]) -> tuple[np.ndarray, list[str]]:
    """Which pixels are unmasked and have any weight, and notes. A mask that covers no pixel is refused."""
    wavelength, notes = spectrum.wavelength, []
    extent = f"{wavelength[0]:.4g}-{wavelength[-1]:.4g} um"
    if idle := [mask for mask in masks if not covers_a_pixel(mask, wavelength)]:
        raise InputError(
            f"The mask {idle[0][0]:g}-{idle[0][1]:g} um covers no pixel of {spectrum.name}, which spans {extent}. "
            "Give it in um, widen it, or remove it."
        )
    kept, has_weight = unmasked(wavelength, span, masks), spectrum.has_weight
    if span and (span[0] < 0.99 * wavelength[0] or span[1] > 1.01 * wavelength[-1]):
        notes.append(f"The range {span[0]:g}-{span[1]:g} um was cut to the spectrum, which spans {extent}.")
    if count := np.count_nonzero(kept & ~has_weight):
        notes.append(f"Pixels whose error is far above any measured flux weigh nothing, so {count:,} were left out.")
    if len(hot := wavelength[kept & has_weight & spectrum.is_hot]):
        places = ", ".join(dict.fromkeys(f"{each:.3f}" for each in hot[:6])) + " and more" * (len(hot) > 6)
        notes.append(f"Hot pixels were left out, at {places} um: they stand far out from their neighbours.")
    return kept & spectrum.is_sound, notes


def covers_a_pixel(mask: Span, wavelength: np.ndarray) -> bool:
    return bool(((wavelength >= mask[0]) & (wavelength <= mask[1])).any())


def positions_of(pixels: np.ndarray, wavelength: np.ndarray, tolerance: Any, name: str) -> np.ndarray:
    """The index of each of `pixels` in the `wavelength` of the spectrum `name`."""
    at = np.minimum(np.searchsorted(wavelength, pixels - tolerance), len(wavelength) - 1)
    if (np.abs(wavelength[at] - pixels) > tolerance).any():
        raise InputError(f"{name} is not on the pixels that this retriever was trained for. Train one on it.")
    return at


@dataclass(frozen=True, eq=False)
class Sampling:
    """The pixels in use, binned into points and blurred to the coarsest known resolution."""

    pixels: np.ndarray
    """The vacuum wavelengths of the pixels in use."""
    lower: np.ndarray
    upper: np.ndarray
    point_of: np.ndarray
    """The point that each pixel goes into."""
    resolution: float | None
    """Of the data. Where it is unknown, nothing is blurred."""
    common_fwhm: np.ndarray | None
    """At each point, um."""

    @classmethod
    def of(cls, spectrum: Spectrum, kept: np.ndarray, blurs: Sequence[tuple[np.ndarray, np.ndarray]]) -> "Sampling":
        """For the `kept` pixels, and models whose blurs are these pairs of wavelength and FWHM."""
        if kept.sum() < FEWEST_POINTS:
            raise InputError(f"Only {kept.sum()} pixels are left to fit. Widen the range or remove a mask.")
        pixels, lower, upper = np.array([spectrum.vacuum_wavelength, *pixel_edges(spectrum.vacuum_wavelength)])[:, kept]
        point_of = np.arange(len(pixels))
        if len(pixels) > MOST_POINTS:
            # Equal steps in ln wavelength over what is covered, and a new point after each gap that is as wide as one.
            covered = np.cumsum(np.log(upper / lower))
            step = covered[-1] / MOST_POINTS * (1 + 1e-9)
            point_of = np.r_[0, np.cumsum((np.diff(covered // step) > 0) | (np.log(lower[1:] / upper[:-1]) > step))]
        if spectrum.resolution is None:
            return cls(pixels, lower, upper, point_of, None, None)
        centres = np.bincount(point_of, pixels) / np.bincount(point_of)
        common = np.max([centres / spectrum.resolution, *(np.interp(centres, *each) for each in blurs)], axis=0)
        return cls(pixels, lower, upper, point_of, spectrum.resolution, common)

    @cached_property
    def centres(self) -> np.ndarray:
        return self.binning @ self.pixels

    @cached_property
    def wavelength(self) -> np.ndarray:
        """Of each point. Beside a gap the blur is one-sided and shifts it, so models are read at the shifted place."""
        return self.blur @ self.centres

    @cached_property
    def segment(self) -> np.ndarray:
        """Numbers the unbroken runs of points."""
        gap = self.lower[self._first[1:]] - self.upper[self._first[1:] - 1]
        return np.r_[0, np.cumsum(gap > 1.5 * self._width[1:])]

    @cached_property
    def binning(self) -> sparse.csr_array:
        """(points, pixels)"""
        return averaging_matrix(self.upper - self.lower, self.point_of, np.arange(len(self.pixels)))

    @cached_property
    def blur(self) -> sparse.csr_array:
        """(points, points): what binned data, and so their noise, go through. No masked pixel enters it."""
        return blur_matrix(self.centres, self._width, self._extra_blur(None))

    def binned(self, spectrum: Spectrum) -> np.ndarray:
        """(2, points): flux and error before the blur, while the errors are still independent."""
        at = positions_of(self.pixels, spectrum.vacuum_wavelength, 0.05 * (self.upper - self.lower), spectrum.name)
        columns, shares = np.array([spectrum.flux[at], spectrum.error[at]]), self.binning.data
        if len(at) == self.binning.shape[0]:
            return columns
        return np.array([self.binning @ columns[0], np.hypot.reduceat(shares * columns[1], self._first)])

    def models(self, wavelength: np.ndarray, flux: np.ndarray, fwhm: np.ndarray | None) -> np.ndarray:
        """(models, points) from `flux` (models, wavelengths). Models of unknown blur are taken to match the data."""
        shift = (self.wavelength - self.centres)[self.point_of]
        matrix = self.binning @ bin_matrix(wavelength, self.lower + shift, self.upper + shift)
        extra = self._extra_blur(None if fwhm is None else np.interp(self.centres, wavelength, fwhm))
        if extra.any():
            lower, upper = pixel_edges(wavelength)
            is_read = matrix.sum(axis=0) > 0
            matrix = matrix @ blur_matrix(
                wavelength, upper - lower, np.interp(wavelength, self.centres, extra) * is_read
            )
        return (matrix.astype(np.float32) @ flux.T).T

    def _extra_blur(self, fwhm: np.ndarray | None) -> np.ndarray:
        """What takes `fwhm`, or else the data's own, to the common one."""
        if self.resolution is None or self.common_fwhm is None:
            return np.zeros(len(self._first))
        own = self.centres / self.resolution if fwhm is None else fwhm
        return np.where(self.common_fwhm > 1.001 * own, np.sqrt(np.abs(self.common_fwhm**2 - own**2)), 0)

    @cached_property
    def _first(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.point_of, prepend=-1))

    @cached_property
    def _width(self) -> np.ndarray:
        return np.bincount(self.point_of, self.upper - self.lower)

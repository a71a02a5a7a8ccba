"""An observed spectrum, cleaned of bad pixels."""

import hashlib
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import astropy.units as u
import numpy as np

from hela.errors import InputError
from hela.spectra import outliers
from hela.spectra.photometry import Magnitudes, band_name, calibration_scale, colour_misfit, covered_bands
from hela.spectra.units import FLUX_UNIT, is_depth

_POOR_COLOURS = 16.0  # chi-square


class Calibration(NamedTuple):
    """The magnitudes that a flux was scaled to, and the pixels that this was done on. Masks have it done again."""

    magnitudes: Magnitudes
    wavelength: np.ndarray
    flux: np.ndarray
    error: np.ndarray


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Flux density with its 1-sigma error, on ascending wavelengths.

    Takes Quantities, or plain arrays in um and W m-2 um-1, and keeps plain arrays in those units. Pixels without a
    measurement are dropped, repeated wavelengths are averaged, and a missing error is taken from the neighbours.
    """

    wavelength: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    _: KW_ONLY
    calibrated: bool = True
    """False where the flux has no absolute scale: a normalised F_lambda, or a transit depth."""
    calibration_error: float = 0.0
    """Fractional 1-sigma error of the flux scale."""
    calibration: Calibration | None = None
    resolution: float | None = None
    """Resolving power, wavelength / FWHM."""
    medium: Literal["air", "vacuum"] | None = None
    name: str = "spectrum"
    notes: tuple[str, ...] = ()
    """What was guessed or assumed in reading it. Every result repeats them."""

    def __post_init__(self) -> None:
        if self.resolution is not None and not 0 < self.resolution < np.inf:
            raise InputError(f"The resolving power must be positive, not {self.resolution}.")
        if is_depth(getattr(self.flux, "unit", None)):
            object.__setattr__(self, "calibrated", False)
        columns = _clean(*_plain_arrays(self.wavelength, self.flux, self.error))
        for name, column in zip(("wavelength", "flux", "error"), columns, strict=True):
            object.__setattr__(self, name, column)

    def __len__(self) -> int:
        return len(self.wavelength)

    @property
    def magnitudes(self) -> Magnitudes:
        """Those that the flux was calibrated on."""
        return self.calibration.magnitudes if self.calibration else {}

    @property
    def vacuum_wavelength(self) -> np.ndarray:
        return air_to_vacuum(self.wavelength) if self.medium == "air" else self.wavelength

    @cached_property
    def has_weight(self) -> np.ndarray:
        return outliers.has_weight(self.flux, self.error)

    @cached_property
    def is_hot(self) -> np.ndarray:
        return outliers.is_hot(self.flux, self.error)

    @property
    def is_sound(self) -> np.ndarray:
        return self.has_weight & ~self.is_hot

    @property
    def fingerprint(self) -> str:
        columns = np.array([self.wavelength, self.flux, self.error])
        return hashlib.sha256(columns.tobytes() + str(self.medium).encode()).hexdigest()

    def only(self, pixels: np.ndarray) -> "Spectrum":
        """With the pixels that these indices or booleans select."""
        if len(wavelength := self.wavelength[pixels]) == len(self):
            return self
        return replace(self, wavelength=wavelength, flux=self.flux[pixels], error=self.error[pixels])

    def calibrate(self, **magnitudes: tuple[float, float]) -> "Spectrum":
        """Scale the flux to 2MASS magnitudes, each with its error: `calibrate(J=(15.32, 0.05), Ks=(15.24, 0.16))`.

        A band that the spectrum does not cover is left out, with a note.
        """
        wavelength, flux, sigma = np.array([self.wavelength, self.flux, self.error])[:, self.is_sound]
        bands = covered_bands(wavelength, magnitudes)
        scale, error = calibration_scale(wavelength, flux, sigma, bands or magnitudes)
        notes = [f"The flux was calibrated on 2MASS {', '.join(bands)}, to {error / scale:.1%}."]
        if unused := [band for band in map(band_name, magnitudes) if band not in bands]:
            notes.append(f"The spectrum does not cover 2MASS {', '.join(unused)}, which was not used.")
        if colour_misfit(wavelength, flux, bands) > _POOR_COLOURS:
            notes.append("The spectrum's colours disagree with the magnitudes. Check those, and the flux unit.")
        return replace(
            self,
            flux=self.flux * scale,
            error=self.error * scale,
            calibrated=True,
            calibration_error=error / scale,
            calibration=Calibration(bands, wavelength, flux * scale, sigma * scale),
            notes=(*self.notes, *notes),
        )


def require_spectrum(given: Any) -> Spectrum:
    if not isinstance(given, Spectrum):
        raise InputError(f"A retrieval takes a Spectrum, not {given!r:.60}. Read a file with hela.read_spectrum.")
    return given


def air_to_vacuum(wavelength: np.ndarray) -> np.ndarray:
    """In um, by Edlen's (1966) refractive index of standard air."""
    vacuum = wavelength
    for _ in range(2):  # the index is a function of the vacuum wavelength
        vacuum = wavelength * (1 + 8.34213e-5 + 2.40603e-2 / (130 - vacuum**-2) + 1.5997e-4 / (38.9 - vacuum**-2))
    return vacuum


def _plain_arrays(wavelength: Any, flux: Any, error: Any) -> list[np.ndarray]:
    if not (np.ndim(wavelength) == 1 and np.shape(wavelength) == np.shape(flux) == np.shape(error)):
        raise InputError("Wavelength, flux and error must be one-dimensional and of one length.")
    try:
        microns = u.Quantity(_filled(wavelength), getattr(wavelength, "unit", None) or u.um).to(u.um, u.spectral())
        flux_unit = getattr(flux, "unit", None) or FLUX_UNIT
        target, density = (u.one, []) if is_depth(flux_unit) else (FLUX_UNIT, u.spectral_density(microns))
        with np.errstate(all="ignore"):
            return [microns.value] + [
                (getattr(column, "unit", None) or flux_unit).to(target, _filled(column), density)
                for column in (flux, error)
            ]
    except u.UnitsError as problem:
        raise InputError(f"These units do not describe a spectrum: {problem}.") from None


def _filled(column: Any) -> np.ndarray:
    return np.where(
        getattr(column, "mask", False) if hasattr(column, "filled") else False, np.nan, np.asarray(column, float)
    )


def is_measured(wavelength: np.ndarray, flux: np.ndarray, error: np.ndarray) -> np.ndarray:
    """False for NaN, for zero padding, and for an error of +inf, which says that a pixel has no weight."""
    is_padding = (flux == 0) & ~(error > 0)
    return np.isfinite(wavelength) & (wavelength > 0) & np.isfinite(flux) & ~is_padding & (error != np.inf)


def _clean(wavelength: np.ndarray, flux: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    has_error = np.isfinite(error) & (error > 0)
    measured = is_measured(wavelength, flux, error)
    if not (measured.all() and (wavelength[1:] >= wavelength[:-1]).all()):
        order = np.flatnonzero(measured)[np.argsort(wavelength[measured], kind="stable")]
        wavelength, flux, error, has_error = wavelength[order], flux[order], error[order], has_error[order]
    is_new = np.diff(wavelength, prepend=0) > 0
    unique = wavelength[is_new]
    if len(unique) < 2:
        raise InputError("The spectrum has fewer than two usable pixels. Check that its flux is not all NaN or zero.")
    if not has_error.any():
        raise InputError("The spectrum has no usable errors. Give a signal-to-noise ratio instead.")
    # Reductions often blank the error of every negative flux: dropping those pixels would bias faint bands upward.
    if not has_error.all():
        error[~has_error] = np.interp(wavelength[~has_error], wavelength[has_error], error[has_error])
    if len(unique) == len(wavelength):
        return wavelength, flux, error
    pixel, smallest = np.cumsum(is_new) - 1, np.minimum.reduceat(error, np.flatnonzero(is_new))
    weight = (smallest[pixel] / error) ** 2  # at most 1, so that no product overflows
    total = np.bincount(pixel, weight)
    return unique, np.bincount(pixel, weight / total[pixel] * flux), smallest / np.sqrt(total)

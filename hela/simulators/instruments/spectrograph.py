"""A dwarf's spectrum as a data vector: its pixels in use, binned, blurred and scaled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hela.errors import InputError
from hela.request import DwarfRequest
from hela.simulators.effects.dilution import STANDARD_DISTANCE
from hela.simulators.instruments.flux_scale import check_flux_scale, recalibration
from hela.simulators.instruments.likeness import NOISIEST_POINT, SCALE_ERROR_FLOOR, require_alike
from hela.simulators.parameter import power_of_ten
from hela.simulators.parts import Axis, Instrument
from hela.spectra.sampling import Sampling, pixels_in_use
from hela.spectra.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Spectrograph(Instrument):
    """Data are the flux in multiples of `unit` or, with no distance, a shape whose rms is 1."""

    sampling: Sampling
    flux: np.ndarray  # (points,) of the spectrum that it was made for, before the blur
    error: np.ndarray
    scale_error: float  # fractional, from the calibration and the distance
    distance: float | None
    unit: float  # W m-2 um-1
    recalibration: float  # the factor on the spectrum's flux as it was given
    calibration_error: float  # of the spectrum as it was given
    notes: tuple[str, ...]

    @classmethod
    def of(cls, spectrum: Spectrum, request: DwarfRequest) -> Self:
        """For a request whose grids are loaded."""
        if request.distance and not spectrum.calibrated:
            raise InputError(
                f"The flux of {spectrum.name} is not calibrated, so the distance cannot be used. Give a 2MASS "
                "magnitude as well, or leave the distance out to fit the shape alone."
            )
        kept, notes = _modelled_pixels(spectrum, request)
        blurs = [(grid.wavelength, grid.fwhm) for grid in request.grids if grid.fwhm is not None]
        if request.model_error == "empirical":  # which holds the coarser grid's blur, so the alkali lines can stay
            blurs = [min(blurs, key=lambda blur: blur[1].max())]
        sampling = Sampling.of(spectrum, kept, blurs)
        factor, scale_error, calibration_notes = _flux_scale(spectrum, request)
        flux, error = factor * sampling.binned(spectrum)
        if not flux.any():
            raise InputError("The flux is zero at every pixel in use. Check the flux column and the range.")
        if len(flux) < kept.sum():
            notes.append(f"The {kept.sum():,} pixels were binned into {len(flux)} points.")
        if request.distance and request.check_flux_scale:
            check_flux_scale(sampling.pixels, factor * spectrum.flux[kept], request)
        peak = np.abs(flux).max()
        unit = float(
            10 ** np.floor(np.log10(peak)) if request.distance else peak * rms(flux / peak, rms_weights(flux, error))[0]
        )
        scale = scale_error, request.distance, unit, factor, spectrum.calibration_error
        return cls(sampling, flux / unit, error / unit, *scale, (*notes, *calibration_notes))

    @cached_property
    def axis(self) -> Axis:  # type: ignore[override]
        data_label = f"Flux ({power_of_ten(self.unit)} W m⁻² µm⁻¹)" if self.distance else "Flux / rms"
        return Axis(self.sampling.wavelength, "Wavelength (µm)", data_label, self.sampling.segment, is_wavelength=True)

    @property
    def is_shape(self) -> bool:  # type: ignore[override]
        return self.distance is None

    @cached_property
    def weights(self) -> np.ndarray:
        """(points,) for a spectrum's mean and rms."""
        return rms_weights(self.flux, self.error)

    def __call__(self, flux: np.ndarray) -> np.ndarray:
        if self.distance:
            return flux * np.float32((STANDARD_DISTANCE / self.distance) ** 2 / self.unit)
        return self.normalised(flux / flux.max(axis=1, keepdims=True))

    def normalised(self, data: np.ndarray) -> np.ndarray:
        if self.is_shape:
            flux = data[..., : len(self.weights)]
            flux /= rms(flux, self.weights.astype(data.dtype))
        return data

    def observe(self, spectrum: Spectrum, request: DwarfRequest, has_distance: bool) -> tuple[Self, np.ndarray]:
        if bool(request.distance) != bool(self.distance):
            raise InputError("This retriever fits the shape alone. Leave the distance out, or train one with it.")
        if self.distance and not spectrum.calibrated:
            raise InputError(f"This retriever was trained on calibrated flux. Calibrate {spectrum.name} first.")
        binned, pointed = self.sampling.binned(spectrum), self
        is_own = np.abs(binned[0] * (self.recalibration / self.unit) - self.flux).max() < 1e-6
        if not is_own and self.distance and not has_distance:
            raise InputError(
                f"{spectrum.name} is not the spectrum that this retriever was trained for, at {self.distance:g} pc. "
                "Give its distance too (distance=..., --distance)."
            )
        if not is_own and len(hot := np.intersect1d(spectrum.vacuum_wavelength[spectrum.is_hot], self.sampling.pixels)):
            raise InputError(f"{spectrum.name} has a hot pixel at {hot[0]:.3f} um. Train on it, to leave that out.")
        if has_distance or not is_own or abs(spectrum.calibration_error - self.calibration_error) > 1e-6:
            pointed = self._pointed_at(spectrum, binned[0], request, is_own)
        flux, error = binned * (pointed.recalibration / pointed.unit)
        ratios = np.sort(error / self.error)
        require_alike(spectrum, "noise", ratios[len(ratios) // 2])
        require_alike(spectrum, "noise at one wavelength", max(ratios[-1], 1), NOISIEST_POINT)
        if spectrum.resolution and self.sampling.resolution is None:
            raise InputError(f"This retriever was trained with no resolving power. Train one on {spectrum.name}.")
        if spectrum.resolution and self.sampling.resolution:
            require_alike(spectrum, "resolving power", spectrum.resolution / self.sampling.resolution, 1.15)
        return pointed, self.normalised(self.sampling.blur @ flux)

    def _pointed_at(self, spectrum: Spectrum, flux: np.ndarray, request: DwarfRequest, is_own: bool) -> Self:
        """The unit follows the distance, so that the same numbers stand for the same absolute flux."""
        factor, scale_error, notes = _flux_scale(spectrum, request)
        if self.distance:
            unit = self.unit * (self.distance / request.distance) ** 2
            ratio = np.hypot(scale_error, SCALE_ERROR_FLOOR) / np.hypot(self.scale_error, SCALE_ERROR_FLOOR)
            require_alike(spectrum, "error of the flux scale, from calibration and distance,", ratio)
        else:
            unit = factor * np.abs(flux).max() * rms(flux / np.abs(flux).max(), self.weights)[0]
        if is_own:
            return replace(self, distance=request.distance, unit=unit)
        notes.append("The retriever was trained for another spectrum, with the same pixels and like errors.")
        return replace(self, distance=request.distance, unit=unit, recalibration=factor, notes=tuple(notes))


def rms(data: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i,i->...", data, data, weights))[..., None]


def rms_weights(flux: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Even, except that a point whose noise rivals the typical flux counts for less."""
    weights = 1 / (1 + (error / np.abs(flux).mean()) ** 2)
    return weights / weights.sum()


def _flux_scale(spectrum: Spectrum, request: DwarfRequest) -> tuple[float, float, list[str]]:
    if not request.distance:
        lacking = "No distance was given" if spectrum.calibrated else "The flux is not calibrated"
        if request.evolution == "none":
            return 1.0, 0.0, [f"{lacking}, so only the shape was fitted: there is no f, radius, mass or luminosity."]
        factor, _, notes = recalibration(spectrum, request)
        return factor, 0.0, [f"{lacking}, so only the shape was fitted, and evolution gives the size.", *notes]
    factor, error, notes = recalibration(spectrum, request)
    return factor, float(np.hypot(error, 2 * request.distance_error / request.distance)), notes


def _modelled_pixels(spectrum: Spectrum, request: DwarfRequest) -> tuple[np.ndarray, list[str]]:
    kept, notes = pixels_in_use(spectrum, request.wavelength_range, request.masks)
    wavelength = spectrum.vacuum_wavelength
    if spectrum.medium == "air":
        notes.append("The wavelengths were converted from air to vacuum, which the models are in.")
    for grid in request.grids:
        modelled = (wavelength > grid.wavelength[0]) & (wavelength < grid.wavelength[-1])
        covers = f"{grid.label} covers {grid.wavelength[0]:.3g}-{grid.wavelength[-1]:.3g} um"
        if not (kept & modelled).any():
            raise InputError(
                f"{covers}, and the pixels in use {wavelength[kept][0]:.3g}-{wavelength[kept][-1]:.3g} um. "
                "Check the wavelength unit, or choose another grid or range."
            )
        if (kept & ~modelled).any():
            notes.append(f"{covers}, so {(kept & ~modelled).sum():,} pixels beyond it were left out.")
        kept &= modelled
    return kept, notes

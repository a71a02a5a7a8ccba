"""Open a spectrum file of any format, show how it is read, and make a Spectrum of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import astropy.units as u
import numpy as np

from hela.errors import InputError
from hela.spectra import hints, pixels, scales
from hela.spectra.contents import read_contents
from hela.spectra.limits import load_bytes
from hela.spectra.photometry import Magnitudes
from hela.spectra.questions import MissingOptionError
from hela.spectra.roles import Roles, chosen_roles, detect_roles, error_kind, is_depth_name
from hela.spectra.scales import FluxScale
from hela.spectra.spectrum import Spectrum, is_measured
from hela.spectra.units import is_depth, is_flux, parse_unit

_SLIT_LOSS = 0.2  # Spextool scales on a standard star, which loses another share of its light at the slit


def read_spectrum(source: str | Path | bytes, *, name: str | None = None, **options: Any) -> Spectrum:
    """Read FITS, VOTable, ECSV, CDS, IPAC, CSV, TSV, text or .npy, gzipped or not, from a path or from bytes.

    The options supply or override what the file says. Where one is needed, `MissingOptionError` names it.

    columns: wavelength, flux and, if any, error; by name, or by number from 1.
    wavelength_unit: "um", "nm", "Angstrom", ...
    flux_unit: "Jy", "W/m2/um", ...; "F_lambda" or "F_nu" on an arbitrary scale; "fraction", "percent" or "ppm".
    snr: the signal-to-noise ratio of a pixel, in place of an error column.
    resolution: the resolving power, wavelength / FWHM.
    magnitudes: 2MASS magnitudes to calibrate on, as {"J": (15.32, 0.05)}. Two bands also tell F_lambda from F_nu.
    transmission: True if the file is known to hold transit depths.
    """
    return SpectrumFile(source, name=name).spectrum(**options)


@dataclass
class Reading:
    """How a file is read, as far as that is settled: either `spectrum` or `question` is set."""

    roles: Roles | None = None
    wavelength_unit: str | None = None
    flux_unit: str | None = None
    """The unit of the file's column, or F_lambda or F_nu where it has no scale."""
    measured_wavelength: np.ndarray | None = None
    """In um, of the rows that have a flux."""
    notes: list[str] = field(default_factory=list)
    spectrum: Spectrum | None = None
    question: MissingOptionError | None = None


class SpectrumFile:
    """A file that is parsed once, and can then be read with any options. Bytes are content, never a path."""

    WAVELENGTH_UNITS = scales.WAVELENGTH_UNITS
    FLUX_UNITS = scales.FLUX_UNITS

    def __init__(self, source: str | Path | bytes, *, name: str | None = None) -> None:
        self.name = name or ("spectrum" if isinstance(source, bytes) else Path(source).name)
        with self._named():
            self._contents = read_contents(load_bytes(source))
        self.format = self._contents.format
        self.rows = self._contents.rows
        self.column_names = list(self._contents.columns)
        self.column_units = {name: self._contents.units.get(name, "") for name in self.column_names}
        self.hints = hints.read_hints(self._contents)

    def first_rows(self, count: int = 8) -> dict[str, list[float]]:
        """The top of each column, as the file has it."""
        return {name: column[:count].astype(float).tolist() for name, column in self._contents.columns.items()}

    def spectrum(self, **options: Any) -> Spectrum:
        """The spectrum, with the options of `read_spectrum`."""
        return self._read(Reading(), **options)

    def preview(self, **options: Any) -> Reading:
        """As `spectrum`, but a lacking option is returned as a question, with all that was settled before it."""
        reading = Reading()
        try:
            reading.spectrum = self._read(reading, **options)
            reading.notes = list(reading.spectrum.notes)
        except MissingOptionError as question:
            reading.question = question
        return reading

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except InputError as problem:
            problem.args = (f"{self.name}: {problem}", *problem.args[1:])
            raise

    def _read(
        self,
        reading: Reading,
        *,
        columns: str | Sequence[str | int | None] | None = None,
        wavelength_unit: str | u.UnitBase | None = None,
        flux_unit: str | u.UnitBase | None = None,
        snr: float | None = None,
        resolution: float | None = None,
        magnitudes: Magnitudes | None = None,
        transmission: bool = False,
    ) -> Spectrum:
        contents, notes = self._contents, reading.notes
        with self._named():
            notes += contents.notes
            roles = reading.roles = self._roles(columns, notes)
            wavelength, flux, error = self._measured(roles, notes)
            given = scales.given_scale(str(flux_unit)) if flux_unit else None
            stated = hints.stated_flux_unit(contents, roles.flux)
            medium = hints.medium(contents, roles.wavelength)
            unit = parse_unit(given.name if given else stated)
            has_depths = transmission or is_depth(unit) or is_depth_name(roles.flux)
            has_depths = has_depths or (unit is None and scales.looks_like_transmission(wavelength, flux))

            reading.wavelength_unit, note = scales.wavelength_scale(
                wavelength,
                str(wavelength_unit) if wavelength_unit else None,
                hints.stated_wavelength_unit(contents, roles.wavelength),
                high_resolution=has_depths or medium == "air",
                expect_angstrom="CRVAL1" in contents.keywords or (unit is not None and u.AA in unit.bases),
            )
            microns = reading.measured_wavelength = scales.to_microns(wavelength, reading.wavelength_unit)
            notes += filter(None, [note])

            if given is None and has_depths and unit is None:
                given = scales.depth_scale(flux, error)
            scale = given or scales.stated_scale(stated, roles.flux, microns, flux, contents.from_pipeline)
            if isinstance(scale, str):
                scale = scales.scale_from_colours(scale, microns, flux, magnitudes or {})
            reading.flux_unit = scale.name
            notes += filter(None, [scale.note])

            factor = scale.factor(microns)
            if snr is None:
                error = self._errors(roles, flux, error, microns, notes) * factor
            else:
                error = _errors_from_snr(snr, flux * factor, scale, notes)
            if resolution is None and (resolution := self.hints.resolution):
                notes.append(f"The resolving power, {resolution:.0f}, is the header's.")
            slit_loss = _SLIT_LOSS if scale.kind == "absolute" and "SLTW_ARC" in contents.keywords else 0.0
            if slit_loss and not magnitudes:
                notes.append(f"Slit losses leave the flux scale uncertain: {slit_loss:.0%} was assumed.")
            spectrum = Spectrum(
                microns,
                flux * factor,
                error,
                calibrated=scale.kind == "absolute",
                calibration_error=slit_loss,
                resolution=resolution,
                medium=medium,
                name=self.name,
                notes=tuple(notes),
            )
            if magnitudes and scale.kind == "depth":
                raise InputError("Transit depths cannot be calibrated on magnitudes. Leave the magnitudes out.")
            return spectrum.calibrate(**magnitudes) if magnitudes else spectrum

    def _roles(self, choice: str | Sequence[str | int | None] | None, notes: list[str]) -> Roles:
        contents = self._contents
        roles, guesses = (
            (chosen_roles(contents.columns, choice), []) if choice else detect_roles(contents.columns, contents.units)
        )
        notes += guesses
        for name in filter(contents.typos.__contains__, roles):
            raise InputError(
                f"The column {name} holds {contents.typos[str(name)][:40]!r}, which is not a number. "
                "Correct that cell, or empty it."
            )
        return roles

    def _measured(self, roles: Roles, notes: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three columns, in the file's units, without the rows that hold no measurement."""
        columns = self._contents.columns
        wavelength, flux = columns[roles.wavelength].astype(float), columns[roles.flux].astype(float)
        error = np.full_like(flux, np.nan)
        if roles.error:
            error = pixels.as_sigma(roles.error, columns[roles.error].astype(float), flux)
        is_flagged, flag_notes = pixels.flagged(columns, roles)
        is_placeholder = pixels.placeholders(flux, flux, error) | (
            pixels.placeholders(error, flux, error) & (error > 0)
        )
        has_flux = is_measured(wavelength, flux, error)
        kept = has_flux & ~(is_placeholder | is_flagged)
        if kept.sum() < 2:
            raise InputError(
                f"Fewer than two of its {len(flux):,} pixels are usable: the others are NaN, empty, zero or flagged "
                f"as bad. Check the columns {roles.wavelength} and {roles.flux}."
            )
        notes += flag_notes
        if count := (has_flux & is_placeholder).sum():
            notes.append(f"{count:,} pixels with a placeholder value, such as -999, were dropped.")
        return wavelength[kept], flux[kept], error[kept]

    def _errors(
        self, roles: Roles, flux: np.ndarray, error: np.ndarray, microns: np.ndarray, notes: list[str]
    ) -> np.ndarray:
        """The errors in the flux column's unit."""
        known = error > 0
        if roles.error is None or not known.any():
            lack = f"The column {roles.error} has no positive errors" if roles.error else "No error column was found"
            raise MissingOptionError(f"{lack}. Give the signal-to-noise ratio of a pixel.", "snr")
        own, of_flux = self.column_units[roles.error], self.column_units[roles.flux]
        units = parse_unit(own), parse_unit(of_flux)
        if error_kind(roles.error) in ("sigma", None) and units[0] != units[1]:
            if all(map(is_flux, units)) or all(map(is_depth, units)):
                error = error * FluxScale(own).factor(microns) / FluxScale(of_flux).factor(microns)
            elif is_depth(units[0]) and not is_depth_name(roles.flux):
                error = error * FluxScale(own).factor(microns) * np.abs(flux)
                notes.append(f"The errors, in {own}, were taken as relative to the flux.")
            elif is_depth(units[0]):
                error = error * FluxScale(own).factor(microns)
        if np.median(scales.thinned(error[known])) > 1000 * np.abs(flux).max():
            raise MissingOptionError(
                f"The column {roles.error} is far larger than the flux, so it is not its error. Choose the columns.",
                "columns",
            )
        if not known.all():
            notes.append(f"{np.sum(~known):,} pixels have a flux but no error, and were given their neighbours'.")
        return error


def _errors_from_snr(snr: float, flux: np.ndarray, scale: FluxScale, notes: list[str]) -> np.ndarray:
    if not 0 < snr < np.inf:
        raise MissingOptionError(f"The signal-to-noise ratio must be positive, not {snr}.", "snr")
    notes.append(f"The errors come from a signal-to-noise ratio of {snr:g}.")
    if scale.kind == "depth":
        return np.full_like(flux, 1 / snr)  # the signal is the star's
    # Noise does not vanish where the flux does.
    return np.maximum(np.abs(flux), np.median(np.abs(flux))) / snr

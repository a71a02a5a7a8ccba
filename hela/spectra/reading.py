"""Open a spectrum file of any format, show how it is read, and make a Spectrum of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import astropy.units as u
import numpy as np

from hela.errors import InputError
from hela.spectra import hints, pixels, scales
from hela.spectra.formats import read_contents
from hela.spectra.instruments import apply_conventions
from hela.spectra.limits import load_bytes
from hela.spectra.photometry import Magnitudes
from hela.spectra.questions import MissingOptionError
from hela.spectra.roles import Choice, Roles, find_roles, is_depth_name, logarithm_base
from hela.spectra.spectrum import Spectrum
from hela.spectra.units import SHAPES, flux_factor, is_depth, is_flux, parse_unit, to_microns

_SLIT_LOSS = 0.2  # Spextool scales on a standard star, which loses another share of its light at the slit
_BROAD_BAND = 0.15  # a step in ln wavelength


def read_spectrum(source: str | Path | bytes, *, name: str | None = None, **options: Any) -> Spectrum:
    """Read FITS, VOTable, ECSV, CDS, IPAC, CSV, TSV, text or .npy, gzipped or not, from a path or from bytes.

    The options supply or override what the file says. Where one is needed, `MissingOptionError` names it.

    columns: wavelength, flux and, if any, error; by name, or by number from 1.
    wavelength_unit: "um", "nm", "Angstrom", ...
    flux_unit: "Jy", "W/m2/um", ...; "F_lambda" or "F_nu" on an arbitrary scale; "fraction", "percent" or "ppm".
    snr: the signal-to-noise ratio of a pixel, in place of an error column.
    bad_flags: which values in a column of flags mark bad pixels: "nonzero", "zero" or "none".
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
    flux_unit: str | None = None  # that of the file's column, or F_lambda or F_nu where it has no scale
    measured_wavelength: np.ndarray | None = None  # in um, of the rows that have a flux
    notes: list[str] = field(default_factory=list)
    spectrum: Spectrum | None = None
    question: MissingOptionError | None = None


class SpectrumFile:
    """A file that is parsed once, and can then be read with any options. Bytes are content, never a path."""

    WAVELENGTH_UNITS = scales.WAVELENGTH_UNITS
    FLUX_UNITS = scales.FLUX_UNITS
    BAD_FLAGS = pixels.BAD_FLAGS

    def __init__(self, source: str | Path | bytes, *, name: str | None = None) -> None:
        self.name = name or ("spectrum" if isinstance(source, bytes) else Path(source).name)
        with self._named():
            self._contents = apply_conventions(read_contents(load_bytes(source)))
        self.format, self.rows = self._contents.format, self._contents.rows
        self.column_names, self.column_units = list(self._contents.columns), self._contents.units
        self.flag_columns = pixels.flag_columns(self._contents)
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
        columns: Choice | None = None,
        wavelength_unit: str | u.UnitBase | None = None,
        flux_unit: str | u.UnitBase | None = None,
        snr: float | None = None,
        bad_flags: str | None = None,
        resolution: float | None = None,
        magnitudes: Magnitudes | None = None,
        transmission: bool = False,
    ) -> Spectrum:
        contents, notes = self._contents, reading.notes
        with self._named():
            notes += contents.notes
            roles, wavelength, flux = find_roles(contents, columns, notes)
            reading.roles, error = roles, pixels.sigma(contents, roles, flux, notes)
            is_flagged = pixels.flagged(contents, roles, bad_flags, notes)
            kept = pixels.usable(wavelength, np.where(is_flagged, np.nan, flux), error, notes)
            wavelength, flux, error = wavelength[kept], flux[kept], error[kept]
            given = scales.given_flux_unit(str(flux_unit)) if flux_unit else None
            stated, medium = hints.stated_flux_unit(contents, roles.flux), hints.medium(contents, roles.wavelength)
            unit = parse_unit(given or stated)
            has_depths = transmission or is_depth(unit) or is_depth_name(roles.flux)
            has_depths = has_depths or (unit is None and scales.looks_like_transmission(wavelength, flux))

            known = str(wavelength_unit or hints.stated_wavelength_unit(contents, roles.wavelength))
            longest = 1000 if wavelength_unit else 300 if known else 5.6 if has_depths or medium == "air" else 45  # um
            is_axis = "CRVAL1" in contents.keywords or bool(logarithm_base(roles.wavelength))
            expect_angstrom = is_axis or (unit is not None and u.AA in unit.bases)
            reading.wavelength_unit = scales.wavelength_unit(wavelength, known, longest, expect_angstrom)
            if not known:
                notes.append(f"The file states no wavelength unit: {reading.wavelength_unit} was guessed.")
            microns = reading.measured_wavelength = to_microns(wavelength, reading.wavelength_unit)
            self._check_sampling(microns, notes)

            if given:
                reading.flux_unit, note = given, ""
            elif is_flux(unit):
                reading.flux_unit, note = scales.checked_flux_unit(stated, roles.flux, microns, flux)
            elif has_depths:
                reading.flux_unit, note = scales.depth_unit(stated, flux, error)
            else:
                reading.flux_unit, note = scales.implied_shape(stated, roles.flux, contents.from_pipeline)
            if snr is None:
                _check_errors(roles, flux, error, notes)
            if reading.flux_unit is None:
                reading.flux_unit, note = scales.shape_from_colours(note, microns, flux, magnitudes or {})
            notes += filter(None, [note])

            factor, is_transit = flux_factor(reading.flux_unit, microns), is_depth(parse_unit(reading.flux_unit))
            if magnitudes and is_transit:
                raise InputError("Transit depths cannot be calibrated on magnitudes. Leave the magnitudes out.")
            error = error * factor if snr is None else _errors_from_snr(snr, flux * factor, is_transit, notes)
            if resolution is None and (resolution := self.hints.resolution):
                notes.append(f"The resolving power, {resolution:.0f}, is the header's.")
            calibrated = not is_transit and reading.flux_unit not in SHAPES
            slit_loss = _SLIT_LOSS if calibrated and "SLTW_ARC" in contents.keywords else 0.0
            if slit_loss and not magnitudes:
                notes.append(f"Slit losses leave the flux scale uncertain: {slit_loss:.0%} was assumed.")
            spectrum = Spectrum(
                microns,
                flux * factor,
                error,
                calibrated=calibrated,
                calibration_error=slit_loss,
                resolution=resolution,
                medium=medium,
                name=self.name,
                notes=tuple(notes),
            )
            return spectrum.calibrate(**magnitudes) if magnitudes else spectrum

    def _check_sampling(self, microns: np.ndarray, notes: list[str]) -> None:
        if len(microns) < 100 and np.median(np.diff(np.log(np.sort(microns)))) > _BROAD_BAND:
            if any(label.lower() in ("filter", "band", "bandpass", "passband") for label in self._contents.labels):
                raise InputError("The table holds photometry in broad bands, not pixels. Give a spectrum.")
            notes.append("The points are as far apart as broad bands, but were treated as the pixels of a spectrum.")


def _check_errors(roles: Roles, flux: np.ndarray, error: np.ndarray, notes: list[str]) -> None:
    known = error > 0
    if not known.any():
        lack = f"The column {roles.error} has no positive errors" if roles.error else "No error column was found"
        raise MissingOptionError(f"{lack}. Give the signal-to-noise ratio of a pixel.", "snr")
    if np.median(scales.thinned(error[known])) > 1000 * np.abs(flux).max():
        raise MissingOptionError(f"{roles.error} is far too large to be the error. Choose the columns.", "columns")
    if not known.all():
        notes.append(f"{np.sum(~known):,} pixels have a flux but no error, and were given their neighbours'.")


def _errors_from_snr(snr: float, flux: np.ndarray, is_transit: bool, notes: list[str]) -> np.ndarray:
    if not 0 < snr < np.inf:
        raise MissingOptionError(f"The signal-to-noise ratio must be positive, not {snr}.", "snr")
    notes.append(f"The errors come from a signal-to-noise ratio of {snr:g}.")
    # In a transit the signal is the star's. Elsewhere, noise does not vanish where the flux does.
    return (np.ones_like(flux) if is_transit else np.maximum(np.abs(flux), np.median(np.abs(flux)))) / snr

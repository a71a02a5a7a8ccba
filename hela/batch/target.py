"""One object of a catalogue: read, calibrated, and cut down to the points that are fitted."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hela.batch.catalogue import Entry
from hela.errors import InputError
from hela.grids.grid import Grid
from hela.settings import Settings
from hela.simulators import dwarf
from hela.simulators.emission import usable_pixels
from hela.spectra.limits import load_bytes
from hela.spectra.questions import MissingOptionError
from hela.spectra.reading import read_spectrum
from hela.spectra.resampling import bin_matrix, pixel_edges
from hela.spectra.sampling import Sampling
from hela.spectra.spectrum import Spectrum

COMMON_DISTANCE = 10.0
"""pc. Every flux is moved there, which is how one forest serves all distances."""


@dataclass(frozen=True, eq=False)
class Target:
    row: int
    spectrum: Spectrum
    """As seen from COMMON_DISTANCE, whose error is part of `calibration_error`; or uncalibrated, to fit the shape."""

    @cached_property
    def fingerprint(self) -> str:
        """Of everything in it that a result depends on."""
        spectrum = self.spectrum
        digest = hashlib.sha256(np.array([spectrum.wavelength, spectrum.flux, spectrum.error]).tobytes())
        digest.update(repr((spectrum.calibrated, spectrum.calibration_error, spectrum.resolution)).encode())
        return digest.hexdigest()

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        return pixel_edges(self.spectrum.wavelength)

    def covers(self, wavelength: np.ndarray) -> np.ndarray:
        """Which wavelengths fall on one of its pixels."""
        lower, upper = self.edges
        return (wavelength >= lower[0]) & (wavelength <= upper[np.searchsorted(lower, wavelength, "right") - 1])

    def on_pixels(self, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its flux in other pixels, and the independent errors that would carry the same noise over a band."""
        spectrum, width = self.spectrum, self.edges[1] - self.edges[0]
        wavelength = np.r_[self.edges[0][0], spectrum.wavelength, self.edges[1][-1]]
        columns = np.pad(np.column_stack([spectrum.flux, spectrum.error**2 * width]), ((1, 1), (0, 0)), "edge")
        flux, power = (bin_matrix(wavelength, lower, upper) @ columns).T
        return flux, np.sqrt(power / (upper - lower))


def content_of(entry: Entry) -> bytes:
    if entry.problem:
        raise InputError(entry.problem)
    if not entry.path.is_file():
        raise InputError(f"There is no file {entry.file}. Check its path, which counts from the catalogue's folder.")
    return load_bytes(entry.path)


def read_target(
    row: int, entry: Entry, content: bytes, grids: Sequence[Grid], settings: Settings, reading: Mapping[str, Any]
) -> Target:
    """`reading` holds the options of `hela.read_spectrum` for rows that do not give their own."""
    settings = replace(settings, distance=entry.distance, distance_error=entry.distance_error)
    try:
        spectrum = read_spectrum(content, name=entry.path.name, **{**reading, **entry.options})
    except MissingOptionError as question:
        column = "" if question.option == "columns" else f"a column {question.option} or "
        raise InputError(f"{question} Use {column}--{question.option.replace('_', '-')}.") from None
    kept, notes = usable_pixels(spectrum, grids, settings)
    sampling = Sampling.of(spectrum, kept, [])
    flux, error = sampling.binned(spectrum)
    if not flux.any():
        raise InputError("The flux is zero at every pixel in use. Check the flux column and the range.")

    if distance := settings.distance if spectrum.calibrated else None:
        if settings.check_flux_scale:
            dwarf.check_flux_scale(spectrum, kept, grids, settings.radius, distance)
        scale = (distance / COMMON_DISTANCE) ** 2
        scale_error = float(np.hypot(spectrum.calibration_error, 2 * settings.distance_error / distance))
    else:
        lacking = "No distance was given" if spectrum.calibrated else "The flux is not calibrated"
        notes.append(f"{lacking}, so only the shape was fitted.")
        scale, scale_error = 1 / np.abs(flux).mean(), 0.0
    reduced = Spectrum(
        *(sampling.binning @ sampling.pixels, scale * flux, scale * error),
        calibrated=bool(distance),
        calibration_error=scale_error,
        resolution=spectrum.resolution,
        name=spectrum.name,
        notes=(*entry.notes, *spectrum.notes, *notes),
    )
    return Target(row, reduced)

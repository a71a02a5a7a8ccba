"""One object of a catalogue: read, calibrated, and cut down to the points that are fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hela.batch.catalogue import Entry
from hela.errors import InputError
from hela.request import DwarfRequest
from hela.simulators.effects.dilution import STANDARD_DISTANCE
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.spectra.limits import load_bytes
from hela.spectra.questions import MissingOptionError
from hela.spectra.reading import read_spectrum
from hela.spectra.resampling import bin_matrix, pixel_edges
from hela.spectra.sampling import Span, covers_a_pixel
from hela.spectra.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Target:
    row: int
    spectrum: Spectrum
    """As seen from STANDARD_DISTANCE, whose error is part of `calibration_error`; or uncalibrated, to fit the shape."""
    masks: tuple[Span, ...] = ()  # those that covered any of its pixels
    flux_error: float | None = None  # fractional, where a shape is in W m-2 um-1 and so can give a distance

    @cached_property
    def fingerprint(self) -> str:
        """Of everything in it that a result depends on."""
        spectrum = self.spectrum
        scale = f"{spectrum.calibrated}-{spectrum.calibration_error}-{self.flux_error}"
        return f"{spectrum.fingerprint[:32]}-{scale}-{spectrum.resolution}"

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


def read_target(row: int, entry: Entry, content: bytes, request: DwarfRequest, reading: Mapping[str, Any]) -> Target:
    """`reading` holds the options of `hela.read_spectrum` for rows that do not give their own."""
    if entry.distance is not None:
        request = request.replace(distance=entry.distance, distance_error=entry.distance_error)
    try:
        spectrum = read_spectrum(content, name=entry.path.name, **{**reading, **entry.options})
    except MissingOptionError as question:
        column = "" if question.option == "columns" else f"a column {question.option} or "
        raise InputError(f"{question} Use {column}--{question.option.replace('_', '-')}.") from None
    if entry.distance is None or not spectrum.calibrated:
        request = request.by_shape()
    masks = tuple(mask for mask in request.masks if covers_a_pixel(mask, spectrum.wavelength))
    own = Spectrograph.of(spectrum, request.replace(masks=masks))
    unit = own.unit * (own.distance / STANDARD_DISTANCE) ** 2 if own.distance else own.unit
    reduced = Spectrum(
        *(own.sampling.centres, unit * own.flux, unit * own.error),
        calibrated=not own.is_shape,
        calibration_error=own.scale_error,
        resolution=spectrum.resolution,
        name=spectrum.name,
        notes=(*entry.notes, *spectrum.notes, *own.notes),
    )
    return Target(row, reduced, masks, spectrum.calibration_error if spectrum.calibrated else None)


def for_targets(request: DwarfRequest, calibrated: bool) -> DwarfRequest:
    """The request for spectra that have already been masked, checked and moved."""
    request = request.replace(wavelength_range=None, masks=None, check_flux_scale=False)
    return request if calibrated else request.by_shape()

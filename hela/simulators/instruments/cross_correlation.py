"""A high-resolution transmission spectrum as a data vector: its CCF-sequence or, as a control, some of its pixels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hela.errors import InputError
from hela.highres.correlation import TEMPLATES, VELOCITIES
from hela.highres.instrument import Pixels, mock_pixels
from hela.highres.measurement import measure
from hela.highres.sequences import PPM, model_spectra
from hela.highres.setup import SELECTIONS
from hela.highres.table import LOG_METALLICITIES, TEMPERATURES, ModelTable
from hela.highres.transmission import MIN_PIXELS, Transmission
from hela.progress import Progress
from hela.request import TransitRequest
from hela.simulators.instruments.likeness import require_alike
from hela.simulators.parts import Axis, Instrument
from hela.spectra.sampling import pixels_in_use, positions_of
from hela.spectra.spectrum import Spectrum

WINDOW = (0.40, 0.41)  # um, of the control


@dataclass(frozen=True, eq=False)
class CrossCorrelator(Instrument):
    """Data are in ppm of transit depth."""

    species: tuple[str, ...]  # none for the control
    wavelength: np.ndarray  # um, of the pixels in use, as the spectrum has them
    medium: str
    resolution: float
    pixel_error: float | None  # the median, as a depth
    error: np.ndarray  # (points,)
    data: np.ndarray  # (points,) of the spectrum that it was made for
    fingerprint: str  # of that spectrum's pixels in use
    notes: tuple[str, ...]

    @classmethod
    def with_models(cls, spectrum: Spectrum, request: TransitRequest, progress: Progress) -> tuple[Self, Any]:
        """The instrument, and the table of the planet's models as it sees them."""
        setup, species = _setup_for(spectrum, request), () if request.direct else SELECTIONS[request.species]
        kept, notes = pixels_in_use(spectrum, request.wavelength_range, request.masks)
        table: Any
        if request.direct:
            progress("Reading the spectrum (compiled on the first run only)", 0)
            read = Transmission.of(spectrum.only(kept), request.planet, setup, request.conventions)
            pixels, data = _window(read)
            rows = []
            for temperature in TEMPERATURES:
                spectra = model_spectra(request.planet, setup, pixels, temperature)(LOG_METALLICITIES)
                rows.append(pixels.high_pass(spectra).T)
                progress("Computing 961 model spectra", len(rows) / len(TEMPERATURES))
            table, error = ModelTable.of(PPM * np.array(rows)), PPM * pixels.error
            notes += [*read.notes, "This is the negative control, on the pixels of 400-410 nm and with no CCFs."]
        else:
            measured = measure(spectrum.only(kept), request.planet, setup, request.conventions, progress)
            read, table = measured.transmission, measured.grid.only(_templates_of(species))
            data, error = _of_species(measured.sequence, species), table.noise
            notes += measured.notes
        own = spectrum.only(np.searchsorted(spectrum.wavelength, read.wavelength))
        pixels_as_read = read.wavelength, read.conventions.medium, setup.resolving_power, np.median(read.pixels.error)
        return cls(species, *pixels_as_read, error, data, own.fingerprint, tuple(notes)), table

    @cached_property
    def axis(self) -> Axis:  # type: ignore[override]
        if not self.species:
            wavelength = self.wavelength[_is_in_window(self.wavelength)]
            segment = np.r_[0, np.cumsum(np.diff(wavelength) > 3 * np.median(np.diff(wavelength)))]
            return Axis(wavelength, "Wavelength (µm)", "Excess depth (ppm)", segment, is_wavelength=True)
        templates, points = [each for each in TEMPLATES if each[0] in self.species], np.arange(len(self.data))
        details = {
            "species": np.repeat([name for name, *_ in templates], len(VELOCITIES)),
            "template": np.repeat([f"{kelvin} K, log M {log_m}" for _, kelvin, log_m in templates], len(VELOCITIES)),
            "velocity": np.tile(VELOCITIES, len(templates)),
        }
        return Axis(points, "Point of the CCF-sequence", "CCF (ppm)", points // len(VELOCITIES), details=details)

    def observe(self, spectrum: Spectrum, request: TransitRequest, has_distance: bool) -> tuple[Self, np.ndarray]:
        tolerance = 0.05 * np.median(np.diff(self.wavelength))
        own = spectrum.only(positions_of(self.wavelength, spectrum.wavelength, tolerance, spectrum.name))
        if spectrum.resolution and not request.instrument.resolution:
            require_alike(spectrum, "resolving power", spectrum.resolution / self.resolution, 1.15)
        if own.fingerprint == self.fingerprint:
            return self, self.data
        setup = request.instrument.replace(resolution=self.resolution)
        read = Transmission.of(own, request.planet, setup, request.conventions.replace(medium=self.medium))
        if self.pixel_error:
            require_alike(spectrum, "noise", np.median(read.pixels.error) / self.pixel_error)
        data = _of_species(read.sequence(request.planet), self.species) if self.species else _window(read)[1]
        if len(data) != len(self.data):
            raise InputError("Some pixels that this retriever reads are unusable in this spectrum. Train one on it.")
        notes = (*read.notes, "The retriever was trained for another spectrum, with the same pixels and like errors.")
        return replace(self, data=data, fingerprint=own.fingerprint, notes=notes), data


def _setup_for(spectrum: Spectrum, request: TransitRequest) -> Any:
    """The request's instrument, at the spectrum's own resolution unless it has one."""
    if of_mocks := [name for name in request.instrument.changes() if name not in ("resolution", "high_pass")]:
        wavelength, error = mock_pixels(request.instrument)
        if len(error) != len(spectrum) or not np.allclose([wavelength, error], [spectrum.wavelength, spectrum.error]):
            raise InputError(
                f"The instrument's {of_mocks[0]} only shapes a mock, and {spectrum.name} brings its own pixels and "
                "errors. Leave it out, or use a range or masks."
            )
    if spectrum.resolution is None or request.instrument.resolution:
        return request.instrument
    if spectrum.resolution < 2e4:
        raise InputError(
            f"The CCF grid takes a high-resolution transmission spectrum, but {spectrum.name} has a resolving power "
            f"of {spectrum.resolution:g}. Choose another grid."
        )
    return request.instrument.replace(resolution=spectrum.resolution)


def _templates_of(species: tuple[str, ...]) -> np.ndarray:
    return np.array([name in species for name, *_ in TEMPLATES])


def _of_species(sequence: np.ndarray, species: tuple[str, ...]) -> np.ndarray:
    return sequence.reshape(len(TEMPLATES), -1)[_templates_of(species)].ravel()


def _is_in_window(wavelength: np.ndarray) -> np.ndarray:
    return (wavelength >= WINDOW[0]) & (wavelength <= WINDOW[1])


def _window(read: Transmission) -> tuple[Pixels, np.ndarray]:
    """The pixels in the window, and their high-passed depths in ppm."""
    if (inside := _is_in_window(read.wavelength)).sum() < MIN_PIXELS:
        raise InputError(
            f"The direct retrieval needs {MIN_PIXELS:,} pixels between 400 and 410 nm, and there are {inside.sum()}. "
            "Check the range and the masks."
        )
    pixels = replace(read.pixels, wavelength=read.pixels.wavelength[inside], error=read.pixels.error[inside])
    return pixels, PPM * pixels.high_pass(read.depth[inside])

"""An observed transmission spectrum in the models' terms: depths, absorption up, on vacuum wavelengths."""

from dataclasses import dataclass

import numpy as np

from hela.errors import InputError
from hela.highres.correlation import TEMPLATES, VELOCITIES, Correlator, templates
from hela.highres.instrument import Pixels
from hela.highres.scan import Scan
from hela.highres.sequences import PPM
from hela.highres.setup import LINE_LIST_RANGE, Conventions, Instrument, Planet
from hela.highres.wavelengths import LIGHT_SPEED
from hela.spectra.spectrum import Spectrum, air_to_vacuum

MIN_PIXELS, MAX_PIXELS = 1000, 1_000_000
_WIDEST_PIXEL = 6.0  # km/s; wider ones step over the templates' lines
_WORST_ERROR = 20  # times the median. A CCF weighs pixels by the template alone, so a few of these would swamp it.
_FAINTEST_LINE = 1e-5  # of the deepest, a hundred times single precision
_LEAST_NOISE = 1e-7
_UNITS = {"fraction": 1.0, "percent": 1e-2, "ppm": 1e-6}
_VACUUM_SHIFT = 83.5  # km/s
_DETECTION = 5.0  # sigma
_OFF_CENTRE = 4  # km/s
_GUESS = "a guess"


@dataclass(frozen=True, eq=False)
class Transmission:
    wavelength: np.ndarray
    """um, of the pixels in use, as the spectrum has them."""
    pixels: Pixels
    depth: np.ndarray
    """Transit depth about its median, not yet high-passed."""
    conventions: Conventions
    """As applied: none is "auto"."""
    notes: tuple[str, ...]
    """What was assumed, and why."""

    @classmethod
    def of(cls, spectrum: Spectrum, planet: Planet, instrument: Instrument, wanted: Conventions) -> "Transmission":
        """Read a planet-frame spectrum, settling from the data each convention that is left open."""
        usable, notes = _usable_pixels(spectrum)
        wavelength, flux, error = (column[usable] for column in (spectrum.wavelength, spectrum.flux, spectrum.error))
        unit = wanted.depth_unit if wanted.depth_unit != "auto" else _depth_unit(flux, error)
        if not _LEAST_NOISE < (noise := np.median(error) * _UNITS[unit]) < 1:
            raise InputError(
                f"With depth_unit {unit}, the errors are {noise:.2g} of the star's light, which no transit has. "
                "Change it, or leave it unset: a unit that the file states is already applied."
            )
        level = np.median(flux) * _UNITS[unit]
        depth, error = (flux * _UNITS[unit] - level).astype(np.float32), error * _UNITS[unit]

        def pixels_in(medium: str) -> Pixels:
            vacuum = air_to_vacuum(wavelength) if medium == "air" else wavelength
            return _with_lines(Pixels(vacuum, error, instrument.high_pass), planet)

        medium, medium_reason = _first_known(
            (wanted.medium, "as set"), (spectrum.medium, "as the spectrum states"), ("air", _GUESS)
        )
        pixels = pixels_in(medium)
        velocity, signal = Scan(planet, instrument, pixels).strongest(depth)
        if medium_reason == _GUESS and abs(signal) > _DETECTION:
            medium_reason = "where the lines are found"
            if abs(velocity - _VACUUM_SHIFT) < VELOCITIES[-1]:
                medium, pixels = "vacuum", pixels_in("vacuum")
                velocity, signal = Scan(planet, instrument, pixels).strongest(depth)
        detected = abs(signal) > _DETECTION
        absorption, absorption_reason = _first_known(
            (wanted.absorption, "as set"),
            ("down" if level > 0.5 else None, "since the flux is normalised"),
            (("up" if signal > 0 else "down") if detected else None, "as the lines do"),
            ("up", _GUESS),
        )
        sign = 1 if absorption == "up" else -1
        notes.append(
            f"Read as a spectrum in the planet's frame: wavelengths in {medium} ({medium_reason}), absorption "
            f"pointing {absorption} ({absorption_reason}), depths as {unit.replace('fraction', 'fractions')}. "
            "Set medium, absorption or depth_unit to change this."
        )
        notes += _about_the_peak(velocity, sign * signal, medium, insist=wanted.medium == "auto")
        return cls(
            wavelength,
            pixels,
            sign * depth,
            Conventions(medium=medium, absorption=absorption, depth_unit=unit),
            tuple(notes),
        )

    def sequence(self, planet: Planet) -> np.ndarray:
        """The CCF-sequence in ppm: 41 velocities for each of the 64 templates."""
        correlate = Correlator(templates(planet, self.pixels.lattice), VELOCITIES[-1])
        products, sums = correlate(
            np.hstack([self.pixels.filtered_on_lattice(self.depth[:, None]), self.pixels.coverage])
        )
        return PPM * (products / sums).ravel()


def _first_known(*candidates: tuple[str | None, str]) -> tuple[str, str]:
    return next((value, reason) for value, reason in candidates if value and value != "auto")


def _usable_pixels(spectrum: Spectrum) -> tuple[np.ndarray, list[str]]:
    low, high = LINE_LIST_RANGE
    covered = (spectrum.wavelength >= low) & (spectrum.wavelength <= high)
    count = int(covered.sum())
    if not MIN_PIXELS <= count <= MAX_PIXELS:
        raise InputError(
            f"The CCF grid takes a high-resolution transmission spectrum with {MIN_PIXELS:,} to {MAX_PIXELS:,} pixels "
            f"between {low} and {high} um, and {spectrum.name} has {count:,} there. "
            + ("Bin it or narrow the range." if count > MAX_PIXELS else "Check its wavelength unit, range and masks.")
        )
    width = np.median(np.diff(np.log(spectrum.wavelength[covered]))) * LIGHT_SPEED
    if width > _WIDEST_PIXEL:
        raise InputError(
            f"The pixels of {spectrum.name} are {width:.0f} km/s wide, and the CCF grid needs {_WIDEST_PIXEL:.0f} km/s "
            "or less to see single lines. Give it the spectrum before binning."
        )
    usable = covered & (spectrum.error <= _WORST_ERROR * np.median(spectrum.error[covered]))
    left_out = {
        f"outside the line list's {low}-{high} um": len(spectrum) - count,
        f"with errors over {_WORST_ERROR} times the median": count - int(usable.sum()),
    }
    return usable, [f"Left out {number:,} pixels {why}." for why, number in left_out.items() if number]


def _with_lines(pixels: Pixels, planet: Planet) -> Pixels:
    """Refuse pixels on which a template is only rounding error: its CCF would be 0 / 0."""
    shapes = templates(planet, pixels.lattice)
    covered, faintest = pixels.coverage[:, 0] > 0, _FAINTEST_LINE * shapes.max()
    for (species, temperature, _), shape in zip(TEMPLATES, shapes, strict=True):
        if shape.max(where=covered, initial=0) <= faintest:
            raise InputError(
                f"The pixels in use hold no line of {species} at {temperature} K, so its template is empty. "
                "Widen the range, best towards the blue, or remove a mask."
            )
    return pixels


def _depth_unit(flux: np.ndarray, error: np.ndarray) -> str:
    """The unit in which the flux is normalised, or else the one in which its noise is plausible for a transit."""
    level, noise = np.median(flux), np.median(error)
    for unit, size in _UNITS.items():
        if abs(level * size - 1) < 0.05 and _LEAST_NOISE < noise * size < 0.02:
            return unit
    if abs(level) < 0.1 and _LEAST_NOISE < noise < 0.02:
        return "fraction"
    if abs(level) < 1e5 and 10 < noise < 1e5 and abs(level) < 30 * noise:
        return "ppm"
    raise InputError(
        f"The spectrum has a median of {level:.3g} and errors of {noise:.3g}, which could be transit depths or a "
        "normalised flux in more than one unit, or neither. Set depth_unit to fraction, percent or ppm. "
        "If it is a star's flux, divide the in-transit by the out-of-transit spectrum first."
    )


def _about_the_peak(velocity: int, signal: float, medium: str, insist: bool) -> list[str]:
    if abs(signal) <= _DETECTION:
        return [f"The lines of Fe, Fe+, Ti and Ti+ together are not detected at {_DETECTION:g} sigma."]
    found = f"The lines are found at {velocity:+d} km/s"
    if abs(velocity) > VELOCITIES[-1]:
        other, shift = ("vacuum", _VACUUM_SHIFT) if medium == "air" else ("air", -_VACUUM_SHIFT)
        remedy = (
            f"The wavelengths seem to be in {other}: set medium to {other}."
            if abs(velocity - shift) < VELOCITIES[-1]
            else "Shift the spectrum into the planet's frame, or set medium to retrieve it as it is."
        )
        if insist:
            raise InputError(f"{found}, outside the sequence's -20 to 20 km/s. {remedy}")
        return [f"{found}, outside the sequence's -20 to 20 km/s, so the result does not describe them."]
    if signal < 0:
        return [f"{found}, but point the other way from absorption, which no model does. Check the absorption setting."]
    return [f"{found}. Unless vsys is free, the models are at rest."] if abs(velocity) > _OFF_CENTRE else []

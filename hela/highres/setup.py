"""What the user can set about a high-resolution retrieval. Light to import: controls are made from these fields."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Any

from hela.errors import InputError

SPECIES = ("Fe", "Fe+", "Ti", "Ti+")
SELECTIONS = {"all": SPECIES, "neutrals": ("Fe", "Ti"), "ions": ("Fe+", "Ti+")}
LINE_LIST_RANGE = (0.37, 0.70)
"""um"""

_JUPITER_IN_SOLAR_RADII = 71_492 / 695_700


def _number(default: Any, help: str, bounds: tuple[float, float]) -> Any:
    return field(default=default, metadata={"help": help, "bounds": bounds})


def _choice(help: str, *choices: str) -> Any:
    return field(default="auto", metadata={"help": help, "choices": ("auto", *choices)})


def _settle_numbers(setup: Any) -> None:
    """Check each field against its bounds, and make it plain floats so that equal settings compare and hash equal."""
    for each in fields(setup):
        given, (low, high) = getattr(setup, each.name), each.metadata["bounds"]
        is_tuple = isinstance(each.default, tuple)
        try:
            numbers = tuple(map(float, given if is_tuple and isinstance(given, Iterable) else [given]))
        except (TypeError, ValueError):
            numbers = ()
        if not numbers or not all(low <= number <= high for number in numbers):
            raise InputError(
                f"The {type(setup).__name__.lower()}'s {each.name} must be {'numbers' if is_tuple else 'a number'} "
                f"from {low:g} to {high:g}, not {given!r}. {each.metadata['help']}"
            )
        object.__setattr__(setup, each.name, numbers if is_tuple else numbers[0])


@dataclass(frozen=True)
class Planet:
    """A tidally locked planet on a circular orbit, and its star. The default is KELT-9b."""

    radius: float = _number(1.891, "Planet radius at 2 bar, in Jupiter radii.", (0.05, 5))
    mass: float = _number(2.48, "Planet mass, in Jupiter masses.", (0.01, 100))
    star_radius: float = _number(2.3617, "Star radius, in solar radii.", (0.05, 50))
    period: float = _number(1.4811235, "Orbital period, in days. It also sets the planet's spin.", (0.2, 1000))
    transit_duration: float = _number(235.0, "Time from first to last contact, in minutes.", (1, 3000))

    def __post_init__(self) -> None:
        _settle_numbers(self)
        if self.radius_ratio > 0.5:
            raise InputError(
                "The planet is over half the size of its star. Give its radius in Jupiter radii and the star's in "
                "solar radii."
            )
        if self.transit_phase > math.pi / 2:
            raise InputError("The transit lasts over half the orbit. Give it in minutes and the period in days.")

    @property
    def radius_ratio(self) -> float:
        return self.radius * _JUPITER_IN_SOLAR_RADII / self.star_radius

    @property
    def limb_speed(self) -> float:
        """Speed of rotation at the equator, in km/s."""
        return 2 * math.pi * self.radius * 71_492 / (self.period * 86_400)

    @property
    def transit_phase(self) -> float:
        """The angle that the planet moves along its orbit from mid-transit to last contact, in radians."""
        return math.pi * self.transit_duration / (self.period * 1440)


@dataclass(frozen=True)
class Instrument:
    """A spectrograph. The default is HARPS-N, with the noise of one transit of KELT-9b.

    Range, pixels and noise describe mock observations. An observed spectrum brings its own.
    """

    resolution: float = _number(
        111_000.0,
        "Resolving power, wavelength / FWHM. Left at its default, it yields to the spectrum's own.",
        (2e4, 3e5),
    )
    high_pass: float = _number(150.0, "Sigma of the Gaussian that removes the continuum, in km/s.", (30, 3000))
    coverage: tuple[float, float] = _number((0.387, 0.691), "Wavelength range of a mock, in um.", LINE_LIST_RANGE)
    pixel_width: float = _number(0.01, "Pixel width of a mock, in Angstrom.", (0.003, 0.06))
    noise_wavelengths: tuple[float, ...] = _number(
        (0.395, 0.42, 0.45, 0.5, 0.55, 0.6, 0.67), "Wavelengths at which a mock's noise is given, in um.", (0.1, 10)
    )
    noise: tuple[float, ...] = _number(
        (2500.0, 1850.0, 1620.0, 1390.0, 1300.0, 1450.0, 1430.0),
        "Noise a pixel of a mock, in ppm: one value, or one for each of the noise wavelengths.",
        (1, 1e5),
    )

    def __post_init__(self) -> None:
        _settle_numbers(self)
        if len(self.coverage) != 2 or self.coverage[0] >= self.coverage[1]:
            raise InputError(f"The instrument's coverage must be two wavelengths, shorter first, not {self.coverage}.")
        if len(self.noise) not in (1, len(self.noise_wavelengths)):
            raise InputError("Give the instrument one noise value, or one for each of its noise_wavelengths.")
        if any(left >= right for left, right in pairwise(self.noise_wavelengths)):
            raise InputError("The instrument's noise_wavelengths must ascend.")


@dataclass(frozen=True)
class Conventions:
    """How to read an observed transmission spectrum. "auto" takes what the file states or the data show."""

    medium: str = _choice("Whether the wavelengths are in air or in vacuum.", "air", "vacuum")
    absorption: str = _choice("Whether absorption points up (a transit depth) or down (a flux).", "up", "down")
    depth_unit: str = _choice("The unit of the depths or of the normalised flux.", "fraction", "percent", "ppm")

    def __post_init__(self) -> None:
        for each in fields(self):
            given, choices = getattr(self, each.name), each.metadata["choices"]
            if given not in choices:
                raise InputError(f"{each.name} must be one of {', '.join(choices)}, not {given!r}.")

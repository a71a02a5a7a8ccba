"""What the user can set about a high-resolution retrieval."""

import math
from itertools import pairwise
from typing import Any

import param

from hela.errors import InputError
from hela.options import Numbers, Options

SPECIES = ("Fe", "Fe+", "Ti", "Ti+")
SELECTIONS = {"all": SPECIES, "neutrals": ("Fe", "Ti"), "ions": ("Fe+", "Ti+")}
LINE_LIST_RANGE = (0.37, 0.70)  # um
HARPS_RESOLUTION = 111_000.0

_JUPITER_IN_SOLAR_RADII = 71_492 / 695_700


def _quantity(default: float, unit: str, bounds: tuple[float, float], doc: str) -> Any:
    return param.Number(default, bounds=bounds, doc=doc, metadata={"unit": unit})


class Planet(Options):
    """A tidally locked planet on a circular orbit, and its star. The default is KELT-9b."""

    radius = _quantity(1.891, "jupiterRad", (0.05, 5), "The planet's radius at 2 bar.")
    mass = _quantity(2.48, "jupiterMass", (0.01, 100), "The planet's mass.")
    star_radius = _quantity(2.3617, "solRad", (0.05, 50), "The star's radius.")
    period = _quantity(1.4811235, "day", (0.2, 1000), "The orbital period. It also sets the planet's spin.")
    transit_duration = _quantity(235.0, "min", (1, 3000), "From first to last contact. It acts through delta_kp.")

    def check(self) -> None:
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


class Instrument(Options):
    """A spectrograph. The default is HARPS-N, with the noise of one transit of KELT-9b.

    Range, pixels and noise describe mock observations. An observed spectrum brings its own.
    """

    resolution: Any = param.Number(None, bounds=(2e4, 3e5), doc="Wavelength / FWHM: the spectrum's, or else 111,000.")
    high_pass = _quantity(150.0, "km/s", (30, 3000), "Sigma of the Gaussian that removes the continuum.")
    coverage: Any = param.Range((0.387, 0.691), bounds=LINE_LIST_RANGE, doc="A mock's range.", metadata={"unit": "um"})
    pixel_width = _quantity(0.01, "Angstrom", (0.003, 0.06), "The width of a mock's pixels.")
    noise_wavelengths: Any = Numbers(
        [0.395, 0.42, 0.45, 0.5, 0.55, 0.6, 0.67],
        doc="Where a mock's noise is given.",
        metadata={"unit": "um", "bounds": (0.1, 10)},
    )
    noise: Any = Numbers(
        [2500.0, 1850.0, 1620.0, 1390.0, 1300.0, 1450.0, 1430.0],
        doc="A mock's noise a pixel, in ppm: one value, or one for each of the noise wavelengths.",
        metadata={"bounds": (1, 1e5)},
    )

    def check(self) -> None:
        if len(self.noise) not in (1, len(self.noise_wavelengths)):
            raise InputError("Give the instrument one noise value, or one for each of its noise_wavelengths.")
        if any(left >= right for left, right in pairwise(self.noise_wavelengths)):
            raise InputError("The instrument's noise_wavelengths must ascend.")

    @property
    def resolving_power(self) -> float:
        return self.resolution or HARPS_RESOLUTION


class Conventions(Options):
    """How to read an observed transmission spectrum. "auto" takes what the file states or the data show."""

    medium: Any = param.Selector(objects=["auto", "air", "vacuum"], doc="Whether the wavelengths are in air or vacuum.")
    absorption: Any = param.Selector(objects=["auto", "up", "down"], doc="Up in a transit depth, and down in a flux.")
    depth_unit: Any = param.Selector(objects=["auto", "fraction", "percent", "ppm"], doc="Of the depth or the flux.")

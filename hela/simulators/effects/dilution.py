"""What follows from a brown dwarf being a sphere of some radius."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from astropy import constants

from hela.simulators.parts import Effect, Values

STANDARD_DISTANCE = 10.0  # pc. Fluxes are simulated there, and the instrument moves them to the object's distance
HEAVIEST = 80  # Jupiter masses: about where hydrogen burning starts
_R_JUP = constants.R_jup.value
LOG_JUPITER_GRAVITY = float(np.log10(100 * constants.GM_jup.value / _R_JUP**2))  # cm s-2


def dilution(radius: float, distance: float) -> float:
    """(R / d)^2 for Jupiter radii and parsecs."""
    return float((radius * _R_JUP / (distance * constants.pc.value)) ** 2)


def log_luminosity(teff: Any, radius: Any) -> Any:
    """In the Sun's, for K and Jupiter radii."""
    return np.log10(4 * np.pi * (radius * _R_JUP) ** 2 * constants.sigma_sb.value * teff**4 / constants.L_sun.value)


class Dilution(Effect):
    """Flux = surface flux x f (R/d)^2, so that the radius is R sqrt(f)."""

    limits: ClassVar = {"f": (1e-6, 1e6)}
    defaults: ClassVar = {"f": (0.5, 2.0)}

    @property
    def applies(self) -> bool:
        return self.request.distance is not None or self.request.evolution != "none"

    def __call__(self, flux: np.ndarray, values: Values, rng: Any) -> np.ndarray:
        return flux * (values["f"][:, None] * dilution((self.request.radius or 1), STANDARD_DISTANCE)).astype(
            np.float32
        )

    def derived(self, values: Values) -> dict[str, np.ndarray]:
        """Radius and mass in Jupiter's, and log luminosity in the Sun's, as far as there are teff and logg."""
        radius = (self.request.radius or 1) * np.sqrt(values["f"])
        derived = {"radius": radius}
        if "logg" in values:
            derived["mass"] = 10 ** (values["logg"] - LOG_JUPITER_GRAVITY) * radius**2
        if "teff" in values:
            derived["log_luminosity"] = log_luminosity(values["teff"], radius)
        return derived

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        if medians.get("mass", 0) <= HEAVIEST or self.request.evolution != "none":
            return []
        return [
            f"The median mass, {medians['mass']:.0f} Jupiter masses, is above the brown-dwarf limit of about "
            f"{HEAVIEST}: the gravity or the radius is too high for one."
        ]

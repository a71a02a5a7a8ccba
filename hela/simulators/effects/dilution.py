"""What follows from a brown dwarf being a sphere of some radius."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from astropy import constants

from hela.simulators.parts import Effect, Values

STANDARD_DISTANCE = 10.0  # pc. Fluxes are simulated there, and the instrument moves them to the object's distance
HEAVIEST = 80  # Jupiter masses: about where hydrogen burning starts
_R_JUP = constants.R_jup.value


def dilution(radius: float, distance: float) -> float:
    """(R / d)^2 for Jupiter radii and parsecs."""
    return float((radius * _R_JUP / (distance * constants.pc.value)) ** 2)


class Dilution(Effect):
    """Flux = surface flux x f (R/d)^2, so that the radius is R sqrt(f)."""

    limits: ClassVar = {"f": (1e-6, 1e6)}
    defaults: ClassVar = {"f": (0.5, 2.0)}

    @property
    def applies(self) -> bool:
        return self.request.distance is not None

    def __call__(self, flux: np.ndarray, values: Values, rng: Any) -> np.ndarray:
        return flux * (values["f"][:, None] * dilution(self.request.radius, STANDARD_DISTANCE)).astype(np.float32)

    def derived(self, values: Values) -> dict[str, np.ndarray]:
        """Radius and mass in Jupiter's, and log luminosity in the Sun's, as far as there are teff and logg."""
        radius = self.request.radius * np.sqrt(values["f"])
        derived, area = {"radius": radius}, (radius * _R_JUP) ** 2
        if "logg" in values:
            derived["mass"] = 10 ** (values["logg"] - 2) * area / constants.GM_jup.value
        if "teff" in values:
            luminosity = 4 * np.pi * area * constants.sigma_sb.value * values["teff"] ** 4
            derived["log_luminosity"] = np.log10(luminosity / constants.L_sun.value)
        return derived

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        if medians.get("mass", 0) <= HEAVIEST:
            return []
        return [
            f"The median mass, {medians['mass']:.0f} Jupiter masses, is above the brown-dwarf limit of about "
            f"{HEAVIEST}: the gravity or the radius is too high for one."
        ]

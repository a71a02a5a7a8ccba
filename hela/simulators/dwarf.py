"""What follows from a brown dwarf being a sphere of some radius at some distance."""

from collections.abc import Mapping, Sequence

import numpy as np
from astropy import constants

from hela.errors import InputError
from hela.grids.grid import Grid
from hela.spectra.spectrum import Spectrum

HEAVIEST = 80
"""Jupiter masses: about where hydrogen burning starts."""
HOTTEST, COLDEST = 3000, 200
LARGEST = {15: 1.5, 100: 8}
"""Times the assumed radius, by distance in pc: the young, inflated ones are all far away."""
_R_JUP = constants.R_jup.value


def dilution(radius: float, distance: float) -> float:
    """(R / d)^2 for Jupiter radii and parsecs."""
    return float((radius * _R_JUP / (distance * constants.pc.value)) ** 2)


def bulk_properties(radius: np.ndarray, values: Mapping[str, np.ndarray | float]) -> dict[str, np.ndarray]:
    """Radius and mass in Jupiter's, and log luminosity in the Sun's, as far as `values` has teff and logg."""
    derived, area = {"radius": radius}, (radius * _R_JUP) ** 2
    if "logg" in values:
        derived["mass"] = 10 ** (values["logg"] - 2) * area / constants.GM_jup.value
    if "teff" in values:
        luminosity = 4 * np.pi * area * constants.sigma_sb.value * values["teff"] ** 4
        derived["log_luminosity"] = np.log10(luminosity / constants.L_sun.value)
    return derived


def check_flux_scale(
    spectrum: Spectrum, kept: np.ndarray, grids: Sequence[Grid], radius: float, distance: float
) -> None:
    """Refuse a flux that is brighter than the largest, hottest brown dwarf's, or far fainter than the coldest one's."""
    wavelength = spectrum.wavelength[kept]
    surface = np.abs(spectrum.flux[kept]).mean() / dilution(radius, distance)
    largest = np.interp(distance, list(LARGEST), list(LARGEST.values()))
    brightest = largest**2 * np.mean(3.7418e8 / wavelength**5 / np.expm1(14387.77 / (wavelength * HOTTEST)))
    faintest = np.inf
    for grid in grids:
        levels = grid.flux[:, np.searchsorted(grid.wavelength, wavelength[:: len(wavelength) // 200 + 1])].mean(axis=1)
        has_teff = "teff" in grid.parameter_names
        coldest = grid.parameters[:, grid.parameter_names.index("teff")].min() if has_teff else HOTTEST
        # Near-infrared flux falls about as the tenth power of the temperature.
        faintest = min(faintest, 0.1 * levels.min() * min(1, COLDEST / coldest) ** 10)
        brightest = max(brightest, 2 * levels.max())
    if not faintest <= surface <= brightest:
        excess, side = (surface / brightest, "bright") if surface > brightest else (faintest / surface, "faint")
        cause = (
            "it is normalised, and needs calibrating on 2MASS magnitudes"
            if 1e-4 < np.abs(spectrum.flux).max() < 1e4
            else "its flux unit or the distance is wrong"
        )
        raise InputError(
            f"This spectrum is {excess:.3g} times too {side} for any brown dwarf at {distance:g} pc. "
            f"Most likely {cause}. To retrieve it as it is, turn off the flux-scale check "
            "(check_flux_scale=False, --no-flux-check)."
        )

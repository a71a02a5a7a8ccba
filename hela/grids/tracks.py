"""Evolutionary tracks at solar metallicity: temperature and radius by mass and age."""

from functools import cache

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from hela.files import bundled

JUPITER_MASSES_IN_SUN = 1047.57
LIMITS = {"mass": (0.53, 314.0), "age": (0.001, 10.0)}  # Jupiter masses and Gyr, of all tracks together
JOIN = 2000  # K
CITATION = "Morley et al. 2024, ApJ 975, 59; Phillips et al. 2020; Baraffe et al. 2015"


def evolved(tracks: str, mass: np.ndarray, age: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(2, n): Teff (K) and radius (Jupiter radii), or NaN where the tracks have no model.

    "mixed" takes BHAC15 above JOIN, and below it Diamondback or ATMO 2020 at random, so that their difference counts.
    """
    at = np.log(np.column_stack([mass, age]))
    if tracks != "mixed":
        return np.exp(_interpolator(tracks)(at)).T
    cloudy, clear, hot = (_interpolator(name)(at) for name in ("sonora-diamondback", "atmo2020", "bhac15"))
    cool = np.where(rng.random((len(at), 1)) < 0.5, cloudy, clear)
    cool = np.where(np.isnan(cool), np.fmax(cloudy, clear), cool)  # the one that has a model
    return np.exp(np.where((hot[:, :1] > np.log(JOIN)) | np.isnan(cool), hot, cool)).T


@cache
def _interpolator(name: str) -> RegularGridInterpolator:
    table = np.loadtxt(bundled(f"assets/evolution/{name}.csv"), delimiter=",", skiprows=1)
    _, mass, age, teff, _, _, radius = table[table[:, 0] == 0].T
    (masses, row), (ages, column) = (np.unique(each, return_inverse=True) for each in (mass, age))
    values = np.full((len(masses), len(ages), 2), np.nan)
    values[row, column] = np.log(np.column_stack([teff, radius]))
    axes = np.log(JUPITER_MASSES_IN_SUN * masses), np.log(ages)
    return RegularGridInterpolator(axes, values, bounds_error=False)

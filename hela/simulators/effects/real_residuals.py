"""How real dwarfs depart from the models of `auto`: the mean and the covariance of their residuals.

A residual is the difference in asinh(flux / floor). `assets/residuals/fit.py` fits the table. Beyond its wavelengths
and temperatures, the generic model error takes over.
"""

from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from hela.files import bundled
from hela.simulators.effects.model_error import ModelError
from hela.simulators.parts import Values

FLOOR = 0.3  # of sigma Teff^4 over 1 um, which is about a dwarf's peak flux
DEGREES_OF_FREEDOM = 6  # of the Student's t that they are drawn from: a few dwarfs are far odder than the rest
GENERIC_SHARE = 0.15  # the generic error's strength where the table holds
TEFF_FADE = ((400, 600, 3000, 3600), (0, 1, 1, 0))
WAVELENGTH_FADE = 0.05  # in ln


@cache
def residual_table() -> dict[str, np.ndarray]:
    with np.load(bundled("assets/residuals/real_dwarfs.npz")) as table:
        return dict(table)


def floor_of(teff: np.ndarray) -> np.ndarray:
    return (FLOOR * 5.670374e-8 * teff[:, None] ** 4).astype(np.float32)


class RealResiduals(ModelError):
    is_random = False  # the mean belongs to the models

    @property
    def applies(self) -> bool:
        return self.request.model_error == "empirical"

    def __call__(self, flux: np.ndarray, values: Values, rng: Any) -> np.ndarray:
        table, log_teff, held = residual_table(), np.log(values["teff"]), np.interp(values["teff"], *TEFF_FADE)
        at = np.column_stack(
            [np.clip(log_teff, *table["log_teff"][[0, -1]]), np.clip(values["logg"], *table["logg"][[0, -1]])]
        )
        coefficients = self._mean(at)
        if rng is not None:
            node = np.interp(log_teff, table["log_teff"], np.arange(len(table["log_teff"]))) + rng.random(len(flux))
            draws = rng.standard_normal(coefficients.shape)
            draws /= np.sqrt(rng.chisquare(DEGREES_OF_FREEDOM, (len(flux), 1)) / (DEGREES_OF_FREEDOM - 2))
            for index in np.unique(node := node.astype(int)):
                coefficients[node == index] += draws[node == index] @ table["factors"][index].T
        residual, floor = np.float32(coefficients * held[:, None]) @ self._basis, floor_of(values["teff"])
        flux = np.maximum(floor * np.sinh(np.arcsinh(flux / floor) + residual), 1e-9 * floor)
        if rng is None:
            return flux
        strength = 1 - np.float32((1 - GENERIC_SHARE) * held[:, None]) * self._held
        return self.departed(flux, strength, rng)

    @cached_property
    def _mean(self) -> RegularGridInterpolator:
        table = residual_table()
        return RegularGridInterpolator((table["log_teff"], table["logg"]), table["means"])

    @cached_property
    def _held(self) -> np.ndarray:
        """(points,): 1 within the table's wavelengths, and 0 well beyond them."""
        first, last = np.log(residual_table()["wavelength"][[0, -1]])
        ends = first - WAVELENGTH_FADE, first, last, last + WAVELENGTH_FADE
        return np.interp(np.log(self.wavelength), ends, (0, 1, 1, 0)).astype(np.float32)

    @cached_property
    def _basis(self) -> np.ndarray:
        table = residual_table()
        rows = [np.interp(self.wavelength, table["wavelength"], row) for row in table["basis"]]
        return np.array(rows, np.float32) * self._held

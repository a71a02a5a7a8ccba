"""An isothermal, hydrostatic atmosphere in chemical equilibrium, and the starlight that it blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import float32, njit
from scipy import constants

from hela.highres.chemistry import composition
from hela.highres.setup import SPECIES, Planet

LEVELS = 200
_LOG_PRESSURE = (np.log10(2), -15.0)  # bar, at the bottom and the top
_BOLTZMANN = constants.k * 1e7  # erg/K
_JUPITER_RADIUS = 7.1492e9  # cm
_JUPITER_GM = 1.2668653e23  # cm3/s2
_BALANCE = 1e15  # moves cross-sections and columns towards 1, into the range of single precision
_BLOCK = 512  # wavelengths traced together, within the processor's first cache


@dataclass(frozen=True)
class Atmosphere:
    """The rays that graze an atmosphere, from the deepest outward."""

    columns: np.ndarray
    """Shape (rays, 5): atoms per cm2 of each species along the ray, then the integral of P_e n_H for H-."""
    areas: np.ndarray
    """The fraction of the star's disc that each ray stands for."""
    unbound: bool = False
    """Whether the atmosphere would reach beyond the star's disc, and is cut there."""

    @classmethod
    def of(cls, planet: Planet, temperature: float, log_metallicity: float) -> "Atmosphere":
        log_pressure = np.linspace(*_LOG_PRESSURE, LEVELS)
        gas, inverse_radius = _hydrostatic(planet, temperature, log_metallicity, log_pressure)
        # Gravity falls as 1/r^2, so an isothermal atmosphere can reach infinity at a finite pressure.
        unbound = bool(inverse_radius[-1] < planet.radius_ratio)
        if unbound:
            top = np.interp(-planet.radius_ratio, -inverse_radius, log_pressure)
            log_pressure = np.linspace(log_pressure[0], top, LEVELS)
            gas, inverse_radius = _hydrostatic(planet, temperature, log_metallicity, log_pressure)
        pressure = 1e6 * 10**log_pressure
        ratios = np.column_stack([*(gas[name] for name in SPECIES), gas["H"] * gas["e-"] * pressure])
        density = ratios * (pressure / (_BOLTZMANN * temperature))[:, None]
        bottom = planet.radius * _JUPITER_RADIUS
        return cls.from_levels(bottom / inverse_radius, density, bottom / planet.radius_ratio, unbound)

    @classmethod
    def from_levels(
        cls, radius: np.ndarray, density: np.ndarray, star_radius: float, unbound: bool = False
    ) -> "Atmosphere":
        """From each level's radius (cm) and its (levels, 5) densities. Everything below the first level is opaque."""
        # Transmission is smooth in height, so a ray at every other level integrates it as well as one at each.
        impact = radius[::2]
        along = np.sqrt(np.maximum(radius**2 - impact[:, None] ** 2, 0))
        near, far = along[:, :-1], along[:, 1:]
        # The exact path integral of a density that is linear in r^2 across each layer.
        upper_share = (far + 2 * near) / (3 * np.maximum(far + near, 1))
        path = 2 * (far - near)
        columns = (path * (1 - upper_share)) @ density[:-1] + (path * upper_share) @ density[1:]
        areas = np.gradient((impact / star_radius) ** 2)
        areas[[0, -1]] /= 2
        return cls(columns, areas, unbound)

    def depth(self, absorbers: np.ndarray) -> np.ndarray:
        """The transit depth beyond the opaque disc's, at each wavelength of `absorbers` (from `as_absorbers`)."""
        depth = np.zeros(absorbers.shape[1], np.float32)
        columns = np.maximum(self.columns / _BALANCE, 1e-15)  # subnormal products are slow
        _trace(absorbers, columns.astype(np.float32), self.areas.astype(np.float32), depth)
        return depth

    def keeping(self, *species: str) -> "Atmosphere":
        """The same atmosphere with the continuum and the lines of these species alone."""
        return Atmosphere(self.columns * [*(name in species for name in SPECIES), True], self.areas, self.unbound)


def as_absorbers(opacities: np.ndarray) -> np.ndarray:
    """Opacities of shape (5, wavelengths), in the form that `Atmosphere.depth` reads."""
    return (opacities * _BALANCE).astype(np.float32)


def _hydrostatic(
    planet: Planet, temperature: float, log_metallicity: float, log_pressure: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The gas at each level, and the planet's radius over the level's."""
    gas = composition(temperature, log_metallicity, 10**log_pressure)
    potential = planet.mass * _JUPITER_GM / (planet.radius * _JUPITER_RADIUS)
    scale_height = _BOLTZMANN * temperature / (gas["mu"] * constants.atomic_mass * 1e3 * potential)  # in radii
    drop = (scale_height[1:] + scale_height[:-1]) / 2 * -np.diff(log_pressure) * np.log(10)
    return gas, 1 - np.concatenate([[0], np.cumsum(drop)])


@njit(cache=True, nogil=True, fastmath=True)
def _trace(absorbers: np.ndarray, columns: np.ndarray, areas: np.ndarray, depth: np.ndarray) -> None:
    for start in range(0, len(depth), _BLOCK):
        block = slice(start, start + _BLOCK)
        a, b, c, d = absorbers[0][block], absorbers[1][block], absorbers[2][block], absorbers[3][block]
        continuum, blocked = absorbers[4][block], depth[block]
        for ray in range(len(areas) - 1, -1, -1):  # the small terms first
            na, nb, nc, nd = columns[ray, 0], columns[ray, 1], columns[ray, 2], columns[ray, 3]
            n_continuum, area = columns[ray, 4], areas[ray]
            for k in range(len(blocked)):
                blocked[k] += area * _absorbed(
                    na * a[k] + nb * b[k] + nc * c[k] + nd * d[k] + n_continuum * continuum[k]
                )


@njit(cache=True, fastmath=True, inline="always")
def _absorbed(optical_depth: Any) -> Any:
    """1 - exp(-optical_depth) to 2e-5, in arithmetic that vectorises, which a call to exp does not."""
    x = min(optical_depth, float32(12)) * float32(1 / 8)
    part = x * (float32(1) - x * (float32(1 / 2) - x * (float32(1 / 6) - x * (float32(1 / 24) - x * float32(1 / 140)))))
    for _ in range(3):
        part *= float32(2) - part  # what twice the optical depth absorbs
    return part

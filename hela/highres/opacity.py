"""Cross-sections of Fe, Fe+, Ti and Ti+ from Kurucz's lines, with thermal and natural broadening.

In velocity, all lines of a species share one Gaussian, and their damping is under 1% of its width. So each Voigt
profile is that Gaussian plus the line's damping times one wing shape. Near a line both come from a table. The far
wings, which exceed the continuum hundreds of km/s from a strong line, are one convolution, so no line is cut off.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit
from scipy import constants, fft
from scipy.interpolate import CubicSpline
from scipy.special import voigt_profile

from hela.files import bundled
from hela.highres import hminus
from hela.highres.setup import LINE_LIST_RANGE, SPECIES
from hela.highres.wavelengths import STEP, Lattice, interpolation

_SPECTRA = {"Fe": "Fe I", "Fe+": "Fe II", "Ti": "Ti I", "Ti+": "Ti II"}
_ATOMIC_MASS = {"Fe": 55.845, "Ti": 47.867}
_CLASSICAL_CROSS_SECTION = 0.02654008  # pi e^2 / (m c), cm2 Hz
_CLASSICAL_DAMPING = 2.223e7  # um2 / s
_KM_PER_UM = 1e-9
_FAR = 10.0  # km/s; the far wings take over around here
_NEAR_STEPS = round(3 * _FAR / STEP)
_PHASES = 128  # places of a line between two lattice points
_COARSE_STEPS = 4  # lattice steps in one step of the far wings
_WHOLE = Lattice.around(np.array(LINE_LIST_RANGE), margin=5000)


@dataclass(frozen=True)
class Lines:
    wavelength: np.ndarray
    """um, in vacuum"""
    lower_energy: np.ndarray
    """eV"""
    gf: np.ndarray
    log_partition_function: CubicSpline
    mass: float
    """kg"""

    def strength(self, temperature: float) -> np.ndarray:
        """Each line's cross-section integrated over velocity, in cm2 km/s an atom."""
        boltzmann = -self.lower_energy * constants.eV / (constants.k * temperature)
        population = np.exp(boltzmann - self.log_partition_function(temperature))
        absorbing = self.gf * population * hminus.stimulated_emission(self.wavelength, temperature)
        return _CLASSICAL_CROSS_SECTION * absorbing * self.wavelength * _KM_PER_UM

    @property
    def damping(self) -> np.ndarray:
        """Each line's Lorentzian half width, in km/s."""
        return _CLASSICAL_DAMPING / self.wavelength * _KM_PER_UM / (4 * np.pi)

    def thermal_sigma(self, temperature: float) -> float:
        """km/s"""
        return np.sqrt(constants.k * temperature / self.mass) / 1000


@cache
def line_lists() -> dict[str, Lines]:
    folder = bundled("assets/highres")
    lines = np.loadtxt(folder / "kurucz_lines.csv", "U5,f8,f8,f8", delimiter=",", skiprows=1, usecols=(0, 2, 3, 4))
    header, *rows = np.loadtxt(folder / "partition_functions.csv", str, delimiter=",")
    temperatures = [float(column.strip("Q_K")) for column in header[1:]]
    log_q = {row[0].replace("_", " "): CubicSpline(temperatures, np.log(row[1:].astype(float))) for row in rows}

    def of(species: str, spectrum: str) -> Lines:
        own = lines[lines["f0"] == spectrum]
        mass = _ATOMIC_MASS[species.rstrip("+")] * constants.atomic_mass
        return Lines(own["f1"] / 1e4, own["f2"].copy(), 10 ** own["f3"], log_q[spectrum], mass)

    return {species: of(species, spectrum) for species, spectrum in _SPECTRA.items()}


def opacities(lattice: Lattice, temperature: float) -> np.ndarray:
    """Shape (5, lattice.size): the cross-section of each of `SPECIES` in cm2, then H-'s coefficient in cm4/dyne."""
    wavelength = lattice.wavelength
    few = np.linspace(wavelength[0], wavelength[-1], 2000)
    continuum = np.interp(wavelength, few, hminus.bound_free(few, temperature) + hminus.free_free(few, temperature))
    return np.array([*(cross_section(line_lists()[name], lattice, temperature) for name in SPECIES), continuum])


def cross_section(lines: Lines, lattice: Lattice, temperature: float) -> np.ndarray:
    """cm2 an atom, at each point of the lattice."""
    strength, sigma = lines.strength(temperature), lines.thermal_sigma(temperature)
    wing_strength = strength * lines.damping
    velocity = STEP * (np.arange(-_NEAR_STEPS, _NEAR_STEPS + 1) - (np.arange(_PHASES)[:, None] + 0.5) / _PHASES)
    core, slight = voigt_profile(velocity, sigma, 0), 1e-5
    near_wing = (voigt_profile(velocity, sigma, slight) - core) / slight - _far_wing(velocity)
    total = _far_wings(lines.wavelength, wing_strength, lattice)
    _add_lines(total, lattice.position(lines.wavelength), strength, wing_strength, core, near_wing)
    return total


def _far_wing(velocity: np.ndarray) -> np.ndarray:
    """A Lorentzian wing of unit half width, levelled off inside `_FAR`."""
    squared = np.maximum(velocity**2, 1e-12)
    return -np.expm1(-squared / _FAR**2) / (np.pi * squared)


@cache
def _far_wing_transform() -> tuple[int, np.ndarray]:
    length = 2 * fft.next_fast_len(_WHOLE.size // _COARSE_STEPS + 2, real=True)
    return length, fft.rfft(_far_wing(fft.fftfreq(length, 1 / length) * _COARSE_STEPS * STEP))


def _far_wings(wavelength: np.ndarray, wing_strength: np.ndarray, lattice: Lattice) -> np.ndarray:
    length, wing = _far_wing_transform()
    binned = interpolation(_WHOLE.position(wavelength) / _COARSE_STEPS, length, float).T @ wing_strength
    coarse = fft.irfft(fft.rfft(binned) * wing, length)
    position = (lattice.start - _WHOLE.start + np.arange(lattice.size)) / _COARSE_STEPS
    return np.interp(position, np.arange(length), coarse)


@njit(cache=True, nogil=True, fastmath=True)
def _add_lines(
    total: np.ndarray,
    position: np.ndarray,
    strength: np.ndarray,
    wing_strength: np.ndarray,
    core: np.ndarray,
    wing: np.ndarray,
) -> None:
    for line in range(len(position)):
        point, phase = divmod(int(np.floor(position[line] * _PHASES)), _PHASES)
        first = point - _NEAR_STEPS
        for k in range(max(0, -first), min(core.shape[1], len(total) - first)):
            total[first + k] += strength[line] * core[phase, k] + wing_strength[line] * wing[phase, k]

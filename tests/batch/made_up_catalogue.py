"""Catalogues of mock brown dwarfs, each on pixels of its own."""

from functools import cache

import numpy as np

import hela
from hela.request import request_for
from hela.simulators.assembly import build_simulator

GRID = "atmo2020pp"
QUICK = {"trees": 16, "simulations": 1500}
FLUX_UNIT = "flux (W/m2/um)"


def pixels(shift=0.0, count=240):
    return np.linspace(1.0, 2.4, count) + shift


@cache
def _models():
    wavelength = np.linspace(0.9, 2.5, 700)
    flat = hela.Spectrum(wavelength, np.full(700, 1e-15), np.full(700, 1e-17))
    return wavelength, build_simulator(flat, request_for(GRID, distance=10))


def mock(teff, distance, wavelength, snr=50, seed=0):
    """Wavelength, flux and error, at log g = 5 and f = 1."""
    fine, simulator = _models()
    flux = np.interp(wavelength, fine, simulator.signal(np.array([[teff, 5.0, 1.0]]))[0]).astype(float)
    flux *= simulator.instrument.unit * (10 / distance) ** 2
    error = np.full(len(flux), flux.mean() / snr)
    return np.array([wavelength, np.random.default_rng(seed).normal(flux, error), error])


def write_spectrum(path, columns):
    np.savetxt(path, columns.T, delimiter=",", header=f"wavelength (um),{FLUX_UNIT},error", comments="")


def write_catalogue(folder, temperatures, distances=(3, 10, 40)):
    lines = ["file,distance"]
    for index, teff in enumerate(temperatures):
        distance = distances[index % len(distances)]
        write_spectrum(folder / f"{index}.csv", mock(teff, distance, pixels(0.002 * (index % 7)), 20 + index, index))
        lines.append(f"{index}.csv,{distance}")
    (folder / "catalogue.csv").write_text("\n".join(lines) + "\n")
    return folder / "catalogue.csv"

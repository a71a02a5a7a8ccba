"""Signs that a grid is incomplete or that a model is broken."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from hela.grids.grid import Grid
from hela.threads import chunks

STEFAN_BOLTZMANN = 5.670374419e-8
SECOND_RADIATION_UM = 14387.7688
BANDS = 48


def holes(grid: Grid) -> tuple[tuple[str, ...], int, Iterator[tuple[float, ...]]]:
    """The grid's axes, how many combinations of their values have no model, and those combinations."""
    names = tuple(name for name in grid.parameter_names if grid.priors.get(name, 0) is not None)
    columns = grid.parameters[:, [grid.parameter_names.index(name) for name in names]]
    present = set(map(tuple, columns.tolist()))
    values = [np.unique(column).tolist() for column in columns.T]
    return names, math.prod(map(len, values)) - len(present), (n for n in product(*values) if n not in present)


def followers(grid: Grid) -> list[str]:
    """The parameters that are no axis, because teff or logg settles their value."""
    columns = dict(zip(grid.parameter_names, grid.parameters.T, strict=True))
    leaders = [columns[name] for name in ("teff", "logg") if name in columns]
    return [
        name
        for name, column in columns.items()
        if name not in ("teff", "logg") and np.ptp(column)
        if any(len(set(zip(leader, column, strict=True))) == len(set(leader)) < len(leader) for leader in leaders)
    ]


def bolometric_ratio(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Each model's integrated flux over sigma Teff^4, and the share of a black body's that the wavelengths cover.

    Both are NaN without a positive `teff`.
    """
    teff = np.full(len(grid.flux), np.nan)
    if "teff" in grid.parameter_names:
        column = grid.parameters[:, grid.parameter_names.index("teff")]
        teff = np.where(column > 0, column, np.nan)
    covered = _planck_below(grid.wavelength[-1] * teff) - _planck_below(grid.wavelength[0] * teff)
    return _band_fluxes(grid).sum(axis=1) / (STEFAN_BOLTZMANN * teff**4), covered


def bolometric_excess(ratio: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """By what factor each ratio lies beyond what an atmosphere can give: 1 where it does not.

    No range holds more than all the flux. Molecular bands can push flux out of a range, so the floor falls faster than
    the share of a black body does, and catches only gross faults in a narrow range.
    """
    floor = covered**2 * np.where(covered > 0.05, 1, 1e-6)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmax(1, np.fmax(ratio, floor / ratio))


def neighbour_breaks(grid: Grid) -> np.ndarray:
    """How far each model lies outside what its neighbours bracket: dex, rms over broad bands, weighted by flux.

    A model counts as sound if it fits in along any one axis, so a broken model does not implicate its neighbours.
    """
    bands = _band_fluxes(grid)
    log_flux = np.log10(np.maximum(bands, 1e-12 * bands.max(axis=1, keepdims=True) + 1e-300))
    axes = [index for index, name in enumerate(grid.parameter_names) if grid.priors.get(name, 0) is not None]
    nodes = grid.parameters[:, axes]
    breaks = np.full(len(nodes), np.inf)
    for axis in range(len(axes)):
        row, near, other = _neighbours(nodes, axis)
        x = nodes[:, axis]
        reach = ((x[row] - x[near]) / (x[other] - x[near]))[:, None]
        # Inside a line the two neighbours bracket a model. At its end, the nearest and a generous extrapolation do.
        far = log_flux[near] + np.where(reach > 0, 1, 2 * reach) * (log_flux[other] - log_flux[near])
        bounded = np.clip(log_flux[row], np.minimum(log_flux[near], far), np.maximum(log_flux[near], far))
        weights = 10 ** (np.maximum(bounded, log_flux[row]) - log_flux[row].max(axis=1, keepdims=True)).clip(max=30)
        distance = np.sqrt(((log_flux[row] - bounded) ** 2 * weights).sum(axis=1) / weights.sum(axis=1))
        breaks[row] = np.minimum(breaks[row], distance)
    return np.where(np.isfinite(breaks), breaks, 0)


def _neighbours(nodes: np.ndarray, axis: int) -> np.ndarray:
    """(3, k): each model on a line of three or more along `axis`, a model next to it, and the next nearest."""
    line = np.unique(np.delete(nodes, axis, axis=1), axis=0, return_inverse=True)[1].ravel()
    order = np.lexsort((nodes[:, axis], line))
    triples = [
        np.array([rows, np.r_[rows[1], rows[:-1]], np.r_[rows[2], rows[2:], rows[-3]]])
        for rows in np.split(order, np.flatnonzero(np.diff(line[order])) + 1)
        if len(rows) >= 3
    ]
    return np.hstack([np.empty((3, 0), int), *triples])


def _band_fluxes(grid: Grid) -> np.ndarray:
    """(models, bands) W m-2 in bands of equal logarithmic width, by the trapezoid rule."""
    wavelength = grid.wavelength
    width = np.diff(np.r_[wavelength[0], (wavelength[1:] + wavelength[:-1]) / 2, wavelength[-1]])
    starts = np.unique(np.searchsorted(wavelength, np.geomspace(wavelength[0], wavelength[-1], BANDS + 1)[:-1]))
    blocks = chunks(len(grid.flux), 1 + 1_000_000 // len(wavelength))
    return np.vstack([np.add.reduceat(grid.flux[rows] * width, starts, axis=1) for rows in blocks])


def _planck_below(wavelength_times_teff: np.ndarray) -> np.ndarray:
    """The share of a black body's flux at shorter wavelengths, from the series of Planck's integral."""
    n = np.arange(1, 60)
    z = n * (SECOND_RADIATION_UM / wavelength_times_teff[:, None])
    return 15 / np.pi**4 * (np.exp(-z) * (z**3 + 3 * z**2 + 6 * z + 6) / n**4).sum(axis=1)

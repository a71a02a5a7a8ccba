"""What every stored grid must satisfy."""

import re
from collections.abc import Iterable
from numbers import Real

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Constraint, Grid
from hela.threads import chunks

MAX_PARAMETERS = 12


def validate(grid: Grid) -> Grid:
    """Return the grid, or raise an InputError that names the faulty field."""
    check_parameter_names(grid.parameter_names)
    _check_wavelengths(grid)
    _check_models(grid)
    _check_priors(grid)
    return grid


def check_parameter_names(names: tuple[str, ...]) -> None:
    if not 1 <= len(names) <= MAX_PARAMETERS:
        raise InputError(f"there are {len(names)} parameters. A grid needs 1 to {MAX_PARAMETERS}.")
    for name in names:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise InputError(f"{name[:60]!r} cannot name a parameter. Use up to 40 letters, digits and underscores.")
        if names.count(name) > 1:
            raise InputError(f"two parameters are called {name}. Rename one.")
        if name == "f":
            raise InputError("f is the name of the flux calibration factor. Rename that parameter.")


def _check_wavelengths(grid: Grid) -> None:
    wavelength, fwhm = grid.wavelength, grid.fwhm
    if wavelength.ndim != 1 or len(wavelength) < 2:
        raise InputError(f"wavelength has shape {wavelength.shape}. It must be a list of at least 2 values.")
    if not (np.isfinite(wavelength).all() and wavelength[0] > 0 and (np.diff(wavelength) > 0).all()):
        raise InputError("wavelength must be finite, positive and strictly ascending. Sort it and remove repeats.")
    if fwhm is not None and not (fwhm.shape == wavelength.shape and np.isfinite(fwhm).all() and fwhm.min() >= 0):
        raise InputError("fwhm must hold one finite, non-negative width in um for each wavelength. Fix or remove it.")


def _check_models(grid: Grid) -> None:
    parameters, flux = grid.parameters, grid.flux
    if parameters.ndim != 2 or parameters.shape[1] != len(grid.parameter_names) or not len(parameters):
        raise InputError(
            f"parameters has shape {parameters.shape}. It needs a row for each model and a column for each of "
            f"{', '.join(grid.parameter_names)}."
        )
    if flux.shape != (expected := (len(parameters), len(grid.wavelength))):
        raise InputError(f"flux has shape {flux.shape}. It must be models by wavelengths, {expected}.")
    if not np.isfinite(parameters).all():
        raise InputError("parameters holds NaN or infinity. Remove those models.")
    nodes, counts = np.unique(parameters, axis=0, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"several models have {describe(grid.parameter_names, nodes[counts.argmax()])}. Keep one.")
    for rows in chunks(len(flux), 1 + 1_000_000 // flux.shape[1]):
        usable = np.isfinite(flux[rows]).all(axis=1) & (flux[rows].max(axis=1) > 0)
        if not usable.all():
            model = describe(grid.parameter_names, parameters[rows][usable.argmin()])
            raise InputError(f"the model with {model} holds NaN, infinity or no positive flux. Repair or remove it.")


def _check_priors(grid: Grid) -> None:
    columns = dict(zip(grid.parameter_names, grid.parameters.T, strict=True))
    for name in (*grid.priors, *grid.isolated):
        if name not in columns:
            raise InputError(f"priors or isolated names {name[:60]!r}, which is not a parameter. Remove it.")
    for name, prior in grid.priors.items():
        if not reaches_models(prior, columns[name]):
            span = f"{columns[name].min():g} to {columns[name].max():g}"
            raise InputError(f"the prior of {name} must be a value within {span}, or a [low, high] that overlaps that.")
    for name, value in grid.isolated.items():
        if not (isinstance(value, Real) and value in columns[name]):
            raise InputError(f"the isolated value of {name} must be one that the models have.")


def reaches_models(prior: Constraint, column: np.ndarray) -> bool:
    """Whether a prior is well formed and meets the span of a parameter's values."""
    if prior is None:
        return True
    ends = prior if isinstance(prior, tuple) else (prior, prior)
    numeric = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    return numeric and ends[0] <= ends[1] and ends[0] <= column.max() and ends[1] >= column.min()


def describe(names: tuple[str, ...], values: Iterable[float]) -> str:
    """A model's parameters, for a message."""
    return ", ".join(f"{name} = {value:g}" for name, value in zip(names, values, strict=True))

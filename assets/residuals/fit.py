"""Fit how real dwarfs depart from the models of `auto`, and write the table beside this script.

python assets/residuals/fit.py FOLDER

FOLDER holds catalogue.csv, as `hela batch` takes it, with the spectra; and reference.csv, with the columns teff, logg,
youth and log_luminosity in the same order. The table holds only means and covariances over many dwarfs.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hela
from hela.batch.catalogue import read_catalogue
from hela.files import atomic_write
from hela.grids.tracks import evolved
from hela.request import request_for
from hela.simulators.assembly import build_simulator
from hela.simulators.effects.dilution import LOG_JUPITER_GRAVITY, dilution, log_luminosity
from hela.simulators.effects.real_residuals import floor_of
from hela.simulators.priors.evolution import FIELD_AGES, MASSES

EDGES = np.geomspace(0.68, 2.5, 181)  # um
LOG_TEFF, LOGG = np.linspace(np.log(550), np.log(3000), 18), np.linspace(3.5, 5.5, 5)
COMPONENTS = 40
MEAN_REACH, GRAVITY_REACH, COVARIANCE_REACH = 0.08, 0.7, 0.13  # in ln Teff, dex and ln Teff
SHRINKAGE = 2  # dwarfs' worth of the overall covariance that joins each local one
WORST_ERROR = 0.08


def labels_of(folder: Path) -> pd.DataFrame:
    """Each dwarf's teff, logg and log_luminosity.

    A field dwarf has no measured age, and the reference gives a third of them a young one's gravity. Fitted to those,
    the table would learn that youth does not show. They take what is usual for their luminosity at field ages instead.
    """
    labels, rng = pd.read_csv(folder / "reference.csv"), np.random.default_rng(0)
    mass, age = (np.exp(rng.uniform(*np.log(ends), 200_000)) for ends in (MASSES, FIELD_AGES))
    teff, radius = evolved("mixed", mass, age, rng)
    luminosity, logg = log_luminosity(teff, radius), LOG_JUPITER_GRAVITY + np.log10(mass / radius**2)
    for row in labels.index[labels["youth"] == "field"]:
        alike = np.abs(luminosity - labels["log_luminosity"][row]) < 0.02
        labels.loc[row, ["teff", "logg"]] = round(np.median(teff[alike])), np.median(logg[alike])
    return labels


def residuals_of(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """(dwarfs, bins) and their errors, with NaN where a dwarf has no pixels or no model."""
    reference, rows = labels_of(folder), []
    for entry, known in zip(read_catalogue(folder / "catalogue.csv")[0], reference.itertuples(), strict=True):
        spectrum = hela.read_spectrum(entry.path, **entry.options)
        request = request_for("auto", distance=entry.distance, evolution=None)
        simulator, values = (
            build_simulator(spectrum, request),
            {"teff": np.array([known.teff]), "logg": np.array([known.logg])},
        )
        if not simulator.model.covers(values)[0]:
            rows.append(np.full((2, len(EDGES) - 1), np.nan))
            continue
        radius = 10 ** ((known.log_luminosity - log_luminosity(known.teff, 1)) / 2)
        scale = simulator.instrument.unit / dilution(radius, entry.distance) / floor_of(values["teff"])[0]
        flux, error = (
            simulator.instrument.observe(spectrum, request, False)[1] * scale,
            simulator.instrument.error * scale,
        )
        model = simulator.model(values, None)[0] / floor_of(values["teff"])[0]
        weights = (1 + model**2) / (error**2 + np.median(error) ** 2)
        total, flux, model, variance = (
            np.histogram(simulator.axis.values, EDGES, weights=weights * each)[0]
            for each in (1, flux, model, weights * error**2)
        )
        total = np.where(total > 0, total, np.nan)
        flux, model, error = flux / total, model / total, np.sqrt(variance) / total
        rows.append([np.arcsinh(flux) - np.arcsinh(model), error / np.hypot(1, np.minimum(flux, model))])
    return tuple(np.moveaxis(np.array(rows), 1, 0))


def fit(residuals: np.ndarray, errors: np.ndarray, reference: pd.DataFrame) -> dict[str, np.ndarray]:
    usable = errors < WORST_ERROR
    kept = usable.mean(axis=1) > 0.5
    residuals, usable, log_teff, logg = (
        residuals[kept],
        usable[kept],
        np.log(reference["teff"][kept].to_numpy()),
        reference["logg"][kept].to_numpy(),
    )
    filled = np.where(usable, residuals, 0)
    for _ in range(30):  # gaps take what the leading components give them
        centre = filled.mean(axis=0)
        leading = np.linalg.svd(filled - centre, full_matrices=False)[2][:10]
        filled = np.where(usable, residuals, centre + (filled - centre) @ leading.T @ leading)
    basis = np.linalg.svd(filled, full_matrices=False)[2][:COMPONENTS]
    coefficients = filled @ basis.T

    def kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        near = np.exp(-0.5 * ((first[:, None] - second) / (MEAN_REACH, GRAVITY_REACH)) ** 2)
        return 1 + near[..., 0] * (1 + near[..., 1])

    # A Gaussian process gives the mean, and its leave-one-out errors the scatter about it.
    dwarfs, nodes = np.column_stack([log_teff, logg]), np.stack(np.meshgrid(LOG_TEFF, LOGG, indexing="ij"), axis=-1)
    inverse = np.linalg.inv(kernel(dwarfs, dwarfs) + 1.5 * np.eye(len(dwarfs)))
    means = (kernel(nodes.reshape(-1, 2), dwarfs) @ inverse @ coefficients).reshape(*nodes.shape[:2], -1)
    scatter = inverse @ coefficients / np.diag(inverse)[:, None]
    overall, factors = scatter.T @ scatter / len(scatter), []
    for node in LOG_TEFF:
        weights = np.exp(-0.5 * ((log_teff - node) / COVARIANCE_REACH) ** 2)
        factors.append(
            np.linalg.cholesky(((scatter.T * weights) @ scatter + SHRINKAGE * overall) / (weights.sum() + SHRINKAGE))
        )
    arrays = {"basis": basis, "means": means, "factors": factors}
    axes = {"wavelength": np.sqrt(EDGES[1:] * EDGES[:-1]), "log_teff": LOG_TEFF, "logg": LOGG}
    return axes | {name: np.float32(array) for name, array in arrays.items()}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    table = fit(*residuals_of(folder), labels_of(folder))
    with atomic_write(Path(__file__).with_name("real_dwarfs.npz")) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format_version=1, **table)

"""How each kind of data is prepared for the estimators and condensed for the fit check."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from hela.estimators.steps import Steps
from hela.highres.correlation import VELOCITIES
from hela.highres.scan import PROBES
from hela.simulators.dataset import Dataset, mean_and_spread
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.noise import CorrelatedNoise, leading_filters
from hela.simulators.simulator import Simulator
from hela.spectra.resampling import averaging_matrix

BINS, FINE_BINS, IMPORTANCE_BINS = 48, 160, 80
LINEAR_BELOW = 0.2  # of a spectrum's rms
TROUGHS = (0.95, 1.14, 1.40, 1.87, 2.6, 3.4, 4.4, 5.5, 8.0, 12.0, 20.0)  # um: the bands that part a dwarf's peaks
_PROBED_VELOCITIES = np.array([-9, -3, 3, 9])  # so far apart that real noise is independent too


class Statistics(NamedTuple):
    """A few dozen numbers in which Euclidean distance means unlikeness, and their columns in each named region."""

    steps: Steps
    regions: Mapping[str, list[int]]


@dataclass(frozen=True, eq=False)
class Features:
    forest: Steps
    point_of: np.ndarray | None  # the point that each of the forest's features belongs to; None if they are whitened
    smooth: Steps  # a form on which the parameters depend about linearly, for learned summaries and networks
    statistics: Statistics
    bands: tuple[Steps, np.ndarray] | None = None  # a spectrum in bins, for importances, and each point's bin
    n_conditions: int = 0  # the columns that end `smooth` and say how the data were taken


def features_of(simulator: Simulator) -> Features:
    instrument: Any = simulator.instrument
    noise, points = simulator.noise, np.arange(len(simulator.axis.values))
    compressed: Steps = [{"step": "asinh", "scale": noise.error}]
    if isinstance(simulator, Dataset):
        standardised, statistics = column_steps(simulator.training.data)
        return Features([], points, standardised, statistics)
    if isinstance(instrument, Spectrograph):
        return spectrum_features(simulator, instrument.error, np.zeros(len(points)))
    if isinstance(noise, CorrelatedNoise):
        whitened = [{"step": "project", "matrix": noise.whitening}]
        return Features(
            whitened,
            None,
            whitened,
            species_statistics(instrument.species, _species_filters(noise, instrument.species)),
        )
    if instrument.species:
        return Features([], points, [], probe_statistics(instrument.species, noise.error))
    middle = simulator.signal(simulator.prior.bounds.mean(axis=0)[None])[0]
    return Features([], points, compressed, pixel_statistics(simulator.model.table.components, middle, noise.error))  # type: ignore[attr-defined]


def spectrum_features(simulator: Any, error: np.ndarray, relative_error: np.ndarray) -> Features:
    """For noise of `error` (points,), or of `relative_error` times a spectrum's rms where that varies with it."""
    instrument, points = simulator.instrument, np.arange(len(error))
    coarse = _binning(instrument.error, IMPORTANCE_BINS)
    banded = [{"step": "project", "matrix": coarse}]
    if not instrument.is_shape:
        banded.append({"step": "append_shape", "weights": instrument.weights @ (coarse > 0)})
    smooth: Steps = [{"step": "asinh", "scale": simulator.noise.error}]
    if simulator.has_model_error:  # which then hides all that is fine or faint
        fine = _binning(instrument.error, FINE_BINS)
        floor, share = (3 * np.sqrt(each**2 @ fine**2) for each in (error, relative_error))
        arrays = {"weights": instrument.weights @ (fine > 0), "share": np.hypot(share, LINEAR_BELOW), "floor": floor}
        smooth = [
            {"step": "project", "matrix": fine},
            {"step": "log_shape"} | {name: np.float32(each) for name, each in arrays.items()},
        ]
    statistics = band_statistics(instrument.axis.values, error if error.any() else 1e-12 * instrument.error)
    return Features([], points, smooth, statistics, (banded, _bin_of(len(points), IMPORTANCE_BINS)))


def _binning(error: np.ndarray, bins: int) -> np.ndarray:
    """(points, bins). A point that is noisier than most counts for less."""
    weights = 1 / (error**2 + np.median(error) ** 2)
    return averaging_matrix(weights, _bin_of(len(error), bins), np.arange(len(error))).T.toarray().astype(np.float32)


def band_statistics(wavelength: np.ndarray, error: np.ndarray) -> Statistics:
    """A spectrum's shape in BINS bins and its brightness. The regions lie between the TROUGHS."""
    points = np.arange(len(wavelength))
    binning = averaging_matrix(1 / (error**2 + np.median(error) ** 2), _bin_of(len(points)), points)
    band, regions = np.searchsorted(TROUGHS, binning @ wavelength), {}
    for bins in np.split(np.arange(len(band)), np.flatnonzero(np.diff(band)) + 1):
        covered = wavelength[binning[bins].indices]
        regions[f"{covered.min():.2f}-{covered.max():.2f} µm"] = bins.tolist()
    floor = 10 * np.sqrt(binning.power(2) @ error**2)
    steps = [
        {"step": "project", "matrix": np.float32(binning.T.toarray())},
        {"step": "shape_and_level", "floor": floor},
    ]
    return Statistics(steps, regions)


def column_steps(rows: np.ndarray) -> tuple[Steps, Statistics]:
    """A dataset's columns on one scale, since each may have a unit of its own; and their means in BINS bins."""
    (centre, spread), bin_of = mean_and_spread(rows), _bin_of(rows.shape[1])
    standardised = [{"step": "standardise", "centre": centre, "spread": spread}]
    binning = averaging_matrix(np.ones(len(bin_of)), bin_of, np.arange(len(bin_of)))
    groups = np.array_split(np.arange(binning.shape[0]), min(4, binning.shape[0]))
    regions = {
        f"features {binning[bins].indices.min() + 1}-{binning[bins].indices.max() + 1}": bins.tolist()
        for bins in groups
    }
    return standardised, Statistics(
        [*standardised, {"step": "project", "matrix": np.float32(binning.T.toarray())}], regions
    )


def species_statistics(species: tuple[str, ...], filters: Any) -> Statistics:
    """From each species' filters (its points, 4)."""
    regions = dict(zip(species, np.arange(4 * len(species)).reshape(-1, 4).tolist(), strict=True))
    return Statistics([{"step": "project", "matrix": np.float32(block_diag(*filters))}], regions)


def probe_statistics(species: tuple[str, ...], error: np.ndarray) -> Statistics:
    """Four points of one CCF a species, so that a real sequence can resemble simulations with independent noise."""
    errors = error.reshape(len(species), -1)
    probed = np.arange(errors.shape[1])[:, None] == PROBES[0] * len(VELOCITIES) + _PROBED_VELOCITIES - VELOCITIES[0]
    return species_statistics(species, probed / errors[:, :, None])


def pixel_statistics(components: np.ndarray, model: np.ndarray, error: np.ndarray) -> Statistics:
    """Matched filters for the models' three leading components, positive on `model`."""
    filters = components[-3:] * np.sign(components[-3:] @ model)[:, None] / error**2
    filters /= np.linalg.norm(filters * error, axis=1, keepdims=True)
    return Statistics([{"step": "project", "matrix": np.float32(filters.T)}], {"0.40-0.41 µm": [0, 1, 2]})


def _species_filters(noise: CorrelatedNoise, species: tuple[str, ...]) -> list[np.ndarray]:
    filters = []
    for own in np.arange(len(noise.error)).reshape(len(species), -1):
        rows = noise.factor[own].astype(float)
        each = leading_filters(noise.signals[:, own], np.linalg.cholesky(rows @ rows.T), 4)[0]
        filters.append(each * np.copysign(1, noise.signals[:, own].mean(axis=0) @ each) / noise.error[own, None])
    return filters


def _bin_of(count: int, bins: int = BINS) -> np.ndarray:
    return np.arange(count) * min(bins, count) // count

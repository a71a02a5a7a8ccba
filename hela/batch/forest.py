"""One group's forest, and the figures that it gives for each of its objects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from hela.batch.groups import Group
from hela.batch.noise import NEGLIGIBLE, CatalogueNoise
from hela.batch.target import Target, for_targets
from hela.estimators.features import Features, Statistics, spectrum_features
from hela.progress import Progress, silent
from hela.request import DwarfRequest
from hela.retrieval.distance import with_distance
from hela.retrieval.fit_check import LIBRARY, FitChecker
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import train_on
from hela.simulators.assembly import build_simulator
from hela.simulators.instruments.spectrograph import rms
from hela.spectra.resampling import pixel_edges
from hela.spectra.spectrum import Spectrum

CLASS_RATIO = 2.0  # objects whose conditions agree within about this factor are checked against the same simulations
MOST_EXAMPLES = 500
LARGE_GROUP = 20
_TYPICAL_FLUX = 1e-14  # W m-2 um-1 at the standard distance; it only sets the unit
_WEIGHTING_LEVEL = 0.2  # the noise level at which pixels are weighted for a spectrum's mean and rms


@dataclass(frozen=True, eq=False)
class GroupForest:
    retriever: Retriever
    usual_resolution: float
    checkers: Mapping[tuple[int, ...], FitChecker]
    """By class of conditions: a noisy spectrum may stray farther from its best simulations than a clean one."""

    @classmethod
    def train(cls, group: Group, request: DwarfRequest, progress: Progress = silent) -> "GroupForest":
        first = group.targets[0].spectrum
        request = for_targets(request, first.calibrated)
        if len(group.targets) == 1:
            return cls(train_on(build_simulator(first, request), None, progress), np.nan, {})

        examples, edges = group.targets[:MOST_EXAMPLES], pixel_edges(group.wavelength)
        errors = np.array([target.on_pixels(*edges)[1] for target in examples])
        profiles = np.minimum(errors / np.median(errors, axis=1, keepdims=True), 1000).astype(np.float32)
        flat = np.full(len(group.wavelength), _TYPICAL_FLUX if first.calibrated else 1.0)
        typical = group.wavelength, flat, _WEIGHTING_LEVEL * flat * np.median(profiles, axis=0)
        coarsest = min(group.resolutions, default=None)  # everything is blurred to it
        plain: Any = build_simulator(Spectrum(*typical, calibrated=first.calibrated, resolution=coarsest), request)
        resolutions = np.array([target.spectrum.resolution or group.usual_resolution for target in examples])
        noise = CatalogueNoise(
            plain.instrument, plain.noise.error, profiles, resolutions, np.empty((0, 2)), plain.noise.zero_error
        )
        conditions = np.array([_data_of(target, noise, group.usual_resolution)[-2:] for target in group.targets], float)

        count = plain.usual_simulations * (3 if len(group.targets) >= LARGE_GROUP else 1)
        shared, features = (
            replace(plain, noise=replace(noise, conditions=conditions), usual_simulations=count),
            _features(plain, np.median(conditions[:, 0]) * np.median(profiles, axis=0)),
        )
        retriever, checkers = train_on(shared, None, progress, features), {}
        for steps in sorted(set(map(_class_of, conditions))):
            progress("Preparing the fit check", 1)
            usual = NEGLIGIBLE * np.sqrt(CLASS_RATIO ** (2 * np.array(steps) + 0.2) - 1)
            alike = replace(shared, noise=replace(noise, conditions=usual[None], scatter=0.0))
            library, held_out = alike.training_sets(
                min(LIBRARY, request.simulations or count), np.random.default_rng([request.seed, *steps])
            )
            checkers[steps] = FitChecker.of(features.statistics, library.data, held_out.data)
        return cls(retriever, group.usual_resolution, checkers)

    def figures(self, target: Target) -> dict[str, Any]:
        """The object's quantiles and fit check, under the table's column names."""
        if isinstance(noise := self.retriever.simulator.noise, CatalogueNoise):
            data = _data_of(target, noise, self.usual_resolution)
            result = replace(self.retriever, checker=self.checkers[_class_of(data[-2:])]).retrieve(data)
        else:
            result = self.retriever.retrieve(target.spectrum)
        check, posterior, simulator = result.fit_check, result.posterior, self.retriever.simulator
        if target.flux_error is not None:
            own: Any = simulator.instrument
            level = rms(target.on_pixels(own.sampling.lower, own.sampling.upper)[0], own.weights)[0]
            posterior = with_distance(posterior, simulator, level, target.flux_error)
        summary = posterior.summary()
        return {
            **{f"{name}_{key}": summary[name][key] for name in summary for key in ("median", "p16", "p84")},
            "outside": check.outside,
            "p_value": check.p_value,
            "regions": ", ".join(check.regions),
            "edges": ", ".join(check.edges),
            "beside_hole": check.beside_hole,
            "mostly_prior": ", ".join(posterior.mostly_prior),
            "warnings": " ".join(check.messages),
        }


def _data_of(target: Target, noise: CatalogueNoise, usual_resolution: float) -> np.ndarray:
    flux, error = target.on_pixels(noise.instrument.sampling.lower, noise.instrument.sampling.upper)
    return noise.observed(
        flux, error, target.spectrum.calibration_error, target.spectrum.resolution or usual_resolution
    )


def _features(plain: Any, relative_error: np.ndarray) -> Features:
    """They hold no one object's absolute errors, and so treat bright and faint alike. The conditions pass through."""
    size = len(relative_error)
    usual: Any = spectrum_features(plain, np.zeros(size), relative_error)
    spectral = {"step": "select", "columns": np.arange(size)}
    (binning, shape), conditions = usual.smooth, np.diag(1 / NEGLIGIBLE)[:, : 1 if plain.instrument.is_shape else 2]
    smooth = [binning | {"matrix": np.float32(block_diag(binning["matrix"], conditions))}, shape]
    statistics = Statistics([spectral, *usual.statistics.steps], usual.statistics.regions)
    return replace(
        usual,
        smooth=smooth,
        statistics=statistics,
        bands=([spectral, *usual.bands[0]], usual.bands[1]),
        n_conditions=conditions.shape[1],
    )


def _class_of(conditions: np.ndarray) -> tuple[int, ...]:
    return tuple(round(np.log(np.hypot(ratio, 1)) / np.log(CLASS_RATIO)) for ratio in conditions / NEGLIGIBLE)

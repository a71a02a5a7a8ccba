"""One group's forest, and the figures that it gives for each of its objects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hela.batch.groups import Group
from hela.batch.noise import NEGLIGIBLE, CatalogueNoise
from hela.batch.target import Target, for_targets
from hela.estimators.features import Features, Statistics, band_statistics, features_of
from hela.progress import Progress, silent
from hela.request import DwarfRequest
from hela.retrieval.fit_check import LIBRARY, FitChecker
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import train_on
from hela.simulators.assembly import build_simulator
from hela.spectra.resampling import pixel_edges
from hela.spectra.spectrum import Spectrum

CLASS_RATIO = 2.0  # objects whose conditions agree within about this factor are checked against the same simulations
CONDITION_SHARE = 0.05  # each is repeated to this share of the features, or a tree would hardly ever be offered it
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
            return cls(train_on(build_simulator(first, request), request, progress), np.nan, {})

        examples, edges = group.targets[:MOST_EXAMPLES], pixel_edges(group.wavelength)
        errors = np.array([target.on_pixels(*edges)[1] for target in examples])
        profiles = np.minimum(errors / np.median(errors, axis=1, keepdims=True), 1000).astype(np.float32)
        flat = np.full(len(group.wavelength), _TYPICAL_FLUX if first.calibrated else 1.0)
        typical = group.wavelength, flat, _WEIGHTING_LEVEL * flat * np.median(profiles, axis=0)
        coarsest = min(group.resolutions, default=None)  # everything is blurred to it
        plain: Any = build_simulator(Spectrum(*typical, calibrated=first.calibrated, resolution=coarsest), request)
        resolutions = np.array([target.spectrum.resolution or group.usual_resolution for target in examples])
        noise = CatalogueNoise(plain.instrument, plain.noise.error, profiles, resolutions, np.empty((0, 2)))
        conditions = np.array([_data_of(target, noise, group.usual_resolution)[-2:] for target in group.targets], float)

        count = plain.usual_simulations * (3 if len(group.targets) >= LARGE_GROUP else 1)
        shared, features = (
            replace(plain, noise=replace(noise, conditions=conditions), usual_simulations=count),
            _features(plain),
        )
        retriever, checkers = train_on(shared, request, progress, features), {}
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
        check, summary = result.fit_check, result.posterior.summary()
        return {
            **{f"{name}_{key}": summary[name][key] for name in summary for key in ("median", "p16", "p84")},
            "outside": check.outside,
            "p_value": check.p_value,
            "regions": ", ".join(check.regions),
            "edges": ", ".join(check.edges),
            "beside_hole": check.beside_hole,
            "warnings": " ".join(check.messages),
        }


def _data_of(target: Target, noise: CatalogueNoise, usual_resolution: float) -> np.ndarray:
    flux, error = target.on_pixels(noise.instrument.sampling.lower, noise.instrument.sampling.upper)
    return noise.observed(
        flux, error, target.spectrum.calibration_error, target.spectrum.resolution or usual_resolution
    )


def _features(plain: Any) -> Features:
    """Those of one object, with the conditions repeated. The fit check holds no one object's absolute errors."""
    usual, size = features_of(plain), len(plain.noise.error)
    spectral = np.delete(np.arange(len(usual.forest) * size + size + 2), [size, size + 1])
    conditions = [size] if plain.instrument.is_shape else [size, size + 1]
    columns = np.r_[spectral, np.repeat(conditions, np.ceil(CONDITION_SHARE * len(spectral)))]
    steps, regions = band_statistics(plain.axis.values, 1e-12 * plain.instrument.error)
    statistics = Statistics([{"step": "select", "columns": np.arange(size)}, *steps], regions)
    return Features([*usual.forest, {"step": "select", "columns": columns}], np.arange(len(columns)), [], statistics)


def _class_of(conditions: np.ndarray) -> tuple[int, ...]:
    return tuple(round(np.log(np.hypot(ratio, 1)) / np.log(CLASS_RATIO)) for ratio in conditions / NEGLIGIBLE)

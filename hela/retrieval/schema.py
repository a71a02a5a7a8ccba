"""Stored format 2, as docs/saved-files.md describes it: each entry, written and read.

Only data are stored. The prior, the effects and the noise follow from the settings, so a new one needs nothing here.
"""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from hela.estimators.adjustment import Adjustment
from hela.estimators.features import Statistics
from hela.estimators.kinds import estimator_class
from hela.estimators.steps import require_known
from hela.forest import Forest
from hela.forest.trees import Trees
from hela.grids.grid import Provenance
from hela.grids.interpolation import Interpolator
from hela.highres.sequences import SequenceGrid
from hela.highres.table import ModelTable
from hela.request import CCF, DwarfRequest, TransitRequest
from hela.retrieval.fit_check import FitCheck, FitChecker
from hela.retrieval.posterior import Posterior
from hela.settings import Settings
from hela.simulators.assembly import assemble
from hela.simulators.dataset import Dataset
from hela.simulators.instruments.cross_correlation import CrossCorrelator
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.models.pool import Member, Pool
from hela.simulators.models.transit import TransitModel
from hela.simulators.parameter import Parameter
from hela.simulators.simulator import Simulations, Simulator
from hela.spectra.sampling import Sampling
from hela.spectra.spectrum import Calibration, Spectrum

Document = dict[str, Any]

_SAMPLING = "pixels lower upper point_of resolution common_fwhm"
_SPECTROGRAPH = "flux error scale_error distance unit recalibration calibration_error notes"
_CORRELATOR = "species wavelength medium resolution pixel_error error data fingerprint notes"
_SPECTRUM = "name wavelength flux error calibrated calibration_error resolution medium notes"
_FOREST = "n_estimators max_features min_samples_leaf min_impurity_decrease bootstrap equal_trees random_state"
_NETWORK = "steps seed dropout layers output_scale"
_ESTIMATORS = {"forest": "steps importances", "nested": "seed live_points"}


def describe_retriever(retriever: Any) -> Document:
    settings, model, checker = retriever.settings, retriever.simulator.model, retriever.checker
    document: Document = {
        "settings": {name: value for name, value in settings.values().items() if name != "grids"},
        "grids": [asdict(grid) for grid in model.grids],
        "model": {"parameters": [asdict(each) for each in model.parameters], **_take(model, "fixed notes")},
        "estimator": _take(retriever.estimator, _ESTIMATORS.get(settings.estimator, _NETWORK)),
        "held_out": _take(retriever.held_out, "parameters data"),
        "fit_check": _take(checker, "library held_out") | _take(checker.statistics, "steps regions"),
    }
    if settings.estimator == "forest":
        forest = retriever.estimator.forest
        arrays = {name: getattr(forest, f"{name}_") for name in ("outputs", "feature_scales", "importance_sums")}
        trees = {each.name: getattr(forest.trees_, each.name) for each in fields(Trees)}
        document["forest"] = _take(forest, _FOREST) | arrays | {"trees": trees}
        if adjustment := retriever.estimator.adjustment:
            document["estimator"]["adjustment"] = _take(adjustment, "summaries is_logarithmic width_factors")
    instrument = retriever.simulator.instrument
    if isinstance(settings, DwarfRequest):
        members = [_take(each, "flux priors") | _take(each.interpolator, "names points") for each in model.members]
        return document | {
            "spectrograph": _take(instrument, _SPECTROGRAPH) | _take(instrument.sampling, _SAMPLING),
            "tables": members,
        }
    if isinstance(settings, TransitRequest):
        table = _take(model.table.models if model.species else model.table, "coefficients components")
        if model.species:
            table |= _take(model.table, "correlation_factor unbound")
        return document | {"cross_correlator": _take(instrument, _CORRELATOR), "tables": [table]}
    return document | {
        name: _take(getattr(retriever.simulator, name), "parameters data") for name in ("training", "testing")
    }


def read_retriever(document: Document) -> Document:
    """The fields of a Retriever."""
    simulator, check = _simulator(document), document["fit_check"]
    settings = simulator.request or Settings(**document["settings"])
    estimator = dict(document["estimator"])
    require_known([*estimator.get("steps", ()), *check["steps"]])
    if forest := document.get("forest"):
        estimator["forest"] = Forest.from_parts(**forest | {"trees": Trees(**forest["trees"])})
    if "adjustment" in estimator:
        estimator["adjustment"] = Adjustment(**estimator["adjustment"])
    return {
        "settings": settings,
        "simulator": simulator,
        "estimator": estimator_class(settings.estimator)(**estimator),
        "held_out": Simulations(**document["held_out"]),
        "checker": FitChecker(Statistics(check["steps"], check["regions"]), check["library"], check["held_out"]),
    }


def describe_result(result: Any) -> Document:
    simulator, posterior = result.retriever.simulator, result.posterior
    samples = {"names": list(posterior.samples), "samples": np.column_stack(list(posterior.samples.values()))}
    document = {
        "result": _take(result, "data band notes")
        | {"error": simulator.noise.error, "fit_check": asdict(result.fit_check)},
        "axis": _take(simulator.axis, "values label data_label segment"),
        "posterior": samples | {"weights": posterior.weights},
    }
    if result.validation:
        document["validation"] = _take(result.validation, "mean quantiles")
    if result.spectrum:
        document["observation"] = _take(result.spectrum, f"{_SPECTRUM} magnitudes")
    return document


def read_result(document: Document, simulator: Simulator) -> Document:
    """The fields of a Result, after its retriever."""
    result, posterior, spectrum = document["result"], document["posterior"], None
    if observation := document.get("observation"):
        columns = observation["wavelength"], observation["flux"], observation["error"]
        magnitudes = _tuples(observation["magnitudes"])
        calibration = Calibration(magnitudes, *columns) if magnitudes else None
        spectrum = Spectrum(**_pick(observation, _SPECTRUM), calibration=calibration)
    samples = dict(zip(posterior["names"], posterior["samples"].T, strict=True))
    return {
        "spectrum": spectrum,
        "data": result["data"],
        "posterior": Posterior(simulator.prior.parameters, samples, posterior["weights"], simulator.prior_samples),
        "fit_check": FitCheck(**_tuples(result["fit_check"])),
        "stored_band": result["band"],
    }


def _simulator(document: Document) -> Simulator:
    grids, stored = tuple(Provenance(**grid) for grid in document["grids"]), document["model"]
    parameters, notes = tuple(Parameter(**each) for each in stored["parameters"]), tuple(stored["notes"])
    if own := document.get("spectrograph"):
        members = tuple(
            Member(Interpolator(tuple(each["names"]), each["points"]), each["flux"], _tuples(each["priors"]))
            for each in document["tables"]
        )
        spectrograph = Spectrograph(Sampling(**_pick(own, _SAMPLING)), **_pick(own, _SPECTROGRAPH))
        request = DwarfRequest(grids=grids, **document["settings"])
        return assemble(request, spectrograph, Pool(grids, parameters, stored["fixed"], notes, members))
    if own := document.get("cross_correlator"):
        correlator, (arrays,) = CrossCorrelator(**_pick(own, _CORRELATOR)), document["tables"]
        transit = TransitRequest(grids=CCF, **document["settings"])
        table: Any = ModelTable(arrays["coefficients"], arrays["components"])
        if correlator.species:
            table = SequenceGrid(
                table, correlator.error, arrays["correlation_factor"], transit.planet.transit_phase, arrays["unbound"]
            )
        model = TransitModel(grids, parameters, stored["fixed"], notes, transit.planet, table, correlator.species)
        return assemble(transit, correlator, model)
    return Dataset.of(grids, parameters, notes, Simulations(**document["training"]), Simulations(**document["testing"]))


def _take(record: Any, names: str) -> Document:
    return {name: getattr(record, name) for name in names.split()}


def _pick(entries: Document, names: str) -> Document:
    return _tuples({name: entries[name] for name in names.split()})


def _tuples(entries: Document) -> Document:
    """JSON has only lists."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in entries.items()}

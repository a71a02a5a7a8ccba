"""Stored format 1, which was the fields of release 0.1.0's classes, as a document of format 2."""

import json
from typing import Any

import h5py
import numpy as np

from hela.estimators import features
from hela.estimators.summaries import estimate_step
from hela.highres.sequences import displacement
from hela.highres.splines import cubic_spline
from hela.highres.table import LOG_METALLICITIES, TEMPERATURES
from hela.simulators.instruments.spectrograph import rms_weights
from hela.spectra.resampling import blur_matrix
from hela.spectra.spectrum import air_to_vacuum

Document = dict[str, Any]


def upgrade_format_1(file: h5py.File) -> Document:
    """Format 1 kept no preprocessing, so its steps are written out here. Settings that did nothing are dropped."""
    work = _unpack(json.loads(file["manifest"][()].tobytes()), file)
    retriever, spectrum = work.get("retriever", work), work.get("spectrum")
    old, settings = retriever["simulator"], retriever["settings"]
    free = [each for each in old["parameters"] if "pool" not in old or each["name"] != "f"]
    fixed = {name: value for name, value in old.get("fixed", {}).items() if name != "f"}
    document = {
        "settings": _only(settings, "method trees simulations seed"),
        "grids": old["sources"],
        "model": {"parameters": free, "fixed": fixed, "notes": []},
        "forest": retriever["forest"],
        "held_out": retriever["held_out"],
    }
    if "pool" in old:
        steps, smooth, statistics = _dwarf(old, settings, spectrum, document)
    elif "planet" in old:
        steps, smooth, statistics = _transit(old, settings, document)
    else:
        steps, (smooth, statistics) = [], features.column_steps(old["training"]["data"])
        document |= _only(old, "training testing")
        document["model"]["notes"] = old["notes"]
    document["fit_check"] = retriever["checker"] | statistics._asdict()
    document["estimator"] = {"steps": steps, "importances": np.array(list(retriever["importances"].values()))}
    if summaries := retriever["summaries"]:
        regression = [
            {"step": "standardise", "centre": summaries["centre"], "spread": 1},
            {"step": "project", "matrix": summaries["basis"]},
            {"step": "radial_basis", "landmarks": summaries["landmarks"]},
            {"step": "project", "matrix": summaries["slopes"]},
        ]
        rows, factors = retriever["adjustment"]["training_summaries"], retriever["adjustment"]["tightening"]
        adjustment = {"summaries": rows, "is_logarithmic": np.zeros(len(factors), bool), "width_factors": factors}
        document["estimator"] |= {"steps": [*smooth, *regression], "adjustment": adjustment}
    if "posterior" in work:
        columns, weights = work["posterior"]["samples"], work["posterior"]["weights"]
        document["posterior"] = {
            "names": list(columns),
            "samples": np.column_stack(list(columns.values())),
            "weights": weights,
        }
        document["result"] = _only(work, "data fit_check") | {"band": None}
        document["observation"] = spectrum and spectrum | {"magnitudes": {}}
    return document


def _dwarf(old: Document, settings: Document, spectrum: Document | None, document: Document) -> tuple[Any, Any, Any]:
    priors = {name: prior for name, prior in settings["priors"].items() if name != "f" or (prior and old["distance"])}
    document["settings"] |= _only(settings, "wavelength_range masks") | {"priors": priors, "evolution": "none"}
    if settings["method"] == "robust":
        document["settings"]["model_error"] = "generic"
    if old["distance"]:
        document["settings"] |= _only(settings, "distance distance_error check_flux_scale")
        document["settings"]["radius"] = None if settings["radius"] == 1 else settings["radius"]
    document["tables"] = [member | member["interpolator"] for member in old["pool"]["members"]]

    sampling, width = old["sampling"], old["sampling"]["upper"] - old["sampling"]["lower"]
    widths = np.bincount(sampling["point_of"], width)
    centres, resolution, extra = (
        np.bincount(sampling["point_of"], width * sampling["pixels"]) / widths,
        None,
        0 * widths,
    )
    if sampling["data_fwhm"] is not None:
        resolution = float(np.median(centres / sampling["data_fwhm"]))
        extra = np.sqrt(np.maximum(sampling["common_fwhm"] ** 2 - sampling["data_fwhm"] ** 2, 0))
    if spectrum and spectrum["medium"] == "air":
        sampling |= {name: air_to_vacuum(sampling[name]) for name in ("pixels", "lower", "upper")}
    of_distance = 2 * settings["distance_error"] / (old["distance"] or np.inf)
    calibration = float(np.sqrt(max(old["scale_error"] ** 2 - of_distance**2, 0)))
    more = {"resolution": resolution, "error": old["noise"], "recalibration": 1.0, "calibration_error": calibration}
    document["spectrograph"] = sampling | _only(old, "flux scale_error distance unit notes") | more

    blur, steps = blur_matrix(centres, widths, extra), []
    if old["distance"] and old["recipe"] != "published":
        steps = [{"step": "append_shape", "weights": rms_weights(old["flux"], old["noise"])}]
    smooth = [{"step": "asinh", "scale": np.sqrt(blur.power(2) @ old["noise"] ** 2)}]
    return steps, smooth, features.band_statistics(blur @ centres, old["noise"])


def _transit(old: Document, settings: Document, document: Document) -> tuple[Any, Any, Any]:
    grid, species = old.get("grid", old), tuple(old.get("species", ()))
    unused = ("vsys", "delta_kp") if settings["direct"] else ()
    priors = {name: prior for name, prior in settings["priors"].items() if prior is not None and name not in unused}
    document["settings"] |= _only(settings, "wavelength_range masks species direct planet instrument conventions") | {
        "priors": priors
    }
    if settings["instrument"]["resolution"] == 111_000:  # this stood for "not set"
        settings["instrument"]["resolution"] = None
    document["tables"] = [grid | grid["models"]]
    document["cross_correlator"] = _only(old, "wavelength notes") | {
        "species": species,
        "medium": old["conventions"]["medium"],
        "resolution": old["instrument"]["resolution"],
        "pixel_error": None,
        "error": grid["noise"],
        "data": old["observed"],
        "fingerprint": old["observed_fingerprint"],
    }
    bounds = np.array([(each["low"], each["high"]) for each in old["parameters"]]).T

    def model(theta: np.ndarray) -> np.ndarray:
        values = old["fixed"] | {each["name"]: column for each, column in zip(old["parameters"], theta.T, strict=True)}
        every = np.column_stack(
            [
                np.broadcast_to(values[name], len(theta))
                for name in ("temperature", "log_metallicity", "vsys", "delta_kp")
            ]
        )
        weights = cubic_spline([TEMPERATURES, LOG_METALLICITIES], grid["models"]["coefficients"])(every[:, :2])
        wide = np.tensordot(np.float32(weights), grid["models"]["components"], axes=1)
        if species:
            wide = wide @ displacement(every[:, 2], every[:, 3], grid["transit_phase"], wide.shape[2] // 2)
        return wide.reshape(len(theta), -1)

    if not species:
        statistics = features.pixel_statistics(
            grid["models"]["components"], model(bounds.mean(axis=0)[None])[0], grid["noise"]
        )
        return [], [{"step": "asinh", "scale": grid["noise"]}], statistics
    if old["recipe"] == "published":
        return [], [], features.probe_statistics(species, grid["noise"])
    steps = [{"step": "project", "matrix": old["whitening"]}]
    smooth = (
        [*steps, estimate_step(lambda theta: model(theta) @ old["whitening"], bounds)]
        if old["recipe"] == "exact"
        else []
    )
    return steps, smooth, features.species_statistics(species, old["species_filters"])


def _only(entries: Document, names: str) -> Document:
    return {name: entries[name] for name in names.split()}


def _unpack(entry: Any, file: h5py.File) -> Any:
    match entry:
        case {"array": place}:
            return file[place][()]
        case {"keys": keys, "values": values}:
            return dict(zip(keys, _unpack(values, file), strict=True))
        case {"forest": parts} | {"kind": _, "fields": parts}:
            return {name: _unpack(part, file) for name, part in parts.items()}
        case list():
            return [_unpack(item, file) for item in entry]
    return entry

"""Retrievers and results in one HDF5 file: arrays as datasets, and a JSON manifest of how they fit together.

Only the kinds listed here are ever built from a file. Their names and fields are the stored format, so renaming or
adding a field without a default needs a new FORMAT_VERSION and a migration in `load`.
"""

import json
from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import hela
from hela.errors import InputError
from hela.files import atomic_write
from hela.forest import Forest
from hela.hdf5 import open_hdf5
from hela.retrieval.retriever import Result, Retriever

FORMAT = "hela-retrieval"
FORMAT_VERSION = 1
MAX_BYTES = 6_000_000_000
KINDS = {
    "Adjustment": "hela.retrieval.summaries",
    "CCFSimulator": "hela.simulators.ccf",
    "Conventions": "hela.highres.setup",
    "DatasetSimulator": "hela.simulators.dataset",
    "DirectSimulator": "hela.simulators.ccf_direct",
    "EmissionSimulator": "hela.simulators.emission",
    "FitCheck": "hela.retrieval.fit_check",
    "FitChecker": "hela.retrieval.fit_check",
    "Instrument": "hela.highres.setup",
    "Interpolator": "hela.grids.interpolation",
    "Member": "hela.simulators.pool",
    "ModelTable": "hela.highres.table",
    "Parameter": "hela.simulators.parameter",
    "Planet": "hela.highres.setup",
    "Pool": "hela.simulators.pool",
    "Posterior": "hela.retrieval.posterior",
    "Result": "hela.retrieval.retriever",
    "Retriever": "hela.retrieval.retriever",
    "Sampling": "hela.spectra.sampling",
    "SequenceGrid": "hela.highres.sequences",
    "Settings": "hela.settings",
    "Simulations": "hela.simulators.simulator",
    "Source": "hela.simulators.simulator",
    "Spectrum": "hela.spectra.spectrum",
    "Summaries": "hela.retrieval.summaries",
    "Trees": "hela.forest.trees",
}


def save(work: Retriever | Result, path: str | Path) -> None:
    retriever = work.retriever if isinstance(work, Result) else work
    with atomic_write(path) as scratch, scratch.open("w+b") as stream, h5py.File(stream, "w") as file:
        file.attrs.update(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            product_version=hela.__version__,
            settings=json.dumps(retriever.settings.changes()),
            seed=retriever.settings.seed,
            grids=json.dumps([vars(source) for source in retriever.simulator.sources]),
        )
        file["manifest"] = np.frombuffer(json.dumps(_pack(work, file, "data")).encode(), np.uint8)


def load(source: str | Path | bytes, *, label: str = "") -> Retriever | Result:
    """Open a saved retriever or result, from its path or its content. Its grid need not be installed."""
    label = label or ("The file" if isinstance(source, bytes) else Path(source).name)
    with open_hdf5(source, max_bytes=MAX_BYTES, label=label) as file:
        if str(file.attrs.get("format")) != FORMAT:
            raise InputError(f"{label} is not a saved retriever or result. Choose a file that HELA Explorer saved.")
        if file.attrs["format_version"] > FORMAT_VERSION:
            raise InputError(f"{label} was saved by a newer HELA Explorer, {file.attrs['product_version']}. Upgrade.")
        try:
            work = _unpack(json.loads(file["manifest"][()].tobytes()), file)
        except (AttributeError, IndexError) as problem:
            raise ValueError(problem) from problem
        if not isinstance(work, Retriever | Result):
            raise ValueError("it holds no retriever")
        return work


def _pack(value: Any, file: h5py.File, place: str) -> Any:
    def each(items: Mapping[str, Any]) -> dict[str, Any]:
        return {key: _pack(item, file, f"{place}/{key}") for key, item in items.items()}

    if isinstance(value, np.ndarray):
        is_text = value.dtype.kind == "U"
        file[place] = np.char.encode(value, "utf-8") if is_text else value
        return {"text" if is_text else "array": place}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_pack(item, file, f"{place}/{index}") for index, item in enumerate(value)]
    if isinstance(value, Mapping):  # its keys are the user's text, so they name no dataset
        return {"keys": list(value), "values": _pack(list(value.values()), file, place)}
    if isinstance(value, Forest):
        parts = {name: getattr(value, f"{name}_") for name in ("trees", "outputs", "feature_scales", "importance_sums")}
        return {"forest": each(parts | {name: item for name, item in value.get_params().items() if name != "n_jobs"})}
    kind = type(value).__name__
    if kind not in KINDS:
        raise TypeError(f"{kind} is not one of the kinds that can be stored")
    return {"kind": kind, "fields": each({field.name: getattr(value, field.name) for field in fields(value)})}


def _unpack(entry: Any, file: h5py.File) -> Any:
    def each(items: dict[str, Any]) -> dict[str, Any]:
        return {key: _unpack(item, file) for key, item in items.items()}

    match entry:
        case {"array": place}:
            return file[place][()]
        case {"text": place}:
            return np.char.decode(file[place][()], "utf-8")
        case {"keys": keys, "values": values}:
            return dict(zip(keys, _unpack(values, file), strict=True))
        case {"forest": parts}:
            return Forest.from_parts(**each(parts))
        case {"kind": kind, "fields": parts}:
            return getattr(import_module(KINDS[kind]), kind)(**each(parts))
        case list():
            return tuple(_unpack(item, file) for item in entry)
    return entry

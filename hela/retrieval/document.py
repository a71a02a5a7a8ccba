"""Nested plain data in an HDF5 file. An array is a dataset, what holds arrays is a group, and the rest is JSON."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hela.files import atomic_write, product_version

FORMAT = "hela-retrieval"
FORMAT_VERSION = 2
_HEADER = ("format", "format_version", "product_version", "seed")


def write_document(document: Mapping[str, Any], path: str | Path) -> None:
    with atomic_write(path) as scratch, scratch.open("w+b") as stream, h5py.File(stream, "w") as file:
        header = FORMAT, FORMAT_VERSION, product_version(), document["settings"]["seed"]
        file.attrs.update(zip(_HEADER, header, strict=True))
        _write(file, document)


def read_document(group: h5py.Group) -> Any:
    skipped = _HEADER if group.name == "/" else ()
    entries = {name: json.loads(text) for name, text in group.attrs.items() if name not in skipped}
    for name, entry in group.items():
        entries[name] = entry[()] if isinstance(entry, h5py.Dataset) else read_document(entry)
    return [entries[str(index)] for index in range(len(entries))] if "0" in entries else entries


def _write(group: h5py.Group, entries: Any) -> None:
    for name, value in entries.items() if isinstance(entries, Mapping) else enumerate(entries):
        if isinstance(value, np.ndarray):
            group[str(name)] = value
        elif _holds_arrays(value):
            _write(group.create_group(str(name)), value)
        else:
            group.attrs[str(name)] = json.dumps(value)


def _holds_arrays(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_holds_arrays, value.values()))
    return any(map(_holds_arrays, value)) if isinstance(value, list | tuple) else isinstance(value, np.ndarray)

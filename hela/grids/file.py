"""Our grid file: HDF5, as docs/grids.md describes it."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hela.errors import InputError
from hela.files import atomic_write
from hela.grids.grid import Grid
from hela.grids.validation import validate
from hela.hdf5 import MAX_BYTES, open_hdf5

FORMAT_VERSION = 1
TEXT_FIELDS = ("title", "citation", "licence", "source", "notes")


def read_grid(source: str | Path | bytes, *, name: str = "", max_bytes: int = MAX_BYTES) -> Grid:
    """Read and check a grid file, given as a path or as its content. The name defaults to the file's stem."""
    label = (name or "The file") if isinstance(source, bytes) else Path(source).name
    name = name or ("uploaded" if isinstance(source, bytes) else Path(source).stem)
    with open_hdf5(source, max_bytes=max_bytes, label=label) as file:
        try:
            return validate(_grid(file, name))
        except InputError as problem:
            raise InputError(f"{label} is not a usable grid file: {problem}") from None


def read_title(path: Path) -> str:
    """A grid file's title, without its models."""
    with open_hdf5(path) as file:
        _check_version(file)
        return _text(file.attrs.get("title", ""), "title") or path.stem


def write_grid(grid: Grid, path: str | Path) -> None:
    """Check a grid and write it. The file appears whole or not at all."""
    validate(grid)
    # Through a Python file, a full disk is one plain OSError. Fluxes barely compress, and read far faster without.
    with atomic_write(path) as scratch, scratch.open("w+b") as stream, h5py.File(stream, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["parameter_names"] = list(grid.parameter_names)
        file.attrs["priors"] = json.dumps(dict(grid.priors))
        file.attrs["isolated"] = json.dumps(dict(grid.isolated))
        file.attrs.update({field: getattr(grid, field) for field in TEXT_FIELDS})
        file["wavelength"] = grid.wavelength
        file["parameters"] = grid.parameters
        if grid.fwhm is not None:
            file["fwhm"] = grid.fwhm
        file["flux"] = grid.flux.astype(np.float32, copy=False)


def _grid(file: h5py.File, name: str) -> Grid:
    _check_version(file)
    if "parameter_names" not in file.attrs:
        raise InputError("it lacks the attribute parameter_names. Add it.")
    texts: dict[str, Any] = {field: _text(file.attrs.get(field, ""), field) for field in TEXT_FIELDS}
    return Grid(
        name,
        _array(file, "wavelength", np.float64),
        _array(file, "flux", np.float32),
        tuple(_text(entry, "parameter_names") for entry in np.ravel(file.attrs["parameter_names"])),
        _array(file, "parameters", np.float64),
        fwhm=_array(file, "fwhm", np.float64) if "fwhm" in file else None,
        priors=_mapping(file, "priors"),
        isolated=_mapping(file, "isolated"),
        **texts | {"title": texts["title"] or name},
    )


def _check_version(file: h5py.File) -> None:
    version = file.attrs.get("format_version")
    if not isinstance(version, np.number):
        raise InputError("it has no numeric format_version. Make a grid file with `hela grids import`.")
    if version != FORMAT_VERSION:
        raise InputError(f"its format version is {version}, and this program reads {FORMAT_VERSION}. Upgrade it.")


def _array(file: h5py.File, key: str, dtype: type[np.floating]) -> np.ndarray:
    dataset = file.get(key)
    if not isinstance(dataset, h5py.Dataset) or not dataset.shape or dataset.dtype.kind not in "fiu":
        raise InputError(f"it has no array of numbers called {key}. Make a grid file with `hela grids import`.")
    if dataset.dtype.itemsize < 4:  # it would outgrow the size limit on conversion
        raise InputError(f"{key} is stored as {dataset.dtype}. Store it as float32 or float64.")
    array = dataset.astype(dtype)[()]
    array.flags.writeable = False  # one cached grid serves every session
    return array


def _text(value: object, key: str) -> str:
    if not isinstance(value, str | bytes):
        raise InputError(f"the attribute {key} is not text. Store it as a string.")
    return (value if isinstance(value, bytes) else value.encode(errors="replace")).decode(errors="replace")


def _mapping(file: h5py.File, key: str) -> dict[str, Any]:
    text = _text(file.attrs.get(key, "{}"), key)
    try:
        entries = json.loads(text, parse_int=float).items()
    except (ValueError, AttributeError, RecursionError):
        raise InputError(f'the attribute {key} is not a JSON object. Write it like {{"feh": 0}}.') from None
    return {name: tuple(value) if isinstance(value, list) else value for name, value in entries}

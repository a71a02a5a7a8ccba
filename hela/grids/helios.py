"""The HELIOS grid as ucdmcmc publishes it: a pandas table whose fluxes are pickled arrays."""

import hashlib
import io
import pickle
from typing import IO, Any

import h5py
import numpy as np

from hela.errors import InputError
from hela.grids.grid import Grid
from hela.grids.sources import SOURCES

FWHM = 0.023
"""um. Measured on one model of another grid that the same source smoothed in the same way."""

_CONSTRUCTORS = {
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.numeric", "_frombuffer"),
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        if (module, name) not in _CONSTRUCTORS:
            raise InputError(f"The HELIOS file asks for {module}.{name}, which is not an array. Download it again.")
        return super().find_class(module, name)


def read_helios(models: IO[bytes], wavelengths: IO[bytes]) -> Grid:
    """The solar-metallicity models. Only the published files are decoded, since one holds a pickle."""
    source = SOURCES["helios"]
    contents = [stream.read(source.size) for stream in (models, wavelengths)]
    for content, (name, checksum) in zip(contents, source.files.items(), strict=True):
        if hashlib.sha256(content).hexdigest() != checksum:
            raise InputError(f"{name} is not the published file, so it is not opened. Get {source.address(name)}.")
    columns: dict[str, np.ndarray] = {}
    with h5py.File(io.BytesIO(contents[0])) as file:
        (table,) = file.values()
        for items in (key for key in table if key.endswith("_items")):
            block = table[items.replace("_items", "_values")]
            values = _ArrayUnpickler(io.BytesIO(block[0].tobytes())).load() if block.dtype.hasobject else block[()]
            columns.update(zip(table[items].asstr(), values.T, strict=True))
    order = np.lexsort((columns["logg"], columns["teff"]))
    solar = order[columns["z"][order] == 0]
    wavelength = np.loadtxt(io.BytesIO(contents[1]), skiprows=1)
    return Grid(
        "helios",
        wavelength,
        (1e-3 * np.stack(list(columns["flux"][solar]))).astype(np.float32),  # from erg s-1 cm-2 um-1
        ("teff", "logg"),
        np.column_stack([columns["teff"][solar], columns["logg"][solar]]),
        fwhm=np.full_like(wavelength, FWHM),
        notes="The solar-metallicity models, as smoothed and resampled by A. Burgasser for ucdmcmc.",
    )

"""Atmospheric retrieval with random forests trained on model grids.

Begin with `read_spectrum` and `train`::

    spectrum = hela.read_spectrum("gj570d.fits.gz").calibrate(J=(15.32, 0.05), H=(15.27, 0.09))
    retriever = hela.train(spectrum, ["atmo2020pp"], distance=5.84, wavelength_range=(1.2, 2.4))
    retriever.posterior(spectrum).quantile("teff", [0.16, 0.5, 0.84])
"""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Forest": "hela.forest",
    "InputError": "hela.errors",
    "Spectrum": "hela.spectra.spectrum",
    "compare": "hela.retrieval.comparison",
    "load": "hela.retrieval.storage",
    "retrieve_catalogue": "hela.batch",
    "train": "hela.retrieval.training",
    "load_grid": "hela.grids.catalogue",
    "read_spectrum": "hela.spectra.reading",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("hela.files").product_version()
    if name not in _HOMES:
        raise AttributeError(f"module 'hela' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__

"""A grid of model spectra."""

import hashlib
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

import numpy as np

Constraint = tuple[float, float] | float | None
"""Free within a range, fixed at a value, or None for a parameter that merely follows the others."""


@dataclass(frozen=True)
class Provenance:
    """What a result remembers of a grid."""

    name: str
    title: str
    citation: str = ""
    checksum: str = ""


@dataclass(frozen=True, eq=False)
class Grid:
    """`m` models with `p` parameters on `n` wavelengths. The models need not fill a box."""

    name: str
    wavelength: np.ndarray
    """(n,) um, ascending."""
    flux: np.ndarray
    """(m, n) float32 surface flux, W m-2 um-1."""
    parameter_names: tuple[str, ...]
    parameters: np.ndarray
    """(m, p)"""
    _: KW_ONLY
    fwhm: np.ndarray | None = None
    """(n,) um: the blur already in the models, where it is known."""
    priors: Mapping[str, Constraint] = field(default_factory=dict)
    """Default priors. Where silent, teff and logg are free and the rest are solar or central."""
    isolated: Mapping[str, float] = field(default_factory=dict)
    """A parameter's value that is a label, such as "no clouds", so that nothing is interpolated toward it."""
    title: str = ""
    citation: str = ""
    licence: str = ""
    source: str = ""
    notes: str = ""

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.name, self.label, self.citation, self.checksum)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the models, whatever file they came from."""
        digest = hashlib.sha256()
        for array in (self.wavelength, self.flux, self.parameters):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

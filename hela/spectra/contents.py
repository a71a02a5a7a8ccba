"""What a spectrum file holds, whatever its format."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.spectra.limits import MAX_PIXELS, require_within
from hela.spectra.text import NO_ROWS
from hela.spectra.units import split_label


@dataclass
class Contents:
    """Numeric columns of one length, and what the file says about them."""

    format: str
    columns: dict[str, np.ndarray]
    units: dict[str, str] = field(default_factory=dict)  # as the file spells them
    keywords: dict[str, Any] = field(default_factory=dict)  # header values, under upper-case names
    comments: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    typos: dict[str, str] = field(default_factory=dict)  # the first cell of text in a column of numbers
    labels: list[str] = field(default_factory=list)  # of all columns, those of text too
    bad: dict[str, np.ndarray] = field(default_factory=dict)  # by column of flags, under the instrument's rule
    tables: int = 1
    from_pipeline: bool = False  # laid out as by Spextool or IRAF, whose flux is F_lambda unless they say otherwise

    def __post_init__(self) -> None:
        if len(self.columns) < 2:
            raise InputError("The file has fewer than two columns of numbers. A spectrum needs wavelengths and fluxes.")
        require_within(self.rows, MAX_PIXELS, "pixels")
        if not self.rows:
            raise InputError(NO_ROWS)
        self.units = {name: self.units.get(name) or split_label(name)[1] for name in self.columns}

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    def label(self, column: str) -> str:
        return f"{column} {self.units[column]}"


def flatten(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The numeric columns that have a value a pixel. Archives often pack a spectrum, or an order, into one cell."""
    flat = {}
    for name, column in columns.items():
        if column.dtype.kind == "O" and len(column) and np.ndim(column[0]):
            require_within(sum(map(np.size, column)), MAX_PIXELS, "pixels")
            column = np.ma.concatenate(list(column))
        if "cov" in name.lower() and column.ndim > 1 and column.shape[-1] == column.shape[-2]:
            column = column.diagonal(axis1=-2, axis2=-1)
        if column.dtype.kind in "fiub":
            require_within(column.size, MAX_PIXELS, "pixels")
            is_masked = np.ma.isMaskedArray(column)
            flat[name] = (np.ma.filled(column.astype(float), np.nan) if is_masked else np.asarray(column)).ravel()
    named = [name for name in flat if name.lower() in ("flux", "wave", "wavelength")]
    pixels = max((len(flat[name]) for name in named or flat), default=0)
    return {name: column for name, column in flat.items() if len(column) == pixels}

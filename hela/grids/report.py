"""What an import found."""

from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from hela.errors import InputError
from hela.grids import checks
from hela.grids.grid import Grid
from hela.grids.validation import describe

# Of the 4,417 real models in the six grids that were tried, none passes either factor and 7 pass the break.
SUSPECT_FACTOR = 1.3
WRONG_FACTOR = 2.0
BREAK_DEX = 0.1
MAX_LISTED_HOLES = 1000


@dataclass
class Report:
    """Each list has a line of text for each finding."""

    hole_count: int = 0
    holes: list[str] = field(default_factory=list)
    duplicates: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    neighbour_breaks: list[str] = field(default_factory=list)
    bolometric: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def text(self, limit: int = 10) -> str:
        """The findings under their headings, with at most `limit` lines each."""
        sections = [
            ("Holes", self.holes, self.hole_count),
            ("Duplicates", self.duplicates, len(self.duplicates)),
            ("Left out", self.left_out, len(self.left_out)),
            ("Unlike their neighbours", self.neighbour_breaks, len(self.neighbour_breaks)),
            ("At odds with sigma T^4", self.bolometric, len(self.bolometric)),
        ]
        lines = []
        for heading, findings, count in sections:
            lines += [f"{heading}: {count or 'none'}", *(f"  {finding}" for finding in findings[:limit])]
            lines += [f"  and {count - limit} more"] * (count > limit)
        return "\n".join(lines + self.notes)


def review(grid: Grid, report: Report, *, check_flux: bool = True, drop_suspects: bool = False) -> Grid:
    """Check the models, add the findings to `report`, and return the grid without those that cannot be right."""
    grid = replace(grid, priors=dict.fromkeys(checks.followers(grid)) | dict(grid.priors))
    if check_flux:
        grid = _review_flux(grid, report, SUSPECT_FACTOR if drop_suspects else WRONG_FACTOR)
    breaks = checks.neighbour_breaks(grid)
    suspect = breaks > BREAK_DEX
    report.neighbour_breaks += [f"{_model(grid, row)}: off by {breaks[row]:.2f} dex" for row in np.flatnonzero(suspect)]
    if drop_suspects:
        grid = _without(grid, suspect, report, "it is unlike its neighbours")
    names, report.hole_count, nodes = checks.holes(grid)
    report.holes = [describe(names, node) for node in islice(nodes, MAX_LISTED_HOLES)]
    if grid.fwhm is None:
        report.notes.append("The models' resolution is unknown, so they will not be blurred. --resolution sets it.")
    return grid


def _review_flux(grid: Grid, report: Report, drop_beyond: float) -> Grid:
    ratio, covered = checks.bolometric_ratio(grid)
    excess = checks.bolometric_excess(ratio, covered)
    if np.isnan(ratio).all():
        report.notes.append("There is no teff, so the flux was not checked against sigma T^4.")
    elif (excess > WRONG_FACTOR).mean() >= 0.5:
        raise InputError(
            f"The models hold {np.nanmedian(ratio):.3g} times sigma T^4, where a black body would hold "
            f"{np.nanmedian(covered):.3g} at these wavelengths. The flux must be that at the surface. Correct its unit "
            "with --flux-unit or --flux-scale, or pass --no-flux-check if teff is not the effective temperature."
        )
    elif np.nanmedian(covered) < 0.5:
        report.notes.append("The wavelengths hold little of the flux, so the check against sigma T^4 is a loose one.")
    for row in np.flatnonzero(excess > SUSPECT_FACTOR):
        report.bolometric.append(f"{_model(grid, row)}: holds {ratio[row]:.3g} of it, a black body {covered[row]:.3g}")
    return _without(grid, excess > drop_beyond, report, "it is at odds with sigma T^4")


def _without(grid: Grid, unwanted: np.ndarray, report: Report, reason: str) -> Grid:
    if not unwanted.any():
        return grid
    if unwanted.all():
        raise InputError("Every model is a suspect, so none would be left. Import without --drop-suspects.")
    report.left_out += [f"{_model(grid, row)}: {reason}" for row in np.flatnonzero(unwanted)]
    return replace(grid, flux=grid.flux[~unwanted], parameters=grid.parameters[~unwanted])


def _model(grid: Grid, row: np.integer) -> str:
    return describe(grid.parameter_names, grid.parameters[row])

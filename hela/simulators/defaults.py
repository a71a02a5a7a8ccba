"""What "auto" comes to in a dwarf's request: which grids, which prior and which model error."""

from typing import Any

import numpy as np

from hela.errors import InputError
from hela.files import bundled
from hela.grids.catalogue import load_grids
from hela.grids.grid import Grid
from hela.grids.priors import resolve_priors
from hela.grids.tracks import LIMITS
from hela.request import AUTO, DwarfRequest
from hela.simulators.methods import METHODS

AUTO_GRIDS = ("bt-settl", "sonora-diamondback", "atmo2020pp")
"""Cholla starts at 0.99 um, and would cost every dwarf its optical pixels."""
EVOLVED = {"teff": (250, 3300), "logg": (3.6, 5.4)}  # a grid's ranges must reach into these for the tracks to serve


def resolved(request: DwarfRequest) -> DwarfRequest:
    """With its grids loaded, and nothing left to "auto"."""
    is_auto = request.grids == [AUTO]
    grids = _auto_grids(request) if is_auto else load_grids(request.grids)
    if request.model_error == "empirical":  # as in a request that has been resolved before
        is_auto = [grid.checksum for grid in grids] == [grid.checksum for grid in _auto_grids(request)]
    return request.replace(
        grids=grids, evolution=_evolution(request, grids), model_error=_model_error(request, grids, is_auto)
    )


def _auto_grids(request: DwarfRequest) -> list[Grid]:
    """Those that have models within the priors. Another grid of the same name never stands in for one."""
    grids, problems = [], []
    for grid in load_grids(bundled(f"assets/grids/{name}.h5") for name in AUTO_GRIDS):
        try:
            resolve_priors(grid, request.priors)
            grids.append(grid)
        except InputError as problem:
            problems.append(problem)
    if not grids:
        raise problems[0]
    return grids


def _evolution(request: DwarfRequest, grids: list[Grid]) -> str:
    is_wanted = request.evolution not in (AUTO, "none") or bool(request.priors.keys() & LIMITS.keys() - _names(grids))
    obstacle = _against_evolution(request, grids)
    if is_wanted and obstacle:
        raise InputError(f"The evolutionary prior, which mass and age belong to, {obstacle}. Leave one of them out.")
    if obstacle or not (is_wanted or METHODS[request.method].evolves):
        return "none"
    return "mixed" if request.evolution == AUTO else request.evolution


def _against_evolution(request: DwarfRequest, grids: list[Grid]) -> str | None:
    if request.evolution == "none":
        return "is turned off"
    if METHODS[request.method].as_published:
        return "is no part of method paper"
    if request.radius or "f" in request.priors:
        return "sets f and the radius itself"
    if taken := _names(grids) & {"mass", "age", "radius"}:
        return f"cannot serve a grid with its own {min(taken)}"
    for name, (low, high) in EVOLVED.items():
        spans: list[Any] = [resolve_priors(grid, request.priors).get(name) for grid in grids]
        if not all(isinstance(span, tuple) for span in spans):
            return f"needs {name} free in every grid"
        if name not in request.priors and (np.min(spans) > high or np.max(spans) < low):
            return f"has no tracks at this grid's {name}"
    return None


def _model_error(request: DwarfRequest, grids: list[Grid], is_auto: bool) -> str:
    if not METHODS[request.method].model_error:
        return AUTO
    # The residuals are from the default models, and would be wrong for other clouds or another composition.
    fits = is_auto and not request.priors.keys() & _names(grids) - {"teff", "logg"}
    if request.model_error == "empirical" and not fits:
        raise InputError("The empirical model error belongs to the grid auto at its default composition and clouds.")
    return "empirical" if fits and request.model_error != "generic" else "generic"


def _names(grids: list[Grid]) -> set[str]:
    return {name for grid in grids for name in grid.parameter_names}

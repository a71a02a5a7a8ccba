"""Which of a grid's parameters are free, and where."""

from collections.abc import Mapping

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Grid, Prior

FREE_BY_DEFAULT = ("teff", "logg")
SOLAR = {"feh": 0.0, "alpha": 0.0}


def resolve_priors(grid: Grid, chosen: Mapping[str, Prior] | None = None) -> dict[str, Prior]:
    """A prior for each parameter of the grid: the chosen one, else its default. Ranges are cut to the grid."""
    wanted = {**grid.priors, **(chosen or {})}
    priors: dict[str, Prior] = {}
    for name, column in zip(grid.parameter_names, grid.parameters.T, strict=True):
        prior = wanted.get(name, _default(name, np.unique(column)))
        if prior is None or prior == grid.isolated.get(name):
            priors[name] = prior
            continue
        nodes = column[column != grid.isolated.get(name)]
        low, high = np.broadcast_to(prior, 2)
        if not len(nodes) or low > nodes.max() or high < nodes.min():
            span = f"spans {name} = {nodes.min():g} to {nodes.max():g}" if len(nodes) else f"cannot vary {name}"
            raise InputError(f"{grid.title or grid.name} {span}. Choose a prior that it covers.")
        low, high = float(max(low, nodes.min())), float(min(high, nodes.max()))
        priors[name] = low if low == high else (low, high)
    return priors


def _default(name: str, nodes: np.ndarray) -> Prior:
    if name in FREE_BY_DEFAULT:
        return nodes[0], nodes[-1]
    if name in SOLAR:
        return float(np.clip(SOLAR[name], nodes[0], nodes[-1]))
    return float(nodes[(len(nodes) - 1) // 2])

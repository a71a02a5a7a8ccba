"""Which of a grid's parameters are free, and where."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Constraint, Grid

FREE_BY_DEFAULT = ("teff", "logg")
SOLAR = {"feh": 0.0, "alpha": 0.0}


def resolve_priors(grid: Grid, chosen: Mapping[str, Constraint] | None = None) -> dict[str, Constraint]:
    """A prior for each parameter of the grid: the chosen one, else its default. Ranges are cut to the grid."""
    chosen, priors = chosen or {}, dict[str, Constraint]()
    for name, column in zip(grid.parameter_names, grid.parameters.T, strict=True):
        prior = chosen.get(name, grid.priors.get(name, _default(name, np.unique(column))))
        nodes = column[column != grid.isolated.get(name)]
        if prior is None or prior == grid.isolated.get(name):
            priors[name] = prior
        elif not len(nodes):
            raise InputError(f"{grid.label} cannot vary {name}. Leave its prior out.")
        else:
            priors[name] = within(name, prior, nodes.min(), nodes.max(), grid.label, is_default=name not in chosen)
    return priors


def within(name: str, prior: Constraint, low: float, high: float, owner: str, *, is_default: bool = False) -> Any:
    """A value between `low` and `high`, or a range cut to them. Only a default range may shrink to one value."""
    if prior is None:
        raise InputError(f"{name} cannot follow the other parameters. Give it a range or a value.")
    first, last = np.broadcast_to(prior, 2).tolist()
    start, stop = float(max(first, low)), float(min(last, high))
    if start < stop:
        return start, stop
    if start == stop and (first == last or is_default):
        return start
    asked = f"no model at {first:g}" if first == last else f"no range within {first:g} to {last:g}"
    raise InputError(f"{owner} spans {name} = {low:g} to {high:g}, and so has {asked}. Change the prior or the grids.")


def cut_note(name: str, asked: Any, cut: Any) -> str:
    before, after = (f"{low:g} to {high:g}" for low, high in (asked, cut))
    return f"The range of {name}, {before}, was cut to {after}, where there are models."


def _default(name: str, nodes: np.ndarray) -> Constraint:
    if name in FREE_BY_DEFAULT:
        return nodes[0], nodes[-1]
    if name in SOLAR:
        return float(np.clip(SOLAR[name], nodes[0], nodes[-1]))
    return float(nodes[(len(nodes) - 1) // 2])

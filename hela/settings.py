"""Everything that the user can choose about a retrieval, as one plain value."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, field, fields
from typing import Any, Literal

from hela.errors import InputError
from hela.highres.setup import SELECTIONS, Conventions, Instrument, Planet

MAX_TREES = 10_000
MAX_SIMULATIONS = 200_000

Recipe = Literal["published", "realistic", "exact"]
"""What a simulation holds: the papers' noise; the true noise and model error; or the true noise alone."""


@dataclass(frozen=True)
class Method:
    """A method only picks the simulator's recipe and the forest's settings."""

    recipe: Recipe
    trees: int
    simulations: int
    min_samples_leaf: int = 5
    min_impurity_decrease: float = 0.01
    equal_trees: bool = True
    sharpen: bool = False
    """Grow the forest on a few summaries, and shift each neighbour by its distance in them."""


METHODS = {
    "robust": Method("realistic", trees=192, simulations=20_000),
    "paper": Method("published", trees=3000, simulations=20_000, min_samples_leaf=1, equal_trees=False),
    "ideal": Method("exact", trees=128, simulations=20_000, min_samples_leaf=10, min_impurity_decrease=0, sharpen=True),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keyword arguments of `hela.train`. Wavelengths are in um."""

    method: str = "robust"
    distance: float | None = None
    """pc. Without it, only the spectrum's shape is fitted."""
    distance_error: float = 0.0
    radius: float = 1.0
    """Jupiter radii, at f = 1."""
    wavelength_range: tuple[float, float] | None = None
    masks: tuple[tuple[float, float], ...] = ()
    priors: Mapping[str, tuple[float, float] | float | None] = field(default_factory=dict)
    """A range frees a parameter, a number fixes it, and None lets it follow the others."""
    trees: int | None = None
    simulations: int | None = None
    seed: int = 0
    check_flux_scale: bool = True
    species: str = "all"
    direct: bool = False
    """With the CCF grid, retrieve on the pixels of 400-410 nm instead: the negative control."""
    planet: Planet = field(default_factory=Planet)
    instrument: Instrument = field(default_factory=Instrument)
    conventions: Conventions = field(default_factory=Conventions)

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("species", SELECTIONS)):
            if getattr(self, name) not in choices:
                raise InputError(f"The {name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        distance = None if self.distance is None else _number("distance", self.distance, 0.01, 1e6, "pc")
        settled: dict[str, Any] = {
            "distance": distance,
            "distance_error": _number("distance error", self.distance_error, 0, (distance or math.inf) / 2, "pc"),
            "radius": _number("radius", self.radius, 0.01, 1000, "jupiterRad"),
            "wavelength_range": None if self.wavelength_range is None else _span("range", self.wavelength_range, "um"),
            "masks": tuple(_span("mask", mask, "um") for mask in self.masks),
            "priors": {name: _prior(name, prior) for name, prior in self.priors.items()},
            "trees": None if self.trees is None else int(_number("number of trees", self.trees, 1, MAX_TREES)),
            "seed": int(_number("seed", self.seed, 0, 2**32 - 1)),
        }
        if self.simulations is not None:
            settled["simulations"] = int(_number("number of simulations", self.simulations, 500, MAX_SIMULATIONS))
        for name, kind in (("planet", Planet), ("instrument", Instrument), ("conventions", Conventions)):
            if isinstance(given := getattr(self, name), Mapping):
                if unknown := set(given) - {each.name for each in fields(kind)}:
                    known = ", ".join(each.name for each in fields(kind))
                    raise InputError(f"The {name} has no setting {min(unknown)!r}. Choose from {known}.")
                settled[name] = kind(**given)
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    def changes(self) -> dict[str, Any]:
        """The keyword arguments, as plain data, that make these settings again."""
        return _differences(self)


def _differences(value: Any) -> dict[str, Any]:
    plain, changed = asdict(value), {}
    for each in fields(value):
        given = getattr(value, each.name)
        if given != (each.default if each.default_factory is MISSING else each.default_factory()):
            changed[each.name] = _differences(given) if hasattr(given, "__dataclass_fields__") else plain[each.name]
    return changed


def _number(name: str, value: Any, low: float = -math.inf, high: float = math.inf, unit: str = "") -> float:
    try:
        number = float(value.to_value(unit) if unit and hasattr(value, "to_value") else value)
    except (TypeError, ValueError):
        number = math.nan
    if not (low <= number <= high and math.isfinite(number)):
        limits = f" from {low:g} to {high:.10g}" if math.isfinite(high) else ""
        raise InputError(f"The {name} must be a number{limits}, not {value}.")
    return number


def _span(name: str, value: Any, unit: str = "") -> tuple[float, float]:
    try:
        low, high = value
    except (TypeError, ValueError):
        raise InputError(f"A {name} is a pair of numbers, low then high, not {value}.") from None
    low, high = (_number(f"end of a {name}", end, unit=unit) for end in (low, high))
    if low >= high:
        raise InputError(f"The {name} {low:g} to {high:g} is empty. Give the lower end first.")
    return low, high


def _prior(name: str, prior: Any) -> tuple[float, float] | float | None:
    if prior is None:
        return None
    is_range = hasattr(prior, "__len__") and not isinstance(prior, str)
    return _span(f"range of {name}", prior) if is_range else _number(f"value of {name}", prior)

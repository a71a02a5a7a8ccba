"""Sets of options, each declared once as a `param` parameter. Keywords, flags, help and stored settings follow."""

import math
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from os import PathLike
from typing import Any, Self

import param

from hela.errors import InputError


class Spans(param.List):
    """Pairs of numbers, each low then high."""


class Numbers(param.List):
    """One or several numbers within `metadata["bounds"]`."""


class Priors(param.Dict):
    """For each parameter's name, a range, one value, or None."""


class Options(param.Parameterized):
    """Values that are checked on the way in and never change. None stands for an option's default.

    A number may come as text or as a Quantity. An option's `metadata` may give its "unit" and its "flag".
    """

    def __init__(self, **given: Any) -> None:
        options = self.options()
        for name in given:
            if name not in options:
                raise InputError(self._no_such_option(name))
        super().__init__(**{name: settled(options[name], value) for name, value in given.items() if value is not None})
        self.check()

    def __init_subclass__(cls) -> None:
        for option in vars(cls).values():
            if isinstance(option, param.Parameter):
                option.constant = True

    @classmethod
    @cache
    def options(cls) -> dict[str, Any]:
        """The declared parameters, by name."""
        return {name: option for name, option in cls.param.objects(instance=False).items() if name != "name"}

    def check(self) -> None:
        """Refuse values that do not go together."""

    def changes(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain data."""
        changed = {
            name: getattr(self, name) for name, each in self.options().items() if getattr(self, name) != each.default
        }
        return {name: value.changes() if isinstance(value, Options) else value for name, value in changed.items()}

    def values(self) -> dict[str, Any]:
        """Every option, as plain data."""
        every = {name: getattr(self, name) for name in self.options()}
        return {name: value.values() if isinstance(value, Options) else value for name, value in every.items()}

    def replace(self, **given: Any) -> Self:
        return type(self)(**self.values() | given)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and other.values() == self.values()

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.changes().items())})"

    def _no_such_option(self, name: str) -> str:
        close = get_close_matches(name, self.options(), 1)
        remedy = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(self.options())}."
        return f"{type(self).__name__} has no option {name!r}. {remedy}"


def flag_of(option: Any) -> str:
    return (option.metadata or {}).get("flag", "--" + option.name.replace("_", "-"))


def help_of(option: Any) -> str:
    """Its meaning, with its unit and its choices."""
    words = [option.doc]
    if unit := (option.metadata or {}).get("unit"):
        words.append(f"In {unit}.")
    if isinstance(option, param.Selector):
        words.append(f"One of {', '.join(option.objects)}.")
    if isinstance(option.default, Options):
        words.append(f"It has {', '.join(option.default.options())}.")
    return " ".join(words)


def settled(option: Any, value: Any) -> Any:
    """`value` in the option's own type and unit."""
    name, unit = option.label.lower(), (option.metadata or {}).get("unit", "")
    match option:
        case param.Integer():
            if not (number := _number(name, value, option.bounds)).is_integer():
                raise InputError(f"The {name} must be a whole number, not {value}.")
            return int(number)
        case param.Number():
            return _number(name, value, option.bounds, unit)
        case param.Range():
            return _span(name, value, option.bounds, unit)
        case param.Boolean() if value in (True, False):
            return bool(value)
        case param.Selector() if isinstance(value, str) and value in option.objects:
            return value
        case param.Selector():
            raise InputError(f"The {name} must be one of {', '.join(option.objects)}, not {value!r}.")
        case Spans():
            return [_span(name, each, None, unit) for each in listed(value)]
        case Numbers():
            return [_number(name, each, option.metadata["bounds"], unit) for each in listed(value)]
        case param.List():
            return listed(value)
        case Priors() if isinstance(value, Mapping):
            return {key: _prior(key, prior) for key, prior in value.items()}
        case param.ClassSelector() if isinstance(value, Mapping):
            return type(option.default)(**value)
        case param.ClassSelector() if isinstance(value, option.class_):
            return value
    raise InputError(f"{option.name} cannot be {value!r}. {option.doc}")


def listed(value: Any) -> list[Any]:
    """One thing or several, as a list."""
    is_one = isinstance(value, str | PathLike) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0
    return [value] if is_one else list(value)


def _number(name: str, value: Any, bounds: Any = None, unit: str = "") -> float:
    try:
        number = float(value.to_value(unit) if hasattr(value, "to_value") else value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or (bounds and not bounds[0] <= number <= bounds[1]):
        limits = f" from {bounds[0]:g} to {bounds[1]:.10g} {unit}".rstrip() if bounds else ""
        raise InputError(f"The {name} must be a number{limits}, not {value}.")
    return number


def _span(name: str, value: Any, bounds: Any = None, unit: str = "") -> tuple[float, float]:
    if len(ends := listed(value)) != 2:
        raise InputError(f"The {name} must be a pair of numbers, low then high, not {value}.")
    low, high = (_number(f"end of the {name}", end, bounds, unit) for end in ends)
    if low >= high:
        raise InputError(f"The {name} {low:g} to {high:g} is empty. Give the lower end first.")
    return low, high


def _prior(name: str, prior: Any) -> tuple[float, float] | float | None:
    if prior is None:
        return None
    return _number(f"value of {name}", prior) if len(listed(prior)) == 1 else _span(f"range of {name}", prior)

"""A flag for each option of a request, made from its declaration."""

from collections.abc import Callable, Collection
from typing import Any

import click
import param

from hela.errors import InputError
from hela.options import Priors, Spans, flag_of, help_of
from hela.request import Request
from hela.spectra.cells import parse_measurement


def request_flags(*kinds: type[Request], without: Collection[str] = (), repeatable: str = "") -> Callable[[Any], Any]:
    """Give a command the flags of these requests. A flag that is not given has the value None or ()."""
    options = {name: option for kind in kinds for name, option in kind.options().items() if name not in without}

    def add_flags(command: Any) -> Any:
        for name, option in reversed(options.items()):
            form = _form(option)
            if name == repeatable:
                form["multiple"] = True
            text = help_of(option) + (" Repeatable." if form.get("multiple") else "")
            command = click.option(flag_of(option), name, default=None, help=text, **form)(command)
        return command

    return add_flags


def given_options(values: dict[str, Any]) -> dict[str, Any]:
    """Keywords of a request, from click's once every other flag has been taken out."""
    given = {name: value for name, value in values.items() if value not in (None, (), [], {})}
    if "distance" in given:
        given["distance"], error = parse_measurement(given["distance"], "The distance")
        if error is not None and given.setdefault("distance_error", error) != error:
            raise InputError("The distance's error is given twice. Give it once.")
    if "parallax" in given:
        given["parallax"] = [each for each in parse_measurement(given["parallax"], "The parallax") if each is not None]
    return given


def _form(option: Any) -> dict[str, Any]:
    if option.name in ("distance", "parallax"):
        return {"metavar": f"{option.metadata['unit'].upper()}[:ERROR]"}
    match option:
        case param.Boolean():
            return {"flag_value": not option.default}
        case param.Range():
            return {"metavar": "LOW:HIGH", "type": _pair}
        case Spans():
            return {"metavar": "LOW:HIGH", "type": _pair, "multiple": True}
        case param.List():
            return {"metavar": "NAME", "multiple": True}
        case Priors() | param.ClassSelector():
            return {"metavar": "NAME=VALUE", "multiple": True, "callback": _assignments}
        case param.Selector():
            return {"metavar": "NAME"}
    return {"metavar": "NUMBER"}


def _pair(text: str) -> list[str]:
    if text.count(":") != 1:
        raise ValueError(f"it takes two numbers around a colon, such as 1.2:2.4, not {text!r}.")
    return text.split(":")


def _assignments(_context: click.Context, flag: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    assigned: dict[str, Any] = {}
    for name, equals, value in (text.partition("=") for text in texts):
        if not equals or name in assigned:
            raise InputError(f"{flag.opts[0]} takes NAME=VALUE or NAME=LOW:HIGH, once for each name. Check {name!r}.")
        assigned[name] = value.split(":") if ":" in value else value
    return {name: None if value == "follow" else value for name, value in assigned.items()}

"""The flags that stand for `hela.settings.Settings`, shared by the commands that train."""

from collections.abc import Callable
from typing import Any

import click

from hela.errors import InputError
from hela.highres.setup import SELECTIONS
from hela.settings import METHODS, Settings

Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


method_options = _together(
    click.option("--range", "wavelength_range", metavar="LOW:HIGH", help="Wavelengths to use, in um."),
    click.option("--mask", "masks", metavar="LOW:HIGH", multiple=True, help="Wavelengths to leave out. Repeatable."),
    click.option("--method", type=click.Choice(list(METHODS)), default="robust", show_default=True),
    click.option(
        "--prior",
        "priors",
        metavar="NAME=LOW:HIGH|VALUE|follow",
        multiple=True,
        help="Free a parameter in a range, fix it (f=1), or let it follow the others. Repeatable.",
    ),
    click.option("--radius", type=float, default=1.0, help="Radius at f = 1, in Jupiter radii.  [default: 1]"),
    click.option("--trees", type=int, help="Trees in the forest.  [default: the method's]"),
    click.option("--simulations", type=int, help="Training simulations.  [default: the method's]"),
    click.option("--seed", type=int, default=0, show_default=True),
    click.option(
        "--no-flux-check",
        "check_flux_scale",
        flag_value=False,
        default=True,
        help="Accept a flux that no brown dwarf could have at that distance.",
    ),
)
distance_option = click.option(
    "--distance", metavar="PC[:ERROR]", help="Distance in parsecs. Without it, only the shape is fitted."
)
ccf_options = _together(
    click.option("--direct", is_flag=True, help="CCF grid: retrieve on the pixels of 400-410 nm, as a control."),
    click.option("--planet", metavar="NAME=VALUE", multiple=True, help="CCF grid: such as mass=2.48. Repeatable."),
    click.option("--instrument", metavar="NAME=VALUE", multiple=True, help="CCF grid: such as high_pass=150."),
    click.option(
        "--convention", "conventions", metavar="NAME=VALUE", multiple=True, help="CCF grid: such as medium=air."
    ),
)
species_option = click.option(
    "--species",
    type=click.Choice(list(SELECTIONS)),
    multiple=True,
    help="CCF grid: the templates to use. Repeat it to overlay several.  [default: all]",
)


def settings_from(options: dict[str, Any]) -> Settings:
    """From click's keyword arguments, once every other flag has been taken out."""
    given = dict(options)
    if distance := given.pop("distance", None):
        given["distance"], _, error = distance.partition(":")
        given["distance_error"] = error or 0
    if given["wavelength_range"]:
        given["wavelength_range"] = _pair("--range", given["wavelength_range"])
    given["masks"] = [_pair("--mask", mask) for mask in given["masks"]]
    for name in {"priors", "planet", "instrument", "conventions"} & set(given):
        given[name] = dict(map(_assignment, given[name]))
    return Settings(**given)


def _pair(flag: str, text: str) -> list[str]:
    if text.count(":") != 1:
        raise InputError(f"{flag} takes two wavelengths in um around a colon, such as 1.2:2.4, not {text!r}.")
    return text.split(":")


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{text!r} should be NAME=VALUE, such as teff=500:1400.")
    return name, None if value == "follow" else value.split(":") if ":" in value else _number_or_word(value)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text

"""How figures write names and numbers."""

import re
from collections.abc import Callable

from hela.simulators.parameter import label_of, rounded, unit_of

_TYPESET = {
    "Teff": r"T_\mathrm{eff}",
    "log g": r"\log g",
    "f_sed": r"f_\mathrm{sed}",
    "R_Jup": r"R_\mathrm{Jup}",
    "M_Jup": r"M_\mathrm{Jup}",
    "L/L_Sun": r"L/L_\odot",
    "Kzz": "K_{zz}",
    "Vsys": r"V_\mathrm{sys}",
    "ΔKp": r"\Delta K_\mathrm{p}",
}


def title_of(parameter: str) -> str:
    """Its label, with its unit."""
    return f"{label_of(parameter)} ({unit_of(parameter)})" if unit_of(parameter) else label_of(parameter)


def interval_of(median: float, p16: float, p84: float) -> str:
    return "{} +{} -{}".format(*rounded(median, p16, p84)).replace("-", "−")


def number(value: float, form: str = "g") -> str:
    return format(value + 0.0, form).replace("-", "−")


def shortened(text: str, pixels: float, size: float = 11) -> str:
    room = max(int(pixels / (0.55 * size)), 2)
    return text if len(text) <= room else text[: room - 1] + "…"


def typeset(text: str, escape: Callable[[str], str]) -> str:
    """Known symbols as TeX mathematics, and the rest through `escape`."""
    parts = re.split(rf"\b({'|'.join(map(re.escape, _TYPESET))})\b", text)
    return "".join(f"${_TYPESET[part]}$" if index % 2 else escape(part) for index, part in enumerate(parts))

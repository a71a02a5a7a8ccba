"""A retrieved quantity, and how it is written."""

import math
from dataclasses import dataclass

_LABELS = {
    "teff": ("Teff", "K"),
    "logg": ("log g", ""),
    "feh": ("[M/H]", ""),
    "alpha": ("[α/Fe]", ""),
    "co": ("C/O", ""),
    "fsed": ("f_sed", ""),
    "log_kzz": ("log Kzz", ""),
    "radius": ("Radius", "R_Jup"),
    "mass": ("Mass", "M_Jup"),
    "age": ("Age", "Gyr"),
    "distance": ("Distance", "pc"),
    "log_luminosity": ("log L/L_Sun", ""),
    "temperature": ("Temperature", "K"),
    "log_metallicity": ("log M", ""),
    "vsys": ("Vsys", "km/s"),
    "delta_kp": ("ΔKp", "km/s"),
}


@dataclass(frozen=True)
class Parameter:
    """A free parameter, with the ends of its prior."""

    name: str
    low: float
    high: float


def label_of(name: str) -> str:
    return _LABELS.get(name, (name, ""))[0]


def unit_of(name: str) -> str:
    return _LABELS.get(name, (name, ""))[1]


def power_of_ten(value: float) -> str:
    """As a unit is written: 10⁻¹⁵, with a factor before it unless that is 1."""
    digits, exponent = f"{value:.2e}".split("e")
    power = "10" + str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return power if digits == "1.00" else f"{digits} × {power}"


def rounded(median: float, p16: float, p84: float) -> tuple[str, str, str]:
    """The median and its upper and lower errors, with as many decimals as two digits of the larger error need."""
    larger = max(p84 - median, median - p16) or abs(median) / 10 or 1
    decimals = max(0, 1 - math.floor(math.log10(larger)))
    return f"{median:.{decimals}f}", f"{p84 - median:.{decimals}f}", f"{median - p16:.{decimals}f}"

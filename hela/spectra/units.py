"""Units as astronomers spell them. Astropy alone refuses most: `ergss-1cm-2A-1`, `ERG/CM2/S/A`, `W m-2 mu-1`."""

import re
import unicodedata
import warnings
from contextlib import suppress
from functools import lru_cache

import astropy.units as u
import numpy as np

FLUX_UNIT = u.W / u.m**2 / u.um
SHAPES = ("F_lambda", "F_nu")  # flux on an arbitrary scale

_PER_WAVENUMBER = u.W / u.m**2 / u.k
_PREFIXES = {"": 1.0, "mega": 1e6, "m|milli": 1e-3, "u|mu|micro": 1e-6, "n|nano": 1e-9}
_SOURCES = {r"erg(?:s(?![-\d]))?": u.erg, "mw": u.mW, "cw": u.cW, "watts?|w": u.W, "photons?|ph": u.photon}
_SOURCES |= {f"(?:{prefix})(?:jansk(?:ys?|ies)|jy)": u.Unit(scale * u.Jy) for prefix, scale in _PREFIXES.items()}
_SOURCES |= {"flam": u.erg / u.s / u.cm**2 / u.AA}
_LENGTHS = {"micro(?:ns?|met(?:er|re)s?)|mum|um|mu": u.um, "nanomet(?:er|re)s?|nm": u.nm, "angstroe?ms?|ang|aa|a": u.AA}
_LENGTHS |= {"cm": u.cm, "mm": u.mm, "met(?:er|re)s?|m": u.m, "kayser|wavenumber": u.k}
_TIMES = {"sec|s": u.s, "hz": u.Hz, "ghz": u.GHz, "thz": u.THz}
_SHARES = {"ppm": u.Unit(1e-6), "percent|pct|%": u.percent, "fraction": u.one}
_SPELLINGS, _UNITS = zip(*(_SOURCES | _LENGTHS | _TIMES | _SHARES).items(), strict=True)
_TERM = re.compile("(?:" + "|".join(f"({name})" for name in _SPELLINGS) + r")([-+]?\d)?(?:[ /.]|per)*")
_SCALE = re.compile(r"x? ?(?:10([-+]\d\d?)|(\d{1,9}\.?\d{0,20}(?:e[-+]?\d\d?)?))[ x.]*")


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> u.UnitBase | None:
    """The unit of wavelength, flux density or transit depth that `text` spells, or None."""
    if len(text) > 80:
        return None
    unit = _loosely_spelled(text)
    # Astropy would raise 10 to any power, however long that takes.
    if unit is None and re.search(r"[WJ]|erg", text) and not re.search(r"\d{3}", text):
        with suppress(ValueError, TypeError, ArithmeticError), warnings.catch_warnings(action="ignore"):
            standard = u.Unit(text)
            return standard if isinstance(standard, u.UnitBase) and is_flux(standard) else None
    return unit


def _loosely_spelled(text: str) -> u.UnitBase | None:
    text, scale = _plain(text), 1.0
    if re.search(r"^[^/]*\bcm\b(?![-\d])", text) and re.search(r"[-/]", text):
        return None  # W cm / m2 is per wavenumber, so this cm must not be made to divide
    if factor := _SCALE.match(text):
        text, scale = text[factor.end() :], 10.0 ** int(factor[1]) if factor[1] else float(factor[2])
    sign = -1 if text.startswith("/") else 1
    text, terms = text.lstrip("/ "), []
    while term := _TERM.match(text):
        *names, power = term.groups()
        terms.append((next(index for index, name in enumerate(names) if name), int(power or 1)))
        text = text[term.end() :]
    if text or not terms or not scale:
        return None
    if len(terms) == 1:
        return u.Unit(scale * _UNITS[terms[0][0]] ** (sign * terms[0][1]))
    # In a flux, all but the energy divides, however the slashes and signs were written.
    powers = [1 if index < len(_SOURCES) else -abs(power) for index, power in terms]
    return u.CompositeUnit(scale, [_UNITS[index] for index, _ in terms], powers) if powers.count(1) == 1 else None


def is_spectral(unit: u.UnitBase | None) -> bool:
    return unit is not None and unit.is_equivalent((u.um, u.Hz, u.cm**-1))


@lru_cache(maxsize=1024)
def is_flux(unit: u.UnitBase | None) -> bool:
    if unit is not None and unit.is_equivalent(_PER_WAVENUMBER):
        return set(unit.bases).isdisjoint([u.um, u.nm, u.AA])  # erg/s/A has the same dimension, but is a luminosity
    return unit is not None and unit.is_equivalent(FLUX_UNIT, u.spectral_density(1 * u.um))


def is_depth(unit: u.UnitBase | None) -> bool:
    return unit is not None and unit.is_equivalent(u.one)


def to_microns(values: np.ndarray, name: str) -> np.ndarray:
    return u.Unit(parse_unit(name)).to(u.um, values, u.spectral())


def flux_factor(name: str, microns: np.ndarray) -> np.ndarray | float:
    """What turns values in the unit `name` into F_lambda (in W m-2 um-1, if they have a scale) or into fractions."""
    unit = parse_unit(name)
    if unit is None:
        return microns**-2.0 if name == "F_nu" else 1.0
    if unit.is_equivalent(_PER_WAVENUMBER):
        return unit.to(_PER_WAVENUMBER) * 1e4 / microns**2
    return unit.to(u.one) if is_depth(unit) else unit.to(FLUX_UNIT, 1.0, u.spectral_density(microns * u.um))


@lru_cache(maxsize=1024)
def split_label(label: str) -> tuple[str, str]:
    """A column's label as its name and its unit's text: `flux (mJy)`, `flux/mJy` and `flux_mJy_mean` all have both."""
    label = re.sub(r"(?i)^(log|log10|ln) ?\((.*?)\)", r"\1_\2", label[:200])
    if bracketed := re.fullmatch(r"([^(\[]+)[(\[](.*)[)\]]\s*", label):
        return bracketed[1].strip(" _"), bracketed[2].strip()
    gaps = list(re.finditer(r"(?:[_\s/,]+in)?[_\s/,]+|(?<=[Ff]lux)(?=[mun]?Jy)", label))[:10]
    for at, gap in enumerate(gaps):
        for end in [len(label), *(later.start() for later in reversed(gaps[at + 1 :]))]:
            unit = label[gap.end() : end]
            # As a unit, FLAM is erg/s/cm2/A; in a name it only says F_lambda. Nor is a letter inside a name a unit.
            is_word = unit.lower() == "flam" or (len(unit) == 1 and end < len(label))
            if gap.start() and not is_word and _loosely_spelled(unit) is not None:
                return label[: gap.start()] + label[end:], unit
    return label, ""


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKD", text).replace("MJy", "megajy").lower()
    text = re.sub(r"\\mu\s*|μ", "u", re.sub(r"10(\*\*|\^)[({]?(?=\d)", "10+", text)).replace("−", "-")
    text = re.sub(r"\*\*|\\(?:math)?rm|[\^${}\\\u0300-\u036f]|\((?=[-+]?\d\d?\))", "", text)
    text = re.sub(r"^1 ?/", "/", re.sub(r"[\s_*·×()\[\]]+", " ", text).strip())
    # Where cm-1 itself divides, the flux is per wavenumber.
    return re.sub(r"((?:/|per ).*)cm-1|cm-1 -1", r"\1kayser", text)

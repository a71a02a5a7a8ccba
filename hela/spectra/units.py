"""Units as astronomers spell them. Astropy's parsers refuse most: `ergss-1cm-2A-1`, `ERG/CM2/S/A`, `W m-2 mu-1`."""

import re
import unicodedata
from functools import lru_cache

import astropy.units as u

FLUX_UNIT = u.W / u.m**2 / u.um
PPM = u.Unit(1e-6)

_PREFIXES = {"": 1.0, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "mu": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9}
_SOURCES = {
    r"erg(?:s(?![-\d]))?": u.erg,
    r"mw": u.mW,
    r"watts?|w": u.W,
    r"photons?|ph": u.photon,
    r"flam": u.erg / u.s / u.cm**2 / u.AA,
    r"megajy": u.MJy,
} | {rf"{prefix}(?:jansk(?:ys?|ies)|jy)": u.Unit(scale * u.Jy) for prefix, scale in _PREFIXES.items()}
_OTHERS = {
    r"micro(?:ns?|met(?:er|re)s?)|mum|um|mu": u.um,
    r"nanomet(?:er|re)s?|nm": u.nm,
    r"angstroe?ms?|ang|aa|a": u.AA,
    r"cm": u.cm,
    r"mm": u.mm,
    r"met(?:er|re)s?|m": u.m,
    r"sec|s": u.s,
    r"hz": u.Hz,
    r"ghz": u.GHz,
    r"thz": u.THz,
    r"ppm": PPM,
    r"percent|pct|%": u.percent,
    r"fraction": u.one,
}
_UNITS = [*_SOURCES.values(), *_OTHERS.values()]
_TERM = re.compile("(?:" + "|".join(f"({name})" for name in _SOURCES | _OTHERS) + r")([-+]?\d)?(?:[ /.]|per)*")
_SCALE = re.compile(r"x? ?(?:10([-+]\d\d?)|(\d+\.?\d*(?:e[-+]?\d\d?)?))[ x.]*")
_LONGEST = 80


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> u.UnitBase | None:
    """The unit of wavelength, flux density or transit depth that `text` spells, or None."""
    if len(text) > _LONGEST:
        return None
    text, scale = _plain(text), 1.0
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


def is_flux(unit: u.UnitBase | None) -> bool:
    return unit is not None and unit.is_equivalent(FLUX_UNIT, u.spectral_density(1 * u.um))


def is_depth(unit: u.UnitBase | None) -> bool:
    return unit is not None and unit.is_equivalent(u.one)


def split_label(label: str) -> tuple[str, str]:
    """A column's label as its name and its unit's text: `flux (mJy)`, `flux_mJy` and `flux/mJy` all have both."""
    if bracketed := re.fullmatch(r"([^(\[]+)[(\[](.*)[)\]]\s*", label):
        return bracketed[1].strip(" _"), bracketed[2].strip()
    for gap in re.finditer(r"(?:[_\s/,]+in)?[_\s/,]+", label[:_LONGEST]):
        suffix = label[gap.end() :]
        # As a unit, FLAM is erg/s/cm2/A; in a name it only says F_lambda.
        if gap.start() and suffix.lower() != "flam" and parse_unit(suffix) is not None:
            return label[: gap.start()], suffix
    return label, ""


def _plain(text: str) -> str:
    # U+FFFD stands where a Windows code page had µ, ² or Å.
    text = unicodedata.normalize("NFKD", text).replace("MJy", "megajy").lower()
    text = text.replace("\ufffdm", "um").replace("m\ufffd", "m2").replace("\ufffd", "a")
    text = re.sub(r"\\mu\s*|μ", "u", text).replace("−", "-")
    text = re.sub(r"\*\*|\\(?:math)?rm|[\^${}\\\u0300-\u036f]|\((?=[-+]?\d\d?\))", "", text)
    text = re.sub(r"[\s_*·×()\[\]]+", " ", text).strip()
    return re.sub(r"^1 ?/", "/", text)

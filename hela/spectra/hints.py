"""What a file's header says about the object and the observation."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from hela.spectra.cells import number
from hela.spectra.contents import Contents
from hela.spectra.roles import words
from hela.spectra.units import is_flux, is_spectral, parse_unit

_NAMES = ("OBJECT", "TARGNAME", "TARGPROP", "TARGET", "OBJNAME", "NAME")
_RESOLUTIONS = re.compile(r"RP?|RES|RESPOWER|SPEC_?RES|SPECRP|((AVERAGE|MEAN|SPECTRAL) )?RESOL(UTION|UTI|VING POWER)?")
_MAGNITUDE = r"(2MASS[ _]?)?{0}([ _]?(MAG(NITUDE)?|M|2MASS))?"
_MAGNITUDE_ERROR = r"E_?{0}(_?MAG)?|{0}[ _]?(MAG)?[ _]?(E|ERR|ERROR|UNC)"
_MEASUREMENT = re.compile(r"([\d.,]*\d)(?:[\s,;]*(?:\+/?-|±)[\s,;]*([\d.,]*\d))?(?: mag)?")
_STATEMENT = r"(?i)\b(?:{0})\b[^,;(\[]{{0,20}}?(?:\bin\b|[:=(\[])\s*(?:units of )?([^,;\]]{{1,60}})"


@dataclass(frozen=True)
class Hints:
    """Values from the header. None, or absent, where it has none."""

    object_name: str | None = None
    magnitudes: dict[str, tuple[float, float | None]] = field(default_factory=dict)
    """J, H and Ks, each with its error if the header has that too."""
    resolution: float | None = None


def read_hints(contents: Contents) -> Hints:
    keywords = contents.keywords
    titles = (re.search(r"[Ss]pectrum of ([^(]+)", line) for line in contents.comments)
    names = [str(keywords[key]) for key in _NAMES if keywords.get(key)] + [title[1] for title in titles if title]
    magnitudes = {}
    for band, spelling in (("J", "J"), ("H", "H"), ("Ks", "KS?")):
        magnitude, error = _measurement(keywords, _MAGNITUDE.format(spelling))
        if magnitude is not None and magnitude < 30:
            magnitudes[band] = magnitude, error or _measurement(keywords, _MAGNITUDE_ERROR.format(spelling))[0]
    resolution = _measurement(keywords, _RESOLUTIONS)[0]
    # A small value is a width or an R-band magnitude, not a resolving power.
    return Hints(
        names[0].strip() if names else None, magnitudes, resolution if resolution and resolution >= 30 else None
    )


def medium(contents: Contents, wavelength: str) -> Literal["air", "vacuum"] | None:
    """Whether the file says that its wavelengths are in air or in vacuum."""
    keywords = contents.keywords
    stated = [" ".join([*words(wavelength), contents.units.get(wavelength, "")])]
    stated += [str(keywords.get(key, "")) for key in ("WAVETYPE", "AIRORVAC", "MEDIUM")]
    stated += [line for line in contents.comments if re.search(r"(?i)\bwave", line)]
    for text in stated:
        air, vacuum = re.search(r"(?i)(\b|wave)air(\b|wave)", text), re.search(r"(?i)(\b|wave)vac(uum)?(\b|wave)", text)
        if bool(air) != bool(vacuum):
            return "air" if air else "vacuum"
    is_harps_s1d = contents.from_pipeline and str(keywords.get("INSTRUME", "")).startswith(("HARPS", "HARPN"))
    if keywords.get("VACUUM") is True:
        return "vacuum"
    return "air" if is_harps_s1d or str(keywords.get("CTYPE1", "")).startswith("AWAV") else None


def stated_wavelength_unit(contents: Contents, column: str) -> str:
    """The unit beside the column, in its name, or in a comment such as `wavelength in microns`."""
    beside = re.sub(r"(?i)[ ,]*\b(in )?(air|vac(uum)?)\b[ ,]*", "", contents.units.get(column, ""))
    in_name = [word for word in re.split(r"[\W_]+", column)[::-1] if is_spectral(parse_unit(word))]
    in_comments = _in_comments(contents, r"wave\w*|wl|(?<!f[ _])lambda|xunits?")
    return beside or next(iter(in_name + [text for text in in_comments if is_spectral(parse_unit(text))]), "")


def stated_flux_unit(contents: Contents, column: str) -> str:
    in_comments = _in_comments(contents, r"flux\w*|f_?(?:lam\w*|nu)|yunits?|bunit")
    return contents.units.get(column) or next((text for text in in_comments if is_flux(parse_unit(text))), "")


def _in_comments(contents: Contents, subject: str) -> list[str]:
    """What follows the subject in each comment, cut at each place where a unit could end, the longest first."""
    statements = [
        text for line in contents.comments[:200] for text in re.findall(_STATEMENT.format(subject), line[:500])
    ]
    return [
        text[: end.start()].strip("'\". ")
        for text in statements
        for end in reversed(list(re.finditer(r"\)|\s{2}|\t| and | / |\s\(|\. |$", text)))
    ]


def _measurement(keywords: dict[str, Any], name: str | re.Pattern[str]) -> tuple[float | None, float | None]:
    for key, value in keywords.items():
        if re.fullmatch(name, key) and (found := _MEASUREMENT.fullmatch(str(value).strip())):
            return number(found[1].replace(",", ".")) or None, number((found[2] or "0").replace(",", ".")) or None
    return None, None

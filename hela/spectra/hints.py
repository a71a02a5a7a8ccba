"""What a file's header says about the object and the observation."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from hela.errors import InputError
from hela.spectra.cells import parse_measurement
from hela.spectra.contents import Contents
from hela.spectra.roles import words
from hela.spectra.units import is_flux, is_spectral, parse_unit

ASSUMED_MAGNITUDE_ERROR = 0.05

_NAMES = ("OBJECT", "TARGNAME", "TARGPROP", "TARGET", "OBJNAME", "NAME")
_RESOLUTIONS = r"RP?|RES|RESPOWER|SPEC_?RES|SPECRP|((AVERAGE|MEAN|SPECTRAL) )?RESOL(UTION|UTI|VING POWER)?"
_MAGNITUDE = r"(2MASS[ _]?)?{0}([ _]?(MAG(NITUDE)?|M|2MASS))?"
_MAGNITUDE_ERROR = r"E_?{0}(_?MAG)?|{0}[ _]?(MAG)?[ _]?(E|ERR|ERROR|UNC)"
_STATEMENT = r"(?i)\b(?:{0})\b[^,;(\[]{{0,20}}?(?:\bin\b|[:=(\[])\s*(?:units of )?([^,;\]]{{1,60}})"


@dataclass(frozen=True)
class Hints:
    """Values from the header. None, or absent, where it has none."""

    object_name: str | None = None
    magnitudes: dict[str, tuple[float, float]] = field(default_factory=dict)
    resolution: float | None = None
    assumed_errors: tuple[str, ...] = ()
    """The bands whose error the header lacks, and is ASSUMED_MAGNITUDE_ERROR."""


def read_hints(contents: Contents) -> Hints:
    keywords = contents.keywords
    titles = (re.search(r"[Ss]pectrum of ([^(]+)", line) for line in contents.comments)
    names = [str(keywords[key]) for key in _NAMES if keywords.get(key)] + [title[1] for title in titles if title]
    magnitudes, assumed = {}, []
    for band, spelling in (("J", "J"), ("H", "H"), ("Ks", "KS?")):
        magnitude, error = _measurement(keywords, _MAGNITUDE.format(spelling))
        if 0 < magnitude < 30:
            error = error or _measurement(keywords, _MAGNITUDE_ERROR.format(spelling))[0]
            if not 0 < error < 5:
                error = ASSUMED_MAGNITUDE_ERROR
                assumed.append(band)
            magnitudes[band] = magnitude, error
    resolution = _measurement(keywords, _RESOLUTIONS)[0]
    # A small value is a width or an R-band magnitude, not a resolving power.
    return Hints(names[0].strip() if names else None, magnitudes, resolution if resolution >= 30 else None, (*assumed,))


def medium(contents: Contents, wavelength: str) -> Literal["air", "vacuum"] | None:
    """Whether the file says that its wavelengths are in air or in vacuum."""
    stated = [" ".join([*words(wavelength), contents.units.get(wavelength, "")])]
    stated += [str(contents.keywords.get(key, "")) for key in ("WAVETYPE", "AIRORVAC", "MEDIUM")]
    stated += [line for line in contents.comments if re.search(r"(?i)\bwave", line)]
    for text in stated:
        air, vacuum = re.search(r"(?i)(\b|wave)air(\b|wave)", text), re.search(r"(?i)(\b|wave)vac(uum)?(\b|wave)", text)
        if bool(air) != bool(vacuum):
            return "air" if air else "vacuum"
    if contents.keywords.get("VACUUM") is True:
        return "vacuum"
    return "air" if str(contents.keywords.get("CTYPE1", "")).startswith("AWAV") else None


def stated_wavelength_unit(contents: Contents, column: str) -> str:
    """The unit beside the column, in its name, or in a comment such as `wavelength in microns`."""
    beside = re.sub(r"(?i)[ ,]*\b((in )?(air|vac(uum)?)|log(10)?|ln)\b[ ,]*", "", contents.units.get(column, ""))
    in_comments = _in_comments(contents, r"wave\w*|wl|(?<!f[ _])lambda|xunits?")
    candidates = [*re.split(r"[\W_]+", column)[::-1], *in_comments]
    return beside or next((text for text in candidates if is_spectral(parse_unit(text))), "")


def stated_flux_unit(contents: Contents, column: str) -> str:
    """The unit beside the column, in its name, in a comment or in the header."""
    in_comments = _in_comments(contents, r"flux\w*|f_?(?:lam\w*|nu)|yunits?|bunit")
    candidates = [contents.units.get(column), *(text for text in in_comments if is_flux(parse_unit(text)))]
    return str(next(filter(None, [*candidates, *map(contents.keywords.get, ("BUNIT", "YUNITS"))]), ""))


def _in_comments(contents: Contents, subject: str) -> Iterator[str]:
    """What follows the subject in each comment, cut at each place where a unit could end, the longest first."""
    for line in contents.comments[:200]:
        for text in re.findall(_STATEMENT.format(subject), line[:500]):
            for end in reversed(list(re.finditer(r"\)|\s{2}|\t| and | / |\s\(|\. |$", text))):
                yield text[: end.start()].strip("'\". ")


def _measurement(keywords: dict[str, Any], name: str) -> tuple[float, float | None]:
    """The value is 0 where the header has none."""
    for key in filter(re.compile(name).fullmatch, keywords):
        with suppress(InputError):
            return parse_measurement(str(keywords[key]).removesuffix(" mag").replace(",", "."), key)
    return 0, None

"""What an instrument's files mean but do not say. Each function knows its own files, and leaves others alone."""

import numpy as np

from hela.errors import InputError
from hela.spectra.cells import number
from hela.spectra.contents import Contents
from hela.spectra.roles import error_kind

_SPHEREX_SOURCE = 1 << 21
_SPHEREX_FULL_SAMPLE = 1 << 12


def apply_conventions(contents: Contents) -> Contents:
    names = {name.lower(): name for name in contents.columns}
    for instrument in _jwst, _euclid, _spherex, _spextool, _sdss, _eso, _igrins:
        instrument(contents, names)
    return contents


def _jwst(contents: Contents, names: dict[str, str]) -> None:
    """Bit 0 of DQ is DO_NOT_USE. The other bits only describe a pixel."""
    if "dq" in names and str(contents.keywords.get("TELESCOP", "JWST")) == "JWST":
        contents.bad[names["dq"]] = contents.columns[names["dq"]] % 2 == 1
    if "INT_NUM" in contents.keywords or "INT_NUM" in contents.labels:
        contents.notes.append("The file is a time series. Its integrations were averaged into one spectrum.")


def _euclid(contents: Contents, names: dict[str, str]) -> None:
    """The flux is SIGNAL x FSCALE, and a pixel is bad where MASK is odd, or 64 and above."""
    if "signal" not in names or not ("FSCALE" in contents.keywords or "ndith" in names):
        return
    scale = number(str(contents.keywords.get("FSCALE", 1)))
    if contents.tables > 1 or not scale:
        raise InputError("A Euclid file must hold one spectrum and its FSCALE. Save the one extension on its own.")
    for name, column in contents.columns.items():
        power = 1 if name == names["signal"] else {"sigma": 1, "variance": 2}.get(error_kind(name) or "")
        if power:
            contents.columns[name] = column.astype(float) * np.power(scale, power)
    if "mask" in names:
        mask = contents.columns[names["mask"]]
        contents.bad[names["mask"]] = (mask % 2 == 1) | (mask >= 64)


def _spherex(contents: Contents, names: dict[str, str]) -> None:
    """Flags are bits. One says that there is a source, and one how the pixel was read out; the others are faults."""
    if "flags" in names:
        flags = np.nan_to_num(contents.columns[names["flags"]]).astype(np.int64)
        if (flags & _SPHEREX_SOURCE).any():
            contents.bad[names["flags"]] = flags & ~(_SPHEREX_SOURCE | _SPHEREX_FULL_SAMPLE) != 0


def _spextool(contents: Contents, names: dict[str, str]) -> None:
    """Bit 0 of the fourth row marks a pixel beyond the detector's linear range."""
    if contents.from_pipeline and "XUNITS" in contents.keywords:
        contents.bad |= {name: contents.columns[name] % 2 == 1 for name in names.values() if name.startswith("flag")}


def _sdss(contents: Contents, names: dict[str, str]) -> None:
    """Wavelengths are in vacuum, and the flux is followed by its inverse variance."""
    if "loglam" in names and "and_mask" in names:
        contents.keywords["VACUUM"] = True
        contents.bad[names["and_mask"]] = contents.columns[names["and_mask"]] != 0
    if contents.keywords.get("BUNIT") == "1E-17 erg/cm^2/s/Ang" and list(names) == ["wavelength", "flux", "col2"]:
        contents.columns["ivar"], contents.units["ivar"] = contents.columns.pop(names["col2"]), ""
        contents.notes.append("The unnamed extension was taken as the inverse variance, as in SDSS's files.")


def _eso(contents: Contents, names: dict[str, str]) -> None:
    """Phase 3 marks air in TUCD1, and bad pixels by a QUAL that is not 0. HARPS's s1d is in air."""
    keywords = contents.keywords
    if (ucd := str(keywords.get("TUCD1", ""))).startswith("em.wl"):
        keywords["MEDIUM"] = "air" if "obs.atmos" in ucd else "vacuum"
    elif contents.from_pipeline and str(keywords.get("INSTRUME", "")).startswith(("HARPS", "HARPN")):
        keywords.setdefault("MEDIUM", "vacuum" if keywords.get("VACUUM") is True else "air")
    if "qual" in names:
        contents.bad[names["qual"]] = contents.columns[names["qual"]] != 0


def _igrins(contents: Contents, names: dict[str, str]) -> None:
    """The target over an A0V star, times a model of Vega: F_lambda on an arbitrary scale."""
    contents.from_pipeline |= "SPEC_DIVIDE_A0V" in str(contents.keywords.get("EXTNAME"))

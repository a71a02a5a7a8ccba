"""Settle the units of a file's wavelengths and fluxes, or ask for them."""

import re

import astropy.units as u
import numpy as np

from hela.spectra.photometry import Magnitudes, colour_misfit
from hela.spectra.questions import MissingOptionError
from hela.spectra.roles import split_words
from hela.spectra.units import FLUX_UNIT, SHAPES, flux_factor, is_depth, is_flux, is_spectral, parse_unit, to_microns

WAVELENGTH_UNITS = ("um", "nm", "Angstrom", "m")
FLUX_UNITS = (
    *("W m-2 um-1", "W m-2 nm-1", "W m-2 m-1", "erg s-1 cm-2 A-1", "erg s-1 cm-2 um-1", "erg s-1 cm-2 nm-1"),
    *("Jy", "mJy", "uJy", "MJy", "erg s-1 cm-2 Hz-1", "W m-2 Hz-1", "W/m2/cm-1"),
    *(*SHAPES, "fraction", "percent", "ppm"),
)

_BRIGHTEST = 1e-6  # W m-2 um-1; Sirius is several times fainter
_BRIGHTEST_JY = 0.5  # above Luhman 16, the brightest brown dwarfs
_SURFACE = 1e4  # in the file's unit: no spectrum is normalised to so much
_DECISIVE = 9.0  # a difference in chi-square
_COUNTS = re.compile(r"(?i)count|\bcts?\b|\badu|\bdn(s?\b|s-1)|electron|\be-?/s")
_NO_SCALE = re.compile(r"(?i)norm|arb|rel|none|unitless|dimensionless|unknown|^[-1]*$")


def wavelength_unit(values: np.ndarray, known: str, longest: float, expect_angstrom: bool) -> str:
    """The `known` unit, if the values allow it; without one, the unit that puts them within 0.2 um to `longest`."""
    ends = np.percentile(thinned(values), [1, 99])
    span = f"The wavelengths run from {values.min():.6g} to {values.max():.6g}"
    if known and not is_spectral(parse_unit(known)):
        raise MissingOptionError(f"{known!r} is no unit of wavelength. Give um, nm or Angstrom.", "wavelength_unit")
    if known and not all(0.01 <= end <= longest for end in to_microns(ends, known)):
        raise MissingOptionError(f"{span}, which cannot be in {known}. Give their unit.", "wavelength_unit")
    if known:
        return _usual_name(known, WAVELENGTH_UNITS)
    possible = [name for name in WAVELENGTH_UNITS if all(0.2 <= end <= longest for end in to_microns(ends, name))]
    if ends[1] < 3000 and "Angstrom" in possible:  # all of it in the ultraviolet
        possible.remove("Angstrom")
    if expect_angstrom and "Angstrom" in possible:
        return "Angstrom"
    if len(possible) != 1:
        could_be = f", which could be {' or '.join(possible)}" if possible else ""
        raise MissingOptionError(f"{span}{could_be}, and the file states no unit. Give their unit.", "wavelength_unit")
    return possible[0]


def thinned(values: np.ndarray) -> np.ndarray:
    """Enough of the values to judge their size by."""
    return values[:: len(values) // 10_000 + 1]


def given_flux_unit(given: str) -> str:
    if split_words(given) in (["flam"], ["fnu"]):
        return _shape_in(given)
    if not (is_flux(parse_unit(given)) or is_depth(parse_unit(given))):
        raise MissingOptionError(f"{given!r} is no unit of flux. Give one of {', '.join(FLUX_UNITS)}.", "flux_unit")
    return _usual_name(given, FLUX_UNITS)


def checked_flux_unit(stated: str, label: str, microns: np.ndarray, flux: np.ndarray) -> tuple[str | None, str]:
    """The stated unit, or None, and any doubt. Normalised flux often keeps its label, or gets one that it never had."""
    name, unit = _usual_name(stated, FLUX_UNITS), u.Unit(parse_unit(stated))
    peak, is_normalised = np.percentile(thinned(flux), 95), flux.max() == 1 or "norm" in label.lower()
    doubt = f"The flux is labelled {name} but, with a peak of {flux.max():.3g}, cannot be on that scale"
    if unit.is_equivalent(u.Jy):
        return (None, doubt) if is_normalised or unit.to(u.Jy, peak) > _BRIGHTEST_JY else (name, "")
    if not is_normalised and np.percentile(thinned(flux) * flux_factor(name, thinned(microns)), 95) <= _BRIGHTEST:
        return name, ""
    if peak > _SURFACE:
        return name, f"The flux, in {name}, is far too bright for an observation. It may be a model's surface flux."
    if unit.is_equivalent(FLUX_UNIT):
        return "F_lambda", f"{doubt}: it was read as F_lambda with no absolute scale."
    return None, doubt


def implied_shape(stated: str, label: str, from_pipeline: bool) -> tuple[str | None, str]:
    """For a flux with no physical unit: the shape that its label or the format implies, or None; and the reason."""
    if _COUNTS.search(stated):
        remedy = "Calibrate it on a standard star or, if that was done, give the flux unit."
        raise MissingOptionError(f"The file holds raw counts ({stated}), which are no flux. {remedy}", "flux_unit")
    if shape := _shape_in(f"{label} {stated}"):
        return shape, f"The flux is {shape} with no absolute scale."
    if not _NO_SCALE.search(stated):
        return None, f"The flux unit {stated!r} is not known"
    if from_pipeline:
        return "F_lambda", "The file states no flux unit: F_lambda with no absolute scale was assumed."
    return None, "The file states no flux unit"


def shape_from_colours(doubt: str, microns: np.ndarray, flux: np.ndarray, magnitudes: Magnitudes) -> tuple[str, str]:
    """Tell F_lambda from F_nu by the 2MASS colours, in which they differ by 0.6 mag from one band to the next."""
    microns, flux = np.sort(microns), flux[np.argsort(microns)]
    misfits = {name: colour_misfit(microns, flux * flux_factor(name, microns), magnitudes) for name in SHAPES}
    best, other = sorted(SHAPES, key=misfits.__getitem__)
    if misfits[other] > max(misfits[best] + _DECISIVE, 4 * misfits[best]):
        return best, f"{doubt}: the 2MASS colours show that it is {best}."
    remedy = "" if len(magnitudes) > 1 else " Magnitudes in two or three 2MASS bands would also settle it."
    raise MissingOptionError(
        f"{doubt}, so it could be F_lambda or F_nu, and the result depends on which.{remedy} "
        "Give the flux unit, or F_lambda or F_nu if the scale is arbitrary.",
        "flux_unit",
    )


def depth_unit(stated: str, flux: np.ndarray, error: np.ndarray) -> tuple[str, str]:
    """The unit of transit depths, and a note if it was guessed from their size."""
    if is_depth(parse_unit(stated)):
        return _usual_name(stated, FLUX_UNITS), ""
    noise, level = np.median(error[error > 0] if (error > 0).any() else np.abs(np.diff(flux))), np.median(flux)
    if noise > 5:
        return "ppm", "The depths have no unit: ppm was guessed from their size."
    if (noise > 0.03 and abs(level - 1) > 0.02) or level > 1.05:
        raise MissingOptionError("The depths have no unit, and could be in percent. Give their unit.", "flux_unit")
    return "fraction", "The depths have no unit, and were taken as fractions."


def looks_like_transmission(wavelength: np.ndarray, flux: np.ndarray) -> bool:
    """Finely sampled and level from end to end, as no emission spectrum is."""
    if len(flux) < 1000 or np.median(np.abs(np.diff(np.log(wavelength)))) > 5e-5:
        return False
    levels = np.array([np.median(part) for part in np.array_split(flux, 8)])
    scatter = np.median(np.abs(np.diff(flux)))
    return bool(np.abs(levels).max() <= 0.5 * scatter or np.ptp(levels) <= 0.02 * np.abs(levels).max())


def _shape_in(text: str) -> str:
    found = {"flam", "fnu"}.intersection(split_words(text))
    return {"flam": "F_lambda", "fnu": "F_nu"}[found.pop()] if len(found) == 1 else ""


def _usual_name(spelling: str, names: tuple[str, ...]) -> str:
    return next((name for name in names if parse_unit(name) == parse_unit(spelling)), spelling)

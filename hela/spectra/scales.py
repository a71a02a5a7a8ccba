"""Settle the units of a file's wavelengths and fluxes, or ask for them."""

import re
from dataclasses import dataclass
from typing import Literal

import astropy.units as u
import numpy as np

from hela.spectra.photometry import Magnitudes, colour_misfit
from hela.spectra.questions import MissingOptionError
from hela.spectra.roles import split_words
from hela.spectra.units import FLUX_UNIT, is_depth, is_flux, is_spectral, parse_unit

WAVELENGTH_UNITS = ("um", "nm", "Angstrom", "m")
SHAPES = ("F_lambda", "F_nu")
"""Flux on an arbitrary scale."""
FLUX_UNITS = (
    *("W m-2 um-1", "W m-2 nm-1", "W m-2 m-1", "erg s-1 cm-2 A-1", "erg s-1 cm-2 um-1", "erg s-1 cm-2 nm-1"),
    *("Jy", "mJy", "uJy", "MJy", "erg s-1 cm-2 Hz-1", "W m-2 Hz-1"),
    *SHAPES,
    *("fraction", "percent", "ppm"),
)

_OBSERVABLE = (0.2, 45.0)  # um
_HIGH_RESOLUTION = (0.2, 5.6)  # um
_BRIGHTEST = 1e-6  # W m-2 um-1; Sirius is several times fainter
_BRIGHTEST_JY = 0.5  # above Luhman 16, the brightest brown dwarfs
_DECISIVE = 9.0  # a difference in chi-square
_NO_SCALE = re.compile(r"(?i)norm|arb|rel|count|adu|dn\b|electron|none|unitless|dimensionless|unknown|^[-1]*$")


@dataclass(frozen=True)
class FluxScale:
    """How a flux column is read."""

    name: str
    """One of FLUX_UNITS, or any other unit as it was spelled."""
    note: str = ""

    @property
    def kind(self) -> Literal["absolute", "shape", "depth"]:
        return "shape" if self.name in SHAPES else "depth" if is_depth(parse_unit(self.name)) else "absolute"

    def factor(self, microns: np.ndarray) -> np.ndarray | float:
        """What turns the column into F_lambda (in W m-2 um-1, if it has a scale) or into a fraction."""
        unit = parse_unit(self.name)
        if self.name in SHAPES or unit is None:
            return microns**-2.0 if self.name == "F_nu" else 1.0
        return unit.to(u.one) if is_depth(unit) else unit.to(FLUX_UNIT, 1.0, u.spectral_density(microns * u.um))


def wavelength_scale(
    values: np.ndarray, given: str | None, stated: str, *, high_resolution: bool, expect_angstrom: bool
) -> tuple[str, str]:
    """The unit of the wavelengths, and a note if it was guessed."""
    ends = np.percentile(thinned(values), [1, 99])
    span = f"The wavelengths run from {values.min():.6g} to {values.max():.6g}"

    def lies_within(name: str, low: float, high: float) -> bool:
        microns = to_microns(ends, name)
        return bool(low <= microns.min() and microns.max() <= high)

    if given is not None and not is_spectral(parse_unit(given)):
        raise MissingOptionError(f"{given!r} is no unit of wavelength. Give um, nm or Angstrom.", "wavelength_unit")
    if known := given or stated:
        if not is_spectral(parse_unit(known)):
            raise MissingOptionError(f"The wavelength unit {known!r} is not known. Give the unit.", "wavelength_unit")
        if not lies_within(known, 0.01, 1000 if given else 300):
            raise MissingOptionError(f"{span}, which cannot be in {known}. Give their unit.", "wavelength_unit")
        return _usual_name(known, WAVELENGTH_UNITS), ""
    window = _HIGH_RESOLUTION if high_resolution else _OBSERVABLE
    possible = [name for name in WAVELENGTH_UNITS if lies_within(name, *window)]
    if ends[1] < 3000 and "Angstrom" in possible:  # all of it in the ultraviolet
        possible.remove("Angstrom")
    if expect_angstrom and "Angstrom" in possible:
        possible = ["Angstrom"]
    if len(possible) != 1:
        could_be = f", which could be {' or '.join(possible)}" if possible else ""
        raise MissingOptionError(f"{span}{could_be}, and the file states no unit. Give their unit.", "wavelength_unit")
    return possible[0], f"The file states no wavelength unit: {possible[0]} was guessed from the values."


def thinned(values: np.ndarray) -> np.ndarray:
    """Enough of the values to judge their size by."""
    return values[:: len(values) // 10_000 + 1]


def to_microns(values: np.ndarray, name: str) -> np.ndarray:
    return u.Unit(parse_unit(name)).to(u.um, values, u.spectral())


def given_scale(given: str) -> FluxScale:
    unit = parse_unit(given)
    if split_words(given) in (["flam"], ["fnu"]):
        return FluxScale(_shape_in(given))
    if not (is_flux(unit) or is_depth(unit)):
        raise MissingOptionError(
            f"{given!r} is no unit of flux. Give one such as {', '.join(FLUX_UNITS)}.", "flux_unit"
        )
    return FluxScale(_usual_name(given, FLUX_UNITS))


def stated_scale(
    stated: str, label: str, microns: np.ndarray, flux: np.ndarray, from_pipeline: bool
) -> FluxScale | str:
    """The scale that the file's unit, the column's label or the format gives; or the reason why none does."""
    unit = parse_unit(stated)
    if is_flux(unit) or is_depth(unit):
        scale = FluxScale(_usual_name(stated, FLUX_UNITS))
        return scale if is_depth(unit) else _unless_normalised(scale, label, microns, flux)
    if shape := _shape_in(f"{label} {stated}"):
        return FluxScale(shape, f"The flux is {shape} with no absolute scale.")
    if not _NO_SCALE.search(stated):
        return f"The flux unit {stated!r} is not known"
    if from_pipeline:
        return FluxScale("F_lambda", "The file states no flux unit: F_lambda with no absolute scale was assumed.")
    return "The file states no flux unit"


def scale_from_colours(doubt: str, microns: np.ndarray, flux: np.ndarray, magnitudes: Magnitudes) -> FluxScale:
    """Tell F_lambda from F_nu by the 2MASS colours, in which they differ by 0.6 mag from one band to the next."""
    order = np.argsort(microns)
    misfits = {
        name: colour_misfit(microns[order], (flux * FluxScale(name).factor(microns))[order], magnitudes)
        for name in SHAPES
    }
    best, other = sorted(SHAPES, key=misfits.__getitem__)
    if misfits[other] > max(misfits[best] + _DECISIVE, 4 * misfits[best]):
        return FluxScale(best, f"{doubt}: the 2MASS colours show that it is {best}.")
    remedy = "" if len(magnitudes) > 1 else " Magnitudes in two or three 2MASS bands would also settle it."
    raise MissingOptionError(
        f"{doubt}, so it could be F_lambda or F_nu, and the result depends on which.{remedy} "
        "Give the flux unit, or F_lambda or F_nu if the scale is arbitrary.",
        "flux_unit",
    )


def depth_scale(flux: np.ndarray, error: np.ndarray) -> FluxScale:
    """The unit of transit depths that have none, from their size."""
    known = error[np.isfinite(error) & (error > 0)]
    noise, level = np.median(known if len(known) else np.abs(np.diff(flux))), np.median(flux)
    if noise > 5:
        return FluxScale("ppm", "The depths have no unit: ppm was guessed from their size.")
    if (noise > 0.03 and abs(level - 1) > 0.02) or level > 1.05:
        raise MissingOptionError("The depths have no unit, and could be in percent. Give their unit.", "flux_unit")
    return FluxScale("fraction", "The depths have no unit, and were taken as fractions.")


def looks_like_transmission(wavelength: np.ndarray, flux: np.ndarray) -> bool:
    """Finely sampled and level from end to end, as no emission spectrum is."""
    if len(flux) < 1000 or np.median(np.abs(np.diff(np.log(wavelength)))) > 5e-5:
        return False
    levels = np.array([np.median(part) for part in np.array_split(flux, 8)])
    scatter = np.median(np.abs(np.diff(flux)))
    return bool(np.abs(levels).max() <= 0.5 * scatter or np.ptp(levels) <= 0.02 * np.abs(levels).max())


def _unless_normalised(scale: FluxScale, label: str, microns: np.ndarray, flux: np.ndarray) -> FluxScale | str:
    """Normalised flux often keeps the unit's label that it had, or is given one that it never had."""
    unit = u.Unit(parse_unit(scale.name))
    peak = np.percentile(thinned(flux), 95)
    is_normalised = flux.max() == 1 or "norm" in label.lower()
    if unit.is_equivalent(u.Jy):
        if is_normalised or unit.to(u.Jy, peak) > _BRIGHTEST_JY:
            return f"The flux is labelled {scale.name} but, with a peak of {flux.max():.3g}, seems to be normalised"
    elif is_normalised or np.percentile(thinned(flux) * scale.factor(thinned(microns)), 95) > _BRIGHTEST:
        doubt = f"The flux is labelled {scale.name} but, with a peak of {flux.max():.3g}, cannot be on that scale"
        if not unit.is_equivalent(FLUX_UNIT):
            return doubt
        return FluxScale("F_lambda", f"{doubt}: it was read as F_lambda with no absolute scale.")
    return scale


def _shape_in(text: str) -> str:
    found = {"flam", "fnu"}.intersection(split_words(text))
    return {"flam": "F_lambda", "fnu": "F_nu"}[found.pop()] if len(found) == 1 else ""


def _usual_name(spelling: str, names: tuple[str, ...]) -> str:
    unit = parse_unit(spelling)
    return next((name for name in names if name not in SHAPES and parse_unit(name) == unit), spelling)

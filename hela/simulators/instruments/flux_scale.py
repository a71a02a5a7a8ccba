"""A dwarf's absolute flux scale: calibrated on the pixels in use alone, and checked against what a dwarf can be."""

from functools import cache

import numpy as np

from hela.errors import InputError
from hela.files import bundled
from hela.grids.catalogue import load_grid
from hela.request import DwarfRequest
from hela.simulators.effects.dilution import dilution
from hela.spectra.photometry import band_weights, calibration_scale
from hela.spectra.sampling import unmasked
from hela.spectra.spectrum import Spectrum

LEAST_IN_USE = 0.25  # of a band's response
FILL_ERROR = 0.15  # how far a model's flux strays from a dwarf's, over the part of a band that it stands in for
HOTTEST, COLDEST = 3000, 200
LARGEST = {15: 1.5, 100: 8}  # times the assumed radius, by distance in pc: the young, inflated ones are all far away


def recalibration(spectrum: Spectrum, request: DwarfRequest) -> tuple[float, float, list[str]]:
    """The factor that takes the pixels left out from the spectrum's calibration, the scale's error, and notes.

    A magnitude counts its whole band, so the model that best fits the pixels in use stands in for the others.
    """
    if spectrum.calibration is None:
        return 1.0, spectrum.calibration_error, []
    magnitudes, wavelength, flux, error = spectrum.calibration
    weights, notes = {band: band_weights(wavelength, band) for band in magnitudes}, []
    in_use = unmasked(wavelength, request.wavelength_range, request.masks)
    if all(each[in_use].sum() < LEAST_IN_USE for each in weights.values()):
        in_use = unmasked(wavelength, None, request.masks)
        notes.append("No band with a magnitude lies in the range, so the flux was calibrated on pixels outside it.")
    if not any(each[~in_use].any() for each in weights.values()):
        return 1.0, spectrum.calibration_error, notes

    model, filled, kept_bands = _closest_model(wavelength, flux, in_use), flux * in_use, {}
    for band, each in weights.items():
        if each[in_use].sum() >= LEAST_IN_USE:
            missing = (each > 0) & ~in_use
            filled[missing] = model[missing] * (each @ (flux * in_use)) / (each @ (model * in_use))
            doubt = 1.086 * FILL_ERROR * (each @ (model * missing)) / (each @ model)
            kept_bands[band] = magnitudes[band][0], np.hypot(magnitudes[band][1], doubt)
    if not kept_bands:
        raise InputError(
            f"The masks leave too little of 2MASS {', '.join(magnitudes)} to calibrate the flux on. Narrow them, or "
            "give the magnitude of another band."
        )
    factor, sigma = calibration_scale(wavelength, filled, error * in_use, kept_bands)
    earlier = calibration_scale(wavelength, flux, error, magnitudes)[1]
    scale_error = spectrum.calibration_error / earlier * sigma / factor  # in proportion, as the user may have set it
    notes.append(
        f"Without the pixels that are left out, the calibration on {', '.join(kept_bands)} changes the flux by "
        f"{factor - 1:+.1%}, and is good to {scale_error:.1%}."
    )
    return factor, scale_error, notes


def _closest_model(wavelength: np.ndarray, flux: np.ndarray, in_use: np.ndarray) -> np.ndarray:
    """On the pixels, at any scale. It is of one grid whichever is fitted, so that all grids meet the same data."""
    nodes, models = _solar_models()
    near = in_use & (wavelength > nodes[0]) & (wavelength < nodes[-1])
    node = np.rint(np.interp(wavelength[near], nodes, np.arange(len(nodes)))).astype(int)
    counts = np.bincount(node, minlength=len(nodes))
    means = np.bincount(node, flux[near], len(nodes)) / np.maximum(counts, 1)
    seen = np.sqrt(models[:, counts > 0])  # roots, so that the troughs count too
    likeness = seen @ np.sqrt(np.maximum(means[counts > 0], 0)) / np.linalg.norm(seen, axis=1)
    return np.interp(wavelength, nodes, models[likeness.argmax()])


@cache
def _solar_models() -> tuple[np.ndarray, np.ndarray]:
    grid = load_grid(bundled("assets/grids/bt-settl.h5"))
    near_infrared = (grid.wavelength > 1) & (grid.wavelength < 2.4)
    return grid.wavelength[near_infrared], grid.flux[(grid.parameters[:, 2:] == 0).all(axis=1)][:, near_infrared]


def check_flux_scale(wavelength: np.ndarray, flux: np.ndarray, request: DwarfRequest) -> None:
    """Refuse a flux that is brighter than the largest, hottest brown dwarf's, or far fainter than the coldest one's."""
    surface = np.abs(flux).mean() / dilution(request.radius or 1, request.distance)
    largest = np.interp(request.distance, list(LARGEST), list(LARGEST.values()))
    brightest = largest**2 * np.mean(3.7418e8 / wavelength**5 / np.expm1(14387.77 / (wavelength * HOTTEST)))
    faintest = np.inf
    for grid in request.grids:
        levels = grid.flux[:, np.searchsorted(grid.wavelength, wavelength[:: len(wavelength) // 200 + 1])].mean(axis=1)
        has_teff = "teff" in grid.parameter_names
        coldest = grid.parameters[:, grid.parameter_names.index("teff")].min() if has_teff else HOTTEST
        # Near-infrared flux falls about as the tenth power of the temperature.
        faintest = min(faintest, 0.1 * levels.min() * min(1, COLDEST / coldest) ** 10)
        brightest = max(brightest, 2 * levels.max())
    if not faintest <= surface <= brightest:
        excess, side = (surface / brightest, "bright") if surface > brightest else (faintest / surface, "faint")
        cause = "its flux unit or the distance is wrong"
        if 1e-4 < np.abs(flux).max() < 1e4:
            cause = "it is normalised, and needs calibrating on 2MASS magnitudes"
        raise InputError(
            f"This spectrum is {excess:.3g} times too {side} for any brown dwarf at {request.distance:g} pc. "
            f"Most likely {cause}. To retrieve it as it is, turn off the flux-scale check "
            "(check_flux_scale=False, --no-flux-check)."
        )

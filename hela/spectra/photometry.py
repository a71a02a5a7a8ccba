"""Flux calibration on 2MASS magnitudes (responses and zero points: Cohen, Wheaton & Megeath 2003)."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from hela.errors import InputError
from hela.files import bundled

Magnitudes = Mapping[str, tuple[float, float]]
"""By band, each with its error."""

ZERO_POINTS_JY = {"J": 1594.0, "H": 1024.0, "Ks": 666.7}
MIN_COVERAGE = 0.95
"""The share of a band's response that must fall on measured pixels."""

_JANSKY_AT_ONE_MICRON = 2.99792458e-12  # W m-2 um-1
_CLEAR_DISAGREEMENT = 9.2  # chi-square: a chance of 1% for three bands
_SLOPE_ERROR = 0.05  # how far a good spectrum's colours stray from photometry
_GAP_IN_PIXELS = 5
_WIDEST_PIXEL = 0.05  # um


def band_name(name: str) -> str:
    """The 2MASS band that `name` means, in any letter case."""
    band = {"j": "J", "h": "H", "k": "Ks", "ks": "Ks"}.get(name.strip().lower())
    if band is None:
        raise InputError(f"{name!r} is not a 2MASS band. Use J, H or Ks.")
    return band


def coverage(wavelength: np.ndarray, band: str) -> float:
    """The share of the band's response that lies within the ascending `wavelength` (um) and in none of its gaps."""
    shares, steps = np.diff(np.interp(wavelength, *_cumulative_response(band_name(band)))), np.diff(wavelength)
    if not (shares > 0).any():
        return 0.0
    # Holes narrower than a resolution element at R = 100 are bridged well, however fine the pixels around them are.
    longest = np.maximum(min(_GAP_IN_PIXELS * np.median(steps[shares > 0]), _WIDEST_PIXEL), wavelength[1:] / 100)
    return float(shares[steps <= longest].sum())


def band_weights(wavelength: np.ndarray, band: str) -> np.ndarray:
    """Each pixel's share of the response, which already holds the factor of wavelength that counts photons."""
    edges = np.concatenate([wavelength[:1], (wavelength[1:] + wavelength[:-1]) / 2, wavelength[-1:]])
    return np.diff(np.interp(edges, *_cumulative_response(band)))


def calibration_scale(
    wavelength: np.ndarray, flux: np.ndarray, error: np.ndarray, magnitudes: Magnitudes
) -> tuple[float, float]:
    """The factor that takes F_lambda to W m-2 um-1, and its 1-sigma error: the weighted mean of one scale a band."""
    if not magnitudes:
        raise InputError("Give at least one 2MASS magnitude with its error, such as J=(15.32, 0.05).")
    scales, errors = np.transpose(
        [_band_scale(wavelength, flux, error, *band) for band in _checked(magnitudes).items()]
    )
    weights = (errors.min() / errors) ** 2
    scale = np.average(scales, weights=weights)
    # Bands that clearly disagree leave the scale that much less certain.
    chi_square = np.sum(((scales - scale) / errors) ** 2)
    scatter = np.sqrt(chi_square / (len(scales) - 1)) if chi_square > _CLEAR_DISAGREEMENT else 1
    return float(scale), float(errors.min() / np.sqrt(weights.sum()) * scatter)


def covered_bands(wavelength: np.ndarray, magnitudes: Magnitudes) -> dict[str, tuple[float, float]]:
    """The magnitudes of the bands that the spectrum covers."""
    return {band: value for band, value in _checked(magnitudes).items() if coverage(wavelength, band) >= MIN_COVERAGE}


def colour_misfit(wavelength: np.ndarray, flux: np.ndarray, magnitudes: Magnitudes) -> float:
    """The chi-square of the spectrum's colours against the measured ones. It is 0 with fewer than two bands."""
    bands = covered_bands(wavelength, magnitudes)
    if len(bands) < 2:
        return 0.0
    scales, errors = np.transpose([_band_scale(wavelength, flux, 0 * flux, *band) for band in bands.items()])
    weights = 1 / ((errors / scales) ** 2 + _SLOPE_ERROR**2)
    return float(np.sum(weights * (np.log(scales) - np.average(np.log(scales), weights=weights)) ** 2))


def _checked(magnitudes: Magnitudes) -> dict[str, tuple[float, float]]:
    bands = {band_name(name): value for name, value in magnitudes.items()}
    if len(bands) < len(magnitudes):
        raise InputError(f"One band is given twice among {', '.join(magnitudes)}. Give each once.")
    for band, value in bands.items():
        if np.shape(value) != (2,) or None in value or not (-5 < value[0] < 35 and 0 < value[1] < 5):
            raise InputError(
                f"{band} = {value} is not a magnitude with a positive error. Give both, such as 15.32 and 0.05."
            )
    return bands


def _band_scale(
    wavelength: np.ndarray, flux: np.ndarray, error: np.ndarray, band: str, measurement: tuple[float, float]
) -> tuple[float, float]:
    covered = coverage(wavelength, band)
    if covered < MIN_COVERAGE:
        raise InputError(
            f"The spectrum covers only {covered:.0%} of the 2MASS {band} band, too little to calibrate on. "
            f"Leave {band} out."
        )
    weights = band_weights(wavelength, band)
    measured = np.sum(weights * flux)
    if not measured > 0:
        raise InputError(f"The spectrum has no positive flux in the 2MASS {band} band. Leave {band} out.")
    magnitude, magnitude_error = measurement
    expected = ZERO_POINTS_JY[band] * 10 ** (-0.4 * magnitude) * _JANSKY_AT_ONE_MICRON * np.sum(weights / wavelength**2)
    noise = np.sqrt(np.sum((weights * error / measured) ** 2))
    scale = expected / measured
    return scale, scale * np.sqrt((0.4 * np.log(10) * magnitude_error) ** 2 + noise**2 + (1 - covered) ** 2)


@cache
def _cumulative_response(band: str) -> tuple[np.ndarray, np.ndarray]:
    knots, response = np.loadtxt(bundled(f"assets/filters/2mass_{band.lower()}.txt"), skiprows=3, unpack=True)
    fine = np.linspace(knots[0], knots[-1], 4000)
    cumulative = np.cumsum(np.interp(fine, knots, response))
    return fine, cumulative / cumulative[-1]

"""The H- continuum (John 1988), for 0.3645 to 1.6419 um.

Wavelengths are in um. The coefficients are in cm4/dyne: times electron pressure and H density, absorption per cm.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval

_THRESHOLD = 1.6419  # um
_HC_OVER_K = 14387.77  # um K
_BOUND_FREE = (152.519, 49.534, -118.858, 92.536, -34.194, 4.982)
_FREE_FREE = np.array(  # a row for each n from 2 to 6; columns multiply wavelength to the power 2, 0, -1, -2, -3, -4
    [
        [2483.346, 285.827, -2054.291, 2827.776, -1341.537, 208.952],
        [-3449.889, -1158.382, 8746.523, -11485.632, 5303.609, -812.939],
        [2200.040, 2427.719, -13651.105, 16755.524, -7510.494, 1132.738],
        [-696.271, -1841.400, 8624.970, -10051.530, 4400.067, -655.020],
        [88.283, 444.517, -1863.864, 2095.288, -901.788, 132.985],
    ]
)


def bound_free(wavelength: np.ndarray, temperature: float) -> np.ndarray:
    excess = 1 / wavelength - 1 / _THRESHOLD
    cross_section = 1e-18 * wavelength**3 * excess**1.5 * polyval(np.sqrt(excess), _BOUND_FREE)
    saha = 0.750 * temperature**-2.5 * np.exp(_HC_OVER_K / (_THRESHOLD * temperature))
    return saha * stimulated_emission(wavelength, temperature) * cross_section


def free_free(wavelength: np.ndarray, temperature: float) -> np.ndarray:
    square, *inverse = (5040 / temperature) ** (np.arange(3, 8) / 2) @ _FREE_FREE
    return 1e-29 * (square * wavelength**2 + polyval(1 / wavelength, inverse))


def stimulated_emission(wavelength: np.ndarray, temperature: float) -> np.ndarray:
    """The fraction of absorption that stimulated emission leaves."""
    return -np.expm1(-_HC_OVER_K / (wavelength * temperature))

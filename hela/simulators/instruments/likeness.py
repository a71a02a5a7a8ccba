"""How far another spectrum may differ from the one that a retriever was trained for."""

from hela.errors import InputError
from hela.spectra.spectrum import Spectrum

TOLERANCE = 1.5  # a factor, either way
NOISIEST_POINT = 10
SCALE_ERROR_FLOOR = 0.03  # errors of the flux scale that are well below this count as alike


def require_alike(spectrum: Spectrum, quantity: str, ratio: float, tolerance: float = TOLERANCE) -> None:
    if not 1 / tolerance <= ratio <= tolerance:
        raise InputError(
            f"The {quantity} of {spectrum.name} is {ratio:.2g} times what this retriever was trained for, so its "
            "posterior would be wrong. Train one on this spectrum."
        )

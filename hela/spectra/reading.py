"""Read a spectrum file."""

from pathlib import Path

import numpy as np
from astropy.io import fits

from hela.spectra.spectrum import Spectrum


def read_spectrum(path: str | Path, *, resolution: float | None = None) -> Spectrum:
    """Read a 3 x N FITS image of wavelength (um), uncalibrated F_lambda and error."""
    wavelength, flux, error = np.asarray(fits.getdata(path), float)
    return Spectrum(wavelength, flux, error, calibrated=False, resolution=resolution, name=Path(path).name)

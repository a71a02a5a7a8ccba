"""The bundled observation: GJ 570D, a T7.5 dwarf, in the SpeX prism."""

from hela.files import bundled
from hela.spectra.reading import read_spectrum
from hela.spectra.spectrum import Spectrum

GJ570D_FILE = bundled("assets/spectra/gj570d.fits.gz")
GJ570D_MAGNITUDES = {"J": (15.32, 0.05), "H": (15.27, 0.09), "Ks": (15.24, 0.16)}
GJ570D_RESOLUTION = 120
GJ570D_DISTANCE = 5.84
"""pc"""


def gj570d() -> Spectrum:
    """Calibrated on its 2MASS magnitudes."""
    return read_spectrum(GJ570D_FILE, name="GJ 570D", resolution=GJ570D_RESOLUTION, magnitudes=GJ570D_MAGNITUDES)

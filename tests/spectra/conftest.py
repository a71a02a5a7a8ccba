import io
from types import SimpleNamespace

import numpy as np
import pytest
from astropy.io import fits

from hela.files import bundled


@pytest.fixture(scope="session")
def truth():
    """GJ 570D near its true scale, in um and W m-2 um-1, and the same in Jy."""
    wavelength, flux, error = fits.getdata(bundled("assets/spectra/gj570d.fits.gz")).astype(float)
    flux, error = flux * 5.57e-15, np.where(error > 0, error, 0.02) * 5.57e-15
    to_jansky = wavelength**2 / 2.99792458e-12

    def check(spectrum, rtol=1e-5):
        for found, expected in (spectrum.wavelength, wavelength), (spectrum.flux, flux), (spectrum.error, error):
            np.testing.assert_allclose(found, expected, rtol=rtol)
        assert spectrum.calibrated

    return SimpleNamespace(
        wavelength=wavelength, flux=flux, error=error, jy=flux * to_jansky, jy_error=error * to_jansky, check=check
    )


@pytest.fixture(scope="session")
def as_csv():
    def write(header, *columns):
        rows = [",".join(f"{value:.9g}" for value in row) for row in zip(*columns, strict=True)]
        return "\n".join([header, *rows, ""]).encode()

    return write


@pytest.fixture(scope="session")
def as_fits():
    def write(image=None, *extensions, **keywords):
        primary = fits.PrimaryHDU(None if image is None else np.array(image))
        primary.header.update(keywords)
        fits.HDUList([primary, *extensions]).writeto(stream := io.BytesIO())
        return stream.getvalue()

    return write

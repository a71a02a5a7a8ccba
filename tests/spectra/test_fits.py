import gzip

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from hypothesis import given, settings
from hypothesis import strategies as st

from hela.errors import InputError
from hela.spectra.questions import MissingOptionError
from hela.spectra.reading import SpectrumFile, read_spectrum

SPEXTOOL = {"XUNITS": "um", "YUNITS": "Wm-2um-1"}


def x1d(truth, part=slice(None), source=1, dq=0):
    def padded(values, fill):
        return np.r_[values[part][::-1], [fill] * 3]

    columns = {
        "WAVELENGTH": padded(truth.wavelength, truth.wavelength[0]),
        "FLUX": padded(truth.jy, np.nan),
        "FLUX_VAR_POISSON": padded(truth.jy_error**2 / 2, np.nan),
        "FLUX_ERROR": padded(truth.jy_error, np.nan),
        "SURF_BRIGHT": padded(truth.jy, 0),
        "SB_ERROR": padded(truth.jy, 0),
        "DQ": padded(np.zeros(560, int) + dq, 1).astype(np.uint32),
        "BKGD_ERROR": padded(truth.jy, 0),
    }
    hdu = fits.table_to_hdu(Table(columns, units={"WAVELENGTH": "um", "FLUX": "Jy", "FLUX_ERROR": "Jy"}))
    hdu.header.update(EXTNAME="EXTRACT1D", SOURCEID=source)
    return hdu


def test_rows_or_columns_gzipped_or_not(truth, as_fits):
    rows = np.array([truth.wavelength, truth.flux, truth.error])
    truth.check(read_spectrum(as_fits(rows, **SPEXTOOL)))
    truth.check(read_spectrum(gzip.compress(as_fits(rows.T, **SPEXTOOL))))


def test_a_slit_spectrum_has_an_uncertain_scale(truth, as_fits):
    spectrum = read_spectrum(as_fits([truth.wavelength, truth.flux, truth.error], SLTW_ARC=0.5, RP=120, **SPEXTOOL))
    assert (spectrum.calibration_error, spectrum.resolution) == (0.2, 120)


def test_orders_are_joined_and_their_overlap_averaged(truth, as_fits):
    rows = np.array([truth.wavelength, truth.flux, truth.error, 0 * truth.flux])
    spectrum = read_spectrum(as_fits([rows[:, 260:], rows[:, :300]], **SPEXTOOL))
    np.testing.assert_allclose(spectrum.flux, truth.flux)
    np.testing.assert_allclose(spectrum.error[260:300], truth.error[260:300] / np.sqrt(2))


def test_two_apertures_are_not_mixed(truth, as_fits):
    rows = np.array([truth.wavelength, truth.flux, truth.error])
    file = SpectrumFile(as_fits([rows * [[1], [3], [3]], rows], NAPS=2, **SPEXTOOL))
    assert file.preview().question.option == "columns"
    truth.check(file.spectrum(columns="wavelength_2,flux_2,error_2"))


@pytest.mark.parametrize(
    "axis",
    [
        {"CTYPE1": "WAVE", "CRVAL1": 900.0, "CDELT1": 2.0, "CRPIX1": 5.0},
        {"CTYPE1": "WAVE", "CRVAL1": 900.0, "CD1_1": 2.0, "CRPIX1": -3.0},
        {"CTYPE1": "WAVE-LOG", "CRVAL1": 900.0, "CDELT1": 2.0, "CRPIX1": 1.0},
    ],
)
def test_header_wavelengths_agree_with_wcslib(axis, as_fits):
    spectrum = read_spectrum(as_fits(np.linspace(1, 2, 200), CUNIT1="nm", **axis), snr=10)
    expected = WCS({"CUNIT1": "nm", **axis}).pixel_to_world(np.arange(200)).to_value("um")
    np.testing.assert_allclose(spectrum.wavelength, expected)


def test_iraf_bands_on_a_logarithmic_axis(as_fits):
    bands = np.array([1e-15, 2e-15, 3e-15, 4e-17])[:, None, None] * np.ones(50)
    names = {f"BANDID{at}": f"{name} - x" for at, name in enumerate(["spectrum", "raw", "background", "sigma"], 1)}
    data = as_fits(bands, CRVAL1=3.8, CD1_1=1e-3, BUNIT="erg/cm2/s/A", **names, **{"DC-FLAG": 1})
    spectrum = read_spectrum(data)
    np.testing.assert_allclose(spectrum.wavelength, 10 ** (3.8 + 1e-3 * np.arange(50)) / 1e4)
    np.testing.assert_allclose([spectrum.flux[0], spectrum.error[0]], [1e-14, 4e-16])


def test_harps_s1d(as_fits):
    counts = np.linspace(500, 3000, 313_000, dtype=np.float32)
    file = SpectrumFile(as_fits(counts, CRVAL1=3781.5, CDELT1=0.01, INSTRUME="HARPS", BUNIT="Relative Flux"))
    assert file.preview().question.option == "snr"
    spectrum = file.spectrum(snr=50)
    np.testing.assert_allclose(spectrum.wavelength[[0, -1]], [0.37815, 0.691149])
    assert (spectrum.medium, spectrum.calibrated) == ("air", False)


def test_columns_in_image_extensions(truth, as_fits):
    extensions = [fits.ImageHDU(truth.error, name="ERRS"), fits.ImageHDU(truth.wavelength, name="WAVE")]
    truth.check(read_spectrum(as_fits(truth.flux, *extensions, BUNIT="W/m2/um")))


def test_a_table_of_one_row_of_arrays(truth, as_fits):
    columns = {"WAVE": truth.wavelength * 1e3, "FLUX_REDUCED": truth.jy, "FLUX": truth.flux, "ERR": truth.error}
    table = Table({name: [values] for name, values in columns.items()}, units={"WAVE": "nm", "FLUX": "W m-2 um-1"})
    truth.check(read_spectrum(as_fits(None, fits.table_to_hdu(table))))


def test_jwst_x1d(truth, as_fits):
    truth.check(read_spectrum(as_fits(None, x1d(truth, dq=4))))
    truth.check(read_spectrum(as_fits(None, x1d(truth, slice(300)), x1d(truth, slice(300, None)))))
    assert len(read_spectrum(as_fits(None, x1d(truth, dq=5 * (np.arange(560) < 10))))) == 550


def test_files_that_would_be_misread_are_refused(truth, as_fits):
    for data, cause in [
        (as_fits(None, x1d(truth), x1d(truth, source=2)), "2 sources"),
        (as_fits(None, x1d(truth, dq=1)), "flagged"),
        (as_fits(np.ones((40, 50))), "no extracted spectrum"),
        (as_fits(np.ones(50)), "no wavelengths"),
        (as_fits(np.ones(50), CTYPE1="MULTISPE"), "MULTISPE"),
        (as_fits(None, fits.CompImageHDU(np.zeros(5000, np.int16))), "funpack"),
        (as_fits(), "no data"),
        (as_fits(np.ones(50)).replace(b"NAXIS1  =    ", b"NAXIS1  =\x84\x90  "), "header is damaged"),
        (as_fits(np.ones(50)).replace(b"NAXIS1  =                   50", b"NAXIS1  =                 '50'"), "damaged"),
        (as_fits().replace(b"NAXIS   =                    0", b"NAXIS   =            999999999"), "damaged"),
    ]:
        with pytest.raises(InputError, match=cause) as caught:
            read_spectrum(data)
        assert not isinstance(caught.value, MissingOptionError)


@given(share=st.floats(0.001, 0.9), zipped=st.booleans())
def test_a_truncated_file_is_refused(truth, as_fits, share, zipped):
    data = as_fits(None, x1d(truth))
    data = gzip.compress(data) if zipped else data
    with pytest.raises(InputError, match=r"cut short|no data"):
        read_spectrum(data[: int(share * len(data))])


@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 6000), st.sampled_from(b"09 -'=TX\x00\xff")), min_size=1, max_size=30))
def test_a_damaged_file_gives_a_spectrum_or_a_message(truth, as_fits, changes):
    data = bytearray(as_fits(None, x1d(truth)))
    for position, byte in changes:
        data[position] = byte
    try:
        spectrum = read_spectrum(bytes(data))
    except InputError as problem:
        assert str(problem).startswith("spectrum: ")
    else:
        assert np.isfinite(spectrum.flux).all()

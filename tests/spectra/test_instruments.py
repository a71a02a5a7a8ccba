"""Made-up files in each instrument's layout."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from hela.errors import InputError
from hela.spectra.reading import SpectrumFile, read_spectrum

MICRONS = np.linspace(1.2, 1.9, 8)
FLUX = np.array([3.0, 5, 8, 7, 2, 4, 6, 5])
ONES = np.ones(8)


def table(columns, units=(), **keywords):
    hdu = fits.table_to_hdu(Table(columns))
    for column, unit in zip(hdu.columns, units, strict=False):
        column.unit = unit
    hdu.header.update(keywords)
    return hdu


def euclid(mask):
    columns = {"WAVELENGTH": 1e4 * MICRONS, "SIGNAL": FLUX, "MASK": mask, "QUALITY": 0.9 * ONES, "VAR": 0.25 * ONES}
    return table(columns, ["Angstrom", "erg/s/cm2/Angstrom"], FSCALE=1e-16)


def test_euclid_is_scaled_and_keeps_its_few_good_pixels(as_fits):
    spectrum = read_spectrum(as_fits(None, euclid([0, 1, 2, 3, 64, 66, 62, 129])))
    np.testing.assert_allclose(spectrum.wavelength, MICRONS[[0, 2, 6]])
    np.testing.assert_allclose([spectrum.flux, spectrum.error], [[3e-15, 8e-15, 6e-15], [5e-16] * 3])
    assert spectrum.calibrated


def test_the_sources_of_a_euclid_tile_are_not_averaged(as_fits):
    with pytest.raises(InputError, match="one spectrum"):
        read_spectrum(as_fits(None, euclid([0] * 8), euclid([0] * 8)))


def test_spherex_flags_are_bits(as_csv):
    flags = np.array([0, 1 << 21, 1 << 21, 1 << 21, (1 << 21) + 2, 1 << 21, (1 << 21) + (1 << 12), 1 << 19])
    data = as_csv("lambda (um),lambda_width,flux (uJy),flux_err,flags", MICRONS, 0.03 * ONES, FLUX, ONES, flags)
    np.testing.assert_allclose(read_spectrum(data).wavelength, MICRONS[[0, 1, 2, 3, 5, 6]])


def test_spextool_drops_the_non_linear_pixels_of_the_chosen_aperture(as_fits):
    first, second = ([MICRONS, FLUX, ONES, flags] for flags in ([1, 0, 2, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 1, 1]))
    units = {"XUNITS": "um", "YUNITS": "mJy"}
    np.testing.assert_allclose(read_spectrum(as_fits(first, **units)).wavelength, MICRONS[1:])
    spectrum = read_spectrum(as_fits([first, second], NAPS=2, **units), columns="wavelength_2,flux_2,error_2")
    np.testing.assert_allclose(spectrum.wavelength, MICRONS[:6])


@pytest.mark.parametrize("unit", ["DN s-1", "DN/s", "DNs-1", "counts", "ADU"])
def test_raw_counts_are_no_flux(unit, as_fits):
    file = SpectrumFile(as_fits([MICRONS, FLUX, ONES], XUNITS="um", YUNITS=unit))
    question = file.preview(magnitudes={"J": (15, 0.1), "H": (15, 0.1)}).question
    assert question.option == "flux_unit" and "raw counts" in str(question)
    np.testing.assert_allclose(file.spectrum(flux_unit="F_lambda").flux, FLUX)


@pytest.mark.parametrize(("ucd", "medium"), [("em.wl;obs.atmos", "air"), ("em.wl", "vacuum")])
def test_eso_marks_air_or_vacuum(ucd, medium, as_fits):
    columns = {"WAVE": [1e3 * MICRONS], "FLUX": [FLUX], "ERR": [ONES], "QUAL": [[0, 0, 4, 4, 4, 4, 4, 0]]}
    spectrum = read_spectrum(as_fits(None, table(columns, ["nm", "mJy"], TUCD1=ucd)))
    assert (spectrum.medium, len(spectrum)) == (medium, 3)


def test_jwst_integrations_are_averaged_with_a_note(as_fits):
    columns = {"WAVELENGTH": MICRONS, "FLUX": FLUX, "FLUX_ERROR": ONES}
    separate = [table(columns, ["um", "mJy"], EXTNAME="EXTRACT1D", INT_NUM=at) for at in range(1, 5)]
    stacked = table({name: [values] * 4 for name, values in columns.items()} | {"INT_NUM": range(4)}, ["um", "mJy"])
    single = read_spectrum(as_fits(None, table(columns, ["um", "mJy"])))
    for extensions in separate, [stacked]:
        spectrum = read_spectrum(as_fits(None, *extensions))
        np.testing.assert_allclose([spectrum.flux, spectrum.error], [single.flux, single.error / 2])
        assert any("integrations were averaged" in note for note in spectrum.notes)
    assert not single.notes


def test_sdss(as_fits):
    loglam = 3.8 + 0.01 * np.arange(8)
    columns = {"flux": FLUX, "loglam": loglam, "ivar": 4 * ONES, "and_mask": [0] * 7 + [16], "or_mask": [16] * 8}
    unit = "1E-17 erg/cm^2/s/Ang"
    standard = read_spectrum(as_fits(None, table(columns | {"sky": ONES, "model": ONES}), BUNIT=unit))
    images = read_spectrum(as_fits(FLUX, fits.ImageHDU(4 * ONES), CRVAL1=3.8, CD1_1=0.01, BUNIT=unit, **{"DC-FLAG": 1}))
    for spectrum, kept in (standard, 7), (images, 8):
        np.testing.assert_allclose(spectrum.wavelength, 10 ** (loglam[:kept] - 4))
        np.testing.assert_allclose([spectrum.flux, spectrum.error], [1e-16 * FLUX[:kept], [5e-17] * kept])
    assert standard.medium == "vacuum"


def test_an_unnamed_extension_of_another_instrument_is_not_guessed(as_fits):
    file = SpectrumFile(as_fits(FLUX, fits.ImageHDU(4 * ONES), CRVAL1=7000.0, CD1_1=2.0, BUNIT="mJy"))
    assert file.preview().question.option == "snr"


def test_gravity_gives_the_root_of_the_diagonal(as_fits):
    columns = {"WAVELENGTH": MICRONS, "FLUX": 1e-16 * FLUX, "COVARIANCE": 1e-34 * (1 + 3 * np.eye(8))}
    spectrum = read_spectrum(as_fits(None, table(columns | {"COVARIANCE_CONTRAST": np.eye(8)}, ["um", "W/m2/um"])))
    np.testing.assert_allclose(spectrum.error, 2e-17)
    assert "Correlations" in spectrum.notes[0]


def test_igrins_orders_are_joined_but_the_rows_of_a_slit_are_not(as_fits):
    def file(wavelength):
        others = {"WAVELENGTH": wavelength, "TGT_SPEC": 900 * flux, "SNR": 0 * flux + 50}
        return as_fits(flux, *(fits.ImageHDU(v, name=name) for name, v in others.items()), EXTNAME="SPEC_DIVIDE_A0V")

    orders, flux = np.linspace(2, 2.4, 600).reshape(20, 30), np.linspace(0.5, 0.9, 600).reshape(20, 30)
    spectrum = read_spectrum(file(orders))
    np.testing.assert_allclose([spectrum.wavelength, spectrum.error], [orders.ravel(), flux.ravel() / 50])
    with pytest.raises(InputError, match="no extracted spectrum"):
        read_spectrum(file(orders[0] + 1e-5 * np.arange(20)[:, None]))


def test_cassis(as_fits):
    image = np.c_[np.linspace(5, 14, 20), np.full(20, 2e-3), np.full(20, 1e-4), np.ones((20, 13))]
    names = {"COL01DEF": "wavelength", "COL02DEF": "flux", "COL03DEF": "error (RMS+SYS)", "COL04DEF": "error (RMS)"}
    spectrum = read_spectrum(as_fits(image, BUNIT="Jy", **names))
    assert (spectrum.flux[0], spectrum.error[0]) == pytest.approx((2.3983e-16, 1.1992e-17), rel=1e-4, abs=0)


def test_bscale_is_applied_unless_it_is_text(as_fits):
    def scaled(rows, scale, zero):
        data = as_fits(rows, XUNITS="um", XSCALE=scale, XZERO=zero)
        return read_spectrum(data.replace(b"XSCALE", b"BSCALE").replace(b"XZERO", b"BZERO"))

    rows = np.array([MICRONS, FLUX, ONES])
    np.testing.assert_allclose(scaled(rows, "1", "32768").flux, FLUX)
    np.testing.assert_allclose(scaled((rows - 1) / 2, 2, 1).flux, FLUX)
    np.testing.assert_allclose(scaled(np.round(10 * rows - 20).astype(np.int16), 0.1, 2).flux, FLUX)


def test_a_leftover_sky_wcs_is_ignored(as_fits):
    data = as_fits([MICRONS, FLUX, ONES], CTYPE1="RA---TAN", CUNIT1="deg", CRVAL1=10.0, CDELT1=-1e-5)
    np.testing.assert_allclose(read_spectrum(data).wavelength, MICRONS)


def test_a_file_without_wavelengths_is_told_so(as_fits, as_csv):
    gaia = as_fits(None, table({"source_id": [1], "flux": [FLUX], "flux_error": [ONES]}))
    for data, cause in (gaia, "no wavelengths"), (as_csv("", FLUX / 5, FLUX / 50), "may have none"):
        with pytest.raises(InputError, match=cause):
            read_spectrum(data)

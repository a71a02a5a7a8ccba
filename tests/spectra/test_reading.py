import gzip
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

from hela.errors import InputError
from hela.files import bundled
from hela.spectra import limits
from hela.spectra.hints import Hints
from hela.spectra.questions import MissingOptionError
from hela.spectra.reading import SpectrumFile, read_spectrum

MAGNITUDES = {"J": (15.32, 0.05), "H": (15.27, 0.09), "Ks": (15.24, 0.16)}
LABELS = "wave (um),flux (W/m2/um),error"


def asked(data, **options):
    with pytest.raises(MissingOptionError) as caught:
        read_spectrum(data, **options)
    return caught.value.option


def as_npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def test_the_bundled_spectrum():
    spectrum = read_spectrum(bundled("assets/spectra/gj570d.fits.gz"))
    assert (len(spectrum), spectrum.calibrated, spectrum.name) == (560, False, "gj570d.fits.gz")
    assert (spectrum.flux < 0).sum() == 79
    assert any("um was guessed" in note for note in spectrum.notes)


def test_a_fits_image_needs_no_table_machinery():
    script = "import hela, sys; hela.read_spectrum(sys.argv[1]); print({'astropy.table', 'pandas'} & set(sys.modules))"
    path = bundled("assets/spectra/gj570d.fits.gz")
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"


@pytest.mark.parametrize("format", ["fits", "votable", "ascii.ecsv", "ascii.mrt", "ascii.ipac"])
@pytest.mark.filterwarnings("ignore")
def test_tables_that_astropy_writes(format, truth, tmp_path):
    columns = {"e_Flux": truth.jy_error * 1e6, "lambda": truth.wavelength * 1e3, "Flux": truth.jy * 1e3}
    Table(columns, units=["uJy", "nm", "mJy"]).write(tmp_path / "table", format=format)
    truth.check(read_spectrum(tmp_path / "table"))


def test_npy(truth):
    rows = np.array([truth.wavelength, truth.flux, truth.error])
    for array in rows, rows.T, np.rec.fromarrays(rows[::-1], names="err,flux,wave"):
        truth.check(read_spectrum(as_npy(array), flux_unit="W/m2/um"))


@pytest.mark.parametrize(
    "header",
    [
        "Wavelength [Å],Flux [mJy],Uncertainty [mJy]",
        "wave_angstrom,flux_mJy,flux_err_mJy",
        "wl,fnu,e_fnu\nA,mJy,mJy",
        "# wave flux err\n# [A] [mJy] [mJy]",
        "# Wavelengths in Angstrom, flux in mJy",
        "# XUNITS = 'Angstroms'\n# YUNITS = 'mJy'\nx,y,z",
        "# Column 1: wavelength (A)\n# Column 2: flux density (mJy)\n# Column 3: error",
        "Wellenlänge (Å),Fluss (mJy),Fehler (mJy)",
    ],
)
def test_units_wherever_a_text_file_has_them(header, truth, as_csv):
    truth.check(read_spectrum(as_csv(header, truth.wavelength * 1e4, truth.jy * 1e3, truth.jy_error * 1e3)))


@pytest.mark.parametrize("header", ["wavelength error flux density", "wave err flux\n[um] [W m-2 um-1] [W m-2 um-1]"])
def test_spaced_labels_of_several_words(header, truth, as_csv):
    data = as_csv(header, truth.wavelength, truth.error, truth.flux).replace(b",", b" ")
    truth.check(read_spectrum(data, flux_unit="W/m2/um"))


@pytest.mark.parametrize("title", ["Spectrum of GJ570D", "# SpeX prism spectrum", "# wavelength in microns"])
def test_a_title_is_no_header(title, truth, as_csv):
    data = as_csv(title, truth.wavelength, truth.flux, truth.error).replace(b",", b" ")
    truth.check(read_spectrum(data, flux_unit="W/m2/um"))


def test_errors_in_other_forms(truth, as_csv):
    ratio = np.abs(truth.flux) / truth.error
    forms = {
        "variance": truth.error**2,
        "ivar": truth.error**-2,
        "S/N": ratio,
        "signal_to_noise": ratio,
        "error (%)": 100 / ratio,
    }
    for name, values in forms.items():
        truth.check(read_spectrum(as_csv(f"wave,flux (W/m2/um),{name}", truth.wavelength, truth.flux, values)))


@given(st.randoms(use_true_random=True))
def test_the_order_of_rows_and_named_columns_does_not_matter(truth, as_csv, random):
    rows, order = random.sample(range(560), 560), random.sample(range(4), 4)
    labels, columns = [*LABELS.split(","), "sky"], [truth.wavelength, truth.flux, truth.error, truth.jy]
    truth.check(read_spectrum(as_csv(",".join(labels[at] for at in order), *(columns[at][rows] for at in order))))


@pytest.mark.parametrize(
    ("flux", "error"),
    [(np.nan, 1), (np.inf, 1), (0, 0), (-999, -999), (-99.99, 1e-16), (-1, -1), (1e30, 1e-16), (1e-16, np.inf)],
)
def test_bad_pixels_are_dropped(flux, error, truth, as_csv):
    is_bad = np.arange(560) % 4 == 0
    data = as_csv(LABELS, truth.wavelength, np.where(is_bad, flux, truth.flux), np.where(is_bad, error, truth.error))
    np.testing.assert_allclose(read_spectrum(data).flux, truth.flux[~is_bad], rtol=1e-6)


def test_missing_errors_are_asked_for(truth, as_csv):
    data = as_csv("wave (um),flux (W/m2/um)", truth.wavelength, truth.flux)
    assert asked(data) == asked(data, snr=0) == "snr"
    spectrum = read_spectrum(data, snr=25)
    assert np.median(np.abs(spectrum.flux) / spectrum.error) == pytest.approx(25, rel=0.01)


def test_nm_against_angstrom_is_settled_or_asked(truth, as_csv):
    def data(factor, unit):
        return as_csv(f"wave,flux ({unit}),error", truth.wavelength * factor, truth.flux / 10, truth.error / 10)

    assert asked(data(1e4, "Jy")) == "wavelength_unit"
    assert asked(data(1e4, "Jy"), wavelength_unit="um") == "wavelength_unit"
    truth.check(read_spectrum(data(1e4, "erg/s/cm2/A")))
    for factor in 1, 1e3, 1e-6:
        np.testing.assert_allclose(read_spectrum(data(factor, "Jy")).wavelength, truth.wavelength)


@pytest.mark.parametrize("shape", ["F_lambda", "F_nu"])
def test_f_nu_against_f_lambda_is_settled_by_colours_or_asked(shape, truth, as_csv):
    flux, error = (truth.jy, truth.jy_error) if shape == "F_nu" else (truth.flux, truth.error)
    data = as_csv("wave,flux,unc", truth.wavelength, 7 * flux, 7 * error)
    assert asked(data) == asked(data, magnitudes={"J": MAGNITUDES["J"]}) == "flux_unit"
    truth.check(read_spectrum(data, magnitudes=MAGNITUDES), rtol=0.01)
    assert not read_spectrum(data, flux_unit=shape).calibrated
    truth.check(read_spectrum(data, flux_unit=shape).calibrate(**MAGNITUDES), rtol=0.01)
    truth.check(read_spectrum(data.replace(b"flux", shape.encode())).calibrate(**MAGNITUDES), rtol=0.01)


def test_normalised_flux_under_a_physical_label(truth, as_csv):
    columns = truth.wavelength, truth.flux / 5e-15, truth.error / 5e-15
    assert not read_spectrum(as_csv(LABELS, *columns)).calibrated
    assert read_spectrum(as_csv(LABELS, *columns), flux_unit="W/m2/um").calibrated
    assert asked(as_csv("wave,flux (Jy),error", *columns)) == "flux_unit"
    assert asked(as_csv("wave,flux (MJy/sr),error", *columns)) == "flux_unit"


def test_unclear_columns_are_asked_for(truth, as_csv):
    columns = truth.wavelength, truth.jy, truth.flux, truth.error
    assert asked(as_csv("", *columns)) == asked(as_csv("wave,flux1,flux2,err", *columns)) == "columns"
    assert asked(as_csv("", truth.flux, truth.wavelength, truth.error)) == "columns"
    assert asked(as_csv("", *columns), columns="1,9") == "columns"
    truth.check(read_spectrum(as_csv("", *columns), columns=[1, 3, 4], flux_unit="W/m2/um"))


@pytest.mark.parametrize(
    ("header", "factor", "medium"),
    [("WAVE_AIR,depth (ppm),err", 1e6, "air"), ("wave_vac,absorption_percent,err", 100, "vacuum"), ("", 1, None)],
)
def test_transit_depths_arrive_as_fractions(header, factor, medium, as_csv):
    wavelength, depth = 6000 + 0.01 * np.arange(3000), np.random.default_rng(0).normal(0, 1e-3, 3000)
    spectrum = read_spectrum(as_csv(header, wavelength, depth * factor, np.full(3000, 1e-3 * factor)))
    np.testing.assert_allclose(spectrum.wavelength, wavelength / 1e4)
    np.testing.assert_allclose(spectrum.flux, depth, rtol=1e-6)
    np.testing.assert_allclose(spectrum.error, 1e-3)
    assert (spectrum.calibrated, spectrum.medium) == (False, medium)


def test_doubts_about_a_transmission_spectrum_are_asked(as_csv):
    wavelength, depth = 4000 + 0.01 * np.arange(50), np.linspace(-0.1, 0.1, 50)
    data = as_csv("wave,depth,err", wavelength, depth, np.full(50, 0.13))
    assert asked(data) == "wavelength_unit"
    assert asked(data, wavelength_unit="A") == "flux_unit"


def test_the_preview_of_an_upload(truth, as_csv):
    header = "# Object: GJ 570D\n# J = 15.32 +/- 0.05\n# Ks magnitude = 15.24\n# Resolution = 120\nwave (nm),flux,unc"
    file = SpectrumFile(as_csv(header, truth.wavelength * 1e3, truth.flux, truth.error), name="/no/such/file.csv")
    assert file.column_units == {"wave": "nm", "flux": "", "unc": ""}
    assert file.first_rows(2)["wave"] == pytest.approx(truth.wavelength[:2] * 1e3)
    assert file.hints == Hints("GJ 570D", {"J": (15.32, 0.05), "Ks": (15.24, 0.05)}, 120, ("Ks",))
    reading = file.preview()
    assert (reading.roles, reading.wavelength_unit, reading.spectrum) == (("wave", "flux", "unc"), "nm", None)
    assert pickle.loads(pickle.dumps(reading.question)).option == "flux_unit"
    truth.check(file.preview(flux_unit=file.FLUX_UNITS[0]).spectrum)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (gzip.compress(b" \n"), "empty"),
        (bytes(range(256)) * 9, "binary"),
        (b"PK\x03\x04", "workbook"),
        (b"Some words\nand some more\n", "no rows|fewer than two columns"),
        (b"wave,flux,err\n1,nan,1\n2,nan,1\n3,nan,1\n", "NaN"),
        (b"1.1 nan 1\n1.2 nan 1\n1.3 nan 1\n", "NaN"),
        (b"wave,flux,err\n1,2,1\n2,2.o,1\n3,2,1\n4,2,1\n", "'2.o'"),
        (as_npy(np.array([{}])), "pickled"),
        (as_npy(np.ones((3, 50)))[:-20], "cut short"),
        (b"<VOTABLE><RESOURCE><TABLE>", "cut short"),
        (b'<VOTABLE><TABLE nrows="99999999999">', "limit"),
        (b'<VOTABLE><STREAM href="other.bin"/>', "outside itself"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_one_message(data, cause):
    with pytest.raises(InputError, match=f"^upload: .*({cause})"):
        read_spectrum(data, name="upload")


def test_limits(tmp_path):
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_spectrum(gzip.compress(bytes(10**7)) * 1000)
    with pytest.raises(InputError, match="limit is 2,000,000"):
        read_spectrum(as_npy(np.ones((2, limits.MAX_PIXELS + 1), np.int8)))
    with pytest.raises(InputError, match="lines"):
        read_spectrum(b"1 2\n" * 3_000_000)
    with pytest.raises(InputError, match="cannot be opened"):
        read_spectrum(tmp_path)


@settings(max_examples=300)
@given(
    st.sampled_from(["", "wave,flux,err\n", "wave (nm),flux (Jy),ivar\n", "wave,depth,mask\n"]),
    st.lists(st.tuples(*[st.floats() | st.floats(0.5, 3)] * 3), max_size=8),
    st.sampled_from([{}, {"snr": 10}, {"flux_unit": "F_nu"}, {"magnitudes": MAGNITUDES}]),
)
def test_any_numbers_give_a_clean_spectrum_or_a_message(header, rows, options):
    data = (header + "".join(",".join(map(repr, row)) + "\n" for row in rows)).encode()
    try:
        spectrum = read_spectrum(data, **options)
    except InputError as problem:
        assert str(problem).startswith("spectrum: ")
    else:
        assert (np.diff(spectrum.wavelength) > 0).all()
        assert np.isfinite([spectrum.flux, spectrum.error]).all() and (spectrum.error > 0).all()


def test_repeated_wavelengths_are_averaged_whatever_the_range_of_the_errors():
    spectrum = read_spectrum(b"wave (um),F_lambda,err\n1,1,1\n1,3,1\n2,85564,4e-160\n")
    assert spectrum.flux.tolist() == [2, 85564]


@pytest.mark.parametrize("first", ["1.1O", "about 1.10", "１．１０"])
def test_a_mistyped_first_value_is_not_skipped_as_a_title(first):
    text = f"{first},2.0,0.1\n" + "".join(f"{1.2 + step / 10:.2f},2.0,0.1\n" for step in range(8))
    with pytest.raises(InputError, match=first):
        read_spectrum(text.encode(), name="typo.csv", flux_unit="mJy")

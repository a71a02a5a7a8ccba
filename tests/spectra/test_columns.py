"""What a column's label says about its values."""

import numpy as np
import pytest

from hela.errors import InputError
from hela.spectra.cells import parse_measurement
from hela.spectra.reading import SpectrumFile, read_spectrum

MICRONS = np.linspace(1, 1.7, 8)
FLUX = np.array([3.0, 5, 8, 7, 2, 4, 6, 5])
ONES = np.ones(8)
MICROJANSKY = 2.99792458e-18 / MICRONS**2  # in W m-2 um-1


@pytest.mark.parametrize(
    ("label", "values"),
    [
        ("loglam", np.log10(1e4 * MICRONS)),
        ("LogLam", np.log10(1e4 * MICRONS)),
        ("log10(wavelength)", np.log10(1e4 * MICRONS)),
        ("log_wave_nm", np.log10(1e3 * MICRONS)),
        ("wavelength (log um)", np.log10(MICRONS)),
        ("lnlambda (nm)", np.log(1e3 * MICRONS)),
    ],
)
def test_logarithmic_wavelengths(label, values, as_csv):
    spectrum = read_spectrum(as_csv(f"{label},flux (uJy),err", values, FLUX, ONES))
    np.testing.assert_allclose(spectrum.wavelength, MICRONS, rtol=1e-6)
    assert "logarithms" in spectrum.notes[0]


def test_a_logarithmic_flux_is_refused(as_csv):
    with pytest.raises(InputError, match="logarithms"):
        read_spectrum(as_csv("wave,log_flux (uJy),err", MICRONS, FLUX, ONES))


@pytest.mark.parametrize(
    ("label", "scale"),
    [("rel_err", 1), ("frac_err", 1), ("relerr", 1), ("Fractional error", 1), ("sigma/flux", 1), ("rel_err (%)", 100)],
)
def test_relative_errors(label, scale, as_csv):
    spectrum = read_spectrum(as_csv(f"wave,flux (uJy),{label}", MICRONS, FLUX, 0.05 * scale * ONES))
    np.testing.assert_allclose(spectrum.error, 0.05 * FLUX * MICROJANSKY)


def test_the_error_of_a_relative_flux_is_absolute(as_csv):
    spectrum = read_spectrum(as_csv("wave,rel_flux,rel_flux_err", MICRONS, FLUX, 0.05 * ONES), flux_unit="F_lambda")
    np.testing.assert_allclose(spectrum.error, 0.05)


def test_a_flux_with_a_unit_inside_its_name_is_preferred_with_its_own_error(as_csv):
    header = "wavelength_um,flux_flambda,flux_flambda_unc,flux_ujy_weighted_mean,flux_ujy_weighted_sem"
    spectrum = read_spectrum(as_csv(header, MICRONS, 7 * FLUX, 7 * ONES, FLUX, ONES))
    np.testing.assert_allclose([spectrum.flux, spectrum.error], [FLUX * MICROJANSKY, MICROJANSKY])


def test_the_error_of_another_flux_is_not_borrowed(as_csv):
    file = SpectrumFile(as_csv("wave,flux (uJy),flux_raw,flux_raw_err", MICRONS, FLUX, 7 * FLUX, ONES))
    assert file.preview().question.option == "snr"


def test_a_header_that_is_partly_understood_is_kept(as_csv):
    def spaced(header, *columns):
        return SpectrumFile(as_csv(header, *columns).replace(b",", b" "))

    reading = spaced("#lambda(micron) aperture1 norm_flux", MICRONS, ONES, FLUX).preview()
    assert (reading.roles, reading.question.option) == (("lambda", "norm_flux", None), "snr")
    model = spaced("# Wavelength [um]    Fp [W/m2/m]", MICRONS, 1e10 * FLUX).spectrum(snr=10)
    np.testing.assert_allclose(model.flux, 1e4 * FLUX)
    assert any("surface flux" in note for note in model.notes)
    transit = spaced(
        "# wave bin_width (rp/rs)**2 (rp/rs)**2_err", MICRONS, ONES / 10, FLUX / 400, ONES / 1e4
    ).spectrum()
    np.testing.assert_allclose([transit.flux, transit.error], [FLUX / 400, ONES / 1e4])
    assert spaced("", MICRONS, ONES, FLUX).preview().question.option == "columns"
    assert spaced("# the error and then the flux", MICRONS, FLUX / 9, FLUX).preview().question.option == "columns"


@pytest.mark.parametrize("label", ["mask", "quality", "flags"])
def test_flags_with_no_known_rule_are_asked_about(label, as_csv):
    file = SpectrumFile(as_csv(f"wave,flux (uJy),err,{label}", MICRONS, FLUX, ONES, [0, 0, 2, 2, 2, 2, 2, 2]))
    assert (file.flag_columns, file.preview().question.option) == ([label], "bad_flags")
    assert [len(file.spectrum(bad_flags=rule)) for rule in ("nonzero", "zero", "none")] == [2, 6, 8]
    assert file.preview(bad_flags="odd").question.option == "bad_flags"


@pytest.mark.parametrize(("label", "kept"), [("ignored", 2), ("bad", 2), ("flag", 2), ("good", 6), ("DQ", 2)])
def test_flags_whose_name_gives_the_rule(label, kept, as_csv):
    assert len(read_spectrum(as_csv(f"wave,flux (uJy),err,{label}", MICRONS, FLUX, ONES, MICRONS > 1.15))) == kept


def test_a_mask_of_zeros_needs_no_question(as_csv):
    assert len(read_spectrum(as_csv("wave,flux (uJy),err,mask", MICRONS, FLUX, ONES, 0 * ONES))) == 8


def test_broad_bands_are_refused_or_noted():
    rows = ["J,1.24,9,1", "H,1.66,5,1", "Ks,2.16,2,1", "W1,3.35,3,1"]
    with pytest.raises(InputError, match="photometry in broad bands"):
        read_spectrum("\n".join(["filter,wave (um),flux (mJy),err", *rows, ""]).encode())
    assert "broad bands" in read_spectrum("\n".join(["x,wave (um),flux (mJy),err", *rows, ""]).encode()).notes[0]


@pytest.mark.parametrize("row", [0, 4])
def test_an_upper_limit_is_named_wherever_it_stands(row):
    rows = [f"{1 + at / 10},{'<3e-16' if at == row else '4e-16'},1e-17\n" for at in range(9)]
    with pytest.raises(InputError, match="<3e-16"):
        read_spectrum("".join(rows).encode(), flux_unit="W/m2/um")


@pytest.mark.parametrize("text", ["15.32 ± 0.05", "15.32+-0.05", "15.32 +/- .05", "15.32:0.05", " 15.32  5e-2 "])
def test_a_measurement_however_it_is_typed(text):
    assert parse_measurement(text, "J") == parse_measurement(text.replace(".", ","), "J", ",") == (15.32, 0.05)


def test_a_measurement_without_an_error():
    assert (parse_measurement("−1.5", "It"), parse_measurement("2 700", "It")) == ((-1.5, None), (2700, None))


@pytest.mark.parametrize("text", ["", "far", "nan", "inf", "5,84", "1 2 3", "5 ± -1", "5 ±", "1_0", "1e999"])
def test_other_text_is_no_measurement(text):
    with pytest.raises(InputError, match=r"^J must be a number"):
        parse_measurement(text, "J")

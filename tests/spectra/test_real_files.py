"""Spectra as astronomers have them, against the index that gives the right reading of each."""

import csv
import io
import re

import numpy as np
import pytest

from hela.errors import InputError
from hela.spectra.reading import SpectrumFile, read_spectrum
from hela.spectra.units import parse_unit

pytestmark = pytest.mark.reference


def answered(file):
    """The reading, after an answer to the one question that the file may raise."""
    question = file.preview().question
    answer = {question.option: {"snr": 20, "flux_unit": "F_lambda"}[question.option]} if question else {}
    return file.preview(**answer), answer


def test_every_file_reads_as_the_index_says(reference):
    entries = list(csv.DictReader((reference / "spectra/index.csv").read_text().splitlines()))
    assert entries
    for entry in entries:
        file = SpectrumFile(reference / "spectra" / entry["file"])
        reading, answer = answered(file)
        spectrum = reading.spectrum
        assert (file.rows, reading.wavelength_unit) == (int(entry["n_rows"]), entry["wavelength_unit"])
        assert 0.98 * int(entry["n_finite"]) <= len(spectrum) <= int(entry["n_finite"])
        every_row = np.array(file.first_rows(file.rows)[reading.roles.wavelength])
        ends = parse_unit(reading.wavelength_unit).to("um", [np.nanmin(every_row), np.nanmax(every_row)])
        assert ends == pytest.approx([float(entry["wl_min_um"]), float(entry["wl_max_um"])], abs=1e-4)
        assert ("snr" in answer) == ("no error column" in entry["notes"])
        assert ("flux_unit" in answer) == ("no units" in entry["format"] or "really normalised" in entry["flux_unit"])
        unit = parse_unit(entry["flux_unit"].removesuffix(" (as labelled)"))
        if unit is not None:
            assert spectrum.calibrated and parse_unit(reading.flux_unit) == unit
        elif "scale differs" not in entry["flux_unit"]:
            assert not spectrum.calibrated


def as_cells(text, separator, decimal=".", padded=True):
    """As a spreadsheet saves a text file that it has split into cells, comments and all."""
    rows = [line.split(",") if line.count(",") == 2 and " " not in line else line.split() for line in text.splitlines()]
    width = max(map(len, rows)) if padded else 0
    rows = [[re.sub(r"^(-?\d+)\.(?=\d)", rf"\1{decimal}", cell) for cell in row] for row in rows]
    csv.writer(stream := io.StringIO(), delimiter=separator).writerows(row + [""] * (width - len(row)) for row in rows)
    return stream.getvalue()


SAVINGS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title": lambda text: "Spectrum from the night of 3 May\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n"),
    "upper case": str.upper,
    "lower case": str.lower,
    "decimal commas": lambda text: re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";")),
    "commas": lambda text: as_cells(text, ","),
    "quoted decimal commas": lambda text: as_cells(text, ",", ","),
    "tabs": lambda text: as_cells(text, "\t", ","),
    "semicolons": lambda text: as_cells(text, ";", padded=False),
    "all at once": lambda text: "\ufeff" + as_cells("My spectrum\n\n" + text.upper() + "\n\n", ";", ","),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_files_saved_again_read_the_same(reference, saving):
    paths = [path for pattern in ("*.dat", "*.txt", "JWST*.csv") for path in (reference / "spectra").glob(pattern)]
    assert paths
    for path in paths:
        expected, expected_answer = answered(original := SpectrumFile(path))
        found, answer = answered(saved := SpectrumFile(SAVINGS[saving](path.read_text()).encode(), name=path.name))
        assert (answer, found.flux_unit) == (expected_answer, expected.flux_unit), path.name
        assert (saved.hints.magnitudes, saved.hints.resolution) == (
            original.hints.magnitudes,
            original.hints.resolution,
        )
        for column in "wavelength", "flux", "error":
            np.testing.assert_array_equal(getattr(found.spectrum, column), getattr(expected.spectrum, column))


def test_the_harps_north_stack(reference):
    spectrum = read_spectrum(reference / "kelt9b/harpsn_stack.fits")
    assert (len(spectrum), spectrum.medium, spectrum.calibrated) == (298_600, "air", False)
    assert spectrum.wavelength[0] == pytest.approx(0.3874)
    assert 1e-3 < np.median(spectrum.error) < 3e-3


def test_every_instrument_reads_as_the_index_says(reference):
    entries = list(csv.DictReader((reference / "instruments/index.csv").read_text().splitlines()))
    assert entries
    for entry in entries:
        reading, answer = answered(SpectrumFile(reference / "instruments" / entry["file"]))
        spectrum = reading.spectrum
        assert list(answer) == (["flux_unit"] if "not stated" in entry["flux_unit"] else []), entry["file"]
        assert len(spectrum) == int(entry["n_good"])
        at = np.abs(spectrum.wavelength - float(entry["check_wavelength_um"])).argmin()
        found = *spectrum.wavelength[[0, -1, at]], spectrum.flux[at], spectrum.error[at]
        keys = "wl_min_um", "wl_max_um", "check_wavelength_um", "check_flux", "check_error"
        np.testing.assert_allclose(found, [float(entry[key]) for key in keys], rtol=1e-5)


SMALL_INPUTS = {  # the options that are asked for; points; the ends in um; the first flux and its error
    "loglam_template.fits": ({"flux_unit": "F_lambda"}, 12, 0.70795, 0.91201, 3, 0.5),
    "loglam_sdss.fits": ({}, 12, 0.70795, 0.91201, 3e-16, 5e-17),
    "constant_column.txt": ({"snr": 10, "flux_unit": "F_lambda"}, 12, 1, 2.1, 0.3, 0.035),
    "two_flux_columns.csv": ({}, 11, 1, 2.1, 8.994e-15, 1.5e-16),
    "unit_inside_name.csv": ({}, 12, 1, 2.1, 8.994e-15, 1.5e-16),
    "covariance_column.fits": ({}, 12, 2, 2.44, 3e-16, 1e-17),
    "orders_with_wavelength_extension.fits": ({}, 1280, 2, 2.399, 0.9006, 0.9006 / 50),
    "image_with_named_columns.fits": ({}, 40, 5, 14.75, 2.398e-16, 1.2e-17),
    "text_bscale.fits": ({"wavelength_unit": "Angstrom"}, 12, 0.7, 0.81, 3e-16, 1e-17),
    "leftover_sky_wcs.fits": ({"snr": 10}, 12, 1, 2.1, 3, 0.35),
    "comment_header_fp.txt": ({"snr": 10}, 12, 1, 2.1, 3e4, 3.5e3),
    "comment_header_depth.csv": ({}, 12, 1, 2.1, 0.0203, 1e-4),
    "unnamed_ivar_extension.fits": ({}, 12, 0.70795, 0.91201, 3e-16, 5e-17),
}


@pytest.mark.parametrize("name", SMALL_INPUTS)
def test_small_inputs(reference, name):
    (answers, *expected), file, options = SMALL_INPUTS[name], SpectrumFile(reference / "small-inputs" / name), {}
    for option, answer in answers.items():
        assert file.preview(**options).question.option == option
        options[option] = answer
    spectrum = file.spectrum(**options)
    found = len(spectrum), *spectrum.wavelength[[0, -1]], spectrum.flux[0], spectrum.error[0]
    np.testing.assert_allclose(found, expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gaia_xp_no_wavelengths.fits", "has no wavelengths"),
        ("photometry.csv", "broad bands"),
        ("upper_limit.csv", "<3e-16"),
        ("netcdf_model_teff_1000.nc", "netCDF"),
    ],
)
def test_small_inputs_that_are_refused(reference, name, cause):
    with pytest.raises(InputError, match=cause):
        read_spectrum(reference / "small-inputs" / name)

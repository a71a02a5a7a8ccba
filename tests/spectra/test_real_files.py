"""Spectra as astronomers have them, against the index that gives the right reading of each."""

import csv
import io
import re

import numpy as np
import pytest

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

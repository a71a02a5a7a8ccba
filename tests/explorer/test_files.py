import csv
import io
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import hela
from hela.examples import GJ570D_FILE
from hela.grids.file import write_grid
from tests.explorer.test_retrieve import as_text
from tests.simulators.made_up_dataset import X, dataset_files, npy

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert(1)>"


def assert_rounds_to(shown, exact):
    assert shown.keys() == exact.keys()
    for name, value in shown.items():
        decimals = len(f"{value:g}".partition(".")[2])
        assert exact[name] == pytest.approx(value, abs=0.501 * 10**-decimals)


def run(folder, *command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=True
    ).stdout


def test_every_export_downloads_and_the_script_and_the_saved_file_repeat_the_page(visit, tmp_path):
    tab = visit()
    tab.result(1)
    tab.press("Mask telluric bands")
    shown = tab.result(2)
    assert tab.download("Save Spectrum as PNG")[1].startswith(b"\x89PNG")
    tab.press("Export")
    for figure in ("Spectrum and residuals", "Corner plot", "Importances", "Predicted vs real"):
        assert tab.download(f"{figure} as PDF")[1].startswith(b"%PDF")
        assert tab.download(f"{figure} as PNG")[1].startswith(b"\x89PNG")
    assert b"Meisner" in tab.download("Save Citations")[1]
    assert f"${shown['teff']:.0f}^" in tab.download("LaTeX table")[1].decode()
    assert json.loads(tab.download("Summary")[1])["parameters"]["teff"]["median"] == pytest.approx(
        shown["teff"], abs=0.5
    )
    samples = np.genfromtxt(io.BytesIO(tab.download("Samples")[1]), delimiter=",", names=True)
    median = np.quantile(samples["teff"], 0.5, weights=samples["weight"], method="inverted_cdf")
    assert median == pytest.approx(shown["teff"], abs=0.5)

    for button in ("Save Python", "Save Command line", "Report", "Result file"):
        name, content = tab.download(button)
        (tmp_path / name).write_bytes(content)
    lines = run(tmp_path, sys.executable, "gj570d-repeat.py").splitlines()[: len(shown)]
    assert_rounds_to(shown, {line.split()[0]: float(line.split()[1]) for line in lines})
    assert f" {shown['teff']:.0f} +" in run(tmp_path, "sh", "gj570d-repeat.sh")

    report, requests = tab.page.context.browser.new_page(offline=True), []
    report.on("request", lambda request: requests.append(request.url.partition(":")[0]))
    report.goto((tmp_path / "gj570d-report.html").as_uri())
    expect(report.locator("table")).to_contain_text(f"{shown['teff']:.0f} +")
    assert report.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
    assert set(requests) <= {"file", "data"}
    report.close()

    other = visit()
    other.result(1)
    other.upload({"kept.h5": content})
    assert other.result(2) == shown
    expect(other.button("Remove the mask 1.35–1.42 µm")).to_be_visible()


def test_names_that_hold_markup_or_formulas_stay_text(visit, tmp_path):
    write_grid(replace(hela.load_grid("bt-settl"), title=f"{MARKUP}$\\x$", citation=MARKUP), tmp_path / "grid.h5")
    spectrum, tab = hela.read_spectrum(GJ570D_FILE), visit()
    tab.result(1)
    tab.upload({"grid.h5": (tmp_path / "grid.h5").read_bytes()})
    tab.result(2)
    tab.upload(
        {
            f"{MARKUP}.csv": as_text(
                f"wave,flux,err,{MARKUP}", spectrum.wavelength, spectrum.flux, spectrum.error, spectrum.flux
            )
        }
    )
    expect(tab.page.get_by_role("heading", name=f"{MARKUP}.csv")).to_be_visible()
    expect(tab.page.locator("th").last).to_contain_text("img src")
    tab.choose("Flux unit", "F_lambda")
    tab.press("Retrieve this spectrum")
    tab.result(3)
    expect(tab.headline).to_contain_text(f"{MARKUP}.csv on {MARKUP}")
    tab.press("Browse grid")
    tab.wait_for_choice("Grid", MARKUP)
    expect(tab.page.locator("p").get_by_text(MARKUP, exact=True)).to_be_visible()
    tab.press("Export")
    name, report = tab.download("Report")
    assert "<" not in name and MARKUP.encode() not in report and b"&lt;img src=x" in report
    assert r"\textless{}img" in tab.download("LaTeX table")[1].decode()

    tab.upload(dataset_files({"names": ["=1+1", MARKUP]}))
    assert list(tab.result(4)) == ["=1+1", MARKUP]
    tab.press("Export")
    assert next(csv.reader(io.StringIO(tab.download("Samples")[1].decode())))[0] == "'=1+1"
    assert tab.page.locator("img").count() == 0


def test_a_hela_dataset_opens_with_its_test_rows_and_takes_observations(visit):
    tab = visit()
    tab.result(1)
    tab.upload(dataset_files())
    names = list(tab.result(2))
    expect(tab.headline).to_contain_text("true")
    expect(tab.field("Range")).to_be_hidden()
    tab.upload({"seen.npy": npy(np.array([2.5 - 0.5 * X, 1.5 + 0.2 * X]))})
    assert tab.result(3) == pytest.approx(dict(zip(names, (2.5, -0.5), strict=True)), abs=0.1)
    tab.type("Row", "2")
    assert tab.result(4) == pytest.approx(dict(zip(names, (1.5, 0.2), strict=True)), abs=0.1)
    tab.press("Validate")
    expect(tab.button("Mock")).to_be_disabled()
    tab.press("Browse grid")
    expect(tab.page.get_by_text("1,500 models")).to_be_visible()
    tab.press("Compare grids")
    expect(tab.page.get_by_text("A dataset has no other grid")).to_be_visible()


def test_header_magnitudes_without_errors_do_not_block_reading(visit):
    spectrum, tab = hela.read_spectrum(GJ570D_FILE), visit()
    tab.result(1)
    header = "# J magnitude = 15.32\nwave (um),F_lambda,error"
    tab.upload({"library.csv": as_text(header, spectrum.wavelength, spectrum.flux, spectrum.error)})
    expect(tab.page.get_by_role("region", name="Reading")).to_contain_text("The flux is calibrated")
    expect(tab.field("J")).to_have_value("15.32 ± 0.05")
    expect(tab.page.get_by_text("The header has no error for J, so 0.05 was assumed.")).to_be_visible()
    expect(tab.page.get_by_label("Flags of bad pixels")).to_be_hidden()

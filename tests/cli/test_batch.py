import csv
import shutil
import socket
import sys

import pytest
from click.testing import CliRunner

from hela.batch import workers
from hela.cli import main
from hela.files import bundled

HEADER = "name,file,distance,J,e_J,colour\n"


@pytest.fixture
def batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(bundled("assets/spectra/gj570d.fits.gz"), "a.fits.gz")

    def run(rows, flags=""):
        (tmp_path / "dwarfs.csv").write_text(HEADER + rows)
        command = f"batch dwarfs.csv --grid atmo2020pp --out out.csv --trees 16 --simulations 1500 {flags}"
        return CliRunner().invoke(main, command.split(), catch_exceptions=False)

    return run


def test_a_real_spectrum_and_a_lost_one(batch, tmp_path):
    rows = 'GJ 570D,a.fits.gz,5.84,15.32,0.05,red\n"=1+1;@SUM(A1)",-lost.fits,5,15,0.1,red\n'
    done = batch(rows, "--range 1.2:2.4 --resolution 120")
    assert "1 of 2 spectra were retrieved" in done.stdout
    assert "Note: These columns were not used, and are only copied: colour." in done.stderr
    assert "Retrieving" in done.stderr
    good, bad = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert float(good["teff_p16"]) < 750 < float(good["teff_p84"])
    assert float(good["log_luminosity_median"]) == pytest.approx(-5.5, abs=0.3)
    assert (bad["name"], bad["file"], bad["status"], bad["teff_p16"]) == ("'=1+1 @SUM(A1)", "'-lost.fits", "failed", "")


def test_it_fails_if_every_row_does(batch):
    done = batch("x,a.fits.gz,5.84,15.32,0.05,red\n", "--range 3:4")
    assert done.exit_code == 2
    assert "misses the spectrum" in done.stderr


def test_a_scheduler_that_does_not_answer(batch, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        done = batch("x,a.fits.gz,,,,\n", f"--scheduler tcp://127.0.0.1:{reserved.getsockname()[1]}")
    assert done.exit_code == 2
    assert "No Dask scheduler answers" in done.stderr


def test_a_scheduler_without_dask(batch, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "dask[distributed]" in batch("x,a.fits.gz,,,,\n", "--scheduler unused").stderr

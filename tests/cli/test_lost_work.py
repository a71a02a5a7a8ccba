"""No command replaces a file that it did not write, replaces a result with a failure, or mixes two runs."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import hela
from hela.cli import main
from hela.examples import GJ570D_FILE
from hela.export import folder
from hela.files import atomic_write
from tests.simulators.made_up_dataset import write_dataset

QUICK = "--grid atmo2020pp --trees 4 --simulations 500"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.fits.gz", "b.fits.gz"):
        shutil.copy(GJ570D_FILE, name)


def run(line):
    return CliRunner().invoke(main, ["--quiet", *line.split()], catch_exceptions=False)


def contents(place):
    return {path.name: path.read_bytes() for path in Path(place).iterdir()}


def test_a_batch_that_fails_keeps_the_earlier_table():
    Path("all.csv").write_text("file\na.fits.gz\n")
    assert run(f"batch all.csv {QUICK} --out table.csv").exit_code == 0
    good = Path("table.csv").read_bytes()
    Path("a.fits.gz").unlink()
    assert "no earlier table was replaced" in run(f"batch all.csv {QUICK} --out table.csv").stderr
    assert Path("table.csv").read_bytes() == good


def test_a_batch_replaces_its_own_table_and_no_other_file():
    Path("all.csv").write_text("file\na.fits.gz\n")
    Path("notes.txt").write_text("my notes")
    assert "would be lost" in run(f"batch all.csv {QUICK} --out notes.txt").stderr
    assert Path("notes.txt").read_text() == "my notes"
    assert [run(f"batch all.csv {QUICK} --out table.csv").exit_code for _ in range(2)] == [0, 0]


def test_a_catalogues_other_columns_are_carried_into_its_table():
    Path("all.csv").write_text("file,SpT,dec,notes\na.fits.gz,T7.5,-21.40,=1+1\nlost.fits,007,,seen\n")
    run(f"batch all.csv {QUICK} --out table.csv")
    table = pd.read_csv("table.csv", dtype=str, keep_default_na=False)
    assert table[["SpT", "dec", "notes (catalogue)"]].values.tolist() == [
        ["T7.5", "-21.40", "'=1+1"],
        ["007", "", "seen"],
    ]


def test_a_second_retrieval_replaces_the_first_whole_and_leaves_the_users_files():
    run(f"retrieve a.fits.gz {QUICK} --out out")
    shutil.copy("out/result.h5", "out/result-kept.h5")
    assert run(f"retrieve b.fits.gz {QUICK} --grid sonora-cholla --separately --out out").exit_code == 0
    names = {path.stem: hela.load(path).name for path in Path("out").glob("*.h5")}
    assert names == {"result-kept": "a.fits.gz", "result-atmo2020pp": "b.fits.gz", "result-sonora-cholla": "b.fits.gz"}
    assert not Path("out/samples.csv").exists()


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_file_of_the_users_stops_a_retrieval_and_stays(is_edited):
    Path("out").mkdir()
    if is_edited:
        run(f"retrieve a.fits.gz {QUICK} --out out")
    Path("out/samples.csv").write_text("mine")
    before = contents("out")
    assert "samples.csv was not written by hela retrieve" in run(f"retrieve b.fits.gz {QUICK} --out out").stderr
    assert contents("out") == before


def test_a_retrieval_that_fails_while_writing_keeps_the_earlier_run(monkeypatch):
    run(f"retrieve a.fits.gz {QUICK} --out out")
    before = contents("out")
    monkeypatch.setattr(folder, "save_figure", lambda *_: open("/"))  # noqa: PTH123, SIM115
    assert run(f"retrieve b.fits.gz {QUICK} --out out").exit_code == 2
    assert contents("out") == before


def test_a_second_training_leaves_no_figure_of_the_first(tmp_path):
    dataset = write_dataset(tmp_path)
    run(f"train {dataset} model --num-trees 2 --feature-importance")
    run(f"train {dataset} model --num-trees 3")
    assert sorted(path.name for path in Path("model").glob("[!.]*")) == ["model.h5", "predicted_vs_real.pdf"]


def test_the_next_save_removes_what_a_killed_one_left():
    script = "import os, hela.files as f\nwith f.atomic_write('out/x[1].h5') as p: p.write_text('half'); os._exit(1)"
    subprocess.run([sys.executable, "-c", script])
    assert len(contents("out")) == 1
    with atomic_write("out/x[1].h5") as scratch:
        scratch.write_text("whole")
    assert contents("out") == {"x[1].h5": b"whole"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_a_failed_write_names_the_file_and_the_cause():
    run(f"retrieve a.fits.gz {QUICK} --out out")  # so that nothing is left to compile
    script = "import resource as r, hela.cli; r.setrlimit(r.RLIMIT_FSIZE, (10**5, 10**5)); hela.cli.main()"
    words = [sys.executable, "-c", script, "--quiet", *f"retrieve a.fits.gz {QUICK} --out out".split()]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "result.h5 could not be written (File too large)" in done.stderr

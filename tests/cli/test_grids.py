import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from hela.cli import main
from hela.grids.file import write_grid
from tests.grids.made_up import NODES, black_bodies, folder_of, serving, species_files, tgz


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HELA_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    folder_of(species_files(nodes=NODES[1:]), tmp_path / "models")


def grids(arguments):
    return CliRunner().invoke(main, ["grids", *arguments.split()], catch_exceptions=False)


def test_list(tmp_path):
    write_grid(black_bodies(title="Mine\x1b[2J"), tmp_path / "data/mine.h5")
    lines = [" ".join(line.split()) for line in grids("list").stdout.splitlines()]
    assert lines[0] == "sonora downloadable 392 MB Sonora Bobcat"
    assert "mine installed 0.0 MB Mine?[2J" in lines
    assert len(json.loads(grids("list --json").stdout)["grids"]) == len(lines) == 8


def test_import_reports_and_does_not_overwrite():
    assert "Holes: 1\n  teff = 800, logg = 4\n" in grids("import models --name mine").stdout
    again = grids("import models --name mine")
    assert (again.exit_code, "--overwrite" in again.stderr) == (2, True)
    summary = json.loads(grids("import models --name mine --overwrite --range 1:10 --title Toy --json").stdout)
    assert (summary["title"], summary["models"], summary["report"]["hole_count"]) == ("Toy", 11, 1)
    assert summary["points"] < 150


def test_fetch_shows_the_size_first(monkeypatch):
    with serving(monkeypatch) as mirror:
        mirror.publish("ames-cond", tgz(species_files("ames-cond")))
        result = grids("fetch ames-cond")
        assert result.stderr.startswith("Downloading AMES-cond (57 MB)")
        assert "12 models" in result.stdout
        assert "already installed" in grids("fetch ames-cond").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fetch bt-settl", "Choose from sonora"),
        ("import absent --name a", "no file or folder"),
        ("import models --name a --range 1-2", "0.8:2.5"),
        ("import models --name a --sampling -1", "positive"),
        ("import models --name a --table absent.csv", "not a table"),
    ],
)
def test_bad_input(arguments, cause):
    result = grids(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_the_command_imports_nothing_heavy():
    script = "import sys, hela.cli.grids; print({'numpy', 'h5py', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

import os

import h5py
import pytest

import hela
from hela.errors import InputError
from hela.files import bundled
from hela.grids.catalogue import list_grids, load_named_grid, read_uploaded_grid
from hela.grids.file import read_grid, write_grid
from tests.grids.made_up import black_bodies

BUNDLED = {
    "bt-settl": (1773, {"feh": 0, "alpha": 0}, {}),
    "atmo2020pp": (160, {"feh": 0, "log_kzz": None}, {}),
    "sonora-cholla": (352, {"log_kzz": (2, 7)}, {}),
    "sonora-diamondback": (1440, {"feh": 0, "fsed": (1, 8)}, {"fsed": 10}),
}


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_grids(name):
    grid = hela.load_grid(name)
    assert (len(grid.flux), grid.priors, grid.isolated) == BUNDLED[name]
    assert grid.citation in bundled("assets/CREDITS.md").read_text(encoding="utf-8")


@pytest.mark.reference
@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_models_are_unchanged(name, reference):
    assert hela.load_grid(name).checksum == read_grid(reference / f"bundle/grids/{name}.h5").checksum


def test_order_of_lookup(tmp_path, data, monkeypatch):
    write_grid(black_bodies(title="data"), data / "bt-settl.h5")
    assert hela.load_grid("BT-Settl").title == "data"
    for folder in ("first", "second"):
        write_grid(black_bodies(title=folder), tmp_path / folder / "bt-settl.h5")
    monkeypatch.setenv("HELA_GRID_PATH", os.pathsep.join(str(tmp_path / name) for name in ("no", "first", "second")))
    assert hela.load_grid("bt-settl").title == "first"


def test_the_cache_notices_a_changed_file(tmp_path):
    path = tmp_path / "mine.h5"
    write_grid(black_bodies(title="old"), path)
    grid = hela.load_grid(path)
    assert hela.load_grid(str(path)) is hela.load_grid(grid) is grid
    with pytest.raises(ValueError, match="read-only"):
        grid.flux[0] = 0
    write_grid(black_bodies(title="new"), path)
    assert hela.load_grid(path).title == "new"


def test_a_name_is_never_a_path(tmp_path, data, monkeypatch):
    data.mkdir()
    write_grid(black_bodies(), tmp_path / "private.h5")
    monkeypatch.chdir(tmp_path)
    for name in (str(tmp_path / "private.h5"), str(tmp_path / "private"), "private.h5", "private", "../private", "*"):
        with pytest.raises(InputError, match="no grid called"):
            load_named_grid(name)


@pytest.mark.parametrize(
    ("name", "message"),
    [("sonora", r"392 MB.*hela grids fetch sonora"), ("sonoar", "Choose from .*bt-settl"), ("a.h5", "no grid file")],
)
def test_absent_grids(name, message):
    with pytest.raises(InputError, match=message):
        hela.load_grid(name)


def test_states(data):
    write_grid(black_bodies(title="Sonora 2018"), data / "sonora.h5")
    (data / "broken.h5").write_bytes(b"nothing")
    entries = {entry.name: entry for entry in list_grids()}
    assert {name: entry.state for name, entry in entries.items()} == dict.fromkeys(BUNDLED, "bundled") | {
        "sonora": "installed",
        "ames-cond": "downloadable",
        "helios": "downloadable",
        "broken": "unreadable",
    }
    assert (entries["sonora"].title, entries["ames-cond"].size) == ("Sonora 2018", 57_000_000)
    assert {name for name, entry in entries.items() if entry.ready} == {"sonora", *BUNDLED}


def test_upload(data):
    grid = read_uploaded_grid(bundled("assets/grids/atmo2020pp.h5").read_bytes(), "../up\\mine.h5")
    assert (grid.name, grid.checksum) == ("mine", hela.load_grid("atmo2020pp").checksum)
    assert not data.exists()


def test_an_upload_has_a_lower_limit(tmp_path):
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file.create_dataset("flux", (1000, 200_000), "f4")
    with pytest.raises(InputError, match="limit of 500 MB"):
        read_uploaded_grid((tmp_path / "large.h5").read_bytes(), "large.h5")

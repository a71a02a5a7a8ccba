import io
import os
import pickle
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import h5py
import numpy as np
import pytest

import hela
from hela.errors import InputError
from hela.grids.download import fetch_grid
from hela.grids.file import read_grid
from hela.grids.importing import import_grid
from hela.grids.sources import SOURCES
from tests.grids.made_up import NODES, WAVELENGTH, black_bodies, folder_of, species_files, surface_flux, text, tgz

WIDE = [(teff, logg) for teff in (200, 1000, 2400, 3000) for logg in (2.5, 4.0, 6.0)]
AMES = tgz(species_files("ames-cond", WIDE))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def helios_files(payload=None):
    rows = [(teff, logg, z) for z in (-1.0, -0.0) for teff, logg in reversed(NODES)]
    objects = np.empty((len(rows), 2), object)
    for index, (teff, logg, z) in enumerate(rows):
        objects[index, 0], objects[index, 1] = "helios", 1e3 * surface_flux(teff, logg) * (1 + z / 10)
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        table = file.create_group("models")
        table.update(block0_items=np.array([b"teff", b"logg", b"z"]), block0_values=rows)
        table["block1_items"] = np.array([b"model", b"flux"])
        values = table.create_dataset("block1_values", (1,), h5py.vlen_dtype("u1"))
        values[0] = np.frombuffer(pickle.dumps(payload or objects, protocol=5), "u1")
    return stream.getvalue(), text(WAVELENGTH, header="wave")


def stored(data):
    return sorted(path.name for path in data.iterdir() if path.name != ".locks")


@pytest.fixture
def ames(mirror):
    mirror.publish("ames-cond", AMES)
    return mirror


def assert_nothing_is_left_and_a_retry_works(mirror, data):
    assert stored(data) == []
    mirror.cut = False
    mirror.publish("ames-cond", AMES)
    assert len(fetch_grid("ames-cond").grid.flux) == len(WIDE)
    assert stored(data) == ["ames-cond.h5"]


def test_ames_cond(ames):
    stages = []
    fetch_grid("ames-cond", progress=lambda stage, fraction: stages.append((stage, fraction, len(ames.requests))))
    assert stages[0] == ("Downloading AMES-cond (57 MB)", 0, 0)
    assert all(0 <= fraction <= 1 for _, fraction, _ in stages)
    grid = hela.load_grid("ames-cond")
    assert grid.priors == {"teff": (300, 2400), "logg": (3, 6)}
    np.testing.assert_allclose(grid.flux, black_bodies(WIDE).flux, rtol=1e-6, atol=1e-37)


def test_sonora_by_download_and_by_hand(mirror, tmp_path):
    archive = tgz({k: v for feh in (-0.5, 0.0) for k, v in species_files("sonora-bobcat", extra=f"_feh_{feh}").items()})
    mirror.publish("sonora", archive)
    fetched = fetch_grid("sonora").grid
    assert (fetched.title, fetched.parameter_names) == ("Sonora Bobcat", ("teff", "logg", "feh"))
    assert fetched.priors == {"teff": (200, 2400), "logg": (3.25, 5.5), "feh": 0}
    by_hand = import_grid(folder_of({"a.tgz": archive}, tmp_path) / "a.tgz", "other").grid
    for field in ("checksum", "title", "priors", "citation"):
        assert getattr(by_hand, field) == getattr(fetched, field)


def test_helios_layout(mirror):
    mirror.publish("helios", *helios_files())
    grid = fetch_grid("helios").grid
    np.testing.assert_array_equal(grid.parameters, NODES)
    np.testing.assert_allclose(grid.flux, black_bodies().flux, rtol=1e-6)


@pytest.mark.reference
def test_the_real_helios(mirror, reference):
    mirror.files = {name: (reference / "native" / name).read_bytes() for name in SOURCES["helios"].files}
    expected = read_grid(reference / "grids/helios.h5")
    for grid in (fetch_grid("helios").grid, import_grid(reference / "native", "by-hand").grid):
        for field in ("wavelength", "flux", "parameters", "parameter_names", "fwhm", "title", "citation"):
            np.testing.assert_array_equal(getattr(grid, field), getattr(expected, field))


def test_a_pickle_is_decoded_only_with_the_right_checksum_and_only_to_arrays(mirror, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    contents = helios_files(Payload())
    with pytest.raises(InputError, match="not the published file"):
        import_grid(folder_of(dict(zip(SOURCES["helios"].files, contents, strict=True)), tmp_path / "in"), "helios")
    mirror.publish("helios", *contents)
    with pytest.raises(InputError, match="mkdir, which is not an array"):
        fetch_grid("helios")
    assert not (tmp_path / "ran").exists()


def test_offline(mirror, data, monkeypatch):
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("HELA_GRID_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match=r"offline.*https://.*/ames-cond.tgz .*grids import ames-cond.tgz --name"):
            fetch_grid("ames-cond")
    assert_nothing_is_left_and_a_retry_works(mirror, data)


@pytest.mark.parametrize("cause", ["connection broke", "wrong checksum", "404", "far larger"])
def test_a_failed_download(ames, data, cause):
    ames.cut = cause == "connection broke"
    ames.files["ames-cond.tgz"] = {"wrong checksum": AMES + b"\0", "404": None}.get(cause, AMES)
    source = SOURCES["ames-cond"]
    SOURCES["ames-cond"] = replace(source, size=100) if cause == "far larger" else source
    with pytest.raises(InputError, match=f"{cause}.*hela grids import"):
        fetch_grid("ames-cond")
    SOURCES["ames-cond"] = source
    assert_nothing_is_left_and_a_retry_works(ames, data)


@pytest.mark.parametrize("word", ["Downloading", "Converting", "Writing"])
def test_stopping(ames, data, word):
    def stop(stage, fraction):
        if stage.startswith(word) and ames.requests:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch_grid("ames-cond", progress=stop)
    assert_nothing_is_left_and_a_retry_works(ames, data)


def fetch_in_a_process(setup):
    """Run `setup`, which defines `progress`, and then the download."""
    script = f"""
import os, resource, signal
from hela.grids.download import SOURCES, fetch_grid
SOURCES["ames-cond"].files.update({SOURCES["ames-cond"].files})
{setup}
fetch_grid("ames-cond", progress=progress)
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)


@posix
@pytest.mark.parametrize("word", ["Downloading", "Converting", "Writing"])
def test_a_full_disk(ames, data, word):
    """The system refuses to let any file grow, as it does when the disk is full."""
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    result = fetch_in_a_process(f"progress = lambda stage, _: stage.startswith({word!r}) and {limit}")
    assert result.returncode == 1
    assert "InputError: The disk has no room" in result.stderr.splitlines()[-1]
    assert_nothing_is_left_and_a_retry_works(ames, data)


@posix
def test_a_kill_while_downloading(ames, data):
    result = fetch_in_a_process("progress = lambda _, fraction: fraction and os.kill(os.getpid(), signal.SIGKILL)")
    assert result.returncode == -signal.SIGKILL
    assert_nothing_is_left_and_a_retry_works(ames, data)


@posix
def test_a_kill_while_writing(ames, data):
    setup = "progress = print; os.fsync = lambda file: (os.ftruncate(file, 999), os.kill(os.getpid(), signal.SIGKILL))"
    assert fetch_in_a_process(setup).returncode == -signal.SIGKILL
    with pytest.raises(InputError, match="not installed"):
        hela.load_grid("ames-cond")
    fetch_grid("ames-cond")
    assert stored(data) == ["ames-cond.h5"]


def test_two_at_once_download_once(ames, data):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(fetch_grid, ["ames-cond"] * 2)
    assert first.grid.checksum == second.grid.checksum
    assert (len(ames.requests), stored(data)) == (1, ["ames-cond.h5"])
    (data / "ames-cond.h5").write_bytes(b"damaged")
    with pytest.raises(InputError, match="--overwrite"):
        fetch_grid("ames-cond")
    fetch_grid("ames-cond", overwrite=True)
    assert len(ames.requests) == 2

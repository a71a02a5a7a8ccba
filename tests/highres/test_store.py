from dataclasses import asdict, replace

import numpy as np
import pytest

from hela.highres import store
from hela.highres.instrument import Pixels
from hela.highres.sequences import LENGTH, SequenceGrid
from hela.highres.setup import Instrument, Planet
from hela.highres.table import ModelTable

NARROW = Instrument(coverage=(0.43, 0.432))


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Stand a cheap grid in for the real build, and record each call."""
    calls = []

    def build(planet, instrument, pixels, progress):
        calls.append(planet)
        factor = np.eye(LENGTH, dtype=np.float32) / 3
        return SequenceGrid(
            ModelTable(np.ones((31, 31, 1)), np.ones((1, 64, 41))), np.full(LENGTH, len(calls)), factor, 0.3, 2
        )

    monkeypatch.setenv("HELA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(store, "build_grid", build)
    return calls


def test_second_call_reads_the_same_grid_from_disk(builds):
    first, second = (store.sequence_grid(Planet(), NARROW, Pixels.of(NARROW)) for _ in range(2))
    assert len(builds) == 1
    np.testing.assert_equal(asdict(first), asdict(second))


def test_every_input_is_in_the_key_and_the_cache_is_bounded(builds, monkeypatch, tmp_path):
    monkeypatch.setattr(store, "CACHED_GRIDS", 5)
    pixels = Pixels.of(NARROW)
    for inputs in [
        (Planet(), NARROW, pixels),
        (Planet(mass=3), NARROW, pixels),
        (Planet(), NARROW.replace(resolution=8e4), pixels),
        (Planet(), NARROW, replace(pixels, high_pass_sigma=200.0)),
        (Planet(), NARROW, replace(pixels, error=pixels.error[::-1])),
        (Planet(), NARROW, replace(pixels, wavelength=pixels.wavelength + 1e-7)),
    ]:
        store.sequence_grid(*inputs)
    assert len(builds) == 6
    assert len(list(tmp_path.glob("ccf/*"))) == 5


def test_damaged_entry_is_rebuilt(builds, tmp_path):
    store.sequence_grid(Planet(), NARROW, Pixels.of(NARROW))
    (entry,) = tmp_path.glob("ccf/*")
    content = entry.read_bytes()
    for damaged in (content[: len(content) // 2], content[:700] + bytes(50) + content[750:]):
        entry.write_bytes(damaged)
        assert store.sequence_grid(Planet(), NARROW, Pixels.of(NARROW)).noise[0] == len(builds) > 1


def test_unwritable_cache_still_gives_the_grid(builds, tmp_path):
    (tmp_path / "ccf").write_text("a file in the folder's place")
    assert store.sequence_grid(Planet(), NARROW, Pixels.of(NARROW)).unbound == 2


def test_shipped_grid_serves_any_level_of_the_default_noise(builds):
    pixels = Pixels.of(Instrument())
    usual = store.sequence_grid(Planet(), Instrument(), pixels)
    halved = store.sequence_grid(Planet(), Instrument(), replace(pixels, error=np.float32(pixels.error / 2)))
    assert not builds
    np.testing.assert_allclose(halved.noise, usual.noise / 2, rtol=1e-5)
    store.sequence_grid(Planet(mass=3), Instrument(), pixels)
    assert builds

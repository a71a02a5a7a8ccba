import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import hela

FIRST_VERSION = Path(__file__).parent / "format-1"


@pytest.fixture
def saved(gj570d, train, tmp_path):
    train(gj570d, trees=4, simulations=500).retrieve(gj570d).save(tmp_path / "result.h5")
    return tmp_path / "result.h5"


@pytest.mark.parametrize("method", ["robust", "paper", "ideal"])
def test_a_loaded_result_and_its_retriever_are_identical(gj570d, train, tmp_path, method):
    settings = {"method": method, "masks": [(1.35, 1.42)], "priors": {"f": 0.9}, "trees": 8, "simulations": 1000}
    result = train(gj570d, ["atmo2020pp", "sonora-diamondback"], **settings).retrieve(gj570d)
    result.save(tmp_path / "result.h5")
    loaded = hela.load(tmp_path / "result.h5")
    assert loaded.retriever.settings == result.retriever.settings
    for again in (loaded, loaded.retriever.retrieve(gj570d)):
        assert again.summary() == result.summary()
        np.testing.assert_array_equal(again.posterior.weights, result.posterior.weights)
        np.testing.assert_array_equal(again.posterior.theta, result.posterior.theta)
        np.testing.assert_array_equal(again.band, result.band)


def test_the_file_records_how_it_was_made(saved):
    with h5py.File(saved) as file:
        assert (file.attrs["format_version"], file.attrs["seed"]) == (1, 0)
        assert file.attrs["product_version"] == hela.__version__
        assert json.loads(file.attrs["settings"])["distance"] == 5.84
        assert json.loads(file.attrs["grids"])[0]["checksum"] == hela.load_grid("atmo2020pp").checksum


@pytest.mark.parametrize("kind", ["emission", "ideal", "ccf", "dataset"])
def test_files_of_the_first_format_version_open(kind):
    result = hela.load(FIRST_VERSION / f"{kind}.h5")
    observation = result.spectrum if kind in ("emission", "ideal") else result.data
    again = result.retriever.retrieve(observation)
    np.testing.assert_allclose(again.posterior.theta, result.posterior.theta, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(again.posterior.weights, result.posterior.weights)
    assert again.fit_check.outside == result.fit_check.outside
    assert np.isfinite(result.band).all()
    assert result.summary()["r2"].keys() == set(result.retriever.simulator.names)


def test_a_newer_format_asks_for_an_upgrade(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(hela.InputError, match="Upgrade"):
        hela.load(saved)


@pytest.mark.parametrize(("part", "value"), [("nodes", 10**6), ("nodes", 0), ("members", 10**6), ("leaf_sizes", -1)])
def test_damaged_trees_are_refused_before_anything_walks_them(saved, part, value):
    with h5py.File(saved, "r+") as file:
        file[f"data/retriever/forest/trees/{part}"][0] = value
    with pytest.raises(hela.InputError, match="damaged"):
        hela.load(saved)


def test_a_manifest_can_build_only_the_listed_kinds(saved):
    with h5py.File(saved, "r+") as file:
        del file["manifest"]
        file["manifest"] = np.frombuffer(b'{"kind": "Path", "fields": {}}', np.uint8)
    with pytest.raises(hela.InputError, match="damaged"):
        hela.load(saved)


def test_other_files_are_named_for_what_they_are(saved):
    with pytest.raises(hela.InputError, match="not a saved retriever"):
        hela.load(hela.files.bundled("assets/grids/atmo2020pp.h5"))
    with pytest.raises(hela.InputError, match="truncated"):
        hela.load(saved.read_bytes()[:5000])

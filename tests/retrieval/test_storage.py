import json
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

import hela
from hela.files import bundled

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
        assert (file.attrs["format_version"], file.attrs["seed"]) == (2, 0)
        assert file.attrs["product_version"] == hela.__version__
        assert json.loads(file.attrs["settings"])["distance"] == 5.84
        assert json.loads(file.attrs["grids"])[0]["checksum"] == hela.load_grid("atmo2020pp").checksum


@pytest.mark.parametrize(
    "kind", ["emission", "ideal", "paper", "shape", "pool", "ccf", "ccf-ideal", "direct", "dataset"]
)
def test_files_of_the_first_format_version_open(kind, tmp_path):
    hela.load(FIRST_VERSION / f"{kind}.h5").save(tmp_path / "again.h5")
    result = hela.load(tmp_path / "again.h5")
    with h5py.File(FIRST_VERSION / f"{kind}.h5") as file:
        np.testing.assert_array_equal(result.posterior.theta[:, 0], file["data/posterior/samples/0"])
    observation = result.data if kind in ("ccf", "dataset") else result.spectrum
    again = result.retriever.retrieve(observation)
    np.testing.assert_allclose(again.posterior.theta, result.posterior.theta, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(again.posterior.weights, result.posterior.weights)
    assert again.fit_check.outside == result.fit_check.outside
    assert np.isfinite(result.band).all()
    assert result.summary()["r2"].keys() == set(result.retriever.simulator.names)


@pytest.mark.parametrize("kind", ["auto", "distance"])
def test_files_of_the_second_format_version_open(kind):
    result = hela.load(Path(__file__).parent / "format-2" / f"{kind}.h5")
    again = result.retriever.retrieve(result.spectrum)
    for name, column in result.posterior.samples.items():
        np.testing.assert_allclose(again.posterior.samples[name], column, rtol=1e-3)
    assert again.fit_check.outside == result.fit_check.outside


def test_a_newer_format_asks_for_an_upgrade(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(hela.InputError, match="Upgrade"):
        hela.load(saved)


@pytest.mark.parametrize(("part", "value"), [("nodes", 10**6), ("nodes", 0), ("members", 10**6), ("leaf_sizes", -1)])
def test_damaged_trees_are_refused_before_anything_walks_them(saved, part, value):
    with h5py.File(saved, "r+") as file:
        file[f"forest/trees/{part}"][0] = value
    with pytest.raises(hela.InputError, match="damaged"):
        hela.load(saved)


def test_a_file_can_name_only_the_known_steps(saved):
    with h5py.File(saved, "r+") as file:
        file["estimator/steps/0"].attrs["step"] = '"eval"'
    with pytest.raises(hela.InputError, match="damaged"):
        hela.load(saved)


@pytest.mark.parametrize("options", [{"estimator": "nested", "live_points": 30}, {"estimator": "network", "steps": 40}])
def test_other_estimators_are_stored_and_checked_like_the_forest(gj570d, train, tmp_path, options):
    result = train(gj570d, simulations=1000, **options).retrieve(gj570d)
    result.save(tmp_path / "result.h5")
    loaded = hela.load(tmp_path / "result.h5")
    assert loaded.summary() == loaded.retriever.retrieve(gj570d).summary() == result.summary()
    assert 0 < result.fit_check.p_value < 1


def test_a_result_keeps_its_object(saved, gj570d):
    result = hela.load(saved)
    assert (result.name, result.spectrum.resolution, result.spectrum.magnitudes) == ("GJ 570D", 120, gj570d.magnitudes)
    again = hela.train(result.spectrum, result.retriever.settings.grids, **result.retriever.settings.changes())
    assert again.posterior(result.spectrum).summary() == result.posterior.summary()


def test_a_result_knows_its_grid_by_checksum(saved, tmp_path, monkeypatch):
    (wanted,) = hela.load(saved).retriever.settings.grids
    monkeypatch.setenv("HELA_GRID_PATH", str(tmp_path))
    shutil.copy(bundled("assets/grids/sonora-cholla.h5"), tmp_path / "atmo2020pp.h5")
    with pytest.raises(hela.InputError, match="No installed grid has the models"):
        hela.load_grid(wanted)
    shutil.copy(bundled("assets/grids/atmo2020pp.h5"), tmp_path / "renamed.h5")
    assert hela.load_grid(wanted).name == "renamed"


def test_a_result_can_be_drawn_with_h5py_alone(saved):
    result = hela.load(saved)
    with h5py.File(saved) as file:
        np.testing.assert_array_equal(file["axis/values"], result.retriever.simulator.axis.values)
        np.testing.assert_array_equal(file["result/band"], replace(result, stored_band=None).band)
        np.testing.assert_array_equal(file["validation/mean"], result.retriever.validation.mean)
        assert json.loads(file["posterior"].attrs["names"]) == list(result.posterior.samples)


def test_every_entry_is_documented(saved, tmp_path):
    page, names = (Path(__file__).parents[2] / "docs/saved-files.md").read_text(encoding="utf-8"), set()
    for index, path in enumerate([saved, *FIRST_VERSION.glob("*.h5")]):
        hela.load(path).save(tmp_path / f"{index}.h5")
        with h5py.File(tmp_path / f"{index}.h5") as file:
            names.update(file.attrs)
            file.visititems(lambda name, entry: names.update([name.split("/")[-1], *entry.attrs]))
    assert [name for name in sorted(names) if not name.isdigit() and f"`{name}`" not in page] == []


def test_a_path_may_start_with_the_home_folder(retriever, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    retriever.save("~/x.h5")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert hela.load("~/x.h5").settings == retriever.settings


def test_other_files_are_named_for_what_they_are(saved):
    with pytest.raises(hela.InputError, match="not a saved retriever"):
        hela.load(bundled("assets/grids/atmo2020pp.h5"))
    with pytest.raises(hela.InputError, match="truncated"):
        hela.load(saved.read_bytes()[:5000])

import os
import shutil

import numpy as np
import pandas as pd
import pytest

import hela
from hela.batch import retrieve_catalogue, run
from hela.batch.forest import GroupForest
from hela.errors import InputError
from tests.batch.made_up_catalogue import GRID, QUICK, mock, pixels, write_catalogue, write_spectrum

TEMPERATURES = np.linspace(550, 1050, 9)


@pytest.fixture(scope="module", autouse=True)
def small_jobs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "JOB_ROWS", 2)
        yield


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A folder with a catalogue and its table, from a run that nothing disturbed."""
    folder = tmp_path_factory.mktemp("whole")
    retrieve_catalogue(write_catalogue(folder, TEMPERATURES), GRID, out=folder / "whole.csv", **QUICK)
    return folder


@pytest.fixture(scope="module")
def interrupted(whole, tmp_path_factory):
    folder = shutil.copytree(whole, tmp_path_factory.mktemp("interrupted") / "copy")

    def interrupt(stage, fraction):
        if stage == "Retrieving" and fraction > 0.4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        retrieve_catalogue(folder / "catalogue.csv", GRID, out=folder / "out.csv", progress=interrupt, **QUICK)
    with (folder / "out.csv.unfinished").open("a") as journal:
        journal.write('\n{"format_version": 1, "key": "cut sh')
    return folder


@pytest.fixture
def resume(interrupted, tmp_path, monkeypatch):
    """Runs again in a copy of that folder, and returns how many rows had to be retrieved."""
    shutil.copytree(interrupted, tmp_path, dirs_exist_ok=True)
    retrieved, figures = [], GroupForest.figures
    monkeypatch.setattr(GroupForest, "figures", lambda self, target: retrieved.append(1) or figures(self, target))

    def again(**changes):
        retrieve_catalogue(tmp_path / "catalogue.csv", GRID, out=tmp_path / "out.csv", **QUICK | changes)
        return len(retrieved)

    return again


def test_one_forest_recovers_objects_at_any_distance(whole):
    table = pd.read_csv(whole / "whole.csv")
    assert set(table["forest"]) == {1}
    assert ((table["teff_p16"] < TEMPERATURES) & (table["teff_p84"] > TEMPERATURES)).all()
    assert (table["teff_p84"] - table["teff_p16"]).max() < 250
    assert not table["outside"].any()


def test_it_agrees_with_a_retrieval_of_one_object(whole):
    spectrum, row = hela.read_spectrum(whole / "5.csv"), pd.read_csv(whole / "whole.csv").loc[5]
    for name, own in hela.train(spectrum, GRID, distance=40, **QUICK).posterior(spectrum).summary().items():
        assert own["p16"] < row[f"{name}_median"] < own["p84"]


def test_an_interrupted_run_resumes(resume, tmp_path):
    assert not (tmp_path / "out.csv").exists()
    assert resume() == 5
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert not (tmp_path / "out.csv.unfinished").exists()


@pytest.mark.parametrize("change", ["settings", "catalogue", "spectrum"])
def test_no_stale_row_is_kept(resume, tmp_path, change):
    catalogue = tmp_path / "catalogue.csv"
    if change == "catalogue":
        catalogue.write_text(catalogue.read_text().replace("0.csv,3", "0.csv,3.1"))
    if change == "spectrum":
        write_spectrum(tmp_path / "0.csv", mock(700, 3, pixels()))
    assert resume(seed=int(change == "settings")) == 9


def test_odd_objects_get_their_own_treatment(tmp_path):
    catalogue, spiky, doubled = write_catalogue(tmp_path, [700, 900]), mock(800, 10, pixels()), mock(800, 10, pixels())
    spiky[2, 100] *= 1e30
    doubled[1] *= np.where(doubled[0] > 1.9, 8, 1)
    for name, columns in {
        "gap": mock(800, 10, np.delete(pixels(), slice(60, 110))),
        "spiky": spiky,
        "k": doubled,
    }.items():
        write_spectrum(tmp_path / f"{name}.csv", columns)
    (tmp_path / "junk.csv").write_bytes(bytes(range(256)))
    odd = "gap.csv,10\nspiky.csv,10\nk.csv,10\n0.csv,\n1.csv,\n"
    catalogue.write_text(catalogue.read_text() + odd + "junk.csv,10\nlost.csv,10\n0.csv,-1\n0.csv,30000\n")
    table = retrieve_catalogue(catalogue, GRID, **QUICK)

    assert table["forest"][:7].tolist() == [1, 1, 2, 1, 1, 3, 3]
    assert table["teff_median"][[0, 1, 2, 3, 5, 6]].tolist() == pytest.approx([700, 900, 800, 800, 700, 900], abs=110)
    assert table["outside"][:7].tolist() == [False] * 4 + [True] + [False] * 2
    assert table["fitted"][5] == "shape"
    assert table["distance_p16"][5] < 3 < table["distance_p84"][5]
    assert np.isnan(table["distance_median"][0])
    assert table["status"].tolist() == ["ok"] * 7 + ["failed"] * 4
    for reason, cause in zip(table["reason"][7:], ["binary", "no file", "distance must", "too bright"], strict=True):
        assert cause in reason


def test_other_methods_retrieve_one_by_one(tmp_path):
    options = {"method": "paper", "wavelength_range": (1.2, 2.4), **QUICK}
    table = retrieve_catalogue(write_catalogue(tmp_path, [700, 900], [10]), GRID, **options)
    spectrum = hela.read_spectrum(tmp_path / "1.csv")
    own = hela.train(spectrum, GRID, distance=10, **options).posterior(spectrum)
    assert table["forest"].tolist() == [1, 2]
    assert table["f_median"][1] == pytest.approx(own.quantile("f", 0.5), abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "catalogue.csv"}, "one of the inputs"),
        ({"out": "3.csv"}, "one of the inputs"),
        ({"out": "table.xlsx"}, "CSV"),
        ({"priors": {"tef": 800}}, "no parameter 'tef'"),
        ({"distance": 10}, "columns of the catalogue"),
        ({"masks": [(1.35, 1.42), (1350, 1420)]}, "covers no pixel of any spectrum"),
        ({"species": "ions"}, "only to the CCF grid"),
        ({"grids": "ccf"}, "brown-dwarf grids"),
    ],
)
def test_refusals(whole, options, message, monkeypatch):
    monkeypatch.chdir(whole)
    with pytest.raises(InputError, match=message):
        retrieve_catalogue("catalogue.csv", **{"grids": GRID} | options)


def test_dask_gives_the_same_table_though_a_worker_is_killed(whole, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        processes, killed = client.run(os.getpid), []

        def kill_the_forests_worker(stage, fraction):
            if stage == "Retrieving" and fraction > 0 and not killed:
                holders = next(each for key, each in client.who_has().items() if key.startswith("prepare") and each)
                killed.append(processes[holders[0]])
                os.kill(killed[0], 9)

        address, out = cluster.scheduler_address, tmp_path / "dask.csv"
        retrieve_catalogue(
            whole / "catalogue.csv", GRID, out=out, scheduler=address, progress=kill_the_forests_worker, **QUICK
        )
    assert killed
    assert out.read_bytes() == (whole / "whole.csv").read_bytes()

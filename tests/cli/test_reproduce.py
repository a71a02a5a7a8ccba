import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from hela.cli import main
from hela.examples import GJ570D_FILE
from hela.files import bundled


def run(flags):
    return CliRunner().invoke(main, ["reproduce", "--trees", "16", *flags.split()], catch_exceptions=False).stdout


def test_with_no_grid_it_names_what_it_skipped():
    printed = run("--paper brown-dwarfs")
    assert "|" not in printed
    assert all(remedy in printed for remedy in ("hela grids fetch sonora", "Figure 4", "--eps-indi-bb"))


def test_a_grid_under_a_papers_name_is_retrieved_on_and_shows_its_own_title(tmp_path, monkeypatch, gj570d):
    columns = np.column_stack([gj570d.wavelength, gj570d.flux, gj570d.error])
    np.savetxt(tmp_path / "bb.csv", columns, delimiter=",", header="wave (um),flux (W/m2/um),error")
    shutil.copy(bundled("assets/grids/atmo2020pp.h5"), tmp_path / "sonora.h5")
    monkeypatch.setenv("HELA_GRID_PATH", str(tmp_path))
    printed = json.loads(
        run(
            f"--paper brown-dwarfs --simulations 2000 --json --out {tmp_path} "
            f"--eps-indi-ba {GJ570D_FILE} --eps-indi-bb {tmp_path}/bb.csv"
        )
    )
    ours = {row["quantity"]: row["ours"] for row in printed["values"]}
    assert ours["ATMO2020++: models; Teff; log g"] == "160; 400-1200 K; 4-5.5"
    assert 600 <= float(ours["GJ 570D on ATMO2020++: Teff"].split()[0]) <= 900
    assert 500 <= float(ours["eps Indi Bb on ATMO2020++, f = 1: Teff"].split()[0]) <= 800
    assert "Table 2, eps Indi Ba" in [row["item"] for row in printed["skipped"]]  # its flux is not calibrated
    assert (tmp_path / "brown-dwarfs/figure-6.pdf").read_bytes().startswith(b"%PDF")


def test_sequences_beat_the_direct_retrieval():
    printed = json.loads(run("--paper high-resolution --simulations 1500 --mocks 0 --json"))
    ours = {row["quantity"]: row["ours"] for row in printed["values"]}
    assert (
        float(ours["CCF-sequences: R2 of Temperature"]) > 0.9 > float(ours["Pixels of 400-410 nm: R2 of Temperature"])
    )
    assert "Figures 12 and 13" in [row["item"] for row in printed["skipped"]]


@pytest.mark.reference
def test_the_real_grids_fill_the_table(reference_grids):
    printed = run("--paper brown-dwarfs --simulations 2000")
    assert printed.count("| Table 2") == 9
    assert printed.count("| Figure 4") == 8

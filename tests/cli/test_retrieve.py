import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import hela
from hela.cli import main, retrieve
from hela.files import bundled
from hela.highres.mock import mock_transit
from hela.highres.setup import Instrument
from hela.request import DwarfRequest, TransitRequest

FILE = str(bundled("assets/spectra/gj570d.fits.gz"))
GJ570D = "--distance 5.84 --mag J=15.32:0.05 --mag H=15.27:0.09 --mag Ks=15.24:0.16 --resolution 120 --range 1.2:2.4"
SMALL = "--trees 16 --simulations 2000"


def run(flags, command=("retrieve", FILE)):
    return CliRunner().invoke(main, [*command, *flags.split()], catch_exceptions=False)


def test_json_holds_the_numbers_of_the_api(gj570d):
    printed = json.loads(
        run(f"{GJ570D} {SMALL} --grid atmo2020pp --mask 1.35:1.42 --prior f=0.5:1.5 --seed 3 --json").stdout
    )
    settings = {"masks": [(1.35, 1.42)], "priors": {"f": (0.5, 1.5)}, "seed": 3, "trees": 16, "simulations": 2000}
    expected = hela.train(gj570d, "atmo2020pp", distance=5.84, wavelength_range=(1.2, 2.4), **settings).retrieve(gj570d)
    assert printed["parameters"] == expected.summary()["parameters"]
    assert printed["r2"] == expected.summary()["r2"]
    assert (printed["fit_check"]["outside"], printed["fit_check"]["regions"]) == (False, [])


def test_with_no_calibration_it_fits_the_shape_and_says_so():
    outcome = run(f"{SMALL} --grid atmo2020pp")
    assert "only the shape was fitted" in outcome.stderr
    assert "Teff" in outcome.stdout
    assert "Distance" not in outcome.stdout


def test_grids_are_pooled_or_side_by_side():
    flags = f"{GJ570D} {SMALL} --grid atmo2020pp --grid bt-settl --json"
    assert len(json.loads(run(flags).stdout)["grids"]) == 2
    separate = json.loads(run(f"{flags} --separately").stdout)["results"]
    assert [result["grids"][0]["name"] for result in separate] == ["atmo2020pp", "bt-settl"]


def test_a_saved_result_retrieves_again(tmp_path):
    first = json.loads(run(f"{GJ570D} {SMALL} --grid atmo2020pp --json --out {tmp_path}").stdout)
    (saved,) = tmp_path.glob("*.h5")
    reading = GJ570D.removeprefix("--distance 5.84").removesuffix("--range 1.2:2.4")
    assert json.loads(run(f"{reading} --retriever {saved} --json").stdout) == first
    assert run(f"{GJ570D} --retriever {saved}").exit_code == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--grid nowhere", "no grid called"),
        ("--grid atmo2020pp --range 1.2-2.4", "around a colon"),
        ("--grid atmo2020pp --range 5:6", "misses the spectrum"),
        ("--grid atmo2020pp --mask 0:9", "masks cover"),
        ("--grid atmo2020pp --distance near", "distance must be"),
        ("--grid atmo2020pp --prior teff", "NAME=VALUE"),
        ("--grid atmo2020pp --prior teff=hot", "value of teff"),
        ("--grid atmo2020pp --grid ccf", "cannot be pooled"),
        ("--grid atmo2020pp --species ions", "only to the CCF grid"),
        ("--grid atmo2020pp --flux-unit W/m2/um --distance 5.84", "too bright"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(flags, message):
    outcome = run(flags)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr.splitlines()[-1]


def test_compare_prints_each_pair():
    flags = f"{GJ570D} {SMALL} --train atmo2020pp --test atmo2020pp --test bt-settl --mocks 50"
    results = json.loads(run(f"{flags} --json", ("compare", "--like", FILE)).stdout)["results"]
    assert [(row["train"], row["test"]) for row in results] == [
        ("atmo2020pp", "atmo2020pp"),
        ("atmo2020pp", "bt-settl"),
    ]
    assert all(
        row["r2"]["teff"] > 0.7 and 0 < row["coverage68"]["logg"] < 1 < row["interval_score"]["teff"] for row in results
    )
    assert "tested on bt-settl" in run(flags, ("compare", "--like", FILE)).stdout


def test_help_imports_no_engine():
    script = "from hela.cli import main; main(['--help'], standalone_mode=False)"
    script += "; import sys; assert 'numpy' not in sys.modules"
    assert (
        "retrieve" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    )


def test_every_option_of_a_request_has_a_flag():
    flags = {option.name for option in retrieve.command.params}
    assert flags >= {*DwarfRequest.options(), *TransitRequest.options()}


def test_a_saved_retriever_needs_another_objects_distance(tmp_path):
    flags = f"--resolution 120 --json --retriever {tmp_path}/result.h5 --mag J=17:0.05"
    first = run(
        f"--distance 5.84 --resolution 120 --mag J=15.32:0.05 {SMALL} --grid atmo2020pp --json --out {tmp_path}"
    )
    assert "Give its distance too" in run(flags).stderr
    teff = json.loads(run(f"{flags} --distance 12.66").stdout)["parameters"]["teff"]
    assert teff == pytest.approx(json.loads(first.stdout)["parameters"]["teff"], abs=3)


def test_side_by_side_a_prior_goes_to_the_grids_that_have_its_parameter():
    flags = f"{GJ570D} {SMALL} --grid atmo2020pp --grid sonora-diamondback --separately --json --prior"
    outcome = run(f"{flags} fsed=2")
    assert [each["settings"].get("priors") for each in json.loads(outcome.stdout)["results"]] == [None, {"fsed": 2}]
    assert "ATMO2020++ has no fsed" in outcome.stderr
    assert "no parameter 'fsd'" in run(f"{flags} fsd=2").stderr


def test_two_grids_of_one_name_both_give_their_results(tmp_path):
    for folder, grid in (("a", "atmo2020pp"), ("b", "sonora-cholla")):
        (tmp_path / folder).mkdir()
        shutil.copy(bundled(f"assets/grids/{grid}.h5"), tmp_path / folder / "mine.h5")
    flags = f"{GJ570D} {SMALL} --grid {tmp_path}/a/mine.h5 --grid {tmp_path}/b/mine.h5 --separately --json"
    results = json.loads(run(f"{flags} --out {tmp_path}/out").stdout)["results"]
    assert [each["grids"][0]["name"] for each in results] == ["mine", "mine-2"]
    assert sorted(path.name for path in (tmp_path / "out").glob("*.h5")) == ["result-mine-2.h5", "result-mine.h5"]


def test_a_saved_ccf_retriever_reads_a_file_as_the_ccf_grid_does(tmp_path):
    mock = mock_transit(4500, 0.5, instrument=Instrument(coverage=(0.405, 0.425), pixel_width=0.03, noise=300))
    slope = 0.5 * (mock.wavelength - 0.415)  # a continuum, so that nothing but the grid says that these are depths
    np.savetxt(tmp_path / "t.txt", np.column_stack([mock.wavelength, mock.flux - 0.0068 + slope, mock.error]))
    command = "retrieve", str(tmp_path / "t.txt")
    assert run("--grid atmo2020pp", command).exit_code == 2
    first = json.loads(run(f"--grid ccf {SMALL} --json --out {tmp_path}/out", command).stdout)
    assert json.loads(run(f"--retriever {tmp_path}/out/result.h5 --json", command).stdout) == first

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from hela.cli import main
from hela.cli.spectrum_options import spectrum_from
from hela.errors import InputError
from hela.files import bundled

EXAMPLE = str(bundled("assets/spectra/gj570d.fits.gz"))


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def bare(tmp_path):
    (tmp_path / "bare.txt").write_text("1.1 5 0.1\n1.2 7 0.1\n1.3 6 0.1\n")
    return tmp_path / "bare.txt"


def test_json():
    summary = json.loads(inspect(EXAMPLE, "--json").stdout)
    assert (summary["points"], summary["flux_unit"], summary["needs"]) == (560, None, None)
    assert summary["wavelength_um"] == pytest.approx([0.658, 2.56], abs=1e-3)


def test_text_shows_guesses_and_the_calibration():
    output = inspect(EXAMPLE, "--mag", "J=15.32:0.05", "--mag", "H=15.27:0.09").stdout
    assert "um was guessed" in output and "calibrated on 2MASS J, H" in output


def test_a_lacking_flux_unit_is_named_beside_the_description(bare):
    result = inspect(bare, "--json")
    assert (result.exit_code, json.loads(result.stdout)["needs"]) == (0, "flux_unit")
    assert "--flux-unit" in result.stderr
    assert json.loads(inspect(bare, "--json", "--flux-unit", "mjy").stdout)["flux_unit"] == "mJy"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["missing.fits"], "Check its path"),
        ([EXAMPLE, "--mag", "J=15.32"], "J=15.32:0.05"),
        ([EXAMPLE, "--mag", "V=15:0.1"], "J, H or Ks"),
        ([EXAMPLE, "--flux-unit", "furlong"], "--flux-unit"),
        ([EXAMPLE, "--columns", "a,b"], "--columns"),
        ([EXAMPLE, "--resolution", "-1"], "positive"),
    ],
)
def test_bad_input_exits_with_one_message(arguments, remedy):
    result = inspect(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert remedy in result.stderr


def test_other_commands_take_their_spectrum_out_of_the_options(bare):
    options = dict.fromkeys(["resolution", "snr", "wavelength_unit", "flux_unit", "columns", "seed"])
    with pytest.raises(InputError, match="--flux-unit"):
        spectrum_from(bare, options | {"magnitudes": {}})
    options["magnitudes"] = {"J": (15.32, 0.05)}
    assert spectrum_from(EXAMPLE, options).calibrated
    assert options == {"seed": None}


def test_the_command_loads_without_numpy():
    subprocess.run(
        [sys.executable, "-c", "import sys, hela.cli.inspect; assert 'numpy' not in sys.modules"], check=True
    )

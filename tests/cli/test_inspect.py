import json
import os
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


def test_flags_are_asked_about_and_answered(tmp_path):
    (tmp_path / "a.csv").write_text("wave,flux (mJy),err,mask\n1.1,5,1,1\n1.2,7,1,1\n1.3,6,1,0\n")
    result = inspect(tmp_path / "a.csv")
    assert result.exit_code == 2 and "--bad-flags" in result.stderr
    assert json.loads(inspect(tmp_path / "a.csv", "--bad-flags", "zero", "--json").stdout)["points"] == 2


def test_an_error_that_the_header_lacks_is_not_reported_as_its_own(bare):
    bare.write_text("# J = 15.3\n# H = 15.2 +- 0.1\n" + bare.read_text())
    assert json.loads(inspect(bare, "--json").stdout)["header_magnitudes"] == {"J": [15.3, None], "H": [15.2, 0.1]}


def test_output_in_a_windows_code_page(bare):
    bare.write_text("# Object: α Cen é\n" + bare.read_text(), encoding="utf-8")
    command = [sys.executable, "-c", "from hela.cli import main; main()", "inspect", bare]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\\u03b1 Cen é" in output.decode("cp1252")

import csv
import io
import json
import shlex
from dataclasses import replace

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import hela
from hela import export, plots
from hela.cli import main
from hela.errors import InputError
from hela.examples import GJ570D_FILE
from hela.export.folder import file_stem
from hela.request import request_for


@pytest.fixture(scope="module")
def result(gj570d):
    return hela.train(gj570d, "bt-settl", distance=5.84, trees=8, simulations=1000).retrieve(gj570d)


def test_a_folder_holds_everything_and_labels_cannot_leave_it_or_collide(result, tmp_path):
    export.write_folder({"../a b": result, "a/B": result}, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len(list((tmp_path / "out").glob("samples-*.csv"))) == len(list((tmp_path / "out").glob("result-*.h5"))) == 2
    assert hela.load(tmp_path / "out/result-a_b.h5").posterior.summary() == result.posterior.summary()
    assert len(json.loads((tmp_path / "out/summary.json").read_text())["results"]) == 2
    assert [path.read_bytes()[:4] for path in (tmp_path / "out").glob("*.pdf")] == [b"%PDF"] * 6


def test_a_label_is_never_read_as_mathematics(result):
    drawn = export.figure_bytes(plots.fit({r"_a $\nonsense{$ 図": result}), "svg").decode()
    assert r"nonsense{" in drawn


def test_an_unknown_format_is_refused_and_writes_nothing(result, tmp_path):
    with pytest.raises(InputError, match="pdf"):
        export.save_figure(plots.fit(result), tmp_path / "fit.docx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@SUM(A1)", " =a", "\t=a", "a;=b", 'a",=b'])
def test_no_cell_of_the_samples_is_a_formula(result, name):
    posterior = replace(result.posterior, samples={name: result.posterior.samples["teff"]})
    for separator in ",;\t":
        header = next(csv.reader(io.StringIO(export.samples_csv(posterior)), delimiter=separator))
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in header)


def test_latex_commands_in_a_label_stay_text(result):
    table = export.latex_table({r"\input{x} & 50%_": result})
    assert r"\textbackslash{}input\{x\} \& 50\%\_" in table
    assert r"$T_\mathrm{eff}$ (K) & $" in table and table.isascii()


@given(st.text())
def test_any_text_makes_a_plain_file_name(text):
    assert file_stem(text) and not set(file_stem(text)) & set("/\\.:<>=@\0 ")


def test_the_command_line_and_the_script_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "-it's $(mine).gz"
    (tmp_path / name).write_bytes(GJ570D_FILE.read_bytes())
    reading = {"columns": ["wavelength", "flux"], "snr": 30, "flux_unit": "F_lambda", "magnitudes": {"J": (15.3, 0.1)}}
    settings = request_for(
        "atmo2020pp",
        **{"distance": 5.8, "distance_error": 0.1, "masks": [(0, 1.2), (1.3, 1.4)], "check_flux_scale": False},
        **{"priors": {"feh": (-0.5, 0), "f": 1, "log_kzz": None}, "trees": 8, "simulations": 1000, "seed": 4},
    )
    recipe, variables = export.Recipe("file", name, reading, settings), {}
    exec(export.python_script(recipe), variables)
    words = shlex.split(export.command_line(recipe).replace("\\\n", ""))
    printed = CliRunner().invoke(main, [*words[1:], "--json"])
    assert json.loads(printed.stdout)["parameters"] == variables["result"].summary()["parameters"]

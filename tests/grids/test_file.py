from contextlib import suppress
from dataclasses import fields

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hela.errors import InputError
from hela.grids.file import read_grid, write_grid
from tests.grids.made_up import NODES, WAVELENGTH, black_bodies

GRID = black_bodies(
    fwhm=WAVELENGTH / 100, priors={"teff": (850, 1000), "logg": None}, isolated={"logg": 5}, title="Ünï <b>", notes="n"
)


@pytest.fixture
def path(tmp_path):
    write_grid(GRID, tmp_path / "made-up.h5")
    return tmp_path / "made-up.h5"


def test_every_field_survives(path):
    for again in (read_grid(path), read_grid(path.read_bytes(), name="made-up")):
        for field in fields(GRID):
            np.testing.assert_equal(getattr(again, field.name), getattr(GRID, field.name))
        assert again.checksum == GRID.checksum


def test_a_minimal_file_from_another_writer(tmp_path):
    with h5py.File(tmp_path / "mine.h5", "w") as file:
        file.attrs.update(format_version=1, parameter_names=np.array([b"teff", b"logg"]))
        file.update(wavelength=WAVELENGTH.astype(">f8"), flux=GRID.flux.astype(float), parameters=NODES)
    grid = read_grid(tmp_path / "mine.h5")
    assert (grid.title, grid.parameter_names, grid.fwhm, grid.priors) == ("mine", ("teff", "logg"), None, {})
    assert grid.checksum == GRID.checksum


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("wavelength", None, "no array of numbers called wavelength"),
        ("wavelength", WAVELENGTH[::-1], "ascending"),
        ("wavelength", WAVELENGTH - 1, "positive"),
        ("wavelength", WAVELENGTH[None], "shape"),
        ("wavelength", "text", "no array of numbers"),
        ("flux", GRID.flux.T, "models by wavelengths"),
        ("flux", GRID.flux * np.nan, "teff = 800, logg = 4 holds NaN"),
        ("flux", GRID.flux * 0, "no positive flux"),
        ("flux", GRID.flux.astype(float) * 1e60, "infinity"),
        ("flux", np.ones(GRID.flux.shape, "u1"), "float32"),
        ("parameters", GRID.parameters[:, :1], "a column for each"),
        ("parameters", GRID.parameters * np.inf, "infinity"),
        ("parameters", GRID.parameters[[0, *range(11)]], "several models have teff = 800, logg = 4"),
        ("fwhm", -WAVELENGTH, "fwhm"),
        ("fwhm", [0.1], "fwhm"),
        ("@format_version", None, "format_version"),
        ("@format_version", 2, "Upgrade"),
        ("@parameter_names", None, "parameter_names"),
        ("@parameter_names", [1, 2], "not text"),
        ("@parameter_names", ["teff", "teff"], "two parameters"),
        ("@parameter_names", ["teff", "=1+1"], "cannot name a parameter"),
        ("@parameter_names", ["teff", "f"], "calibration factor"),
        ("@title", 3, "title is not text"),
        ("@priors", "[1]", "JSON object"),
        ("@priors", '{"feh": 0}', "not a parameter"),
        ("@priors", '{"teff": [1000, 900]}', "prior of teff"),
        ("@priors", '{"teff": 5000}', "within 800 to 1100"),
        ("@priors", '{"teff": "hot"}', "prior of teff"),
        ("@isolated", '{"logg": 7}', "isolated value"),
    ],
)
def test_each_fault_is_named(path, key, value, cause):
    with h5py.File(path, "r+") as file:
        holder, key = (file.attrs, key[1:]) if key.startswith("@") else (file, key)
        del holder[key]
        if value is not None:
            holder[key] = value
    with pytest.raises(InputError, match=f"made-up.h5 is not a usable grid file: .*{cause}"):
        read_grid(path)


def test_a_faulty_grid_does_not_replace_a_file(path):
    with pytest.raises(InputError):
        write_grid(black_bodies(flux=GRID.flux * np.nan), path)
    assert read_grid(path).checksum == GRID.checksum


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 1500), st.integers(0, 255))
def test_a_changed_byte_gives_a_message_or_a_valid_grid(path, position, value):
    content = bytearray(path.read_bytes())
    content[position] = value
    with suppress(InputError):
        grid = read_grid(bytes(content))
        assert grid.flux.shape == (len(grid.parameters), len(grid.wavelength))

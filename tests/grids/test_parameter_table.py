import io
from pathlib import PurePosixPath

import astropy.units as u
import numpy as np
import pytest
from astropy.table import QTable

from hela.errors import InputError
from hela.grids.importing import ImportOptions, import_grid
from hela.grids.parameter_table import ParameterTable
from tests.grids.made_up import WAVELENGTH, folder_of, surface_flux, text

FLUX = surface_flux(900, 4.5)


@pytest.fixture
def table(tmp_path):
    return lambda content: ParameterTable(folder_of({"t.csv": content.encode()}, tmp_path) / "t.csv")


@pytest.fixture
def run(tmp_path):
    def run(files, **options):
        rows = "file,teff,logg\n" + "".join(f"{name},900,{4 + index}\n" for index, name in enumerate(files))
        present = {name: content for name, content in files.items() if content} | {"t.csv": rows.encode()}
        folder = folder_of(present, tmp_path / "in")
        return import_grid(folder, "mine", ImportOptions(table=folder / "t.csv", **options), overwrite=True)

    return run


@pytest.mark.parametrize(
    "content",
    [
        "file,teff,logg,feh\na.txt,900,4.5,-0.5\nb.txt,1000,5,0\n",
        "\ufeffMy models;;;\r\n\r\nFile;Teff (K);log(g);[Fe/H]\r\nA.TXT;900;4,5;-0,5\r\n;;;\r\nb.txt;1000;5;0\r\n",
        "id\tT_eff\tlog g (cgs)\t[M/H]\tmodel\tremark\n1\t900\t4.5\t-0.5\tC:\\in\\a.txt\tok\n2\t1000\t5\t0\tb.txt\t\n",
        "# file teff logg feh\n./a.txt.gz  900  4.5 -0.5\nb.txt 1000 5 0\n",
    ],
)
def test_tables_as_people_save_them(table, content):
    assert table(content).take(PurePosixPath("in/a.txt")) == {"teff": 900, "logg": 4.5, "feh": -0.5}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.txt,900,4.5\nb.txt,1000,5\n", "needs a header"),
        ("teff,logg\n900,4.5\n", "column called file"),
        ("file,teff,logg\na.txt,900,\nb.txt,1000,5\n", "a.txt has no value for logg"),
        ("file,teff,x\na.txt,900,1\nb.txt,950,l.5\nc.txt,1000,2\n", "x of b.txt is 'l.5'"),
        ("file,teff,logg\na.txt,900,4\na.txt,900,5\n", "two rows"),
        ("file,teff,logg\na.txt,900,4\n,900,5\n", "no file name"),
        ("file,teff,logg\na.txt,900,316\n", "logarithm"),
        ("file,teff,logg\na.txt,1.000,4\n", "in K"),
    ],
)
def test_faulty_tables(table, content, cause):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        table(content)


def test_one_name_in_two_folders(table):
    rows = table("file,teff\ncool/a.txt,900\nhot/a.txt,1000\nb.txt,1100\n")
    assert rows.take(PurePosixPath("top/hot/a.txt")) == {"teff": 1000}
    rows.take(PurePosixPath("cool/b.txt"))
    with pytest.raises(InputError, match="Give its folder"):
        rows.take(PurePosixPath("hot/b.txt"))


def test_files_that_state_their_units(run):
    stream = io.BytesIO()
    jansky = (FLUX * u.Unit("W m-2 um-1")).to("Jy", u.spectral_density(WAVELENGTH * u.um))
    QTable({"wavelength": 1e4 * WAVELENGTH * u.AA, "flux": jansky}).write(stream, format="fits")
    csv = text(1e3 * WAVELENGTH, FLUX / 10, header="Wavelength (nm);Flux (erg/s/cm2/A)", delimiter=";")
    installed = run({"a.fits": stream.getvalue(), "b.csv": csv, "gone.csv": None})
    np.testing.assert_allclose(installed.grid.flux, [FLUX, FLUX], rtol=1e-6)
    assert installed.report.left_out == ["gone.csv: it is in the table, but there is no such file"]
    assert (installed.grid.fwhm, installed.grid.title) == (None, "mine")


def test_what_files_do_not_state_is_asked_for_and_zeros_stay(run):
    flux = np.where(WAVELENGTH < 0.6, 0, FLUX)
    files, options = {"a.txt": text(WAVELENGTH, FLUX, FLUX, flux)}, {}
    for option, value in {"columns": "1,4", "wavelength_unit": "um", "flux_unit": "W/m2/um"}.items():
        with pytest.raises(InputError, match=f"--{option.replace('_', '-')}"):
            run(files, **options)
        options[option] = value
    np.testing.assert_allclose(run(files, **options).grid.flux[0], flux, rtol=1e-6)

import gzip
import io

import astropy.units as u
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hela.errors import InputError
from hela.grids.importing import ImportOptions, import_grid
from hela.grids.native import recognise
from tests.grids.made_up import WAVELENGTH, folder_of, surface_flux, text

FLUX = surface_flux(1000, 5)


def converted(unit):
    return (FLUX * u.Unit("W m-2 um-1")).to_value(unit, u.spectral_density(WAVELENGTH * u.um))


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def lyon():
    log_flux = np.log10(converted("erg s-1 cm-2 AA-1")) + 8
    rows = [
        f"{1e4 * w:13.4f}{f:15.8E}-1.23456D+01  26.00 12".replace("E", "D")
        for w, f in zip(WAVELENGTH, log_flux, strict=True)
    ]
    return gzip.compress("\n".join(rows[1::2] + rows[::2]).encode())


BOBCAT = text(WAVELENGTH[::-1], converted("erg s-1 cm-2 Hz-1")[::-1])
SAMPLES = {
    "toy_logg_5.0_teff_1000_spec.dat": text(WAVELENGTH, FLUX, header="# Wavelength (um) - Flux (W m-2 um-1)"),
    "toy_teff_1000_logg_5.0.npy": npy(np.column_stack([WAVELENGTH, FLUX])),
    "sp_t1000g1000nc_m0.0": b"1000. 1000. 0.28 0.00 0.00 0.00 1.00 0.00 Teff, grav\n microns  Flux\n" + BOBCAT,
    "sp_t1000g1000nc_m0.0.gz": gzip.compress((b"1000 1000 0.28\n\nmicrons\n" + BOBCAT).replace(b"\n", b"\r\n")),
    "1000K_1000g_logkzz2.spec": text(WAVELENGTH[::-1], converted("W m-3")[::-1], header="a\nb", newline="\t\n"),
    "lte10-5.0-0.0.AMES-Cond-2000.7.gz": lyon(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_units_agree_with_astropy(tmp_path, name):
    grid = import_grid(folder_of({name: SAMPLES[name]}, tmp_path / "in"), "mine").grid
    np.testing.assert_allclose(grid.wavelength, WAVELENGTH, rtol=1e-7)
    np.testing.assert_allclose(grid.flux[0], FLUX, rtol=1e-6)
    assert (grid.parameter_names[:2], *grid.parameters[0, :2]) == (("teff", "logg"), 1000, 5)
    np.testing.assert_allclose(grid.fwhm[1:-1], np.gradient(WAVELENGTH)[1:-1], rtol=1e-4)


def test_lyon_numbers_that_touch():
    wavelength, flux = recognise("lte10-5.0-0.0.AMES-Cond-2000.7").read(b" 2.00000D+04-1.20000D+01-3.00000D+00\n")
    np.testing.assert_allclose([wavelength, flux], [[2], [1e-19]])


def test_helios_output_needs_a_table(tmp_path):
    columns = np.arange(300), WAVELENGTH, WAVELENGTH * 0.99, WAVELENGTH * 0.02, FLUX * 0, converted("erg s-1 cm-3")
    content = text(*columns, header="a\nb\nbin centre", newline=" not_available\n")
    folder = folder_of({"run/run_TOA_flux_eclipse.dat": content}, tmp_path / "in")
    with pytest.raises(InputError, match="--table"):
        import_grid(folder, "mine")
    (tmp_path / "table.csv").write_text("file,teff,logg\nrun_TOA_flux_eclipse.dat,1000,5\n")
    grid = import_grid(folder, "mine", ImportOptions(table=tmp_path / "table.csv")).grid
    np.testing.assert_allclose(grid.flux[0], FLUX, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("a-b_feh_-0.5_teff_700_co_0.55_logkzz_4_spec_v2.dat", {"feh": -0.5, "teff": 700, "co": 0.55, "log_kzz": 4}),
        ("sp_t275g17nc_m+0.5", {"teff": 275, "logg": 3.23, "feh": 0.5, "co": 1}),
        ("sp_t900g3160nc_m-0.5_co1.5.gz", {"teff": 900, "logg": 5.5, "feh": -0.5, "co": 1.5}),
        ("sp_t900g31nc_co0.5_m0.0", {"teff": 900, "logg": 3.49, "feh": 0, "co": 0.5}),
        ("550K_316g_logkzz7.spec", {"teff": 550, "logg": 4.5, "log_kzz": 7}),
        ("lte007.5-4.5-0.5.AMES-Cond-2000.7.gz", {"teff": 750, "logg": 4.5, "feh": -0.5}),
    ],
)
def test_parameters_in_names(name, parameters):
    assert recognise(name).parameters == parameters


def test_a_pickled_array_is_not_loaded():
    with pytest.raises(InputError, match="not a NumPy array"):
        recognise("toy_teff_1.npy").read(npy(np.array([[1, 2], [3, 4]], object)))


@given(
    st.sampled_from(list(SAMPLES)), st.binary(max_size=60) | st.text("0123456789.e-D \n#", max_size=60).map(str.encode)
)
def test_any_content_gives_columns_or_a_message(name, content):
    try:
        wavelength, flux = recognise(name).read(content)
    except InputError as problem:
        assert str(problem).startswith("it ")
    else:
        assert wavelength.shape == flux.shape


@pytest.mark.reference
def test_a_real_cholla_file(reference):
    installed = import_grid(reference / "native/1000K_1000g_logkzz2.spec", "cholla")
    grid = installed.grid
    assert (grid.title, grid.parameters.tolist()) == ("Sonora Cholla", [[1000, 5, 2]])
    # Its 1-250 um hold all but the little that a T dwarf emits below 1 um.
    assert 0.8 < np.trapezoid(grid.flux[0], grid.wavelength) / (5.6704e-8 * 1000**4) < 1
    assert not installed.report.bolometric

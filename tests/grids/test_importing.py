import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest

import hela
from hela.errors import InputError
from hela.files import bundled
from hela.grids import members, stack
from hela.grids.importing import ImportOptions, import_grid
from tests.grids.made_up import NODES, WAVELENGTH, black_bodies, folder_of, species_files, surface_flux, text, tgz

FILES = species_files()
MIDDLE = "toy_teff_900_logg_4.5_spec.dat"
FLUX = surface_flux(900, 4.5)


@pytest.fixture
def run(tmp_path):
    def run(files, file_name="models.tgz", **options):
        (tmp_path / file_name).write_bytes(files if isinstance(files, bytes) else tgz(files))
        return import_grid(tmp_path / file_name, "mine", ImportOptions(**options), overwrite=True)

    return run


def test_tar_zip_and_folder_give_the_same_grid(run, tmp_path):
    files = {f"inner/{name}": FILES[name] for name in reversed(FILES)} | {f"._{MIDDLE}": b"\0", "README": b"words"}
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    results = run(files), run(zipped.getvalue(), "m.ZIP"), import_grid(folder_of(files, tmp_path / "in"), "other")
    for installed in results:
        np.testing.assert_allclose(installed.grid.flux, black_bodies().flux, rtol=1e-6)
        np.testing.assert_array_equal(installed.grid.parameters, NODES)
        assert installed.report.text().count(": none") == 5
        assert installed.report.notes == ["Ignored, as not named like models: README (1 in all)."]
    assert hela.load_grid("mine").checksum == results[0].grid.checksum


def test_holes_and_duplicates(run):
    files = FILES | {"toy_teff_900_logg_4.50_v2.dat": text(WAVELENGTH, 1.1 * FLUX)}
    files["toy_teff_900_logg_5.0_spec.dat"] = FILES[MIDDLE]
    del files["toy_teff_800_logg_4.0_spec.dat"]
    files["toy_teff_900_logg_4.5_spec2.dat"] = FILES[MIDDLE]
    installed = run(files)
    assert installed.report.holes == ["teff = 800, logg = 4"]
    assert len(installed.grid.flux) == 11
    assert [line.endswith("another flux; left out") for line in installed.report.duplicates] == [True, True]
    del files["toy_teff_900_logg_4.50_v2.dat"]
    same, twin = run(files).report.duplicates
    assert "the same flux; left out" in same
    assert "but other parameters; kept" in twin


def test_a_model_unlike_its_neighbours_is_reported_and_can_be_dropped(run):
    files = FILES | {MIDDLE: text(WAVELENGTH, FLUX * np.where(WAVELENGTH < 4.5, 1.7, 0.3))}
    installed = run(files)
    assert [line.split(":")[0] for line in installed.report.neighbour_breaks] == ["teff = 900, logg = 4.5"]
    assert len(installed.grid.flux) == 12
    assert run(files, drop_suspects=True).report.holes == ["teff = 900, logg = 4.5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text(WAVELENGTH, 10 * FLUX), "sigma T^4"),
        (text(WAVELENGTH, FLUX / np.pi), "sigma T^4"),
        (text(WAVELENGTH, FLUX * np.nan), "not finite"),
        (text(WAVELENGTH, FLUX * 0), "zero everywhere"),
        (FILES[MIDDLE][:4000], "less of the wavelengths"),
        (FILES[MIDDLE] + b"1 two\n", "not a table of numbers"),
        (b"", "no rows"),
        (bytes(range(256)), "no rows"),
    ],
    ids=range(8),
)
def test_a_model_that_cannot_be_right_is_left_out(run, content, cause):
    installed = run({MIDDLE: content} | {name: FILES[name] for name in FILES if name != MIDDLE})
    (line,) = installed.report.left_out
    assert cause in line
    assert installed.report.holes == ["teff = 900, logg = 4.5"]
    assert installed.grid.flux.shape == (11, 300)


def test_a_few_bad_points_are_bridged(run):
    flux = FLUX.copy()
    flux[[150, 200]] = np.nan, -1
    installed = run(FILES | {MIDDLE: text(WAVELENGTH, flux)})
    np.testing.assert_allclose(installed.grid.flux[4], FLUX, rtol=0.01)
    assert f"{MIDDLE} (2)" in installed.report.text()


def test_wrong_units_are_refused_and_can_be_corrected(run, data):
    files = {f"toy_teff_{t}_logg_{g}.dat": text(WAVELENGTH, 1e3 * surface_flux(t, g)) for t, g in NODES}
    with pytest.raises(InputError, match=r"times sigma T.4.*--flux-scale"):
        run(files)
    assert not list(data.glob("*.h5"))
    np.testing.assert_allclose(run(files, flux_scale=1e-3).grid.flux[4], FLUX, rtol=1e-6)
    np.testing.assert_allclose(run(files, check_flux=False).grid.flux[4], 1e3 * FLUX, rtol=1e-6)


def test_other_wavelengths_are_resampled_with_their_flux(run):
    fine = np.geomspace(0.39, 51, 9000)
    lines = 1 + 0.9 * np.sin(np.arange(9000) * 2 * np.pi / 5)
    installed = run({MIDDLE: b""} | FILES | {MIDDLE: text(fine, surface_flux(900, 4.5, fine) * lines)})
    np.testing.assert_allclose(installed.grid.wavelength, WAVELENGTH)
    np.testing.assert_allclose(installed.grid.flux[4, 60:], FLUX[60:], rtol=0.05)
    assert np.trapezoid(installed.grid.flux[4], WAVELENGTH) == pytest.approx(np.trapezoid(FLUX, WAVELENGTH), rel=1e-3)


def test_range_sampling_and_resolution(run):
    grid = run(FILES, wavelength_range=(2, 6), sampling=40, resolution=10).grid
    assert 2 < grid.wavelength[0] < 2.1
    assert 5.7 < grid.wavelength[-1] < 6
    np.testing.assert_allclose(np.diff(np.log(grid.wavelength)), 1 / 40)
    np.testing.assert_allclose(grid.flux[4], surface_flux(900, 4.5, grid.wavelength), rtol=2e-3)
    np.testing.assert_allclose(grid.fwhm, grid.wavelength / 10)


def test_members_cannot_write_or_read_outside(run, tmp_path):
    secret = folder_of({"secret.dat": text(WAVELENGTH, surface_flux(1200, 4))}, tmp_path / "private") / "secret.dat"
    stream = io.BytesIO(gzip.decompress(tgz({f"../../{MIDDLE}": FILES[MIDDLE], f"{tmp_path}/absolute": b"x"})))
    with tarfile.open(fileobj=stream, mode="a") as archive:
        link = tarfile.TarInfo("toy_teff_1200_logg_4.0.dat")
        link.type, link.linkname = tarfile.SYMTYPE, str(secret)
        archive.addfile(link)
    assert run(stream.getvalue(), "m.tar").grid.parameters.tolist() == [[900, 4.5]]
    files = {path.name for path in tmp_path.rglob("*") if path.is_file() and path.parent.name != ".locks"}
    assert files == {"secret.dat", "m.tar", "mine.h5"}
    assert not (tmp_path.parent / MIDDLE).exists()


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        (b"", {}, "truncated"),
        (bytes(range(256)) * 9, {}, "damaged"),
        (tgz(FILES)[:-9000], {}, "truncated"),
        (tgz(FILES)[:-4], {}, "truncated"),
        (gzip.decompress(tgz(FILES))[: 3 * (512 + 9728)], {}, "truncated"),
        ({"notes.txt": b"1 2"}, {}, "--table"),
        (dict.fromkeys(FILES, b"1 nan\n2 nan\n"), {}, "No model could be read"),
        (FILES, {"wavelength_range": (60, 70)}, "fewer than 2 points in 60-70 um"),
        (FILES, {"wavelength_range": (2, 1)}, "range is empty"),
        (FILES, {"sampling": 1e12}, "Lower it"),
        (FILES, {"flux_unit": "Jy"}, "--flux-scale"),
        (FILES | species_files("other"), {}, "different grids"),
        (FILES | species_files(extra="_feh_0"), {}, "different parameters"),
    ],
    ids=range(13),
)
def test_refusals_keep_the_grid_that_was_there(run, files, options, cause):
    before = run(FILES).grid.checksum
    with pytest.raises(InputError, match=cause):
        run(files, **options)
    assert hela.load_grid("mine").checksum == before


def test_size_limits(run, monkeypatch):
    monkeypatch.setattr(members, "MAX_MEMBER_BYTES", 1_000_000)
    for files in ({MIDDLE: bytes(1_000_001)}, FILES | {f"{MIDDLE}.gz": gzip.compress(bytes(1_000_001))}):
        with pytest.raises(InputError, match="expands to over 1 MB"):
            run(files)
    with pytest.raises(InputError, match="header of over"):
        run({"x" * 200_000: b""})
    monkeypatch.setattr(members, "MAX_MEMBER_LINES", 1000)
    with pytest.raises(InputError, match="over 1,000 lines"):
        run({MIDDLE: b"1 1\n" * 1001})
    monkeypatch.setattr(stack, "MAX_FLUX_BYTES", 10_000)
    with pytest.raises(InputError, match="--range"):
        run(FILES)
    assert len(run(FILES, wavelength_range=(1, 10)).grid.flux) == 12


@pytest.mark.parametrize("name", ["../up", "/abs", "", "ccf", "a.b", "bt-settl"])
def test_names_that_cannot_be_used(name):
    with pytest.raises(InputError, match=r"cannot name|already"):
        import_grid(bundled("assets/grids/atmo2020pp.h5"), name)


def test_our_own_file_is_installed_whole():
    import_grid(bundled("assets/grids/sonora-diamondback.h5"), "Copy")
    copy, original = hela.load_grid("copy"), hela.load_grid("sonora-diamondback")
    for field in ("checksum", "priors", "isolated", "title", "citation"):
        assert getattr(copy, field) == getattr(original, field)

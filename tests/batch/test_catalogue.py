import pytest
from hypothesis import given
from hypothesis import strategies as st

from hela.batch import catalogue
from hela.batch.catalogue import read_catalogue
from hela.errors import InputError

PLAIN = "file,distance,e_distance,J,e_J,Ks,e_Ks\na.fits,5.84,0.03,15.32,0.05,15.24,0.16\nb c.fits,,,14.1,0.02,,\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("catalogue") / "catalogue.csv"

    def entries(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_catalogue(path)[0]

    return entries


def test_a_plain_catalogue(read):
    first, second = read(PLAIN)
    assert (first.distance, first.distance_error, first.name) == (5.84, 0.03, "a.fits")
    assert first.options == {"magnitudes": {"J": (15.32, 0.05), "Ks": (15.24, 0.16)}}
    assert (second.distance, second.path.name, second.options) == (
        None,
        "b c.fits",
        {"magnitudes": {"J": (14.1, 0.02)}},
    )


@pytest.mark.parametrize(
    "header",
    [
        "FileName,distance_pc,distance_err,Jmag,e_Jmag,Kmag,e_Kmag",
        "Path,Dist (pc),Dist error (pc),J_2MASS,J_2MASS_E,KS_2MASS,KS_2MASS_E",
        "spectrum,d,e_d,j_m,j_msigcom,k_m,k_msigcom",
        "file,distance,distance_error,J,eJ,Ks,eKs",
    ],
)
def test_other_names(read, header):
    assert read(header + PLAIN[PLAIN.index("\n") :]) == read(PLAIN)


def test_as_a_spreadsheet_saves_it(read):
    saved = "My dwarfs;;\r\n\r\n" + PLAIN.replace(",", ";").replace(".", ",").replace(",fits", ".fits")
    assert read(saved.replace("\n", "\r\n"), "utf-8-sig") == read(PLAIN)


def test_units_parallaxes_and_errors_in_one_cell(read):
    (entry,) = read("file,distance (kpc),e_distance,H\na,0.01,0.002,15.2±0.1\n")
    assert (entry.distance, entry.distance_error, entry.options["magnitudes"]) == (10, 2, {"H": (15.2, 0.1)})
    (entry,) = read("file,plx,e_plx\na,100,5\n")
    assert (entry.distance, entry.distance_error) == (10, 0.5)


def test_lookalike_columns_are_ignored_and_named(tmp_path):
    (tmp_path / "c.csv").write_text("file,distance,DE,M_J,J-H\na,10,4,14,0.5\n")
    (entry,), ignored = read_catalogue(tmp_path / "c.csv")
    assert (entry.distance_error, entry.options, ignored) == (0, {}, ["DE", "M_J", "J-H"])


@pytest.mark.parametrize(
    "text",
    [
        "file,distance,flux_unit\na.fits,,Jy\nb.fits,5,Jy\nc.fits,6,Jy\nd.fits,7,Jy\n",
        "name,file,distance\n1,b.fits,5\nLuhman,a.fits,2\n3,c.fits,6\n4,d.fits,7\n",
    ],
    ids=["like units", "like a footer"],
)
def test_no_row_is_dropped_in_silence(tmp_path, text):
    (tmp_path / "c.csv").write_text(text)
    assert sorted(entry.file for entry in read_catalogue(tmp_path / "c.csv")[0]) == [f"{name}.fits" for name in "abcd"]


def test_magnitudes_without_errors(read):
    (entry,) = read("file,J,e_J,H\na,15,,14\n")
    assert entry.options["magnitudes"] == {"H": (14, 0.05)}
    assert entry.notes == (
        "J has no error, as with an upper limit in 2MASS, and was not used.",
        "The error of H was taken as 0.05.",
    )


def test_a_bad_cell_fails_its_row_alone(read):
    entries = read("file;distance\na.fits;far\n001;5,125\n;7\nd.fits;8\ne.fits;9\n")
    assert "'far', which is not a number" in entries[0].problem
    assert (entries[1].file, entries[1].distance, entries[1].problem) == ("001", 5.125, "")
    assert "names no file" in entries[2].problem


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a.fits,5.8\nb.fits,7.1\n", "No column is named file"),
        ("file,J,Jmag\na,1,2\n", "both seem to hold"),
        ("file,distance (mag)\na,1\n", "Give it in pc"),
        ("file\na\nb\nc\nd\n", "limit is 3"),
    ],
)
def test_refusals(read, text, message, monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_ROWS", 3)
    with pytest.raises(InputError, match=rf"catalogue\.csv: .*{message}"):
        read(text)


@given(st.lists(st.tuples(*[st.none() | st.floats(1, 30)] * 2), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_no_row_is_lost_whichever_cells_are_empty(read, rows, separator):
    lines = [("file", "distance", "J"), *((f"{at}.fits", *row) for at, row in enumerate(rows))]
    entries = read("".join(separator.join(str(cell or "") for cell in line) + "\n" for line in lines))
    assert [(each.distance, each.options.get("magnitudes", {}).get("J", [None])[0]) for each in entries] == rows

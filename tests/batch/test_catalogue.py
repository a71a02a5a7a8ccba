import csv
import io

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
    assert "distance must be a number" in entries[0].problem and "'far'" in entries[0].problem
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


@pytest.mark.parametrize("label", ["J (MKO)", "J (AB)", "J (mJy)", "J [AB mag]", "J_MKO"])
def test_a_band_of_another_system_is_not_2mass(read, label):
    (entry,) = read(f"file,{label}\na,14.9\n")
    assert (entry.options, entry.extra) == ({}, {label: "14.9"})
    (entry,) = read(f"file,{label},e_{label},J (2MASS),e_J (mag)\na,14.9,0.01,15.3,0.04\n")
    assert entry.options == {"magnitudes": {"J": (15.3, 0.04)}}


def test_unused_columns_keep_their_text(read):
    first, second = read('file,SpT,Gaia ID,note,note\na,T7.5,0012345678901234567890,"one,\ntwo",x\nb,--\n')
    assert first.extra == {"SpT": "T7.5", "Gaia ID": "0012345678901234567890", "note": "one,\ntwo", "note_5": "x"}
    assert second.extra == {"SpT": "--", "Gaia ID": "", "note": "", "note_5": ""}


@pytest.mark.parametrize("name", ["#1", "# 1", "%b", "!new", "\\x", "//", "Total", "---"])
def test_no_name_hides_its_row(read, name):
    entries = read(f"name,file,distance\n{name},a.fits,5\n# a comment\nB,b.fits,6\n{name},c.fits,7\n")
    assert [(each.file, each.distance) for each in entries] == [("a.fits", 5), ("b.fits", 6), ("c.fits", 7)]


def test_a_file_on_a_windows_share_is_a_row(read):
    assert [each.file for each in read("file\n\\\\server\\a.fits\n#2.fits\n")] == ["\\\\server\\a.fits", "#2.fits"]


@pytest.mark.parametrize("stray", ["GJ 570,D,a.fits,5,15", "GJ 570,D,a.fits,5,"])
@pytest.mark.parametrize("row", [0, 2])
def test_a_stray_comma_fails_its_row_and_names_the_line(read, stray, row):
    rows = ["B,b.fits,6,14", "C,c.fits,7,13"]
    rows.insert(row, stray)
    problems = [each.problem for each in read("\n".join(["name,file,distance,J", *rows]))]
    assert problems.pop(row).startswith(f"Line {row + 2} has 5 cells") and problems == ["", ""]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_as_windows_saves_it(read, encoding):
    (entry,) = read("file;J;flux_unit\r\nétoile.fits;15,32±0,05;µJy\r\n", encoding)
    assert (entry.file, entry.options) == ("étoile.fits", {"flux_unit": "µJy", "magnitudes": {"J": (15.32, 0.05)}})


def test_a_row_of_units_is_no_object(read):
    (entry,) = read("file,distance,J\n,kpc,mag\na,0.01,15\n")
    assert entry.distance == 10


@given(
    st.lists(st.lists(st.text('ab1.#%!\\,;"-± ', max_size=6), min_size=3, max_size=3), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_every_row_gives_one_entry_whatever_its_cells_hold(read, rows, separator):
    rows = [(name, f"{at}.fits", kind, note) for at, (name, kind, note) in enumerate(rows)]
    csv.writer(stream := io.StringIO(), delimiter=separator).writerows([("name", "file", "type", "note"), *rows])
    entries = read(stream.getvalue())
    assert [(each.file, each.extra["note"]) for each in entries] == [(row[1], row[3].strip()) for row in rows]

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hela.errors import InputError
from hela.spectra.formats import read_contents
from hela.spectra.text import read_rows, text_lines


def rows(data):
    return list(zip(*(column.tolist() for column in read_contents(data).columns.values()), strict=True))


def named_rows(data):
    labels, found, _ = read_rows(data, lambda label: label.lower() == "file", 100)
    return [labels, *(cells for cells, _ in found)]


@settings(max_examples=150)
@given(
    values=st.lists(st.tuples(*[st.floats(-1e6, 1e6) | st.floats(1e-30, 1e-10)] * 3), min_size=2, max_size=8),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([None, "Observed on 3 May", "Object: GJ 570D", "# a comment", "2024"]),
    header=st.sampled_from(["wave flux error", "WAVE FLUX ERROR", "#Wave Flux Error"]),
    pad=st.booleans(),
    empty_rows=st.booleans(),
)
def test_every_way_of_saving_gives_the_same_table(values, marks, line_end, encoding, title, header, pad, empty_rows):
    separator, decimal = marks
    cells = [header.split(), *([f"{value:.17e}".replace(".", decimal) for value in row] for row in values)]
    if empty_rows:
        cells = [row for full in cells for row in (full, ["", "", ""])]
    if title:
        cells.insert(0, [title, "", ""])
    text = "".join(separator.join(row) + separator * pad + line_end for row in cells)
    assert [name.lower() for name in read_contents(text.encode(encoding)).columns] == ["wave", "flux", "error"]
    assert rows(text.encode(encoding)) == values


@settings(max_examples=300)
@given(st.text('0123456789.,;e- \t\n\r"#(|naflux', max_size=60))
def test_any_text_gives_a_table_or_a_message(text):
    try:
        table = rows(text.encode())
    except InputError as problem:
        assert str(problem).endswith(".") and "damaged" not in str(problem)
    else:
        assert len(table) <= text.count("\n") + text.count("\r") + 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "line", ["wave (µm),flux (µJy)", "15.32±0.05", "étoile_Müller.fits", "Å W/m²/µm", "1\xa0234", "±"]
)
@pytest.mark.parametrize("count", [0, 3000])
def test_symbols_survive_every_encoding(line, encoding, count):
    lines = [*["1.5,2.5"] * (count // 3), line, *["1.5,2.5"] * count]
    assert text_lines("\r\n".join(lines).encode(encoding)) == lines


def test_a_header_is_found_by_its_names():
    data = b"My grid;;\r\n\r\nFile;Teff (K);LOGG\r\nmodel 1.txt;500;4,5\r\n;;\r\nb,c.txt;600;5\r\n"
    assert named_rows(data) == [["File", "Teff (K)", "LOGG"], ["model 1.txt", "500", "4,5"], ["b,c.txt", "600", "5"]]


def test_tables_of_text_alone():
    assert named_rows(b"My file list\nfile\n2MASS J0415.fits\nb.fits\n") == [["file"], ["2MASS J0415.fits"], ["b.fits"]]
    assert named_rows(b"x,y\na,b\nc,d\n") == [["x", "y"], ["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    "cell", ["", "nan", "NaN", "NA", "n/a", "--", "null", "None", "INDEF", "#N/A", "#DIV/0!", '""']
)
def test_missing_values(cell):
    assert np.isnan(read_contents(f"a,b\n1,2\n3,{cell}\n5,6\n".encode()).columns["b"]).tolist() == [False, True, False]


def test_numbers_in_other_spellings():
    assert rows("a b\n1.5D-03 −2.5\n1 2\n".encode())[0] == (1.5e-3, -2.5)
    assert rows(b'a,b\n"6,564.5",1\n"12,000",2.5\n') == [(6564.5, 1), (12000, 2.5)]
    assert rows(b"a;b\n6.564,5;1\n12.000;2,5\n") == [(6564.5, 1), (12000, 2.5)]
    assert rows(b'a,b\n"0,5","1,25"\n"0,6","1,5"\n') == [(0.5, 1.25), (0.6, 1.5)]


def test_a_short_row_lacks_its_last_cell():
    assert np.isnan(rows(b"1.0 2.0 0.1\n1.1 2.0\n1.2 2.0 0.1\n1.3 2.0 0.1\n")[1]).tolist() == [False, False, True]


def test_a_row_of_units_a_rule_and_a_footer_are_not_data():
    table = read_contents(b"wave;flux\nnm;mJy\n----;----\n900;2\n950;3\n990;4\nEnd of data\n")
    assert (table.units, table.rows) == ({"wave": "nm", "flux": "mJy"}, 3)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'a,b\n"1,234",0.5\n"2,345",0.7\n', "1,234.*thousands"),
        (b"a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 has 3 values"),
        (b"1.0 2.0 0.1\n1.1     0.1\n1.2 2.0 0.1\n1.3 2.0 0.1\n", "Line 2 has 2 values"),
        (b"1 2 3\n2 3 4\n3 4 5\n4 5 6\n5 6", "ends in the middle of line 5"),
        (b"1 2e-15\n2 3e-15\n3 4e-1", "ends in the middle of line 3"),
        (b'a,b\n1,2\n3,"4\n5,6\n7,8\n', "quotation mark"),
        (b"wave,flux\n", "no rows"),
        (bytes(range(256)), "binary"),
    ],
)
def test_doubtful_tables_are_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_contents(data)

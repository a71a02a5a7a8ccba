"""Lines and cells of text, and tables that are found by the names in their header, such as catalogues."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from charset_normalizer import from_bytes

from hela.errors import InputError
from hela.spectra.cells import is_text
from hela.spectra.limits import MAX_COLUMNS, MAX_PIXELS, MAX_TEXT_CELLS, require_within

MAX_PREAMBLE = 2000  # lines above a table of numbers
NO_ROWS = "The file has no rows of data. Check that it was saved whole."
RULE = r"(?=.{0,40}?(?:---|===))[-=+|:\s,;]*+$|```"
Row = tuple[list[str], str]  # a cell for each label, and why they may be out of place, if they may
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_UNIT = re.compile(r"(?i)[(\[].*[)\]]|k?pc|mas|arcsec|deg|mag|k|dex|cgs|-*")


def text_lines(data: bytes) -> list[str]:
    # The first encoding that fits is taken. Judged as prose, the few symbols among numbers would pass for Chinese.
    text = str(from_bytes(data, steps=1, chunk_size=1, threshold=99, cp_isolation=_ENCODINGS).best() or "")
    if not text or re.search(r"[\x00-\x08\x0e-\x19]", text[:100_000]):
        raise InputError("The file is binary, and in no format that can be read here. Save the table as CSV.")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    require_within(text.count("\n"), MAX_PIXELS + MAX_PREAMBLE, "lines")
    return text.split("\n")


def split_rows(lines: list[str], separator: str, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    require_within(max(map(len, lines), default=0), 30_000, "characters in one line")
    if separator == " ":
        lines = [line.replace("\t", " ").replace("\xa0", " ").partition(" # ")[0].strip() for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def split_cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(split_rows([line], separator), [])]


def numbered_rows(lines: list[str], separator: str, numbers: list[int] | range) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row, after the number of the line on which it starts."""
    reader, at = split_rows(lines, separator, strict=True), 0
    try:
        for cells in reader:
            yield numbers[at] + 1, cells
            at = reader.line_num
    except csv.Error:
        raise InputError(f"A quotation mark is out of place in line {numbers[at] + 1}. Remove it.") from None


def unique_names(labels: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, label in enumerate(labels, 1):
        name = label or f"col{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return list(names)


def bare_name(label: str) -> str:
    """In lower case, without a bracketed unit."""
    return re.sub(r"(?<=.)[(\[].*", "", label).strip().lower()


def read_rows(data: bytes, is_known: Callable[[str], bool], max_rows: int) -> tuple[list[str], list[Row], str]:
    """The labels, every row below them, and the separator. The header is the line with the most known labels."""
    lines = text_lines(data)
    start, separator, labels = _header(lines[:300], is_known)
    width = max((at for at, label in enumerate(labels, 1) if label), default=0)
    require_within(len(labels) * len(lines), MAX_TEXT_CELLS, "cells")
    found = []
    for line, cells in numbered_rows([f"{line}\n" for line in lines[start:]], separator, range(start, len(lines))):
        cells = [cell.strip() for cell in cells]
        filled = [cell for cell in cells if cell]
        # A name may start with a comment's mark, so a comment is the mark, a space and no second cell.
        is_comment = filled and re.match(r"[#%!\\]+(\s|$)", filled[0]) and (len(filled) == 1 or separator == " ")
        if filled and not is_comment and cells != labels and not re.match(RULE, " ".join(cells)):
            found.append((line, cells))
            require_within(len(found), max_rows, "rows or more")
    if found and all(map(_UNIT.fullmatch, found[0][1])):
        for at, unit in enumerate(found.pop(0)[1][:width]):
            labels[at] += f" ({unit.strip('()[]')})" if unit.strip("()[]-") else ""
    if not found:
        raise InputError(NO_ROWS)
    longest = max(len(labels), Counter(len(cells) for _, cells in found).most_common(1)[0][0])
    rows = []
    for line, cells in found:
        fits = len(cells) <= longest and not any(cells[width:]) and (separator != " " or len(cells) >= width)
        problem = f"Line {line} has {len(cells)} cells and the header has {width}. Quote a cell that holds a separator."
        rows.append(((cells + [""] * width)[:width], "" if fits else problem))
    return labels[:width], rows, separator


def _header(lines: list[str], is_known: Callable[[str], bool]) -> tuple[int, str, list[str]]:
    candidates = []
    for at, line in enumerate(lines):
        bare = re.sub(r"^[#%!]+ *(?=\w)", "", line)
        for separator in [mark for mark in "\t;|," if mark in line] or "\t ":
            labels = split_cells(re.sub(r" +(?=[(\[])", "", bare) if separator == " " else bare, separator)
            require_within(len(labels), MAX_COLUMNS, "columns")
            names = {label for label in labels if is_text(label) and len(label) < 100}
            known = sum(map(is_known, names))
            rank = known, bare == line, separator != " " and known > 0, len(names), -at
            candidates.append((rank, at + 1, separator, labels))
    return max(candidates)[1:]

"""Text tables as people and spreadsheets save them."""

import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hela.errors import InputError
from hela.spectra.cells import decimal_mark, is_missing, is_number, is_text, to_numbers
from hela.spectra.limits import MAX_COLUMNS, MAX_PIXELS, MAX_TEXT_CELLS, require_within
from hela.spectra.units import parse_unit

if TYPE_CHECKING:
    from astropy.table import Table

_MAX_PREAMBLE = 2000  # lines
_LONGEST_LINE = 30_000
_SAMPLE = 60  # rows
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_NOT_A_ROW = re.compile(r"""[\s,;|"\x1a]*$|[\s"]*(?:#(?!N/A|\w+!)|[%!\\]|//)|[-=+|:\s,;]*(?:---|===)[-=+|:\s,;]*$""")
_MARGIN = ' \t,;|"#%!\\/'
_BRACKETED_WORD = re.compile(r"[^\s(\[]+(?:\s*[(\[](?:[^()\[\]]|\([^()]*\))*[)\]])?")
_USUAL_NAME = re.compile(
    r"wave|wl|lam|λ|fl|f_|fnu|e_?f|err|unc|sig|noise|depth|file|path|name|spectrum$|dist|teff|logg", re.IGNORECASE
)


@dataclass
class TextTable:
    """Columns of floats (NaN where missing) or of text, under the labels that the file gives them."""

    labels: list[str]
    """As written, with any row of units added in brackets. Empty where a column has none."""
    columns: list[np.ndarray] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    """The lines above the data."""


def read_text_table(data: bytes, *, text_columns: Collection[str] = ()) -> "Table":
    """Read CSV, TSV or columns of text, whatever the separator, decimal mark, line ends and title rows.

    Names are in lower case, without a bracketed unit; `description` keeps the label as written. A column without a
    label is `col1`, `col2`, ... A column is of floats, NaN where missing, unless a cell is text or `text_columns`
    names it; then missing cells are "". `meta["comments"]` has the lines above the data.
    """
    from astropy.table import Column, Table

    table = parse_text(decode(data), text_columns)
    names = unique_names(map(_name, table.labels))
    return Table(
        [Column(*column, description=label) for *column, label in zip(table.columns, names, table.labels, strict=True)],
        meta={"comments": table.comments},
        copy=False,
    )


def decode(data: bytes) -> str:
    text = data.decode(json.detect_encoding(data), errors="replace")
    if _CONTROL.search(text, 0, 100_000):
        raise InputError("The file is binary, and in no format that can be read here. Save the table as CSV.")
    return text


def unique_names(labels: Iterable[str]) -> list[str]:
    names: list[str] = []
    for position, label in enumerate(labels, 1):
        name = label or f"col{position}"
        while name in names:
            name += f"_{position}"
        names.append(name)
    return names


def parse_text(text: str, text_columns: Collection[str] = ()) -> TextTable:
    """Find the separator, the header and the data in a text table."""
    # Twice the rows, because some Windows programs leave an empty line after each.
    require_within(max(text.count("\n"), text.count("\r") // 2), 2 * MAX_PIXELS + _MAX_PREAMBLE, "lines")
    lines = text.splitlines()
    require_within(max(map(len, lines), default=0), _LONGEST_LINE, "characters in one line")
    require_within(len(lines) - lines.count(""), MAX_PIXELS + _MAX_PREAMBLE, "lines")
    positions = [at for at, line in enumerate(lines) if line[:1].isdigit() or not _NOT_A_ROW.match(line)]
    if not positions:
        raise InputError("The file has no rows of data. Check that it was saved whole.")
    rows = [lines[at] for at in positions]
    # The later rows show the layout: the earlier ones may be titles.
    later = rows[min(len(rows) // 2, _MAX_PREAMBLE) :]
    layout = _Layout(later[:: len(later) // _SAMPLE + 1])
    require_within(layout.width, MAX_COLUMNS, "columns")
    require_within(layout.width * len(rows), MAX_TEXT_CELLS, "cells")
    start = layout.first_data_row(rows)
    labels, header_at = layout.header(lines[: positions[start] if start < len(rows) else None])
    if header_at is not None:
        start = int(np.searchsorted(positions, header_at, side="right"))
        if start < len(rows) and (units := layout.units(rows[start])):
            labels = [f"{label} ({unit})" if unit else label for label, unit in zip(labels, units, strict=True)]
            start += 1
    if start == len(rows):
        raise InputError("The file has a header or a title but no rows of data. Check that it was saved whole.")
    if not text.endswith(("\n", "\r")) and layout.is_cut_short(rows[-1]):
        raise InputError(f"The file ends in the middle of line {len(lines)}. Copy it again, or delete that line.")
    as_text = [_name(label) in text_columns for label in labels]
    columns = layout.columns(rows[start:], positions[start:], labels, as_text)
    kept = [at for at, label in enumerate(labels) if label or not _is_empty(columns[at])]
    comments = [comment for line in lines[: positions[start]][:_MAX_PREAMBLE] if (comment := line.strip(_MARGIN))]
    return TextTable([labels[at] for at in kept], [columns[at] for at in kept], comments)


class _Layout:
    """The separator, the width and the numeric columns that a sample of data rows shows."""

    def __init__(self, sample: list[str]) -> None:
        self.separator = _separator(sample)
        self.sample = [_cells(row, self.separator) for row in sample]
        widths = Counter(map(len, self.sample))
        self.width = max(widths, key=lambda width: (widths[width], width))
        self.numeric = [at for at in range(self.width) if self._is_numeric(at)]

    def _is_numeric(self, at: int) -> bool:
        cells = [row[at] for row in self.sample if len(row) > at]
        numbers, texts = sum(map(is_number, cells)), sum(map(is_text, cells))
        return numbers >= texts and any(cells)

    def first_data_row(self, rows: list[str]) -> int:
        """The row after the last title or header."""
        start = 0
        for at, row in enumerate(rows[:_MAX_PREAMBLE]):
            cells = _cells(row, self.separator)
            values = [cells[column] for column in self.numeric if column < len(cells)]
            numbers, texts = sum(map(is_number, values)), sum(map(is_text, values))
            if numbers >= min(2, len(self.numeric)) > 0 and not texts and len(cells) >= min(self.width, 3):
                break
            if (
                not self.numeric
                or (texts and (texts > numbers or is_text(cells[0])))
                or len(cells) < min(self.width, 2)
            ):
                start = at + 1
        return start

    def header(self, preamble: list[str]) -> tuple[list[str], int | None]:
        """The labels and their line: of the lines that have a label a column, the last with the most usual names."""
        best: tuple[list[str], int | None] = [""] * self.width, None
        top = 0.0
        for at, line in enumerate(preamble[:_MAX_PREAMBLE]):
            is_comment = bool(_NOT_A_ROW.match(line))
            for labels in self._splits(line, is_comment):
                if len(labels) != self.width or sum(map(is_text, labels)) < min(2, self.width):
                    continue
                usual = sum(bool(_USUAL_NAME.match(label)) for label in labels)
                # A comment is a header only if it sounds like one. Among rows of text alone, the first is.
                score = usual * (usual >= min(2, self.width)) if is_comment else usual + 0.5 * all(labels) + 0.1
                if score > top or (score == top > 0 and self.numeric and not self.units(line)):
                    best, top = (labels, at), score
        return best

    def _splits(self, line: str, is_comment: bool) -> Iterator[list[str]]:
        """The ways in which a line may be a header, the likeliest last."""
        bare = line.strip(_MARGIN)
        if is_comment or self.separator == " ":
            bare = re.sub(r"^columns?\s*:\s*", "", bare, flags=re.IGNORECASE)
            yield [label.strip() for label in re.split(r"\s{2,}|\t|(?<=[)\]])\s", bare) if label.strip()]
            yield _BRACKETED_WORD.findall(bare[:2000].replace('"', "").replace(self.separator, " "))
            yield from (_cells(bare, separator) for separator in ",;|" if separator in bare)
        if self.separator != " " or '"' in line:
            cells = _cells(line.lstrip("#% ") if is_comment else line, self.separator)
            if not (is_comment and cells[:1] == [""]):
                yield self._fitted(cells) if self.separator != " " else cells

    def _fitted(self, cells: list[str]) -> list[str]:
        """Without the empty cells beyond the table, or with those that a separator at the end of each row adds."""
        if len(cells) < self.width and not any(any(row[len(cells) :]) for row in self.sample):
            return cells + [""] * (self.width - len(cells))
        return cells if any(cells[self.width :]) else cells[: self.width]

    def units(self, row: str) -> list[str] | None:
        cells = [cell.strip("()[]") for cell in self._fitted(_cells(row.lstrip("#"), self.separator))]
        is_units = any(parse_unit(cell) is not None for cell in cells) or bool(re.match(r"\W*[(\[]", row))
        if self.numeric and len(cells) == self.width and is_units and not any(map(is_number, cells)):
            return ["" if is_missing(cell) else cell for cell in cells]
        return None

    def is_cut_short(self, row: str) -> bool:
        cells = _cells(row, self.separator)
        return len(cells) < self.width and is_number(cells[0])

    def columns(
        self, rows: list[str], positions: list[int], labels: list[str], as_text: list[bool]
    ) -> list[np.ndarray]:
        if not any(as_text):
            with suppress(ValueError):
                plain = np.loadtxt(rows, delimiter=self.separator.strip(" ") or None, comments=None, ndmin=2)
                if plain.shape[1] == self.width:
                    return list(plain.T)
        cells = [cell for row in self._whole_rows(rows, positions, labels) for cell in row]
        if not cells:
            raise InputError("The file has no rows of data. Check that it was saved whole.")
        columns = [list(map(str.strip, cells[at :: self.width])) for at in range(self.width)]
        sample = (cell for at in self.numeric for cell in columns[at][:: len(rows) // 1000 + 1])
        decimal = decimal_mark(sample, self.separator)
        numbers = [None if text else to_numbers(column, decimal) for column, text in zip(columns, as_text, strict=True)]
        return [_strings(column) if found is None else found for column, found in zip(columns, numbers, strict=True)]

    def _whole_rows(self, rows: list[str], positions: list[int], labels: list[str]) -> Iterator[list[str]]:
        starts_with_numbers = self.numeric[:1] == [0]
        reader = _reader(rows, self.separator, strict=True)
        try:
            for cells in reader:
                at = reader.line_num - 1
                if cells == labels or (starts_with_numbers and cells and _is_prose(cells[0].strip())):
                    continue  # a repeated header, or a footer
                if len(cells) != self.width:
                    # Among aligned columns, a short row of the full length lacks a cell in its middle.
                    has_hole = self.separator == " " and len(rows[at].rstrip()) == len(rows[at - 1].rstrip())
                    if has_hole or any(cell.strip() for cell in cells[self.width :]):
                        raise InputError(
                            f"Line {positions[at] + 1} has {len(cells)} values and the others have {self.width}. "
                            "Give every row one value a column, with nan for a missing one."
                        )
                    cells = (cells + [""] * self.width)[: self.width]
                yield cells
        except csv.Error:
            line = positions[reader.line_num - 1] + 1
            raise InputError(f"A quotation mark is out of place in or above line {line}. Remove it.") from None


def _separator(sample: list[str]) -> str:
    tables = {separator: [_cells(row, separator) for row in sample] for separator in "\t;|, "}

    def numbers(separator: str) -> int:
        return sum(is_number(cell) for row in tables[separator] for cell in row)

    def numeric_rows(separator: str) -> int:
        return sum(len(row) > 1 and not any(map(is_text, row)) for row in tables[separator])

    def is_regular(separator: str) -> bool:
        width, rows = Counter(map(len, tables[separator])).most_common(1)[0]
        return width > 1 and 2 * rows >= len(sample)

    if marks := list(filter(is_regular, "\t;|,")):
        mark = max(marks, key=numbers)
        # Tabs may be mixed with spaces, and a comma between spaced columns is a decimal mark.
        return " " if numeric_rows(" ") > numeric_rows(mark) else mark
    return " " if numbers(" ") or numeric_rows(" ") else "\t"  # text alone is one column


def _reader(rows: Iterable[str], separator: str, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    if separator == " ":
        rows = (row.replace("\t", " ").replace("\xa0", " ").partition(" # ")[0].strip() for row in rows)
    return csv.reader(rows, delimiter=separator, skipinitialspace=True, strict=strict)


def _cells(row: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([row], separator), [])]


def _is_prose(cell: str) -> bool:
    return cell[:1].isalpha() and is_text(cell)


def _strings(cells: Sequence[str]) -> np.ndarray:
    # Fixed-width strings would let one long cell multiply the memory of all.
    is_compact = max(map(len, cells)) * len(cells) < 50_000_000
    return np.array(cells, dtype=str if is_compact else object)


def _is_empty(column: np.ndarray) -> bool:
    return column.dtype.kind == "f" and bool(np.isnan(column).all())


def _name(label: str) -> str:
    return re.sub(r"(?<=.)\s*[(\[].*", "", label).strip().lower()

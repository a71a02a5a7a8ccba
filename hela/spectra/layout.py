"""The layout of a text table: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from hela.errors import InputError
from hela.spectra.cells import decimal_mark, is_missing, is_number, is_text, to_numbers
from hela.spectra.limits import MAX_COLUMNS, require_within
from hela.spectra.units import parse_unit

MAX_PREAMBLE = 2000  # lines
_LONGEST_HEADER = 2000
NOT_A_ROW = re.compile(
    r"""[\s,;|"\x1a]*+$"""  # empty
    r"""|[\s"]*+(?:#(?!N/A|\w+!)|[%!\\]|//|```)"""  # a comment
    r"""|(?=.{0,40}?(?:---|===))[-=+|:\s,;]*+$"""  # a rule
)
_DECIMAL = re.compile(r"^\D{0,8}\d+[.,．]\d\S{0,16}$")
MARGIN = ' \t,;|"#%!\\/'
_BRACKETED_WORD = re.compile(r"[^\s(\[]+(?:\s*[(\[](?:[^()\[\]]|\([^()]*\))*[)\]])?")
_SENTENCE_WORDS = {"of", "from", "for", "the", "on", "by", "with"}
_OTHER_UNITS = ("k", "dex", "cgs", "pc", "mas", "mag")
_USUAL_NAME = re.compile(
    r"wave|wl|lam|λ|fl|f_|fnu|e_?f|err|unc|sig|noise|depth|file|path|name|spectrum$|dist|teff|logg", re.IGNORECASE
)


class Layout:
    """The separator, the width and the numeric columns that a sample of data rows shows."""

    def __init__(self, sample: list[str]) -> None:
        self.separator = _separator(sample)
        self.sample = [_cells(row, self.separator) for row in sample]
        widths = Counter(map(len, self.sample))
        self.width = max(widths, key=lambda width: (widths[width], width))
        require_within(self.width, MAX_COLUMNS, "columns")
        self.filled = [at for at in range(self.width) if any(any(row[at : at + 1]) for row in self.sample)]
        self.numeric = list(filter(self._is_numeric, self.filled))

    def _is_numeric(self, at: int) -> bool:
        cells = [row[at] for row in self.sample if len(row) > at]
        return sum(map(is_number, cells)) >= sum(map(is_text, cells))

    def first_data_rows(self, rows: list[str]) -> tuple[int, int]:
        """The row after the last title or header, and the first row that is surely data."""
        start = 0
        for at, row in enumerate(rows[:MAX_PREAMBLE]):
            cells = _cells(row, self.separator)
            values = [cells[column] for column in self.numeric if column < len(cells)]
            numbers, texts = sum(map(is_number, values)), sum(map(is_text, values))
            if numbers >= min(2, len(self.numeric)) > 0 and not texts and len(cells) >= min(self.width, 3):
                return start, at
            if texts == 1 <= numbers == self.width - 1 == len(cells) - 1 and _DECIMAL.search(cells[0]):
                return start, at  # a mistyped first value: as a title it would be lost, and as data it gets a message
            if (
                not self.numeric
                or (texts and (texts > numbers or is_text(cells[0])))
                or len(cells) < min(self.width, 2)
            ):
                start = at + 1
        return start, len(rows)

    def header(self, preamble: list[str]) -> tuple[list[str], int | None]:
        """The labels and their line: of the lines that have a label a column, the last with the most usual names."""
        best: tuple[list[str], int | None] = [""] * self.width, None
        top = 0.0
        for at, line in enumerate(preamble[:MAX_PREAMBLE]):
            is_comment = bool(NOT_A_ROW.match(line))
            for labels in filter(None, map(self._placed, self._splits(line, is_comment))):
                usual = sum(bool(_USUAL_NAME.match(label)) for label in labels)
                # A comment is a header only if it sounds like one. Among rows of text alone, the first is.
                if sum(map(is_text, labels)) < min(2, len(self.filled)) or (is_comment and usual < min(2, self.width)):
                    continue
                score = usual + sum(map(bool, labels)) / (2 * self.width) + 0.1 * (not is_comment)
                if score > top or (score == top and self.numeric and not self.units(line)):
                    best, top = (labels, at), score
        return best

    def _splits(self, line: str, is_comment: bool) -> Iterator[list[str]]:
        """The ways in which a line may be a header, the likeliest last."""
        if is_comment or self.separator == " ":
            bare = re.sub(r"(?i)^columns?\s*:\s*", "", line.strip(MARGIN))[:_LONGEST_HEADER]
            words = _BRACKETED_WORD.findall(bare.replace('"', "").replace(self.separator, " "))
            # Labels of several words cannot be counted, but the first three may still be plain.
            if len(words) > len(self.filled) > 3 and all(map(_USUAL_NAME.match, words[:3])):
                yield words[:3] + [""] * (len(self.filled) - 3)
            yield [label.strip() for label in re.split(r"\s{2,}|\t|(?<=[)\]])\s", bare) if label.strip()]
            if not _SENTENCE_WORDS.intersection(words):
                yield _BRACKETED_WORD.findall(re.sub(r"(?i)(flux) (density|err|unc)", r"\1_\2", " ".join(words)))
                yield words
            yield from (_cells(bare, separator) for separator in ",;|" if separator in bare)
        if not is_comment and (self.separator != " " or '"' in line):
            yield self._fitted(_cells(line, self.separator))

    def _placed(self, labels: list[str]) -> list[str] | None:
        """One label a column, with none for the empty columns that a spreadsheet leaves around a table."""
        if len(labels) == self.width:
            return labels if all(label.count("(") == label.count(")") for label in labels) else None
        by_column = dict(zip(self.filled, labels, strict=False))
        return [by_column.get(at, "") for at in range(self.width)] if len(labels) == len(self.filled) else None

    def _fitted(self, cells: list[str]) -> list[str]:
        """Without the empty cells beyond the table, or with those that a separator at the end of each row adds."""
        if len(cells) < self.width and not any(any(row[len(cells) :]) for row in self.sample):
            return cells + [""] * (self.width - len(cells))
        return cells if any(cells[self.width :]) else cells[: self.width]

    def units(self, row: str, as_text: Sequence[bool] = ()) -> list[str] | None:
        """The cells of a row of units, or None for any other row."""
        if not row.lstrip().startswith("#") and _names_one(_cells(row, self.separator), as_text):
            return None
        row = row.lstrip("# ")
        is_spaced = self.separator == " " or self.separator not in row
        cells = re.findall(r"\[[^]]*\]|\([^)]*\)|\S+", row) if is_spaced else _cells(row, self.separator)
        cells = [cell.strip("()[]") for cell in self._fitted(cells)]
        if len(cells) != self.width or any(map(is_number, cells)):
            return None
        has_unit = any(parse_unit(cells[at]) is not None or cells[at].lower() in _OTHER_UNITS for at in self.numeric)
        if has_unit or set(cells) <= {"", "-"} or (self.numeric and re.match(r"\W*[(\[]", row)):
            return ["" if is_missing(cell) else cell for cell in cells]
        return None

    def is_cut_short(self, row: str, previous: str) -> bool:
        cells = _cells(row, self.separator)
        lacks_exponent_digit = re.search(r"(?i)\de[-+]?\d?$", row) and re.search(r"(?i)\de[-+]\d\d$", previous)
        return is_number(cells[0]) and (len(cells) < self.width or bool(lacks_exponent_digit))

    def columns(
        self, rows: list[str], positions: list[int], labels: list[str], as_text: list[bool]
    ) -> list[np.ndarray]:
        if not any(as_text):
            with suppress(ValueError):
                plain = np.loadtxt(rows, delimiter=self.separator.strip(" ") or None, comments=None, ndmin=2)
                if plain.shape[1] == self.width:
                    return list(plain.T)
        cells = self._plain_cells(rows) or [
            cell for row in self._whole_rows(rows, positions, labels, as_text) for cell in row
        ]
        if not cells:
            raise InputError("The file has no rows of data. Check that it was saved whole.")
        columns = [list(map(str.strip, cells[at :: self.width])) for at in range(self.width)]
        sample = (cell for at in self.numeric for cell in columns[at][:: len(rows) // 1000 + 1])
        decimal = decimal_mark(sample, self.separator)
        numbers = [None if text else to_numbers(column, decimal) for column, text in zip(columns, as_text, strict=True)]
        return [_strings(column) if found is None else found for column, found in zip(columns, numbers, strict=True)]

    def _plain_cells(self, rows: list[str]) -> list[str]:
        """All cells in one split, where every row is whole, unquoted and starts with a number."""
        if self.separator == " " or not all(
            row[0].isdigit() and row.count(self.separator) == self.width - 1 for row in rows
        ):
            return []
        joined = self.separator.join(rows)
        return [] if '"' in joined else joined.split(self.separator)

    def _whole_rows(
        self, rows: list[str], positions: list[int], labels: list[str], as_text: list[bool]
    ) -> Iterator[list[str]]:
        starts_with_numbers = self.numeric[:1] == [0] and not as_text[0]
        reader = _reader(rows, self.separator, strict=True)
        try:
            for cells in reader:
                at = reader.line_num - 1
                if cells == labels or (
                    _is_footer(cells, starts_with_numbers) and not _names_one(cells[1:], as_text[1:])
                ):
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


def _names_one(cells: list[str], as_text: Sequence[bool]) -> bool:
    """Whether a column that was asked for as text, such as of file names, is filled. Such a row is data."""
    filled = (cell.strip() for cell, is_text_column in zip(cells, as_text, strict=False) if is_text_column)
    return any(not is_missing(cell) and cell[0] not in "([" for cell in filled)


def _is_footer(cells: list[str], starts_with_numbers: bool) -> bool:
    first = cells[0].strip() if cells else ""
    if not first[:1].isalpha():
        return False
    is_typo = re.search(r"\d", first) and any(map(is_number, cells[1:]))
    return first.lower() == "total" or (starts_with_numbers and is_text(first) and not is_typo)


def _strings(cells: Sequence[str]) -> np.ndarray:
    # Fixed-width strings would let one long cell multiply the memory of all.
    is_compact = max(map(len, cells)) * len(cells) < 50_000_000
    return np.array(cells, dtype=str if is_compact else object)

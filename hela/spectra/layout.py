"""A text table of numbers, which may have any separator, titles, comments, and a header or none."""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from hela.errors import InputError
from hela.spectra.cells import decimal_mark, is_missing, is_number, is_text, number
from hela.spectra.limits import MAX_COLUMNS, MAX_TEXT_CELLS, require_within
from hela.spectra.text import MAX_PREAMBLE, NO_ROWS, RULE, numbered_rows, split_cells
from hela.spectra.units import parse_unit

_NOT_A_ROW = re.compile(r"""[\s,;|"\x1a]*+$|[\s"]*+(?:#(?!N/A|\w+!)|[%!\\]|//)|""" + RULE)  # empty, or a comment
_MARGIN = ' \t,;|"#%!\\/'
_MISTYPED = re.compile(r"\D{0,8}\d+[.,．e]-?\d\S{0,16}")
_BRACKETED_WORD = re.compile(r"\(\S+\)[*^]\S+|[^\s(\[]+(?:\s*[(\[](?:[^()\[\]]|\([^()]*\))*[)\]](?![*^]))?")
_SENTENCE_WORDS = {"in", "is", "of", "from", "for", "the", "on", "by", "with"}
_USUAL_NAME = re.compile(r"(?i)(?<![a-z])(wave|wl|lam|loglam|λ|fl|f_|fnu|e_?f|err|unc|sig|noise|depth)")


def read_columns(lines: list[str]) -> tuple[dict[int, str], dict[int, np.ndarray], dict[int, str], list[str]]:
    """By column: its label, its numbers unless it is text, and its first typo if any. Then the lines above the data."""
    positions = [at for at, line in enumerate(lines) if line[:1].isdigit() or not _NOT_A_ROW.match(line)]
    later = positions[min(len(positions) // 2, MAX_PREAMBLE) :]  # the earlier rows may be titles
    if not later:
        raise InputError(NO_ROWS)
    layout = _Layout([lines[at] for at in later[:: len(later) // 60 + 1]])
    require_within(layout.width * len(positions), MAX_TEXT_CELLS, "cells")
    first = next((at for at in positions[:MAX_PREAMBLE] if layout.is_data(lines[at])), later[0])
    labels, start = layout.header(lines[:first][:MAX_PREAMBLE])
    positions = positions[bisect_left(positions, first if start is None else start) :]
    rows = [lines[at] for at in positions]
    if positions[-1] == len(lines) - 1 and layout.is_cut_short(rows[-1], rows[len(rows) - 2]):
        raise InputError(f"The file ends in the middle of line {len(lines)}. Copy it again, or delete that line.")
    table, typos = layout.numbers(rows, positions)
    values = dict(zip(layout.readable, table.T, strict=True))
    # Spreadsheets leave empty columns on either side.
    used = {at: name for at, name in enumerate(labels) if name or at in layout.filled or np.isfinite(values[at]).any()}
    return used, values, typos, [text for line in lines[: positions[0]][:MAX_PREAMBLE] if (text := line.strip(_MARGIN))]


class _Layout:
    """The separator, the width and the kinds of columns that a sample of data rows shows."""

    def __init__(self, sample: list[str]) -> None:
        self.separator = _separator(sample)
        rows = [split_cells(row, self.separator) for row in sample]
        widths = Counter(map(len, rows))
        self.width = max(widths, key=lambda width: (widths[width], width))
        require_within(self.width, MAX_COLUMNS, "columns")
        columns = dict(enumerate([row[at] for row in rows if len(row) > at] for at in range(self.width)))
        self.filled = [at for at, cells in columns.items() if any(cells)]
        self.readable = [at for at, cells in columns.items() if sum(map(is_number, cells)) >= sum(map(is_text, cells))]
        self.numeric = [at for at in self.readable if at in self.filled]
        if not self.numeric:
            raise InputError("The file has no rows of numbers. Check that it is the spectrum, and was saved whole.")

    def is_data(self, row: str) -> bool:
        """A row with one mistyped value is: as a title it would be lost, and as data it gets a message."""
        cells = split_cells(row, self.separator)
        values = [cells[at] for at in self.numeric if at < len(cells)]
        numbers, texts = sum(map(is_number, values)), list(filter(is_text, values))
        if len(texts) == 1 and len(cells) == self.width:
            return numbers > 0 and bool(_MISTYPED.fullmatch(texts[0]))
        return not texts and numbers >= min(2, len(self.numeric)) and len(cells) >= min(self.width, 3)

    def header(self, preamble: list[str]) -> tuple[list[str], int | None]:
        """Of the lines that have a label a column, the last with the most usual names; and where the data start."""
        labels, start, top = [""] * self.width, None, 0.0
        written = [at for at, line in enumerate(preamble) if line.strip(_MARGIN + "-=")]
        for at, below in zip(written, [*written[1:], None], strict=False):
            line, is_comment = preamble[at], bool(_NOT_A_ROW.match(preamble[at]))
            units = None if below is None else self._units(preamble[below])
            for split in filter(None, map(self._placed, self._splits(line, is_comment))):
                usual = sum(bool(_USUAL_NAME.search(label)) for label in split)
                # A comment must sound like a header, though less so right above the data.
                needed = 0 if not is_comment else 1 if below is None or units else 2
                score = usual + sum(map(bool, split)) / (2 * self.width) + (0 if is_comment else 0.1)
                is_better = score > top or (score == top and not self._units(line))
                if is_better and usual >= needed and sum(map(is_text, split)) >= min(2, len(self.filled)):
                    pairs = zip(split, units or [""] * self.width, strict=True)
                    labels = [f"{label} ({unit})" if unit else label for label, unit in pairs]
                    start, top = 1 + (below if units and below else at), score
        return labels, start

    def _splits(self, line: str, is_comment: bool) -> Iterator[list[str]]:
        """The ways in which a line may be a header, the likeliest last."""
        if is_comment or self.separator == " ":
            bare = re.sub(r"(?i)^columns?\s*:\s*", "", line.strip(_MARGIN))[:2000]
            words = _BRACKETED_WORD.findall(bare.replace('"', "").replace(self.separator, " "))
            # Labels of several words cannot be counted, but the first three may still be plain.
            if len(words) > len(self.filled) > 3 and all(map(_USUAL_NAME.match, words[:3])):
                yield words[:3] + [""] * (len(self.filled) - 3)
            yield [label.strip() for label in re.split(r"\s{2,}|\t|(?<=[)\]])\s", bare) if label.strip()]
            if not _SENTENCE_WORDS.intersection(word.lower() for word in words):
                yield _BRACKETED_WORD.findall(re.sub(r"(?i)(flux) (density|err|unc)", r"\1_\2", " ".join(words)))
                yield words
            yield from (split_cells(bare, separator) for separator in ",;|" if separator in bare)
        if not is_comment and (self.separator != " " or '"' in line):
            yield self._fitted(split_cells(line, self.separator))

    def _placed(self, labels: list[str]) -> list[str] | None:
        """One label a column, with none for the empty columns that a spreadsheet leaves around a table."""
        if len(labels) == self.width:
            return labels if all(label.count("(") == label.count(")") for label in labels) else None
        by_column = dict(zip(self.filled, labels, strict=False))
        return [by_column.get(at, "") for at in range(self.width)] if len(labels) == len(self.filled) else None

    def _fitted(self, cells: list[str]) -> list[str]:
        """With empty cells added or removed at the end, where the table has none that are filled."""
        if len(cells) <= self.filled[-1] or any(cells[self.width :]):
            return cells
        return (cells + [""] * self.width)[: self.width]

    def _units(self, row: str) -> list[str] | None:
        """The cells of a row of units, or None for any other row."""
        row = row.lstrip("# ")[:2000]
        is_spaced = self.separator == " " or self.separator not in row
        cells = re.findall(r"\[[^]]*\]|\([^)]*\)|\S+", row) if is_spaced else split_cells(row, self.separator)
        cells = [cell.strip("()[]") for cell in self._fitted(cells)]
        if len(cells) != self.width or any(map(is_number, cells)):
            return None
        if any(parse_unit(cells[at]) is not None for at in self.numeric) or re.match(r"\W*[(\[]", row):
            return ["" if is_missing(cell) else cell for cell in cells]
        return None

    def is_cut_short(self, row: str, previous: str) -> bool:
        cells = split_cells(row, self.separator) or [""]
        lacks_exponent_digit = re.search(r"(?i)\de[-+]?\d?$", row) and re.search(r"(?i)\de[-+]\d\d$", previous)
        return is_number(cells[0]) and (len(cells) < self.width or bool(lacks_exponent_digit))

    def numbers(self, rows: list[str], positions: list[int]) -> tuple[np.ndarray, dict[int, str]]:
        """The readable columns side by side, and the first cell of each that is text."""
        with suppress(ValueError):  # the usual case, several times faster
            return self._plain_numbers(rows), {}
        sample = (split_cells(row, self.separator) for row in rows[:: len(rows) // 200 + 1])
        decimal, text = decimal_mark((cell for cells in sample for cell in cells), self.separator), "\n".join(rows)
        if self.separator in ",;\t" and not (decimal == "," and "." in text):
            with suppress(ValueError):  # the next most usual: a spreadsheet's empty cells and decimal commas
                text = re.sub(f"(?m){self.separator}(?={self.separator}|$)", f"{self.separator}nan", text)
                return self._plain_numbers(text.replace(decimal, ".").split("\n")), {}
        table, readable, typos = array("d"), self.readable, dict[int, str]()
        for line, cells in numbered_rows(rows, self.separator, positions):
            whole = cells if len(cells) == self.width else (cells + [""] * self.width)[: self.width]
            values = [number(whole[at], decimal) for at in readable]
            if None in values or whole is not cells or readable[0]:
                if self._is_remark(whole):
                    continue
                # Among aligned columns, a short row of the full length lacks a cell in its middle.
                row, above = (rows[bisect_left(positions, line - 1) - back].rstrip() for back in (0, 1))
                has_hole = self.separator == " " and len(cells) < self.width and len(row) == len(above)
                if has_hole or "".join(cells[self.width :]).strip():
                    raise InputError(
                        f"Line {line} has {len(cells)} values and the others have {self.width}. "
                        "Give every row one value a column, with nan for a missing one."
                    )
                typos = {at: whole[at] for at, value in zip(readable, values, strict=True) if value is None} | typos
                values = [np.nan if value is None else value for value in values]
            table.extend(values)  # type: ignore[arg-type]
        return np.array(table).reshape(-1, len(readable)), typos

    def _plain_numbers(self, rows: list[str]) -> np.ndarray:
        table = np.loadtxt(rows, delimiter=self.separator.strip(" ") or None, comments=None, ndmin=2)
        return table.reshape(len(rows), len(self.readable))  # a ValueError, unless these are the expected columns

    def _is_remark(self, cells: list[str]) -> bool:
        """A footer or a repeated header, as against a row whose first number is mistyped."""
        first = cells[self.numeric[0]].strip()
        is_mistyped = re.search(r"\d", first) and any(map(is_number, cells))
        return cells[0].lower() == "total" or (first[:1].isalpha() and is_text(first) and not is_mistyped)


def _separator(sample: list[str]) -> str:
    marks = [mark for mark in "\t;|," if 2 * sum(mark in row for row in sample) >= len(sample)]
    tables = {mark: [split_cells(row, mark) for row in sample] for mark in [*marks, " "]}
    mark = max(marks or " ", key=lambda mark: sum(is_number(cell) for row in tables[mark] for cell in row))
    # Tabs may be mixed with spaces, and a comma between spaced columns is a decimal mark.
    return max(mark, " ", key=lambda mark: sum(len(row) > 1 and not any(map(is_text, row)) for row in tables[mark]))

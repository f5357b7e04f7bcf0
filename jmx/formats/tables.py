"""Tables of numbers in text, as programs, spreadsheets and people write them."""

from __future__ import annotations

import contextlib
import csv
import functools
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

import numpy as np

from jmx.formats.atomic import Path
from jmx.formats.errors import FormatError, open_text

_BLOCK_CHARACTERS, _BLOCKS_KEPT = 1 << 20, 64
_LONGEST_LINE = 1 << 26
# What may surround a row, and all that an empty row holds.
_MARGIN = ' \t\n,;"\u00a0'
_STARTS_AS_DATA = re.compile(
    r"[-+\u2212.]*\d|(#?n/?a|[-+]?nan|[-+]?inf(inity)?|null|none|true|false|\?|#.*!)$", re.I
)
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def is_empty(line: str) -> bool:
    return not line.strip(_MARGIN)


def is_heading(line: str) -> bool:
    """Whether `line` is a title or the columns' names: its first cell is neither a number nor a missing one."""
    cells = [cell for cell in (each.strip(_MARGIN) for each in re.split("[\t;,]", line)) if cell]
    return not _STARTS_AS_DATA.match(cells[0]) and not any(map(_is_number, cells[1:]))


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def separator_of(line: str) -> str:
    """A comma comes after the tab and the semicolon, as beside them it is a decimal one."""
    unquoted = re.sub('"[^"]*"', "", line)
    return next((each for each in "\t;,|" if each in unquoted), " " if " " in unquoted.strip() else ",")


def split(line: str, separator: str) -> list[str]:
    """The cells of a row, without the empty ones at its end."""
    try:
        cells = [
            cell.strip()
            for cell in next(csv.reader([line.strip("\n ")], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:
        cells = [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether commas in these numbers can only be decimal ones. In 1,234 a comma might group thousands."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    return all("." not in cell for cell in marked) and not all(map(_GROUPED_THOUSANDS.fullmatch, marked))


def number(cell: str, decimal_commas: bool, place: str) -> float | int:
    """The value of a cell; `place` says where it is, for the error."""
    text = (cell.replace(",", ".") if decimal_commas else cell).replace("\u2212", "-")
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        advice = "; write numbers with a decimal point and no thousands separator" if "," in cell else ""
        raise FormatError(
            f"{place}: " + (f"{cell!r:.60} is not a number{advice}" if cell else "the cell is empty")
        ) from None


class RowFile:
    """The rows of a text file, parsed a block at a time, so that only a bounded part of it is in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        #: The file position and line number at which each block of lines begins.
        self._starts: list[tuple[int, int]] = []
        counts = [0]
        with open_text(path) as file:
            position, line_number = 0, 1
            while line := file.readline(_LONGEST_LINE):
                if not is_empty(line):
                    if not is_heading(line):
                        break
                    logging.info("%s, line %d is taken for a heading", path, line_number)
                position, line_number = file.tell(), line_number + 1
            else:
                raise FormatError(f"{path} has no rows of numbers")
            self._first_line = line
            file.seek(position)
            while lines := self._next_lines(file):
                self._starts.append((position, line_number))
                counts.append(len(lines) - sum(map(self._is_skipped, lines)))
                position, line_number = file.tell(), line_number + len(lines)
        self._first_rows = np.cumsum(counts)
        self._block = functools.lru_cache(_BLOCKS_KEPT)(self._parse_block)
        self._block(0)

    _is_skipped = staticmethod(is_empty)

    def _parse(self, rows: Mapping[int, str]) -> Any:
        """What the rows of one block, by line number, hold."""
        raise NotImplementedError

    def __len__(self) -> int:
        return int(self._first_rows[-1])

    def _next_lines(self, file: TextIO) -> list[str]:
        text = file.read(_BLOCK_CHARACTERS) + file.readline(_LONGEST_LINE)
        if len(text) >= _BLOCK_CHARACTERS + _LONGEST_LINE:
            raise FormatError(f"{self.path} has a line past the limit of {_LONGEST_LINE:,} characters")
        return text.removesuffix("\n").split("\n") if text else []

    def _parse_block(self, block: int) -> Any:
        position, first_line = self._starts[block]
        with open_text(self.path) as file:
            file.seek(position)
            rows = {
                n: line
                for n, line in enumerate(self._next_lines(file), first_line)
                if not self._is_skipped(line)
            }
        if len(rows) != self._first_rows[block + 1] - self._first_rows[block]:
            raise FormatError(f"{self.path} has changed since it was opened")
        return self._parse(rows)

    def _runs(self, rows: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        """For each run of `rows` that lies in one block, the parsed block and their places in it."""
        blocks = np.searchsorted(self._first_rows, rows, "right") - 1
        bounds = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(rows)]
        for start, end in itertools.pairwise(bounds):
            yield self._block(int(blocks[start])), rows[start:end] - self._first_rows[blocks[start]]


class NumberTable(RowFile):
    """A CSV file whose rows each have `width` numbers."""

    def __init__(self, path: Path, width: int, dtype: np.dtype) -> None:
        self.width, self.dtype = width, dtype
        super().__init__(path)

    def _parse(self, rows: Mapping[int, str]) -> np.ndarray:
        separator = separator_of(self._first_line)
        if not rows:
            return np.zeros((0, self.width), self.dtype)
        with contextlib.suppress(ValueError):
            values = np.loadtxt(
                rows.values(),
                self.dtype,
                comments=None,
                delimiter=separator.strip(" ") or None,
                quotechar='"',
                ndmin=2,
            )
            if values.shape == (len(rows), self.width):
                return values
        return self._parse_cell_by_cell({n: split(line, separator) for n, line in rows.items()})

    def _parse_cell_by_cell(self, rows: Mapping[int, Sequence[str]]) -> np.ndarray:
        """The slow way, which reads what NumPy refuses, or finds the line at fault."""
        decimal_commas = has_decimal_commas(cell for cells in rows.values() for cell in cells)
        values = np.empty((len(rows), self.width), self.dtype)
        for row, (line, cells) in zip(values, rows.items()):
            if len(cells) != self.width:
                raise FormatError(
                    f"{self.path}, line {line}: it has {len(cells)} values, but the shape needs {self.width}"
                )
            for column, cell in enumerate(cells):
                place = f"{self.path}, line {line}, column {column + 1}"
                value = number(cell, decimal_commas, place)
                if self.dtype.kind in "iu" and not (
                    np.iinfo(self.dtype).min <= value <= np.iinfo(self.dtype).max and value % 1 == 0
                ):
                    raise FormatError(f"{place}: {self.dtype} cannot hold {cell:.60}")
                row[column] = value
        return values

    def take(self, rows: np.ndarray) -> np.ndarray:
        """A new array of those rows."""
        return np.concatenate([block[places] for block, places in self._runs(rows)])

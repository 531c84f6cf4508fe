"""Delimited text and spreadsheets, as rows of text cells that know their lines."""

import csv
import dataclasses
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from otjax.data.labelled import Tableaux
from otjax.errors import InputError, at_line
from otjax.files import unguarded
from otjax.formats.text import decode, read_bytes
from otjax.formats.workbooks import cell_text, first_table, is_workbook

_QUOTED = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r"(#|%|//)+ \S")


@dataclass(frozen=True)
class Sheet:
    """The rows that are not blank or comments. `delimiter` is empty for a spreadsheet.

    `numbers` are the texts of the cells that a spreadsheet holds as numbers.
    """

    source: str
    rows: list[list[str]]
    lines: list[int]
    delimiter: str
    numbers: frozenset[str] = frozenset()

    def error(self, row: int, cause: str) -> InputError:
        return at_line(self.source, self.lines[row], cause)

    def cells(self, row: int) -> list[str]:
        """A row's cells, stripped, without the blank ones at its end."""
        cells = [unguarded(cell.strip()) for cell in self.rows[row]]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def constraint(self, row: int, name: str, tableaux: Tableaux) -> str:
        """The full name of a constraint that a row refers to."""
        try:
            return tableaux.constraints[tableaux.constraint_index(name)]
        except InputError as error:
            raise self.error(row, str(error)) from None


def read_sheet(path: Path) -> Sheet:
    raw = read_bytes(path)
    if is_workbook(raw):
        return workbook_sheet(raw, str(path))
    return text_sheet(decode(raw, str(path)), str(path))


def text_sheet(text: str, source: str) -> Sheet:
    if declared := re.match(r"sep=(.)\n", text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = _delimiter(text)
    try:
        return _sheet(source, _split(text, delimiter, csv.QUOTE_MINIMAL), delimiter)
    except csv.Error:
        pass
    # A quote that opens no quoted cell is part of a label: X-SAMPA marks stress with one.
    try:
        return _sheet(source, _split(text, delimiter, csv.QUOTE_NONE), delimiter)
    except csv.Error as error:
        raise InputError(f"{source} cannot be read as a table: {error}.") from None


def _delimiter(text: str) -> str:
    """Labels and decimals hold commas far more often than semicolons, and those than tabs."""
    lines = [_QUOTED.sub("", line) for line in text[:200_000].split("\n")[:200] if line.strip()]
    lines = [line for line in lines if not _COMMENT.match(line)] or lines
    share = {
        mark: sum(mark in line.strip(" ") for line in lines) / max(len(lines), 1) for mark in "\t;,"
    }
    return next(mark for mark in share if share[mark] >= 0.75 * max(share.values()))


def _split(text: str, delimiter: str, quoting: Any) -> list[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True
    )
    return [(reader.line_num, row) for row in reader]


def workbook_sheet(raw: bytes, source: str) -> Sheet:
    grid = first_table(raw, source)
    rows = [(number, list(map(cell_text, row))) for number, row in enumerate(grid, 1)]
    numbers = frozenset(cell_text(cell) for row in grid for cell in row if isinstance(cell, float))
    return dataclasses.replace(_sheet(source, rows, ""), numbers=numbers)


def _sheet(source: str, rows: list[tuple[int, list[str]]], delimiter: str) -> Sheet:
    def kept(row: list[str]) -> bool:
        first = row[0].strip() if row else ""
        if first and not _COMMENT.match(first):
            return True
        return any(cell and not cell.isspace() for cell in row[1:])

    rows = [entry for entry in rows if kept(entry[1])]
    if not rows:
        raise InputError(f"{source} is empty.")
    return Sheet(source, [row for _, row in rows], [line for line, _ in rows], delimiter)

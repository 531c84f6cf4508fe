"""A table with a row for each candidate, whether it comes from a file, a data frame or arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from otjax.errors import InputError


class Table(ABC):
    """Columns are given by number. `weights` has any that stand beside their headings."""

    headings: Sequence[str]
    abbreviations: Sequence[str]
    weights: Mapping[int, float] = {}

    @abstractmethod
    def labels(self, column: int) -> list[str]:
        """A column as text, with "" for a blank."""

    @abstractmethod
    def numbers(self, columns: Sequence[int], advice: str = "") -> np.ndarray:
        """Some columns as an array, with 0 for a blank. `advice` ends the message for text."""

    @abstractmethod
    def error(self, row: int | None, cause: str) -> InputError:
        """Blames a row of candidates, or with None the headings."""

    def is_numeric(self, column: int) -> bool:
        try:
            self.numbers([column])
        except InputError:
            return False
        return any(self.labels(column))


class Arrays(Table):
    """Columns in memory, in which None is a blank. `rows` name the rows in messages."""

    def __init__(
        self,
        headings: Sequence[str],
        columns: Sequence[Any],
        source: str,
        rows: Sequence[Any],
        abbreviations: Sequence[str] | None = None,
    ) -> None:
        self.headings, self.abbreviations = headings, abbreviations or headings
        self._columns, self._source, self._rows = columns, source, rows

    def labels(self, column: int) -> list[str]:
        return ["" if cell is None else str(cell).strip() for cell in self._columns[column]]

    def numbers(self, columns: Sequence[int], advice: str = "") -> np.ndarray:
        return np.stack([self._numbers(column, advice) for column in columns]).T

    def _numbers(self, column: int, advice: str) -> np.ndarray:
        cells = self._columns[column]
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            values = cells.astype(float)
        else:
            values = np.array([_number(cell) for cell in cells])
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            cause = f"'{cells[row]}' under {self.headings[column]} is not a number."
            raise self.error(row, cause + advice * isinstance(cells[row], str))
        return values

    def error(self, row: int | None, cause: str) -> InputError:
        place = "In" if row is None else f"Row {self._rows[row]} of"
        return InputError(f"{place} {self._source}: {cause}")


def _number(cell: Any) -> float:
    try:
        return float(0 if cell is None or not str(cell).strip() else cell)
    except (TypeError, ValueError):
        return np.nan

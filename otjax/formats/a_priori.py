"""OTSoft's a priori rankings: a square table in which a mark means row dominates column."""

from pathlib import Path

from otjax.data.data import Data
from otjax.errors import InputError
from otjax.formats.sheets import read_sheet

_NO_MARK = {"", "0", "false", "no", "na"}


def read_a_priori(path: Path, data: Data) -> Data:
    """The data with the file's rankings. Both axes are matched by name or abbreviation."""
    sheet = read_sheet(path)
    columns = [sheet.constraint(0, name, data.tableaux) for name in sheet.cells(0)[1:]]
    if not columns:
        raise sheet.error(0, "expected constraint names from the second column on.")
    pairs = []
    for row in range(1, len(sheet.rows)):
        name, *marks = sheet.cells(row)
        if len(marks) > len(columns):
            raise sheet.error(
                row, f"column {len(marks) + 1} has a mark but no constraint above it."
            )
        higher = sheet.constraint(row, name, data.tableaux)
        marked = zip(columns, marks, strict=False)
        pairs += [(higher, lower) for lower, mark in marked if mark.lower() not in _NO_MARK]
    try:
        return data.with_a_priori(pairs)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

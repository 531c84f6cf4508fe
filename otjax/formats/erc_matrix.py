"""A matrix of ERCs: constraint names above rows of W, L and e, with any labels in front."""

from otjax.data.data import Data
from otjax.errors import InputError
from otjax.formats.sheets import Sheet

_MARKS = {"W", "L", "E", "", "·"}
_LABELS = {"", "input", "winner", "loser", "erc"}
_LOOKED_AT = 20


def first_mark_column(sheet: Sheet) -> int | None:
    """Where the marks begin, if the sheet's first rows end in nothing but Ws, Ls and blanks."""
    header, *rows = (sheet.cells(row) for row in range(min(_LOOKED_AT, len(sheet.rows))))
    start = len(header)
    while (
        start
        and header[start - 1].lower() not in _LABELS
        and all(cell.upper() in _MARKS for row in rows for cell in row[start - 1 : start])
    ):
        start -= 1
    return start if any(cell.upper() == "W" for row in rows for cell in row[start:]) else None


def read_ercs(sheet: Sheet, start: int) -> Data:
    header, rows, labels = sheet.cells(0), [], list[str | tuple[str, ...]]()
    for row in range(1, len(sheet.rows)):
        cells = sheet.cells(row)
        if len(cells) > len(header):
            raise sheet.error(row, f"'{cells[-1]}' is in a column that no constraint heads.")
        for name, cell in zip(header[start:], cells[start:], strict=False):
            if cell.upper() not in _MARKS:
                raise sheet.error(row, f"'{cell}' under {name} is not W, L, e or blank.")
        rows.append((cells + [""] * (len(header) - len(cells)))[start:])
        words = (cells + [""] * start)[:start]
        named = [name.lower() for name in header[:start]] == ["input", "winner", "loser"]
        labels.append(tuple(words) if named else " ".join(filter(None, words)) or f"ERC {row}")
    try:
        return Data.from_ercs(header[start:], rows, labels, sheet.source)
    except InputError as error:
        raise InputError(f"{sheet.source}: {error}") from None

"""The cells of an Excel workbook."""

import io
import re
import zipfile
from typing import Any

from otjax.errors import InputError, at_line

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")


def is_workbook(raw: bytes) -> bool:
    return raw.startswith(_SIGNATURES)


def first_table(raw: bytes, source: str) -> list[list[Any]]:
    """The first sheet with three columns, or else the first with anything on it."""
    from python_calamine import CalamineError, CalamineWorkbook

    chosen: tuple[str, Any] | None = None
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if grid and len(grid[0]) >= 3:
                chosen = name, grid
                break
            chosen = chosen or ((name, grid) if grid else None)
    except CalamineError as error:
        raise InputError(f"{source} cannot be read as a spreadsheet: {error}.") from None
    if chosen is None:
        raise InputError(f"{source} has no sheet with a table on it.")
    _refuse_uncomputed(raw, chosen[0], source)
    return chosen[1]


def cell_text(cell: object) -> str:
    """An error stays as it shows."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell)
    return str(getattr(cell, "value", cell))


def _refuse_uncomputed(raw: bytes, name: str, source: str) -> None:
    """A program that writes formulas leaves their values out, or puts 0 for every one."""
    if not zipfile.is_zipfile(io.BytesIO(raw)):
        return
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        parts = [
            name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/.*\.xml", name)
        ]
        if not any(_FORMULA.search(archive.read(part)) for part in parts):
            return
        stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    from openpyxl import load_workbook

    written, stored = (
        load_workbook(io.BytesIO(raw), data_only=values, keep_links=False)[name]
        for values in (False, True)
    )
    cells = [stored[cell.coordinate] for row in written for cell in row if cell.data_type == "f"]
    stale = stale and not any(cell.value for cell in cells)
    for cell in cells:
        if cell.data_type == "n" and (cell.value is None or stale):
            raise at_line(
                source,
                cell.row,
                f"the formula in {cell.coordinate} has no stored value. Open the workbook in a "
                "spreadsheet program, have it recalculate, and save it.",
            )

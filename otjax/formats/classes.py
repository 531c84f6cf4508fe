"""A file that classes each constraint as markedness (M) or faithfulness (F)."""

from pathlib import Path

from otjax.data.labelled import Tableaux
from otjax.errors import InputError
from otjax.formats.sheets import read_sheet

_FAITHFUL = {
    **dict.fromkeys(["f", "faith", "faithfulness"], True),
    **dict.fromkeys(["m", "mark", "markedness"], False),
}


def read_faithfulness(path: Path, tableaux: Tableaux) -> list[str]:
    """The faithfulness constraints. Rows for constraints that the tableaux lack are passed over."""
    sheet, classes = read_sheet(path), dict[str, bool]()
    for row in range(len(sheet.rows)):
        name, kind, *_ = *sheet.cells(row), ""
        for constraint in tableaux.matching(name):
            if kind.lower() not in _FAITHFUL:
                raise sheet.error(row, f"expected F or M after {name}.")
            if classes.setdefault(constraint, _FAITHFUL[kind.lower()]) != _FAITHFUL[kind.lower()]:
                raise sheet.error(row, f"{constraint} is listed as both F and M.")
    if absent := [name for name in tableaux.constraints if name not in classes]:
        raise InputError(f"{path} has no row for the constraint {absent[0]}. Add one, with F or M.")
    return [name for name, faithful in classes.items() if faithful]

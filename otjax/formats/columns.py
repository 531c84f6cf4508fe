"""Tableaux laid out as a table: where the headings and the candidates stand in a sheet."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from otjax.data.assembly import assemble
from otjax.data.data import Data
from otjax.data.labelled import check_size
from otjax.data.roles import Declared, Roles, assign_roles, find, heads_frequencies
from otjax.data.table import Table
from otjax.errors import InputError
from otjax.files import unguarded
from otjax.formats.numbers import is_number, read_numbers
from otjax.formats.sheets import Sheet

# How far down a header may stand, below titles and notes.
_HEADER_ROWS = 50
_POSITIONS = {"input": 0, "candidate": 1, "frequency": 2}
_WEIGHT_LABELS = {"", "w", "w:", "weight", "weight:", "weights", "weights:"}
# OT-Help's settings follow this line.
_END, _TRAILER_ROWS = "[end of tableaux]", 1000


@dataclasses.dataclass
class SheetTable(Table):
    """The `rows` of a sheet that hold candidates, below the row `header`."""

    sheet: Sheet
    header: int
    rows: Sequence[int]
    headings: Sequence[str]
    abbreviations: Sequence[str]
    weights: Mapping[int, float] = dataclasses.field(default_factory=dict)

    def labels(self, column: int) -> list[str]:
        rows = map(self.sheet.rows.__getitem__, self.rows)
        cells = [row[column] if column < len(row) else "" for row in rows]
        labels = {cell: unguarded(cell.strip()) for cell in set(cells)}
        return list(map(labels.__getitem__, cells))

    def numbers(self, columns: Sequence[int], advice: str = "") -> np.ndarray:
        names = [self.headings[at] or "frequency" for at in columns]
        return read_numbers(self.sheet, self.rows, columns, names, advice)

    def error(self, row: int | None, cause: str) -> InputError:
        return self.sheet.error(self.header if row is None else self.rows[row], cause)


def read_table(sheet: Sheet, declared: Declared) -> Data:
    table, placed = _table(sheet)
    if not table.rows:
        raise sheet.error(-1, "the file names constraints, but has no candidates below them.")
    roles = assign_roles(table, declared, placed)
    check_size(len(table.rows), len(roles.constraints), f"{sheet.source}: ")
    _refuse_stray_columns(table, roles)
    if "hidden" in roles.single and "frequency" in roles.single:
        table = _unnested(table, roles)
    return Data(*assemble(table, roles), sheet.source)


def _table(sheet: Sheet) -> tuple[SheetTable, dict[str, int]]:
    """The table, and the roles that its columns have by their positions."""
    header, placed = _header(sheet)
    headings = [" ".join(cell.split("\n")) for cell in sheet.cells(header)]
    everywhere = range(len(headings))
    labels = [placed.get(role, find(role, headings, everywhere)) for role in _POSITIONS]

    def cells(row: int) -> list[str]:
        return (sheet.cells(row) + [""] * len(headings))[: len(headings)]

    def weights_in(row: int) -> dict[int, float]:
        """A row of nothing but numbers under or over the constraints holds their weights."""
        filled = [at for at, cell in enumerate(cells(row)) if is_number(cell)]
        words = [cell.lower() for cell in cells(row) if cell and not is_number(cell)]
        if not filled or {*labels} & {*filled} or len(words) > 1 or {*words} - _WEIGHT_LABELS:
            return {}
        numbers = read_numbers(sheet, [row], filled, ["the weights"] * len(filled))[0]
        return dict(zip(filled, numbers.tolist(), strict=True))

    weights, abbreviations = weights_in(header - 1) if header else {}, headings
    first = header + 1
    for row in range(first, min(first + 2, len(sheet.rows))):
        unlabelled = all(cells(row)[at] in ("", headings[at]) for at in labels if at is not None)
        found = weights_in(row)
        numbered = list(found.values()) == list(range(1, len(headings) - len(placed) + 1))
        if found and not (numbered and unlabelled):
            weights = found
        elif unlabelled and abbreviations is headings:
            abbreviations = [
                short or name for short, name in zip(cells(row), headings, strict=True)
            ]
        else:
            break
        first += 1
    rows = range(first, len(sheet.rows))
    end = next(
        (row for row in rows[-_TRAILER_ROWS:] if sheet.cells(row)[0].lower() == _END), rows.stop
    )
    return SheetTable(sheet, header, range(first, end), headings, abbreviations, weights), placed


def _header(sheet: Sheet) -> tuple[int, dict[str, int]]:
    """The row of headings, and the roles that go by position where no heading gives them."""
    top = [sheet.cells(row) for row in range(min(_HEADER_ROWS, len(sheet.rows)))]

    def has_labels(cells: list[str]) -> bool:
        return all(
            find(role, cells, range(len(cells))) is not None for role in ("input", "candidate")
        )

    def is_weights(row: int) -> bool:
        """Numbers head the constraints only if no names follow."""
        below = top[row + 1] if row + 1 < len(top) else []
        numbers = all(is_number(cell) or cell.lower() in _WEIGHT_LABELS for cell in top[row])
        named = len(below) > 3 and not any(map(is_number, below[2:]))
        return numbers and (has_labels(below) or named and (not any(below[:2]) or bool(below[2])))

    def is_data(cells: list[str]) -> bool:
        return len(cells) > 2 and is_number(cells[2])

    rows = [row for row in range(len(top)) if not is_weights(row)]
    for row in rows:
        cells = top[row]
        if has_labels(cells):
            unheaded = len(cells) > 3 and not cells[2] and has_labels(cells[:2])
            return row, {"frequency": 2} if unheaded else {}
        if (start := next(at for at, cell in enumerate(cells) if cell)) >= 3:
            # The table need not start in the first column.
            below = (cells for cells in top[row + 1 :] if any(cells[:start]))
            margin = next(at for at, cell in enumerate(next(below, ["x"])) if cell)
            if start - margin >= 3:
                return row, {role: margin + at for role, at in _POSITIONS.items()}
        if is_data(cells):
            break
    # The first three columns may have headings that we do not know, or a title.
    for row in itertools.takewhile(lambda row: not is_data(top[row]), rows):
        cells = top[row]
        if len(cells) > 3 and not any(map(is_number, cells[3:])) and (cells[2] or not cells[1]):
            if cells[2] and not heads_frequencies(cells[2]):
                raise sheet.error(
                    row,
                    f"the third column is for frequencies, but is headed '{cells[2]}'. Head it "
                    "'frequency', or head the first two 'input' and 'output'.",
                )
            return row, _POSITIONS
    raise sheet.error(
        0,
        "expected constraint names from the fourth column on, above rows of input, candidate, "
        "frequency and violations, separated by tabs, commas or semicolons.",
    )


def _refuse_stray_columns(table: SheetTable, roles: Roles) -> None:
    first, width = min(roles.single.values()), len(table.headings)
    for at in roles.constraints:
        if at < first < roles.constraints[-1] and at not in roles.certain:
            raise table.error(
                None,
                f"'{table.headings[at]}' stands before the inputs, away from the constraints. Name "
                "it in --covariates, --ignore or --as-constraints.",
            )
    start = min([first, *roles.constraints])
    gaps = [at for at in range(start, width) if not table.headings[at]]
    gaps = [at for at in gaps if at not in roles.single.values()]
    for row in table.rows:
        cells = table.sheet.rows[row]
        for at in (*gaps, *range(width, len(cells))) if gaps or len(cells) > width else ():
            if at < len(cells) and cells[at].strip():
                cause = f"'{cells[at].strip()}' is in column {at + 1}, which no constraint heads."
                raise table.sheet.error(row, cause)


def _unnested(table: SheetTable, roles: Roles) -> SheetTable:
    """Prickett's rows, where inputs and overt forms stand alone above what belongs to them."""
    places = [roles.single[role] for role in (*_POSITIONS, "hidden")]
    inputs, overts, frequencies, parses = map(table.labels, places)
    if overts[0] or parses[0]:
        return table
    sheet, flat, kept = table.sheet, list(table.sheet.rows), []
    input, overt, frequency, childless = "", "", "", None
    for at, row in enumerate(table.rows):
        if childless is not None and (inputs[at] or overts[at] and overt):
            break
        if inputs[at]:
            input, overt, childless = inputs[at], "", at
        if overts[at]:
            overt, frequency, childless = overts[at], frequencies[at], at
        cells = sheet.rows[row] + [""] * (len(table.headings) - len(sheet.rows[row]))
        if parses[at] or any(cells[column].strip() for column in roles.constraints):
            for place, cell in zip(places, (input, overt, frequency), strict=False):
                cells[place] = cell
            flat[row], input, childless = cells, "", None
            kept.append(row)
    if childless is not None:
        raise table.error(childless, "no parse with violations follows this row.")
    return dataclasses.replace(table, sheet=dataclasses.replace(sheet, rows=flat), rows=kept)

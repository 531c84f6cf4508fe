"""Tableaux laid out as a table: OTSoft, maxent.ot, HGR, and Prickett's nested rows."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from otjax.errors import InputError, warn
from otjax.formats.distributions import canonical
from otjax.formats.files import unguarded
from otjax.formats.numbers import HAND, is_number, read_numbers
from otjax.formats.sheets import Sheet
from otjax.tableaux.data import Data
from otjax.tableaux.labelled import Tableaux, check_size

_ROLES = {
    **dict.fromkeys(["input", "inputs", "ur"], "input"),
    **dict.fromkeys(["output", "outputs", "candidate", "candidates", "sr"], "output"),
    **dict.fromkeys(["frequency", "freq", "count", "probability", "p"], "frequency"),
    **dict.fromkeys(["hidden", "hr"], "hidden"),
    "overt": "overt",
}
_NOTES = {"note", "notes", "comment", "comments", "remark", "remarks", "gloss"}
_FREQUENCY = re.compile(r"freq|count|token|prob|obs|winner|^[np%#]$")
# How far down a header may stand, below titles and notes.
_HEADER_ROWS = 50


@dataclass(frozen=True)
class Layout:
    """Which column holds what, and the first row of candidates. `gaps` have no heading."""

    roles: dict[str, int]
    columns: list[int]
    names: list[str]
    abbreviations: list[str]
    first_row: int
    width: int
    gaps: list[int]


def read_table(sheet: Sheet) -> Data:
    layout = _layout(sheet)
    rows: Sequence[int] = range(layout.first_row, len(sheet.rows))
    if not rows:
        raise sheet.error(-1, "the file names constraints, but has no candidates below them.")
    check_size(len(rows), len(layout.names), f"{sheet.source}: ")
    _refuse_unnamed_columns(sheet, layout)
    labels = {role: _column(sheet, rows, at) for role, at in layout.roles.items()}
    if not labels["input"][0]:
        raise sheet.error(rows[0], "the first candidate has no input.")
    numbers = read_numbers(
        sheet, rows, [layout.roles["frequency"], *layout.columns], ["frequency", *layout.names]
    )
    for at in np.flatnonzero(numbers[:, 0] < 0)[:1]:
        raise sheet.error(rows[at], f"the frequency {numbers[at, 0]:g} is negative.")
    if numbers[:, 1:].max() <= 0 and numbers[:, 1:].min() < 0:
        raise sheet.error(
            rows[int(np.argmax(numbers[:, 1:].min(axis=1) < 0))],
            "all violations are negative. otjax counts them as positive: remove the minus signs.",
        )
    if "hidden" in labels and not labels["output"][0] and not labels["hidden"][0]:
        rows, labels, numbers = _unnested(sheet, rows, labels, numbers)
    if "" in labels["output"]:
        raise sheet.error(
            rows[labels["output"].index("")],
            "this row has no candidate. Are its cells separated like those of the other rows?",
        )
    labels["input"] = _continued(sheet, rows, labels["input"])
    for at in [at for at, label in enumerate(labels["output"]) if label.startswith(HAND)]:
        labels["output"][at] = labels["output"][at].removeprefix(HAND).strip() or HAND
        numbers[at, 0] = numbers[at, 0] or 1
    overts = _or_else(labels.get("overt"), labels["output"])
    outputs = _or_else(labels.get("hidden"), labels["output"])
    try:
        data = Data.from_arrays(
            layout.names, labels["input"], outputs, numbers[:, 0], numbers[:, 1:], overts,
            layout.abbreviations, sheet.source,
        )  # fmt: skip
    except InputError as error:
        raise InputError(f"{sheet.source}: {error}") from None
    if "hidden" in labels:
        frequencies = _taken_once(sheet, rows, data.tableaux, numbers[:, 0])
        return Data(data.tableaux, frequencies, sheet.source)
    return data


def _layout(sheet: Sheet) -> Layout:
    row, roles = _header(sheet)
    header, first = sheet.cells(row), min(roles.values())
    others = [at for at in range(len(header)) if at not in roles.values()]
    columns = [at for at in others if header[at] and header[at].lower() not in _NOTES]
    if columns and columns[-1] > first:
        for at in (at for at in columns if at < first):
            raise sheet.error(
                row,
                f"'{header[at]}' stands before the inputs. Remove that column, or move it among "
                "the constraints.",
            )
    gaps = [at for at in others if not header[at] and at > min([first, *columns])]
    names = [" ".join(header[at].split("\n")) for at in columns]
    if not names:
        raise sheet.error(row, "no constraints are named after the frequency column.")
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise sheet.error(row, f"two constraints are named '{name}'. Give each its own name.")
        seen.add(name)
    second = sheet.cells(row + 1) if row + 1 < len(sheet.rows) else []
    labels = [(second[at], header[at]) for at in roles.values() if at < len(second)]
    if not second or any(below not in ("", above) for below, above in labels):
        return Layout(roles, columns, names, names, row + 1, len(header), gaps)
    short = [second[at] if at < len(second) else "" for at in columns]
    return Layout(roles, columns, names, _or_else(short, names), row + 2, len(header), gaps)


def _header(sheet: Sheet) -> tuple[int, dict[str, int]]:
    """The header's row, and the columns before the constraints."""
    top = [sheet.cells(row) for row in range(min(_HEADER_ROWS, len(sheet.rows)))]
    plain = {"input": 0, "output": 1, "frequency": 2}
    for row, cells in enumerate(top):
        start = next(at for at, cell in enumerate(cells) if cell)
        roles: dict[str, int] = {}
        named = next((at for at, cell in enumerate(cells) if cell.lower() in _ROLES), start)
        for at in range(named, len(cells)):
            if roles.setdefault(_ROLES.get(cells[at].lower(), ""), at) != at or "" in roles:
                break
        roles.pop("", None)
        if roles.keys() >= plain.keys():
            return row, roles
        if start >= 3:
            # The table need not start in the first column.
            below = (own for own in top[row + 1 :] if any(own[:start]))
            margin = next(at for at, cell in enumerate(next(below, ["x"])) if cell)
            if start - margin >= 3:
                return row, {role: margin + at for role, at in plain.items()}
        if len(cells) > 2 and is_number(cells[2]):
            break
    # The first three columns may have headings that we do not know, or a title.
    for row, cells in enumerate(top):
        if len(cells) > 2 and is_number(cells[2]):
            break
        if len(cells) > 3 and not any(map(is_number, cells[3:])) and (cells[2] or not cells[1]):
            if cells[2] and not _FREQUENCY.search(cells[2].lower()):
                raise sheet.error(
                    row,
                    f"the third column is for frequencies, but is headed '{cells[2]}'. Add a "
                    "column of frequencies, or head this one 'frequency'.",
                )
            return row, plain
    raise sheet.error(
        0,
        "expected constraint names from the fourth column on, above rows of input, candidate, "
        "frequency and violations, separated by tabs, commas or semicolons.",
    )


def _refuse_unnamed_columns(sheet: Sheet, layout: Layout) -> None:
    gaps, end = layout.gaps, layout.width
    for row in range(layout.first_row, len(sheet.rows)):
        cells = sheet.rows[row]
        if gaps or len(cells) > end:
            for at in (*gaps, *range(end, len(cells))):
                if at < len(cells) and cells[at].strip():
                    cause = (
                        f"'{cells[at].strip()}' is in column {at + 1}, which no constraint heads."
                    )
                    raise sheet.error(row, cause)


def _column(sheet: Sheet, rows: Sequence[int], at: int) -> list[str]:
    return [unguarded(row[at].strip()) if at < len(row) else "" for row in sheet.rows[rows[0] :]]


def _continued(sheet: Sheet, rows: Sequence[int], inputs: list[str]) -> list[str]:
    """A repeated input continues its tableau, however its accents were typed."""
    spellings: dict[str, str] = {}
    same = {label: spellings.setdefault(canonical(label), label) for label in dict.fromkeys(inputs)}
    inputs = [same[label] for label in inputs]
    if "" not in same:
        for at in range(len(inputs)):
            near = inputs[max(at - 1, 0) : at] + inputs[at + 1 : at + 2]
            if inputs[at] not in near and _loosely(inputs[at]) in map(_loosely, near):
                warn(
                    f"{sheet.source}, line {sheet.lines[rows[at]]}: '{inputs[at]}' makes a tableau "
                    "of one candidate. Is it a slip for the input next to it?"
                )
                break
    return inputs


def _loosely(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().strip(".,; ")


def _or_else(labels: list[str] | None, others: list[str]) -> list[str]:
    return others if labels is None else [a or b for a, b in zip(labels, others, strict=True)]


def _unnested(
    sheet: Sheet, rows: Sequence[int], labels: dict[str, list[str]], numbers: np.ndarray
) -> tuple[list[int], dict[str, list[str]], np.ndarray]:
    """Prickett's rows, where inputs and overt forms stand alone above what belongs to them."""
    kept, inputs, overts, frequencies = [], [], [], []
    input, overt, frequency, childless = "", "", 0.0, None
    for at, row in enumerate(rows):
        if childless is not None and (labels["input"][at] or labels["output"][at] and overt):
            raise sheet.error(childless, "no parse with violations follows this row.")
        if labels["input"][at]:
            input, overt, childless = labels["input"][at], "", row
        if labels["output"][at]:
            overt, frequency, childless = labels["output"][at], numbers[at, 0], row
        if labels["hidden"][at] or numbers[at, 1:].any():
            kept.append(at)
            inputs.append(input)
            overts.append(overt)
            frequencies.append(frequency)
            input, childless = "", None
    if childless is not None:
        raise sheet.error(childless, "no parse with violations follows this row.")
    flat = {"input": inputs, "output": overts, "hidden": [labels["hidden"][at] for at in kept]}
    return [rows[at] for at in kept], flat, np.column_stack([frequencies, numbers[kept, 1:]])


def _taken_once(
    sheet: Sheet, rows: Sequence[int], tableaux: Tableaux, given: np.ndarray
) -> np.ndarray:
    """With a hidden column, each parse repeats the frequency of its overt form, or has none."""
    most = np.zeros(len(tableaux.forms))
    np.maximum.at(most, tableaux.candidate_form, given)
    for at in np.flatnonzero((given > 0) & (given != most[tableaux.candidate_form]))[:1]:
        form = tableaux.candidate_form[at]
        raise sheet.error(
            rows[at],
            f"the parses of {tableaux.describe_form(form)} give it different frequencies, "
            f"{given[at]:g} and {most[form]:g}.",
        )
    return most

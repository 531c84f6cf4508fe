"""Frequencies that are kept apart from the tableaux, and joining the two by label."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from otjax.data.labelled import Tableaux, canonical
from otjax.data.roles import find, heads_frequencies
from otjax.errors import InputError, at_line
from otjax.formats.numbers import is_number, read_numbers
from otjax.formats.praat_text import PraatObject
from otjax.formats.sheets import Sheet

_SUITE_PAIR = re.compile(r'\s*"[^"]*"\s+"([^"]*)"\s+(\S+)\s+(\d+(?:\s*,\s*\d+)*)\s+(\S.*?)\s*')
_SUITE_COUNT = re.compile(r"^\s*(\d+)\s+pairs\b", re.MULTILINE)


class Pair(NamedTuple):
    """`input` is None where a file lists overt forms alone. Only the Suite lists `morphemes`."""

    input: str | None
    overt: str
    frequency: float
    morphemes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Distribution:
    """`error(i, cause)` blames the line of pair i."""

    source: str
    pairs: list[Pair]
    error: Callable[[int, str], InputError]

    def __post_init__(self) -> None:
        for index, pair in enumerate(self.pairs):
            if pair.frequency < 0:
                raise self.error(index, f"the frequency {pair.frequency:g} is negative.")

    def frequencies(self, tableaux: Tableaux) -> np.ndarray:
        """The frequency of each form of the tableaux."""
        inputs = [canonical(label) for label in tableaux.inputs]
        forms: dict[tuple[str | None, str], list[int]] = {}
        for (input, overt), form in tableaux.forms.items():
            forms.setdefault((inputs[input], canonical(overt)), []).append(form)
            forms.setdefault((None, canonical(overt)), []).append(form)
        counts = np.zeros(len(tableaux.forms))
        for index, (label, overt, frequency, _) in enumerate(self.pairs):
            found = forms.get((label and canonical(label), canonical(overt)), [])
            if len(found) == 1:
                counts[found[0]] += frequency
            elif found:
                raise self.error(index, f"'{overt}' could belong to {len(found)} of the tableaux.")
            elif label is not None and canonical(label) not in inputs:
                raise self.error(index, f"no tableau has the input '{label}'.")
            else:
                whose = "" if label is None else f" of '{label}'"
                raise self.error(index, f"no candidate{whose} has the observed form '{overt}'.")
        return counts


def is_suite_distribution(text: str) -> bool:
    """It calls itself a PairDistribution, but has five fields on a line."""
    lines = (line[:1000] for line in text[:20_000].split("\n"))
    return "PairDistribution" in text[:200] and any(map(_SUITE_PAIR.fullmatch, lines))


def read_suite_distribution(text: str, source: str) -> Distribution:
    declared = _SUITE_COUNT.search(text)
    if not declared:
        raise at_line(source, 1, "expected a line such as '62 pairs' before the pairs.")
    count_line = text.count("\n", 0, declared.end()) + 1
    pairs, lines = [], []
    for number, line in enumerate(text.split("\n")[count_line:], count_line + 1):
        if not line.lstrip().startswith('"'):
            continue
        if not (fields := _SUITE_PAIR.fullmatch(line)):
            raise at_line(
                source, number, 'expected "anything" "output" frequency identifier input.'
            )
        overt, frequency, morphemes, input = fields.groups()
        if "," in frequency or not is_number(frequency):
            raise at_line(source, number, f"the frequency '{frequency}' is not a number.")
        parts = tuple(re.findall(r"\d+", morphemes))
        pairs.append(
            Pair(input.removeprefix('"').removesuffix('"'), overt, float(frequency), parts)
        )
        lines.append(number)
    if int(declared[1]) != len(pairs):
        cause = f"the file declares {declared[1]} pairs, but holds {len(pairs)}."
        raise at_line(source, count_line, cause)
    return Distribution(source, pairs, lambda index, cause: at_line(source, lines[index], cause))


def read_praat_distribution(table: PraatObject) -> Distribution:
    head, *records = table.records
    declared = (table.numbers(head) or [0])[0]
    if table.kind == "PairDistribution":
        table.check_count(head, declared, len(records) // 2, "pairs")
        inputs: list[str | None] = [record.label for record in records[::2]]
        rows = records[1::2]
        if len(inputs) > len(rows):
            raise table.error(records[-1], "this input has no output.")
    else:
        if declared != 1 or not records:
            raise table.error(head, f"otjax reads Distributions with one column, not {declared:g}.")
        label, *rows = records
        table.check_count(label, (table.numbers(label) or [0])[0], len(rows), "rows")
        inputs = [None] * len(rows)
    pairs = []
    for input, row in zip(inputs, rows, strict=True):
        if len(weights := table.numbers(row)) != 1:
            raise table.error(row, f"'{row.label[:40]}' needs one weight, and has {len(weights)}.")
        pairs.append(Pair(input, row.label, weights[0]))
    return Distribution(table.source, pairs, lambda index, cause: table.error(rows[index], cause))


def read_table_distribution(sheet: Sheet) -> Distribution:
    """Rows of an overt form, perhaps after its input and before its frequency, which is else 1."""
    first, columns = _distribution_columns(sheet)
    rows, width = range(first, len(sheet.rows)), max(columns.values()) + 1
    if not rows:
        raise sheet.error(0, "no forms follow the header.")
    counts = np.ones(len(rows))
    if "frequency" in columns:
        counts = read_numbers(sheet, rows, [columns["frequency"]], ["frequency"])[:, 0]
    pairs, input = [], "" if "input" in columns else None
    for row, count in zip(rows, counts.tolist(), strict=True):
        cells = sheet.cells(row) + [""] * width
        if not cells[columns["candidate"]] or any(cells[max(width, first * len(sheet.cells(0))) :]):
            raise sheet.error(row, "expected a form, perhaps with its input and its frequency.")
        if input is not None:
            input = cells[columns["input"]] or input
        pairs.append(Pair(input, cells[columns["candidate"]], count))
    return Distribution(sheet.source, pairs, lambda index, cause: sheet.error(rows[index], cause))


def _distribution_columns(sheet: Sheet) -> tuple[int, dict[str, int]]:
    """The first row of data, and the column of each role."""
    top = sheet.cells(0)
    found = {role: find(role, top, range(len(top))) for role in ("input", "frequency")}
    found["candidate"] = find("overt", top, range(len(top)))
    if found["candidate"] is None:
        found["candidate"] = find("candidate", top, range(len(top)))
    named = {role: at for role, at in found.items() if at is not None}
    if "candidate" in named and ("frequency" in named or len(named) == len(top)):
        return 1, named
    if (width := max(len(sheet.cells(row)) for row in range(len(sheet.rows)))) > 2:
        headed = len(top) > 2 and (top[2].isalpha() or heads_frequencies(top[2]))
        return int(headed), {"input": 0, "candidate": 1, "frequency": 2}
    if width == 2 and is_number(sheet.cells(-1)[-1]):
        return int(not is_number(top[-1])), {"candidate": 0, "frequency": 1}
    return 0, {"input": 0, "candidate": 1} if width == 2 else {"candidate": 0}

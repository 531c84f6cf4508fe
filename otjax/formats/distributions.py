"""Frequencies that are kept apart from the tableaux, and joining the two by label."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from otjax.errors import InputError, at_line
from otjax.formats.numbers import is_number, read_numbers
from otjax.formats.praat_text import PraatObject
from otjax.formats.sheets import Sheet
from otjax.tableaux.labelled import Tableaux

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


def canonical(label: str) -> str:
    """The same for labels that look the same, however their accents were typed."""
    return unicodedata.normalize("NFC", label.replace("\N{NO-BREAK SPACE}", " ").strip())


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
    """Rows of input, output and frequency, perhaps below a header."""
    first = sheet.cells(0)
    rows = range(int(len(first) > 2 and first[2].isalpha()), len(sheet.rows))
    for row in rows:
        if len(sheet.cells(row)) not in (2, 3):
            raise sheet.error(row, "expected an input, an output and a frequency.")
    if not rows:
        raise sheet.error(0, "no frequencies follow the header.")
    pairs, input = [], ""
    for row, (frequency,) in zip(rows, read_numbers(sheet, rows, [2], ["frequency"]), strict=True):
        input = sheet.cells(row)[0] or input
        pairs.append(Pair(input, sheet.cells(row)[1], frequency))
    return Distribution(sheet.source, pairs, lambda index, cause: sheet.error(rows[index], cause))

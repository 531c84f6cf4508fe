"""From a table of candidates to tableaux and frequencies, for files, frames and arrays alike."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from otjax.data.doubts import WINS, check_counts, true_constraints
from otjax.data.grouping import tableau_starts
from otjax.data.labelled import HAND, MAX_VIOLATIONS, Tableaux, canonical
from otjax.data.roles import Roles
from otjax.data.table import Table
from otjax.errors import warn

_NOT_A_CONSTRAINT = " If the column is no constraint, name it in --covariates or --ignore."
_LOSES = {"", "n", "no", "false"}


def assemble(table: Table, roles: Roles) -> tuple[Tableaux, np.ndarray]:
    """The tableaux, and the frequency of each of their overt forms."""
    labels = {
        role: table.labels(at)
        for role, at in roles.single.items()
        if role in ("input", "candidate", "overt", "hidden")
    }
    _check_names(table, roles.constraints)
    if not labels["input"][0]:
        raise table.error(0, "the first candidate has no input.")
    if "" in labels["candidate"]:
        raise table.error(
            labels["candidate"].index(""),
            "this row has no candidate. Are its cells separated like those of the other rows?",
        )
    counts = _counts(table, roles, labels["candidate"])
    violations = table.numbers(roles.constraints, _NOT_A_CONSTRAINT)
    overts = _or_else(labels.get("overt"), labels["candidate"])
    outputs = _or_else(labels.get("hidden"), labels["candidate"])
    inputs = _spelled_alike(table, labels["input"])
    covariates = {table.headings[at]: table.labels(at) for at in roles.covariates}
    candidates: Sequence = outputs if outputs is overts else list(zip(outputs, overts, strict=True))
    starts = tableau_starts(inputs, list(covariates.values()), candidates, counts, table.error)

    def made(columns: Sequence[int], cells: np.ndarray) -> Tableaux:
        return Tableaux(
            [table.headings[at] for at in columns],
            [inputs[start] for start in starts],
            np.diff([*starts, len(inputs)]),
            outputs,
            cells,
            overts,
            [table.abbreviations[at] for at in columns],
            {table.headings[at]: _covariate(table, at, starts) for at in roles.covariates},
        )

    # A column of exponentials may be past the limit, which holds only if it stays.
    huge = np.abs(violations).max(axis=0) > MAX_VIOLATIONS
    tableaux = made(roles.constraints, violations.clip(-MAX_VIOLATIONS, MAX_VIOLATIONS))
    kept = true_constraints(table, roles, tableaux, counts)
    check_counts(table, roles, tableaux, counts)
    columns = [at for at, keep in zip(roles.constraints, kept, strict=True) if keep]
    _check_names(table, columns)
    for k in np.flatnonzero(huge & kept)[:1]:
        raise table.error(
            int(np.abs(violations[:, k]).argmax()),
            f"{tableaux.constraints[k]} has more violations than the limit of {MAX_VIOLATIONS:,}.",
        )
    if not kept.all():
        tableaux = made(columns, violations[:, kept])
    if tableaux.violations.max() <= 0 > tableaux.violations.min() and not roles.certain:
        raise table.error(
            int(np.argmax(tableaux.violations.min(axis=1) < 0)),
            "all violations are negative. otjax counts them as positive: remove the minus signs.",
        )
    if "hidden" in labels:
        frequencies = _taken_once(table, tableaux, counts)
    else:
        frequencies = np.bincount(tableaux.candidate_form, counts)
    if (at := roles.single.get("tableau frequency")) is not None:
        frequencies = _times_the_tableau_s(table, at, tableaux, frequencies)
    return tableaux, frequencies


def _check_names(table: Table, columns: Sequence[int]) -> None:
    if not columns:
        raise table.error(
            None,
            "no column holds violations. If this is a table of results, open the tableaux that "
            "it came from; if one of these columns is a constraint, name it in --as-constraints.",
        )
    seen: set[str] = set()
    for name in (table.headings[at] for at in columns):
        if name in seen:
            raise table.error(None, f"two constraints are named '{name}'. Give each its own name.")
        seen.add(name)


def _counts(table: Table, roles: Roles, candidates: list[str]) -> np.ndarray:
    """Each row's frequency. A hand before a candidate is taken off it, and stands for one token."""
    counts = np.zeros(len(candidates))
    if (at := roles.single.get("frequency")) is not None:
        cells = table.labels(at)
        marks = {cell: cell.lower() for cell in set(cells)}
        if not set(marks.values()) <= WINS | _LOSES:
            counts = table.numbers([at])[:, 0]
        if wins := {cell for cell, mark in marks.items() if mark in WINS}:
            counts[[cell in wins for cell in cells]] = 1
    for row in np.flatnonzero(counts < 0)[:1]:
        raise table.error(row, f"the frequency {counts[row]:g} is negative.")
    for row in [row for row, label in enumerate(candidates) if label.startswith(HAND)]:
        candidates[row] = candidates[row].removeprefix(HAND).strip() or HAND
        counts[row] = counts[row] or 1
    return counts


def _or_else(labels: list[str] | None, others: list[str]) -> list[str]:
    return others if labels is None else [a or b for a, b in zip(labels, others, strict=True)]


def _spelled_alike(table: Table, inputs: list[str]) -> list[str]:
    """A repeated input continues its tableau, however its accents were typed."""

    def loosely(label: str) -> str:
        return unicodedata.normalize("NFKC", label).casefold().strip(".,; ")

    spellings: dict[str, str] = {}
    same = {label: spellings.setdefault(canonical(label), label) for label in dict.fromkeys(inputs)}
    inputs = [same[label] for label in inputs]
    for row in range(len(inputs) if "" not in same else 0):
        near = inputs[max(row - 1, 0) : row] + inputs[row + 1 : row + 2]
        if inputs[row] not in near and loosely(inputs[row]) in map(loosely, near):
            cause = (
                f"'{inputs[row]}' makes a tableau of one candidate. Is it a slip for the input "
                "next to it?"
            )
            warn(str(table.error(row, cause)))
            break
    return inputs


def _covariate(table: Table, column: int, starts: list[int]) -> Sequence:
    """A value for each tableau: numbers if all are, and otherwise labels."""
    labels = table.labels(column)
    for start in (start for start in starts if not labels[start]):
        raise table.error(
            start,
            f"this tableau has no value under {table.headings[column]}. Give every tableau its "
            "own, even where it repeats the one above.",
        )
    values = [labels[start] for start in starts]
    if "NA" not in values and table.is_numeric(column):
        numbers = table.numbers([column])[starts, 0].tolist()
        # Labels such as 1.1 and 1.10 would become one number.
        if len(set(numbers)) == len(set(values)):
            return numbers
    return values


def _taken_once(table: Table, tableaux: Tableaux, given: np.ndarray) -> np.ndarray:
    """With a hidden column, each parse repeats the frequency of its overt form, or has none."""
    most = np.zeros(len(tableaux.forms))
    np.maximum.at(most, tableaux.candidate_form, given)
    for row in np.flatnonzero((given > 0) & (given != most[tableaux.candidate_form]))[:1]:
        form = tableaux.candidate_form[row]
        raise table.error(
            row,
            f"the parses of {tableaux.describe_form(form)} give it different frequencies, "
            f"{given[row]:g} and {most[form]:g}.",
        )
    return most


def _times_the_tableau_s(
    table: Table, column: int, tableaux: Tableaux, frequencies: np.ndarray
) -> np.ndarray:
    """Shares of each tableau's frequency, as tokens. Counts that add up to it stay as they are."""
    given, heading = table.numbers([column])[:, 0], table.headings[column]
    totals = given[tableaux.offsets[:-1]]
    differs = (given != 0) & (given != totals[tableaux.candidate_input])
    for row in np.flatnonzero(differs | (given < 0))[:1]:
        raise table.error(row, f"{heading} needs one number, 0 or more, on a tableau's first row.")
    sums = np.bincount(tableaux.form_input, frequencies)
    if np.allclose(sums, totals):
        return frequencies
    for input in np.flatnonzero((sums > 0) & (np.abs(sums - 1) > 0.05))[:1]:
        raise table.error(
            tableaux.offsets[input],
            f"{heading} is the tableau's frequency, so its candidates need shares that sum to 1, "
            f"not {sums[input]:g}. To use their numbers as they are, name {heading} in --ignore.",
        )
    return frequencies * totals[tableaux.form_input]

"""Tableaux that no grammar can tell apart, merged into one."""

import itertools

import numpy as np

from otjax.data.data import Data
from otjax.data.labelled import Tableaux


def pooled(data: Data, by_differences: bool) -> tuple[Data, np.ndarray]:
    """One tableau for each pattern of violations that has tokens, with all that pattern's tokens.

    A pattern may be judged just `by_differences` within it. Their order does not depend on that of
    the data's rows or columns, or on the columns' units.
    The second result has each form's number in the pool, or -1 if its pattern has no tokens.
    """
    tableaux, counts = data.tableaux, data.frequencies[0]
    first_form = tableaux.candidate_form[tableaux.offsets[:-1]]
    place = tableaux.candidate_form - first_form[tableaux.candidate_input]
    cells = data.structure.relative_violations if by_differences else tableaux.violations
    cells = (cells / np.maximum(np.abs(cells).max(axis=0), 1e-300))[:, tableaux.by_name].round(11)
    table = np.column_stack([place, cells + 0.0])
    patterns: dict[bytes, int] = {}
    ranges = enumerate(itertools.pairwise(tableaux.offsets.tolist()))
    like = np.array([patterns.setdefault(table[a:b].tobytes(), input) for input, (a, b) in ranges])
    tokens = np.bincount(like[tableaux.form_input], counts)
    kept = np.array([input for _, input in sorted(patterns.items()) if tokens[input]])
    pool = tableaux.part(kept, np.arange(len(data.constraints)))
    start = np.full(len(like), -1)
    start[kept] = pool.candidate_form[pool.offsets[:-1]]
    starts = start[like[tableaux.form_input]]
    forms = np.where(
        starts < 0, -1, starts + np.arange(len(starts)) - first_form[tableaux.form_input]
    )
    return Data(pool, np.bincount(forms[forms >= 0], counts[forms >= 0], len(pool.forms))), forms


def reduced(data: Data, candidates: np.ndarray, sizes: np.ndarray) -> tuple[Data, np.ndarray]:
    """The marked candidates, with violations in units of `sizes`; and which forms they have."""
    whole, rows = data.tableaux, np.flatnonzero(candidates)
    tableaux = Tableaux(
        whole.constraints,
        whole.inputs,
        np.bincount(whole.candidate_input[rows]),
        [whole.outputs[row] for row in rows],
        (data.structure.relative_violations[rows] / sizes).round(10),
        [whole.overts[row] for row in rows],
    )
    forms = np.array([whole.forms[form] for form in tableaux.forms])
    return Data(tableaux, data.frequencies[0, forms]), forms

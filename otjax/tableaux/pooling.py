"""Tableaux that no grammar can tell apart, merged into one."""

import numpy as np

from otjax.tableaux.data import Data


def pooled(data: Data) -> tuple[Data, np.ndarray]:
    """One tableau for each pattern of violations that has tokens, with all that pattern's tokens.

    The second result has each form's number in the pool, or -1 if its pattern has no tokens.
    """
    tableaux, counts = data.tableaux, data.frequencies[0]
    first_form = tableaux.candidate_form[tableaux.offsets[:-1]]
    place = tableaux.candidate_form - first_form[tableaux.candidate_input]
    table = np.column_stack([place, data.structure.relative_violations + 0.0])
    patterns: dict[bytes, int] = {}
    ranges = enumerate(
        zip(tableaux.offsets[:-1].tolist(), tableaux.offsets[1:].tolist(), strict=True)
    )
    like = np.array([patterns.setdefault(table[a:b].tobytes(), input) for input, (a, b) in ranges])
    kept = np.flatnonzero(np.bincount(like[tableaux.form_input], counts))
    pool = data.part(kept, np.arange(len(data.constraints)))
    start = np.full(len(like), -1)
    start[kept] = pool.tableaux.candidate_form[pool.tableaux.offsets[:-1]]
    starts = start[like[tableaux.form_input]]
    forms = np.where(
        starts < 0, -1, starts + np.arange(len(starts)) - first_form[tableaux.form_input]
    )
    return pool.with_frequencies(
        np.bincount(forms[forms >= 0], counts[forms >= 0], len(pool.tableaux.forms))
    ), forms

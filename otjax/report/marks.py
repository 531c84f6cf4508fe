"""Which candidates win a tableau under strata, and which violations are fatal."""

from typing import NamedTuple

import numpy as np

from otjax.data.labelled import Tableaux
from otjax.data.structure import Structure


class Marks(NamedTuple):
    """What holds however the constraints of each stratum are ordered.

    `wins` marks the candidates that some order lets win, and `sure` says that every order lets the
    same ones win. A loser is out within its first `lasts` columns. `fatal[row]` has the columns
    that can put it out, each with the number of violations that would have been tolerated. It is
    `certain` if every order puts it out in the same column.
    """

    wins: np.ndarray
    sure: bool
    lasts: np.ndarray
    fatal: dict[int, dict[int, float]]
    certain: np.ndarray


def marks_under(table: np.ndarray, sizes: list[int]) -> Marks:
    """For violations in ranking order, and the number of columns in each stratum."""
    count, width = table.shape
    lasts, certain = np.full(count, width), np.zeros(count, bool)
    fatal: dict[int, dict[int, float]] = {}
    # Each order leaves one of these sets of survivors.
    survivors, end = [np.arange(count)], 0
    for size in sizes:
        start, end, outcomes = end, end + size, []
        for rows in survivors:
            cells = table[rows, start:end]
            stays, fewest = _can_win(cells), cells.min(axis=0)
            for row, counts in zip(rows[~stays].tolist(), cells[~stays], strict=True):
                worse = np.flatnonzero(counts > fewest)
                tolerated = np.where(cells[stays] < counts, cells[stays], fewest).max(axis=0)
                fatal[row] = dict(zip((start + worse).tolist(), tolerated[worse], strict=True))
                lasts[row], certain[row] = end, len(worse) == 1 == len(survivors)
            kinds = np.unique(cells[stays], axis=0, return_inverse=True)[1].ravel()
            outcomes += [rows[stays][kinds == kind] for kind in range(kinds.max() + 1)]
        survivors = outcomes
    wins = np.isin(np.arange(count), np.concatenate(survivors))
    if wins.sum() == 1:
        lasts[wins] = lasts[~wins].max(initial=0)
    return Marks(wins, len(survivors) == 1, lasts, fatal, certain)


def _can_win(cells: np.ndarray) -> np.ndarray:
    if (best := (cells == cells.min(axis=0)).all(axis=1)).any():
        return best
    names, labels = (list(map(str, range(length))) for length in cells.shape[::-1])
    structure = Structure(Tableaux(names, [""], [len(cells)], labels, cells))
    return np.array(list(map(structure.can_win, range(len(cells)))))

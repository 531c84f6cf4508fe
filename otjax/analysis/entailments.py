"""What a matrix of ERCs asks of a grammar, beyond strata."""

from collections.abc import Callable

import numpy as np

from otjax.data.clauses import bit_sets, clauses_of, members


def open_clauses(differences: np.ndarray, necessary: np.ndarray) -> list[tuple[int, int]]:
    """The (L, set of Ws) clauses that neither the necessary rankings nor another clause implies."""
    below, above = bit_sets(necessary), bit_sets(necessary.T)
    by_loser: dict[int, set[int]] = {}
    for k, ws in clauses_of(differences):
        if not ws & above[k]:
            by_loser.setdefault(k, set()).add(ws & ~below[k])

    def implied(k: int, ws: int) -> bool:
        others = ((j, clause) for j in (k, *members(above[k])) for clause in by_loser.get(j, ()))
        return any(not other_ws & ~ws and (j, other_ws) != (k, ws) for j, other_ws in others)

    return [(k, ws) for k, sets in by_loser.items() for ws in sorted(sets) if not implied(k, ws)]


def least_weights(differences: np.ndarray) -> list[float] | None:
    """The least HG weights, all at least 1, by which each winner wins by at least 1."""
    from scipy.optimize import linprog

    count, size = differences.shape
    found = linprog(np.ones(size), -differences, -np.ones(count), bounds=(1, None))
    return found.x.round(9).tolist() if found.success else None


def minimal(items: list[int], conflicting: Callable[[list[int]], bool]) -> list[int]:
    """A conflicting part of the items from which none can be left out."""
    size = len(items)
    while size > 1:
        size, at = (min(size, len(items)) + 1) // 2, 0
        while at < len(items):
            if conflicting(rest := items[:at] + items[at + size :]):
                items = rest
            else:
                at += size
    return items

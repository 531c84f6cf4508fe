"""Which rows make one tableau. No reading may depend on which tableaux stand side by side."""

import itertools
import operator
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from otjax.errors import InputError

Blame = Callable[[int, str], InputError]


def tableau_starts(
    inputs: Sequence[str],
    covariates: Sequence[Sequence[str]],
    candidates: Sequence[Hashable],
    counts: np.ndarray,
    blame: Blame,
) -> list[int]:
    """The first row of each tableau.

    An input that is written once heads one tableau, down to the next input. Where it is repeated
    on every row, a tableau also ends where a covariate changes, or the candidates start again.
    """
    identity = list(zip(inputs, *covariates, strict=True))
    starts = [0]
    for row in itertools.compress(itertools.count(1), map(operator.ne, identity, identity[1:])):
        above, here, first = identity[row - 1], identity[row], identity[starts[-1]]
        differs = any(cell and cell != before for cell, before in zip(here, first, strict=True))
        if differs or here[0] and not above[0]:
            if not here[0]:
                raise blame(row, "a covariate changes within a tableau. Repeat the input here.")
            starts.append(row)

    found: list[int] = []
    earlier: dict[Hashable, range] = {}
    for start, stop in itertools.pairwise([*starts, len(inputs)]):
        rows, name = range(start, stop), inputs[start]
        beside = (identity[row] for row in (start - 1, stop) if 0 <= row < len(inputs))
        if len(rows) == 1 and any(
            neighbour[0] == name and neighbour != identity[start] for neighbour in beside
        ):
            raise blame(
                start,
                f"this candidate of '{name}' differs in a covariate from the one beside it. A "
                "covariate describes a tableau: mend the cell, or name the column in --ignore.",
            )
        trials: list[int] | None = [0]
        if inputs[stop - 1]:
            trials = _trials(candidates[start:stop], counts[start:stop])
        if trials is None:
            raise blame(
                start,
                f"some candidates of '{name}' come twice, as trials or as parses. Write the input "
                "on the first row of each tableau only, or name a column of trials (--covariates). "
                "Rows that are single tokens must be added up.",
            )
        found += [start + at for at in trials]
        before = earlier.setdefault(identity[start], rows[: trials[1]] if trials[1:] else rows)
        rows = rows[trials[-1] :]
        if before[0] != start and _belong_together(before, rows, inputs, candidates, counts):
            raise blame(
                start,
                f"the candidates of '{name}' stand in several places. Put its rows together, or "
                "give each tableau its own input.",
            )
    return found


def _trials(candidates: Sequence[Hashable], counts: np.ndarray) -> list[int] | None:
    """Where each tableau starts among rows with one input, or None if that is unclear."""
    size, distinct = len(candidates), len(set(candidates))
    if distinct in (1, size):
        return [0]
    for period in range(distinct, size // 2 + 1):
        if not size % period and candidates[period:] == candidates[:-period]:
            return list(range(0, size, period))
    starts, seen = [0], set[Hashable]()
    for row, candidate in enumerate(candidates):
        if candidate in seen:
            starts.append(row)
            seen.clear()
        seen.add(candidate)
    sizes, has_tokens = np.diff([*starts, size]), np.add.reduceat(counts, starts) > 0
    same_first = len({candidates[row] for row in starts}) == 1
    if (sizes == distinct).all() or same_first and has_tokens.all() and sizes[0] > 1:
        return starts
    adjacent = len(list(itertools.groupby(candidates))) == distinct and sizes.min() == 1
    counted = list(itertools.compress(candidates, counts))
    return [0] if len(counted) < 2 or adjacent and len(set(counted)) == len(counted) else None


def _belong_together(
    first: range,
    second: range,
    inputs: Sequence[str],
    candidates: Sequence[Hashable],
    counts: np.ndarray,
) -> bool:
    """Whether two groups of rows with one input look like the halves of one tableau."""
    a, b = (candidates[rows.start : rows.stop] for rows in (first, second))
    if a == b:
        return False
    shares = [counts[rows.start : rows.stop] for rows in (first, second)]
    if inputs[first[-1]] and inputs[second[-1]]:
        return _trials([*a, *b], np.concatenate(shares)) == [0]
    whole = min(len(a), len(b)) > 1 and all(share.any() for share in shares)
    return not whole and set(a).isdisjoint(b)

"""Biases that keep faithfulness low in constraint demotion."""

import itertools
from collections.abc import Collection, Sequence

import numpy as np

from otjax.analysis.search import TooLarge
from otjax.data.clauses import bit_sets, members
from otjax.data.demotion import Bias, Demotion
from otjax.data.labelled import Tableaux

# Sets of faithfulness constraints that Biased Constraint Demotion tries for one stratum.
MAX_SETS = 200_000


def biased(demotion: Demotion, faithful: Collection[int], names: Sequence[str]) -> Bias:
    """Biased Constraint Demotion (Prince and Tesar 2004). Equal choices go by name."""

    def choose(placeable: list[int], left: list[int], open_: int) -> list[int]:
        if markedness := [k for k in placeable if k not in faithful]:
            return markedness
        active = [k for k in placeable if demotion.w[k] & open_]
        waiting = [k for k in left if k not in faithful]
        blocking = [
            demotion.l[k] & open_
            for k in demotion.placeable(waiting, demotion.after(active, open_))
        ]
        useful = [k for k in active if any(demotion.w[k] & ercs for ercs in blocking)]
        useful.sort(key=names.__getitem__)

        def cascade(chosen: Sequence[int]) -> int:
            return len(waiting) - len(
                demotion.descend(None, demotion.after(chosen, open_), waiting)[1]
            )

        tried = 0
        for size in range(1, len(useful) + 1):
            sets = list(itertools.islice(itertools.combinations(useful, size), MAX_SETS + 1))
            if (tried := tried + len(sets)) > MAX_SETS:
                raise TooLarge(
                    "There are too many sets of faithfulness constraints for Biased Constraint "
                    "Demotion."
                )
            if cascade(best := max(sets, key=cascade)):
                return sorted(best)
        return active or placeable

    return choose


def low_faithfulness(
    demotion: Demotion, faithful: Collection[int], tableaux: Tableaux, rows: int
) -> Bias:
    """Low Faithfulness Constraint Demotion (Hayes 2004), as OTSoft has it.

    It favours markedness, then activeness, specificity and autonomy. The last three look only
    at the first `rows` ERCs, which are the data's, and there only at those with an L: a loser
    that the winner bounds says nothing about the ranking.
    """
    violations, names = tableaux.violations, tableaux.constraints
    (informative,) = bit_sets(np.atleast_2d((demotion.differences[:rows] < 0).any(axis=1)))
    # Those that no candidate violates less than it does k.
    general: dict[int, list[int]] = {}
    for k in faithful:
        covering = (violations - violations[:, [k]]).min(axis=0) >= 0
        general[k] = [g for g in faithful if covering[g] and g != k]

    def blocks(k: int, other: int) -> bool:
        """Of two with the same violations, the one whose name comes last goes ahead."""
        return other in general[k] and (k not in general[other] or names[k] > names[other])

    def helpers(k: int, open_: int) -> int:
        wins = demotion.differences[members(demotion.w[k] & open_)] > 0
        return int((wins.sum(axis=1) - wins[:, general[k]].sum(axis=1)).min())

    def choose(placeable: list[int], left: list[int], open_: int) -> list[int]:
        if markedness := [k for k in placeable if k not in faithful]:
            return markedness
        active = [k for k in placeable if demotion.w[k] & open_ & informative]
        specific = [k for k in active if not any(blocks(other, k) for other in active)]
        help_ = {k: helpers(k, open_ & informative) for k in specific}
        return [k for k in specific if help_[k] == min(help_.values())] or placeable

    return choose

"""Constraint demotion: strata from a matrix of ERCs, with or without a bias."""

import itertools
from collections.abc import Callable, Collection, Sequence

import numpy as np

from otjax.analysis.search import TooLarge
from otjax.tableaux.clauses import bit_sets, members
from otjax.tableaux.labelled import Tableaux

# Sets of faithfulness constraints that Biased Constraint Demotion tries for one stratum.
MAX_SETS = 200_000

Strata = list[list[int]]
# From the constraints that may be placed, those still unplaced and the open ERCs: a stratum.
Bias = Callable[[list[int], list[int], int], list[int]]


class Demotion:
    """ERCs column by column. A set of ERCs is the bits of an int.

    An ERC is *open* until a constraint with a W in it has been placed.
    """

    def __init__(self, differences: np.ndarray) -> None:
        self.differences = differences
        self.w, self.l = bit_sets(differences.T > 0), bit_sets(differences.T < 0)
        self.all = (1 << len(differences)) - 1

    def descend(
        self, bias: Bias | None = None, ercs: int | None = None, among: Sequence[int] | None = None
    ) -> tuple[Strata, list[int], int]:
        """Place constraints for as long as possible: the strata, the unplaced, the open ERCs."""
        open_ = self.all if ercs is None else ercs
        left, strata = list(range(len(self.w)) if among is None else among), []
        while stratum := self.placeable(left, open_):
            strata.append(bias(stratum, left, open_) if bias else stratum)
            open_ = self.after(strata[-1], open_)
            left = sorted(set(left).difference(strata[-1]))
        return strata, left, open_

    def placeable(self, constraints: Sequence[int], open_: int) -> list[int]:
        return [k for k in constraints if not self.l[k] & open_]

    def after(self, stratum: Sequence[int], open_: int) -> int:
        for k in stratum:
            open_ &= ~self.w[k]
        return open_

    def consistent(self, ercs: int | None = None) -> bool:
        return not self.descend(ercs=ercs)[1]

    def necessary(self) -> np.ndarray:
        """Marks [a, b] if every ranking has a ≫ b: b cannot be placed while a is held back."""
        count = len(self.w)
        marks = np.zeros((count, count), bool)
        for held in (k for k in range(count) if self.w[k]):
            marks[held, self.descend(among=[k for k in range(count) if k != held])[1]] = True
        return marks

    def biased(self, faithful: Collection[int], names: Sequence[str]) -> Bias:
        """Biased Constraint Demotion (Prince and Tesar 2004). Equal choices go by name."""

        def choose(placeable: list[int], left: list[int], open_: int) -> list[int]:
            if markedness := [k for k in placeable if k not in faithful]:
                return markedness
            active = [k for k in placeable if self.w[k] & open_]
            waiting = [k for k in left if k not in faithful]
            blocking = [
                self.l[k] & open_ for k in self.placeable(waiting, self.after(active, open_))
            ]
            useful = [k for k in active if any(self.w[k] & ercs for ercs in blocking)]
            useful.sort(key=names.__getitem__)

            def cascade(chosen: Sequence[int]) -> int:
                return len(waiting) - len(self.descend(None, self.after(chosen, open_), waiting)[1])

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

    def low_faithfulness(self, faithful: Collection[int], tableaux: Tableaux, rows: int) -> Bias:
        """Low Faithfulness Constraint Demotion (Hayes 2004), as OTSoft has it.

        It favours markedness, then activeness, specificity and autonomy. The last three look only
        at the first `rows` ERCs, which are the data's, and there only at those with an L: a loser
        that the winner bounds says nothing about the ranking.
        """
        violations, names = tableaux.violations, tableaux.constraints
        (informative,) = bit_sets(np.atleast_2d((self.differences[:rows] < 0).any(axis=1)))
        # Those that no candidate violates less than it does k.
        general: dict[int, list[int]] = {}
        for k in faithful:
            covering = (violations - violations[:, [k]]).min(axis=0) >= 0
            general[k] = [g for g in faithful if covering[g] and g != k]

        def blocks(k: int, other: int) -> bool:
            """Of two with the same violations, the one whose name comes last goes ahead."""
            return other in general[k] and (k not in general[other] or names[k] > names[other])

        def helpers(k: int, open_: int) -> int:
            wins = self.differences[members(self.w[k] & open_)] > 0
            return int((wins.sum(axis=1) - wins[:, general[k]].sum(axis=1)).min())

        def choose(placeable: list[int], left: list[int], open_: int) -> list[int]:
            if markedness := [k for k in placeable if k not in faithful]:
                return markedness
            active = [k for k in placeable if self.w[k] & open_ & informative]
            specific = [k for k in active if not any(blocks(other, k) for other in active)]
            help_ = {k: helpers(k, open_ & informative) for k in specific}
            return [k for k in specific if help_[k] == min(help_.values())] or placeable

        return choose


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

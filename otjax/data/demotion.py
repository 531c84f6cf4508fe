"""Recursive Constraint Demotion (Tesar and Smolensky 1998): strata from a matrix of ERCs."""

from collections.abc import Callable, Sequence

import numpy as np

from otjax.data.clauses import bit_sets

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

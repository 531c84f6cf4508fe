"""What follows from tableaux alone, worked out once and shared by all data on them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from otjax.cones import shortest
from otjax.data.automaton import Automaton, build_automaton
from otjax.data.demotion import Demotion
from otjax.data.labelled import Tableaux


class Structure:
    """Ties, contenders and the automaton of a set of tableaux."""

    def __init__(self, tableaux: Tableaux) -> None:
        self.tableaux = tableaux

    @cached_property
    def ties(self) -> np.ndarray:
        """For each candidate, the first one in its tableau that has the same violations."""
        rows = np.column_stack([self.tableaux.candidate_input, self.tableaux.violations + 0.0])
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(row.tobytes(), index) for index, row in enumerate(rows)])

    @cached_property
    def automaton(self) -> Automaton | None:
        """With a root for each input; None if it is too large."""
        sets = [self.tableaux.candidates(index) for index in range(len(self.tableaux.inputs))]
        return build_automaton(self.tableaux.violations, sets)

    @cached_property
    def parse_automaton(self) -> Automaton | None:
        """Likewise, with a root for the parses of each overt form."""
        sets = [self.tableaux.parses(form) for form in range(len(self.tableaux.forms))]
        return build_automaton(self.tableaux.violations, sets)

    @cached_property
    def possible_winners(self) -> np.ndarray:
        """Marks every contender. Without an automaton it marks all candidates."""
        if self.automaton is None:
            return np.ones(len(self.ties), bool)
        return np.isin(self.ties, self.automaton.winner)

    def can_win(self, candidate: int) -> bool:
        """Whether some ranking makes the candidate optimal."""
        if self.automaton is not None:
            return bool(self.possible_winners[candidate])
        return Demotion(self.margins(candidate)).consistent()

    def bounder(self, candidate: int) -> int | None:
        """A rival that is better somewhere and worse nowhere, if there is one."""
        margins = self.margins(candidate)
        better = np.flatnonzero((margins <= 0).all(axis=1) & margins.any(axis=1))
        first = self.tableaux.offsets[self.tableaux.candidate_input[candidate]]
        return int(first + better[margins[better].sum(axis=1).argmin()]) if len(better) else None

    def margins(self, candidate: int) -> np.ndarray:
        """The violations of every candidate of its tableau, less its own."""
        rivals = self.tableaux.candidates(self.tableaux.candidate_input[candidate])
        return self.tableaux.violations[rivals] - self.tableaux.violations[candidate]

    @cached_property
    def relative_violations(self) -> np.ndarray:
        """Violations beyond the fewest in the tableau. No model can tell the difference."""
        fewest = np.minimum.reduceat(self.tableaux.violations, self.tableaux.offsets[:-1])
        return self.tableaux.violations - fewest[self.tableaux.candidate_input]

    def column_sizes(self, inputs: np.ndarray, spread: float, among: Any = True) -> np.ndarray:
        """What amounts to one violation of each constraint, in the marked tableaux.

        That is the least difference from a tableau's best, or if it is more, the greatest `among`
        the marked candidates over `spread`. It is 1 for small counts, and follows a column's units.
        """
        table, rows = self.relative_violations, inputs[self.tableaux.candidate_input]
        least = table.min(axis=0, where=rows[:, None] & (table > 0), initial=np.inf)
        most = table[rows & among].max(axis=0, initial=0)
        return np.where(least < np.inf, np.maximum(least, most / spread), 1)

    def can_win_by_weights(self, candidate: int) -> bool:
        """Whether it wins throughout some region of weights, negative ones included.

        It does unless its violations are an average of its rivals'.
        """
        margins = self.margins(candidate)
        margins = margins[margins.any(axis=1)]
        return len(margins) < 2 or shortest(margins, np.ones(len(margins))) is not None

    def winners(self, ranking: Sequence[int]) -> np.ndarray:
        """Marks the optimal candidates under a total ranking of the constraints' columns."""
        tableaux, alive = self.tableaux, np.ones(len(self.tableaux.outputs), bool)
        for constraint in ranking:
            counts = np.where(alive, tableaux.violations[:, constraint], np.inf)
            fewest = np.minimum.reduceat(counts, tableaux.offsets[:-1])
            alive = counts == np.repeat(fewest, tableaux.sizes)
        return alive

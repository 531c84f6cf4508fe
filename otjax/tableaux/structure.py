"""What follows from tableaux alone, worked out once and shared by all data on them."""

from functools import cached_property

import numpy as np

from otjax.tableaux.automaton import Automaton, build_automaton
from otjax.tableaux.bits import BitTable
from otjax.tableaux.flow import Flow, build_flow
from otjax.tableaux.labelled import Tableaux
from otjax.tableaux.packed import Contest, Groups, PackedAutomaton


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
    def flow(self) -> Flow | None:
        return self.automaton and build_flow(self.automaton, self.ties)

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
        margins = self._margins(candidate)
        while (beaten := (margins[:, (margins >= 0).all(axis=0)] > 0).any(axis=1)).any():
            margins = margins[~beaten]
        return not margins.any()

    def simply_bounded(self, candidate: int) -> bool:
        """Whether one rival is better somewhere and worse nowhere."""
        margins = self._margins(candidate)
        return bool(((margins <= 0).all(axis=1) & margins.any(axis=1)).any())

    def _margins(self, candidate: int) -> np.ndarray:
        rivals = self.tableaux.candidates(self.tableaux.candidate_input[candidate])
        return self.tableaux.violations[rivals] - self.tableaux.violations[candidate]

    @cached_property
    def relative_violations(self) -> np.ndarray:
        """Violations beyond the fewest in the tableau. No model can tell the difference."""
        fewest = np.minimum.reduceat(self.tableaux.violations, self.tableaux.offsets[:-1])
        return self.tableaux.violations - fewest[self.tableaux.candidate_input]

    @cached_property
    def _table(self) -> BitTable:
        return BitTable.of(self.relative_violations)

    def production(self, ranked: bool) -> Contest:
        """The contest among each input's candidates. Only ranked grammars use an automaton."""
        sets = Groups.of(self.tableaux.candidate_input)
        if not ranked or self.automaton is None:
            return Contest(self._table, sets, None, None)
        tied = (self.ties != np.arange(len(self.ties))) & self.possible_winners
        automaton = PackedAutomaton.of(self.automaton, self.automaton.roots)
        return Contest(self._table, sets, automaton, Groups.of(self.ties) if tied.any() else None)

    def parsing(self, forms: np.ndarray, ranked: bool) -> Contest:
        """The contest among the parses of each of `forms`. Tied parses make the same update."""
        sets, packed = Groups.of(self.tableaux.candidate_form), None
        if ranked and self.tableaux.hidden and len(forms):
            parses = [self.tableaux.parses(form) for form in forms]
            if automaton := build_automaton(self.tableaux.violations, parses):
                roots = np.zeros(len(self.tableaux.forms), int)
                roots[forms] = automaton.roots
                packed = PackedAutomaton.of(automaton, roots)
        return Contest(self._table, sets, packed, None)

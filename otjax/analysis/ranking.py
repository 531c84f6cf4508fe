"""`analyze`: which rankings generate the data, and if none does, why."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.analysis import biases, search
from otjax.analysis.entailments import least_weights, minimal, open_clauses
from otjax.analysis.ercs import ERCs, compared, is_ambiguous, require_analysable
from otjax.data.clauses import bit_sets, members
from otjax.data.data import Data
from otjax.data.demotion import Bias, Demotion
from otjax.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Counting is given up sooner than a typology is: it is one answer among several.
COUNT_LIMIT = 20_000_000
# Comparisons of cells that the search for bounded candidates may make without an automaton.
_BOUNDING_LIMIT = 2e9

Names = list[list[str]]


class Analysis:
    """Each answer is worked out when it is first asked for. All respect the a priori rankings.

    A ranking *generates* the data if every observed form is optimal under it, alone or in a tie.
    """

    def __init__(
        self, data: Data, faithfulness: Sequence[int] = (), limit: float = COUNT_LIMIT
    ) -> None:
        require_analysable(data)
        self.data, self._faithful, self._limit = data, faithfulness, limit
        self.hidden = is_ambiguous(data)
        self._pairs = search.required_pairs(data)

    @cached_property
    def _search(self) -> search.Generating:
        return search.Generating(self.data, self._limit * (5 if self.hidden else 1))

    @cached_property
    def ercs(self) -> ERCs | None:
        """With hidden structure, those of one generating ranking's parses, or None."""
        if not self.hidden:
            return compared(self.data)
        return (
            None if (ranking := self._search.counted[1]) is None else compared(self.data, ranking)
        )

    @cached_property
    def _fixed(self) -> np.ndarray:
        """The a priori rankings as ERCs."""
        unit = np.eye(len(self.data.constraints))
        return np.reshape(
            [unit[higher] - unit[lower] for higher, lower in self._pairs], (-1, len(unit))
        )

    @cached_property
    def _demotion(self) -> Demotion:
        assert self.ercs is not None
        return Demotion(np.concatenate([self.ercs.differences, self._fixed]))

    @cached_property
    def consistent(self) -> bool:
        """Whether some total ranking generates the data."""
        return self.ercs is not None and self._demotion.consistent()

    @cached_property
    def rankings(self) -> int | None:
        """The exact number of total rankings that generate the data; None if past the limit."""
        with suppress(search.TooLarge):
            return self._search.counted[0] if self.consistent else 0
        return None

    def _strata(self, bias: Bias | None = None) -> Names:
        return [
            [self.data.constraints[k] for k in stratum]
            for stratum in self._demotion.descend(bias)[0]
        ]

    @property
    def strata(self) -> Names | None:
        """By Recursive Constraint Demotion (Tesar and Smolensky 1998); None if inconsistent."""
        return self._strata() if self.consistent else None

    @cached_property
    def biased_strata(self) -> Names | None:
        """By Biased Constraint Demotion; None if inconsistent, or without `faithfulness`."""
        if not self._faithful or not self.consistent:
            return None
        return self._strata(biases.biased(self._demotion, self._faithful, self.data.constraints))

    @cached_property
    def low_faithfulness_strata(self) -> Names | None:
        """By Low Faithfulness Constraint Demotion, likewise."""
        if not self._faithful or not self.consistent:
            return None
        tableaux, rows = self.data.tableaux, len(self.ercs or ())
        return self._strata(biases.low_faithfulness(self._demotion, self._faithful, tableaux, rows))

    @property
    def faithfulness(self) -> list[str]:
        return [self.data.constraints[k] for k in self._faithful]

    @cached_property
    def conflict(self) -> ERCs | list[str] | None:
        """ERCs that no ranking satisfies together, though it does if any one is left out.

        With hidden structure, these are observed forms. None if the data are consistent.
        """
        if self.consistent:
            return None
        if self.ercs is None:
            found, tableaux = self._search, self.data.tableaux
            inputs = found.inputs
            roots = minimal(
                sorted(
                    range(len(inputs)), key=lambda root: tableaux.describe_input(int(inputs[root]))
                ),
                lambda some: not found.count(machine=found.machine.only(some))[0],
            )
            return [
                tableaux.describe_form(f)
                for f in self.data.observed_forms()
                if tableaux.form_input[f] in inputs[roots]
            ]
        differences = self._demotion.differences
        stuck = [row for row in members(self._demotion.descend()[2]) if row < len(self.ercs)]
        # Which conflict is found must not depend on the order of the rows.
        stuck = [row for _, row in sorted(zip(self.ercs[stuck].labels, stuck, strict=True))]
        hopeless = [[row] for row in stuck if differences[row].max() <= 0]
        pairs = [[stuck[a], stuck[b]] for a, b in self.ercs[stuck].contradictions()]
        rows = [*hopeless, *pairs, stuck][0]
        rows = minimal(rows, lambda some: not _satisfiable(differences[some], self._fixed))
        return self.ercs[sorted(rows)]

    @property
    def tied(self) -> list[str]:
        """Unobserved forms that win whenever the observed one does, having the same violations."""
        tableaux, ties = self.data.tableaux, self.data.structure.ties
        seen = self.data.frequencies[0, tableaux.candidate_form] > 0
        winners = seen
        if self.hidden:
            ranking = self._search.counted[1]
            winners = seen & (ranking is not None and self.data.structure.winners(ranking.tolist()))
        return [
            tableaux.describe_form(f)
            for f in np.unique(tableaux.candidate_form[~seen & np.isin(ties, ties[winners])])
        ]

    def possible_outputs(self, input: int) -> list[str]:
        """What the generating rankings can make of an input, such as a test item."""
        tableaux, found = self.data.tableaux, []
        if not self.consistent or self.hidden:
            raise InputError("Possible outputs need consistent data without hidden structure.")
        for candidate in (candidates := tableaux.candidates(input)):
            margins = tableaux.violations[candidates] - tableaux.violations[candidate]
            if _satisfiable(self._distinct, margins):
                found.append(tableaux.overts[candidate])
        return list(dict.fromkeys(found))

    @cached_property
    def _distinct(self) -> np.ndarray:
        rows = {row.tobytes(): row for row in self._demotion.differences}
        return np.reshape(list(rows.values()), (-1, len(self.data.constraints)))

    def impossible_variants(self) -> list[str]:
        """Variants that no ranking produces together with all the invariant forms."""
        if self.ercs is None or self.hidden:
            return []
        tableaux = self.data.tableaux
        forms = tableaux.candidate_form[self.ercs.winners]
        variant = np.pad(self.data.observed[0, forms] < 1, (0, len(self._fixed)))
        (invariant,) = bit_sets(~variant[None])
        # A form's ERCs are adjacent.
        blocks = zip(
            *(part.tolist() for part in np.unique(forms, return_index=True, return_counts=True)),
            strict=True,
        )
        return [
            tableaux.describe_form(form)
            for form, first, count in blocks
            if variant[first]
            and not self._demotion.consistent(invariant | (1 << count) - 1 << first)
        ]

    @cached_property
    def _necessary(self) -> np.ndarray:
        count = len(self.data.constraints)
        if not self.consistent:
            return np.zeros((count, count), bool)
        marks = self._demotion.necessary()
        # What one choice of parses needs, another may not.
        for higher, lower in np.argwhere(marks).tolist() if self.hidden else ():
            if (
                marks[higher, lower]
                and (ranking := self._search.count((lower, higher))[1]) is not None
            ):
                place = np.argsort(ranking)
                marks &= place[:, None] < place
        return marks

    @property
    def necessary(self) -> list[tuple[str, str]]:
        """The Hasse diagram's (higher, lower) edges: they hold in every generating ranking."""
        names, marks = self.data.constraints, self._necessary.astype(np.float32)
        return [(names[a], names[b]) for a, b in np.argwhere((marks > 0) & (marks @ marks == 0))]

    @cached_property
    def disjunctions(self) -> list[tuple[list[str], str]]:
        """What the diagram leaves unsaid: one of several constraints must dominate another.

        With the diagram, these are all the conditions. With hidden structure none are given.
        """
        if not self.consistent or self.hidden:
            return []
        names, clauses = self.data.constraints, open_clauses(self._distinct, self._necessary)
        return [([names[w] for w in members(ws)], names[k]) for k, ws in clauses]

    @cached_property
    def weights(self) -> dict[str, float] | None:
        """The least HG weights, all at least 1, by which each winner wins by at least 1.

        None if there are none. With hidden structure, only the parses in `ercs` are tried.
        """
        if self.ercs is None or self.data.varies[0] and not self.consistent:
            return None
        # Several weightings may be equally small, and the solver takes the first that it meets.
        order = self.data.tableaux.by_name
        if not (found := least_weights(np.unique(self._distinct[:, order], axis=0))):
            return None
        return dict(
            zip(self.data.constraints, np.take(found, order.argsort()).tolist(), strict=True)
        )

    @cached_property
    def bounded(self) -> list[int] | None:
        """The candidates that no ranking lets win; None if there are too many to check."""
        structure, tableaux = self.data.structure, self.data.tableaux
        if structure.automaton is not None:
            return np.flatnonzero(~structure.possible_winners).tolist()
        if (tableaux.sizes**2).sum() * len(tableaux.constraints) > _BOUNDING_LIMIT:
            return None
        return [c for c in range(len(tableaux.outputs)) if not structure.can_win(c)]

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint, with its strata from 1 and its HG weight."""
        import pandas as pd

        frame = pd.DataFrame({"constraint": self.data.constraints})
        for name in ("strata", "biased_strata", "low_faithfulness_strata"):
            if strata := getattr(self, name):
                levels = {
                    constraint: at for at, stratum in enumerate(strata, 1) for constraint in stratum
                }
                frame[name.replace("strata", "stratum")] = frame["constraint"].map(levels)
        return frame.assign(weight=frame["constraint"].map(self.weights or {}))

    def to_json(self) -> dict[str, Any]:
        """What `otjax analyze --json` prints."""
        tableaux, conflict = self.data.tableaux, self.conflict
        names = "rankings strata consistent biased_strata low_faithfulness_strata necessary weights"
        return {
            **{name: getattr(self, name) for name in names.split()},
            "disjunctions": [
                {"one_of": higher, "dominates": lower} for higher, lower in self.disjunctions
            ],
            "conflict": conflict.to_json()["ercs"] if isinstance(conflict, ERCs) else conflict,
            "bounded": self.bounded
            and [
                {
                    "input": tableaux.inputs[tableaux.candidate_input[c]],
                    "output": tableaux.outputs[c],
                }
                for c in self.bounded
            ],
        }


def _satisfiable(*ercs: np.ndarray) -> bool:
    return Demotion(np.concatenate(ercs)).consistent()

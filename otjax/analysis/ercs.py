"""Elementary ranking conditions (Prince 2002), and Magri and Storme's way of simplifying them."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from otjax.analysis.search import Generating
from otjax.data.clauses import members
from otjax.data.data import Data, require_tokens
from otjax.data.demotion import Demotion
from otjax.data.labelled import Tableaux
from otjax.errors import InputError
from otjax.options import typed

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 200_000_000


@dataclass(frozen=True, repr=False, eq=False)
class ERCs:
    """ERC i compares the candidates `winners[i]` and `losers[i]` of the data."""

    data: Data
    winners: np.ndarray
    losers: np.ndarray

    def __len__(self) -> int:
        return len(self.winners)

    @property
    def differences(self) -> np.ndarray:
        """The loser's violations less the winner's: positive for a W and negative for an L."""
        violations = self.data.tableaux.violations
        return violations[self.losers] - violations[self.winners]

    @property
    def marks(self) -> np.ndarray:
        """ "W", "L" or "" for each ERC and constraint."""
        return np.array(["", "W", "L"])[np.sign(self.differences).astype(int)]

    @property
    def labels(self) -> list[tuple[str, str, str]]:
        """Each ERC's input, winner and loser."""
        tableaux = self.data.tableaux
        pairs = zip(self.winners.tolist(), self.losers.tolist(), strict=True)
        return [
            (
                tableaux.describe_input(tableaux.candidate_input[w]),
                tableaux.candidate_label(w),
                tableaux.candidate_label(other),
            )
            for w, other in pairs
        ]

    def described(self) -> list[str]:
        return ["{} → {} over {}".format(*labels) for labels in self.labels]

    def __getitem__(self, rows: Any) -> Self:
        return dataclasses.replace(
            self, winners=np.atleast_1d(self.winners[rows]), losers=np.atleast_1d(self.losers[rows])
        )

    def discarded(self) -> np.ndarray:
        """The round, from 1, that drops each ERC; 0 for the core.

        A round drops every ERC with a W in a column that has no L. No rule demotes such a
        constraint, so those ERCs can cause only a few updates.
        """
        demotion, rounds = Demotion(self.differences), np.zeros(len(self), int)
        open_ = demotion.all
        for number, stratum in enumerate(demotion.descend()[0], 1):
            before, open_ = open_, demotion.after(stratum, open_)
            rounds[members(before & ~open_)] = number
        return rounds

    def rounds(self) -> list[Self]:
        """What is left after each round of simplification."""
        dropped = self.discarded()
        return [
            self[(dropped == 0) | (dropped > done)] for done in range(1, dropped.max(initial=0) + 1)
        ]

    def core(self) -> Self:
        return self[self.discarded() == 0]

    def contradictions(self) -> list[tuple[int, int]]:
        """Pairs of rows in which one has a W just where the other has an L, and the reverse.

        Of rows with equal marks, the first stands for all.
        """
        signs, first = np.sign(self.differences).astype(np.int8), dict[bytes, int]()
        for row, row_signs in enumerate(signs):
            first.setdefault(row_signs.tobytes(), row)
        return [
            (row, other)
            for row in first.values()
            if (other := first.get((-signs[row]).tobytes(), -1)) > row
        ]

    @typed
    def to_data(self, separate: bool = False) -> Data:
        """Data to learn from, with just the candidates and constraints that these ERCs involve.

        With `separate`, each ERC is a tableau of its own, and all are equally frequent.
        """
        if not len(self):
            raise InputError("There are no ERCs left to learn from.")
        whole, used = self.data.tableaux, np.flatnonzero(self.differences.any(axis=0))
        data = self.data.part(np.arange(len(whole.inputs)), used)
        if separate:
            rows = np.column_stack([self.winners, self.losers]).ravel()
            inputs = whole.candidate_input[self.winners]
            sizes, counts = np.full(len(self), 2), np.tile([1, 0], len(self))
        else:
            rows = np.union1d(self.winners, self.losers)
            inputs, sizes = np.unique(whole.candidate_input[rows], return_counts=True)
            winning = np.isin(rows, self.winners)
            counts = self.data.frequencies[0, whole.candidate_form[rows]] * winning
        labels = (
            [whole.inputs[at] for at in inputs],
            sizes,
            [whole.candidate_label(at) for at in rows],
        )
        tableaux = Tableaux(data.constraints, *labels, data.tableaux.violations[rows])
        made = Data.from_candidates(tableaux, counts, f"ERCs of {data.title}")
        made.protocol = data.protocol
        return made.with_a_priori(data.a_priori)

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        labels = pd.DataFrame(self.labels, columns=["input", "winner", "loser"])
        return pd.concat(
            [labels, pd.DataFrame(self.marks, columns=list(self.data.constraints))], axis=1
        )

    def to_json(self) -> dict[str, Any]:
        rows = zip(self.labels, self.marks.tolist(), self.discarded().tolist(), strict=True)
        listing = [
            {
                "input": i,
                "winner": w,
                "loser": other,
                "marks": marks,
                "discarded_in_round": at or None,
            }
            for (i, w, other), marks, at in rows
        ]
        return {
            "constraints": list(self.data.constraints),
            "ercs": listing,
            "contradictions": self.contradictions(),
        }


def ercs_of(data: Data) -> ERCs:
    require_analysable(data)
    if not is_ambiguous(data):
        return compared(data)
    if (ranking := Generating(data).counted[1]) is None:
        raise InputError(
            f"The ERCs of {data.name} depend on its hidden structure, and no ranking generates "
            "these data, so none supplies the parses."
        )
    return compared(data, ranking)


def require_analysable(data: Data) -> None:
    require_tokens(data)
    data.require_one_language()
    data.require_known_inputs("Ranking logic")


def is_ambiguous(data: Data) -> bool:
    """Whether an observed form has several parses."""
    return bool((np.bincount(data.tableaux.candidate_form)[data.observed_forms()] > 1).any())


def compared(data: Data, ranking: np.ndarray | None = None) -> ERCs:
    """The ERCs of each observed form's first parse, or of its first that wins under a ranking."""
    tableaux, ties = data.tableaux, data.structure.ties
    eligible = data.frequencies[0, tableaux.candidate_form] > 0
    candidates = np.flatnonzero(
        eligible if ranking is None else eligible & data.structure.winners(ranking.tolist())
    )
    winners = candidates[np.unique(tableaux.candidate_form[candidates], return_index=True)[1]]
    inputs = tableaux.candidate_input[winners]
    if (count := int(tableaux.sizes[inputs].sum())) * len(data.constraints) > MAX_CELLS:
        raise InputError(
            f"{data.name} has {count:,} ERCs of {len(data.constraints)} constraints, past the "
            f"limit of {MAX_CELLS:,} cells."
        )
    winners, losers = np.repeat(winners, tableaux.sizes[inputs]), tableaux.candidates_of(inputs)
    return ERCs(data, winners, losers)[ties[winners] != ties[losers]]

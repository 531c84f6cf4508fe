"""Exact counts over all total rankings, by one walk through the automata of all inputs at once.

A *joint state* has each input's survivors. Constraints that are active nowhere in it can stand
anywhere below, so the rankings that reach it divide evenly among the active ones. Paths that meet
are merged, which is why millions of rankings come down to thousands of joint states.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from otjax.errors import InputError
from otjax.tableaux.automaton import Automaton, build_automaton
from otjax.tableaux.data import Data

# Joint states × inputs that a walk may visit: a few seconds' work.
LIMIT = 100_000_000
FAILED, MET = 0, 1


class TooLarge(InputError):
    """An exact search would pass its limit."""


@dataclass(frozen=True)
class Machine:
    """An automaton in which a state is final as soon as its outcome is settled.

    States below `len(outcomes)` are the final ones. The first two are `FAILED` and `MET`.
    """

    roots: np.ndarray
    successor: np.ndarray
    outcomes: list[Hashable]

    @classmethod
    def of(cls, automaton: Automaton, outcome: Sequence[Hashable]) -> "Machine":
        """`outcome[c]` is what it means for candidate c's group of ties to win."""
        final: dict[Hashable, int] = {FAILED: FAILED, MET: MET}
        leaves, active = np.flatnonzero(automaton.winner >= 0), automaton.active
        settled = np.full(len(active), -1)
        settled[leaves] = [
            final.setdefault(outcome[c], len(final)) for c in automaton.winner[leaves]
        ]
        for _ in range(automaton.depth):
            below = settled[automaton.successor]
            least = np.where(active, below, len(final)).min(axis=1)
            agreed = least == np.where(active, below, -2).max(axis=1)
            settled = np.where(agreed, least, settled)
        open_ = np.flatnonzero(settled < 0)
        settled[open_] = len(final) + np.arange(len(open_))
        stay = np.repeat(np.arange(len(final))[:, None], active.shape[1], axis=1)
        successor = np.concatenate([stay, settled[automaton.successor[open_]]]).astype(np.int32)
        return cls(settled[automaton.roots], successor, list(final))

    def requiring(self, pairs: Sequence[tuple[int, int]]) -> "Machine":
        """With one more input for each (higher, lower) pair, which fails unless that holds."""
        states = len(self.successor) + np.arange(len(pairs))
        rows = np.repeat(states[:, None], self.successor.shape[1], axis=1).astype(np.int32)
        for row, (higher, lower) in zip(rows, pairs, strict=True):
            row[higher], row[lower] = MET, FAILED
        return Machine(
            np.concatenate([self.roots, states]),
            np.concatenate([self.successor, rows]),
            self.outcomes,
        )

    def only(self, inputs: Sequence[int] | np.ndarray) -> "Machine":
        return Machine(self.roots[np.asarray(inputs, int)], self.successor, self.outcomes)


def required_pairs(data: Data) -> list[tuple[int, int]]:
    index = data.tableaux.constraint_index
    return [(index(higher), index(lower)) for higher, lower in data.a_priori]


def automaton_of(data: Data, inputs: np.ndarray | None = None) -> Automaton:
    """The automaton of all inputs, or of some: the others are then spared."""
    tableaux = data.tableaux
    if inputs is None or len(inputs) == len(tableaux.inputs):
        automaton = data.structure.automaton
    else:
        automaton = build_automaton(tableaux.violations, [tableaux.candidates(i) for i in inputs])
    if automaton is None:
        raise TooLarge(
            f"The tableaux of {data.name} can be filtered in too many ways to search them all."
        )
    return automaton


def generating(data: Data) -> tuple[Machine, np.ndarray]:
    """The machine that fails unless the observed forms are optimal, and the inputs of its roots.

    They may tie with an unobserved form only in an input where no ranking avoids that.
    """
    tableaux, ties, input = data.tableaux, data.structure.ties, data.tableaux.candidate_input
    observed = data.frequencies[0] > 0
    wanted = np.bincount(tableaux.form_input, observed)
    seen = observed[tableaux.candidate_form]
    pairs = np.unique(np.column_stack([ties, tableaux.candidate_form])[seen], axis=0)
    met = np.bincount(pairs[:, 0], minlength=len(ties)) == wanted[input]
    automaton = automaton_of(data, inputs := np.flatnonzero(wanted))
    outright = met & (np.bincount(ties, ~seen, len(ties)) == 0) & np.isin(ties, automaton.winner)
    met &= outright | (np.bincount(input, outright) == 0)[input]
    return Machine.of(automaton, np.where(met, MET, FAILED).tolist()), inputs


def walk(
    machine: Machine, limit: float = LIMIT
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The final joint states in which no input has failed, as at most one batch.

    A batch has the states, the number of rankings that lead to each, and one of those rankings.
    """
    successor, count = machine.successor, machine.successor.shape[1]
    active = np.packbits(successor != np.arange(len(successor))[:, None], axis=1)
    active = np.pad(active, [(0, 0), (0, -active.shape[1] % 8)]).copy(order="C").view(np.uint64)
    waiting: dict[int, list[tuple[np.ndarray, ...]]] = {}

    def choices(states: np.ndarray) -> np.ndarray:
        anywhere = np.bitwise_or.reduce(active[states], axis=1)
        return np.unpackbits(anywhere.view(np.uint8), axis=1, count=count)

    def file(states: np.ndarray, rankings: np.ndarray, places: np.ndarray) -> None:
        alive = (states != FAILED).all(axis=1)
        states, rankings, places = states[alive], rankings[alive], places[alive]
        sizes = choices(states).sum(axis=1)
        for size in np.unique(sizes).tolist():
            own = sizes == size
            waiting.setdefault(size, []).append((states[own], rankings[own], places[own]))

    # One more input, always met, keeps the arrays from being empty.
    roots = np.append(machine.roots, MET).astype(np.int32)[None]
    total = np.array([math.factorial(count)], np.int64 if count <= 20 else object)
    file(roots, total, np.zeros((1, count), np.int16))
    work = 0
    while waiting:
        # The active set only shrinks, so every path into these states has arrived.
        size = max(waiting)
        states, rankings, places = map(np.concatenate, zip(*waiting.pop(size), strict=True))
        rows = np.ascontiguousarray(states).view(f"V{4 * states.shape[1]}").ravel()
        _, first, group = np.unique(rows, return_index=True, return_inverse=True)
        merged = np.zeros(len(first), rankings.dtype)
        np.add.at(merged, group, rankings)
        states, places = states[first], places[first]
        if size == 0:
            yield states[:, :-1], merged, np.argsort(-places, axis=1, kind="stable")
            return
        work += len(states) * size * (states.shape[1] + count)
        if work > limit:
            raise TooLarge(
                "There are too many rankings to search exactly; --effort raises the limit."
            )
        state, constraint = np.nonzero(choices(states))
        places = places[state]
        places[np.arange(len(state)), constraint] = size
        file(successor[states[state], constraint[:, None]], merged[state] // size, places)


def count_rankings(machine: Machine, limit: float = LIMIT) -> tuple[int, np.ndarray | None]:
    """How many total rankings fail on no input, and one of them.

    Inputs that share no constraint are independent, so they are walked apart.
    """
    roots, count = np.unique(machine.roots), machine.successor.shape[1]
    if FAILED in roots:
        return 0, None
    active = machine.successor[roots] != roots[:, None]
    group = np.arange(count)
    for own in np.unique(active[active.any(axis=1)], axis=0):
        group[np.isin(group, group[own])] = group[own].min()
    rankings, example = math.factorial(count), []
    for columns in (np.flatnonzero(group == label) for label in np.unique(group)):
        part = Machine(
            roots[active[:, columns].any(axis=1)], machine.successor[:, columns], machine.outcomes
        )
        if (found := next(walk(part, limit), None)) is None:
            return 0, None
        rankings = rankings * int(found[1].sum()) // math.factorial(len(columns))
        example.append(columns[found[2][0]])
    return rankings, np.concatenate(example)

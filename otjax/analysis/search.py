"""Exact counts over all total rankings, by one walk through the automata of all inputs at once.

A *joint state* has each input's survivors. Constraints that are active nowhere in it can stand
anywhere below, so the rankings that reach it divide evenly among the active ones. Paths that meet
are merged, which is why millions of rankings come down to thousands of joint states.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from otjax.data.automaton import Automaton, build_automaton
from otjax.data.data import Data
from otjax.errors import InputError

# Joint states × inputs that a walk may visit: a few seconds' work.
LIMIT = 100_000_000
# What the joint states in hand may take, however much work is allowed. Sorting them needs as much.
MAX_BYTES = 400_000_000
FAILED, MET = 0, 1


class TooLarge(InputError):
    """An exact search would pass its limit."""


@dataclass(frozen=True)
class Machine:
    """An automaton in which a state is final as soon as its outcome is settled.

    States below `len(outcomes)` are the final ones. The first two are `FAILED` and `MET`.
    Column j of `successor` is the data's `constraints[j]`. They go by name, so that no example
    ranking depends on the order of the data's columns.
    """

    roots: np.ndarray
    successor: np.ndarray
    outcomes: list[Hashable]
    constraints: np.ndarray

    @classmethod
    def of(cls, automaton: Automaton, outcome: Sequence[Hashable], order: np.ndarray) -> "Machine":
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
        return cls(settled[automaton.roots], successor[:, order], list(final), order)

    def requiring(self, pairs: Sequence[tuple[int, int]]) -> "Machine":
        """With one more input for each (higher, lower) pair, which fails unless that holds."""
        states = len(self.successor) + np.arange(len(pairs))
        rows = np.repeat(states[:, None], self.successor.shape[1], axis=1).astype(np.int32)
        column = np.argsort(self.constraints)
        for row, (higher, lower) in zip(rows, pairs, strict=True):
            row[column[higher]], row[column[lower]] = MET, FAILED
        roots, successor = np.append(self.roots, states), np.concatenate([self.successor, rows])
        return replace(self, roots=roots, successor=successor)

    def only(self, inputs: Sequence[int] | np.ndarray) -> "Machine":
        return replace(self, roots=self.roots[np.asarray(inputs, int)])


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


def checked_limit(limit: float) -> float:
    if not limit > 0:
        raise InputError(f"The limit of a search must be above 0, not {limit}.")
    return limit


class Generating:
    """The search for rankings under which every observed form is optimal, alone or in a tie.

    `machine` fails on all others, and has a root for each of the `inputs`.
    """

    def __init__(self, data: Data, limit: float = LIMIT) -> None:
        tableaux, ties, input = data.tableaux, data.structure.ties, data.tableaux.candidate_input
        observed = data.frequencies[0] > 0
        wanted, seen = np.bincount(tableaux.form_input, observed), observed[tableaux.candidate_form]
        pairs = np.unique(np.column_stack([ties, tableaux.candidate_form])[seen], axis=0)
        met = np.bincount(pairs[:, 0], minlength=len(ties)) == wanted[input]
        self.inputs, self._limit, self._pairs = np.flatnonzero(wanted), limit, required_pairs(data)
        automaton = automaton_of(data, self.inputs)

        def machine(met: np.ndarray) -> Machine:
            return Machine.of(automaton, np.where(met, MET, FAILED).tolist(), tableaux.by_name)

        wins = met & np.isin(ties, automaton.winner)
        outright = wins & (np.bincount(ties, ~seen, len(ties)) == 0)
        avoidable = wins & ~outright & (np.bincount(input, outright) > 0)[input]
        self.machine = machine(met)
        self._untied = machine(met & ~avoidable) if avoidable.any() else None

    def count(
        self, *pairs: tuple[int, int], machine: Machine | None = None
    ) -> tuple[int, np.ndarray | None]:
        """How many of them have these further (higher, lower) pairs, and one that does."""
        required = (machine or self.machine).requiring([*self._pairs, *pairs])
        return count_rankings(required, self._limit)

    @cached_property
    def counted(self) -> tuple[int, np.ndarray | None]:
        """How many there are, and one: if possible, one without the ties that can be avoided."""
        count, example = self.count()
        if count and self._untied and (untied := self.count(machine=self._untied)[1]) is not None:
            return count, untied
        return count, example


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
            of_size = sizes == size
            waiting.setdefault(size, []).append(
                (states[of_size], rankings[of_size], places[of_size])
            )

    # One more input, always met, keeps the arrays from being empty.
    roots = np.append(machine.roots, MET).astype(np.int32)[None]
    total = np.array([math.factorial(count)], np.int64 if count <= 20 else object)
    file(roots, total, np.zeros((1, count), np.int16))
    # Of the paths that meet, the one with the least score stands for all, whichever came first.
    scores = np.random.default_rng(0).integers(2**32, size=count)
    state_bytes, work = 4 * len(roots[0]) + 2 * count + (8 if count <= 20 else 80), 0
    while waiting:
        # The active set only shrinks, so every path into these states has arrived.
        size = max(waiting)
        states, rankings, places = map(np.concatenate, zip(*waiting.pop(size), strict=True))
        order = np.argsort(np.einsum("sk,k->s", places, scores))
        rows = np.ascontiguousarray(states[order]).view(f"V{4 * states.shape[1]}").ravel()
        _, first, group = np.unique(rows, return_index=True, return_inverse=True)
        merged = np.zeros(len(first), rankings.dtype)
        np.add.at(merged, group, rankings[order])
        states, places = states[order[first]], places[order[first]]
        if size == 0:
            examples = machine.constraints[np.argsort(-places, axis=1, kind="stable")]
            yield states[:, :-1], merged, examples
            return
        work += len(states) * size * (states.shape[1] + count)
        if work > limit:
            raise TooLarge(
                "There are too many rankings to search exactly; --effort raises the limit."
            )
        held = sum(len(batch[0]) for batches in waiting.values() for batch in batches)
        if (held + len(states) * size) * state_bytes > MAX_BYTES:
            raise TooLarge("An exact search would pass its limit of memory, whatever the effort.")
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
    for linked in np.unique(active[active.any(axis=1)], axis=0):
        group[np.isin(group, group[linked])] = group[linked].min()
    rankings, example = math.factorial(count), []
    for columns in (np.flatnonzero(group == label) for label in np.unique(group)):
        part = replace(
            machine,
            roots=roots[active[:, columns].any(axis=1)],
            successor=machine.successor[:, columns],
            constraints=machine.constraints[columns],
        )
        if (found := next(walk(part, limit), None)) is None:
            return 0, None
        rankings = rankings * int(found[1].sum()) // math.factorial(len(columns))
        example.append(found[2][0])
    return rankings, np.concatenate(example)

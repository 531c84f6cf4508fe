"""The survivor automaton: every way in which constraints can filter a set of candidates.

A state is a set of surviving candidates. A constraint is *active* in a state if it eliminates
one of them, and following the highest active constraint from the root leads to the OT winner.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# States, and states × constraints. Past these, the table costs more to build than it saves.
MAX_STATES, MAX_TABLE = 250_000, 16_000_000


@dataclass(frozen=True)
class Automaton:
    """`successor[s, k]` is s itself where k is inactive; `winner` is -1 except at the leaves.

    A leaf stands for a group of candidates with equal violations, and names the first of them.
    Successors are numbered before the states that lead to them.
    """

    roots: np.ndarray
    successor: np.ndarray
    winner: np.ndarray
    depth: int

    @property
    def active(self) -> np.ndarray:
        return self.successor != np.arange(len(self.successor))[:, None]

    @cached_property
    def levels(self) -> np.ndarray:
        """For each state, its longest path from a root."""
        source, constraint = np.nonzero(self.active)
        target, level = self.successor[source, constraint], np.zeros(len(self.winner), np.int64)
        for _ in range(self.depth):
            np.maximum.at(level, target, level[source] + 1)
        return level


@dataclass(frozen=True)
class _Graph:
    """The automaton of one matrix. The root is the last state."""

    successor: np.ndarray
    winner: np.ndarray
    depth: int


def build_automaton(violations: np.ndarray, sets: Sequence[np.ndarray]) -> Automaton | None:
    """One automaton with a root for each set of candidates, or None if it would be too large."""
    graphs: dict[bytes, _Graph] = {}
    room = min(MAX_STATES, MAX_TABLE // violations.shape[1])
    roots, successors, winners, states = [], [], [], 0
    for members in sets:
        matrix = violations[members]
        signature = (matrix - matrix.min(axis=0)).tobytes()
        graph = graphs.get(signature) or _contenders_graph(matrix, room - states)
        if graph is None or states + len(graph.winner) > room:
            return None
        graphs[signature] = graph
        successors.append(graph.successor + states)
        winners.append(np.where(graph.winner < 0, -1, members[graph.winner]))
        states += len(graph.winner)
        roots.append(states - 1)
    depth = max(graph.depth for graph in graphs.values())
    return Automaton(np.array(roots), np.concatenate(successors), np.concatenate(winners), depth)


def _contenders_graph(matrix: np.ndarray, room: int) -> _Graph | None:
    """Explore twice: without the candidates that never win, the graph is smaller and shallower."""
    first: dict[bytes, int] = {}
    for index, row in enumerate(matrix + 0.0):
        first.setdefault(row.tobytes(), index)
    rows = np.array(list(first.values()))
    while graph := _explore(matrix[rows], room):
        contenders = np.sort(graph.winner[graph.winner >= 0])
        if len(contenders) == len(rows):
            winner = np.where(graph.winner < 0, -1, rows[graph.winner])
            return _Graph(graph.successor, winner, graph.depth)
        rows = rows[contenders]
    return None


def _explore(matrix: np.ndarray, room: int) -> _Graph | None:
    """Depth-first search over the survivor sets of distinct rows, each set a Python int."""
    everyone = (1 << len(matrix)) - 1
    filters = []
    for constraint in np.flatnonzero(np.ptp(matrix, axis=0)).tolist():
        levels: dict[float, int] = {}
        for row, count in enumerate(matrix[:, constraint].tolist()):
            levels[count] = levels.get(count, 0) | 1 << row
        filters.append((constraint, [levels[count] for count in sorted(levels)]))

    number: dict[int, int] = {}
    table: list[list[int]] = []
    depths: list[int] = []
    stack: list[tuple[int, list, list[int] | None]] = [(everyone, filters, None)]
    while stack:
        survivors, usable, children = stack.pop()
        if survivors in number:
            continue
        if children is None:
            active, children = _filter_by_each(survivors, usable)
            stack.append((survivors, active, children))
            stack.extend((child, active, None) for child in set(children) if child not in number)
            continue
        state = number[survivors] = len(table)
        if state >= room:
            return None
        successor = [state] * matrix.shape[1]
        for (constraint, _), child in zip(usable, children, strict=True):
            successor[constraint] = number[child]
        table.append(successor)
        depths.append(max((depths[number[child]] + 1 for child in set(children)), default=0))
    winner = [-1 if depth else s.bit_length() - 1 for s, depth in zip(number, depths, strict=True)]
    return _Graph(np.array(table, np.int32), np.array(winner), depths[-1])


def _filter_by_each(survivors: int, filters: list) -> tuple[list, list[int]]:
    """The filters that eliminate a survivor, and what each of them leaves."""
    active, children = [], []
    if survivors & (survivors - 1):
        for entry in filters:
            for level in entry[1]:
                if child := survivors & level:
                    break
            if child != survivors:
                active.append(entry)
                children.append(child)
    return active, children

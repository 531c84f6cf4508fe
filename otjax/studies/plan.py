"""A study's cells, grouped so that each group needs one compilation, and cut into parts."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import equinox as eqx
import jax
import numpy as np

from otjax.data.data import Data
from otjax.grammars import Grammar
from otjax.kernels.seam import on_cpu
from otjax.learners import Learner
from otjax.run.results import Runs
from otjax.run.seeds import seeded_runs
from otjax.run.steps import traced_step
from otjax.run.storage import Arrays, flat_runs
from otjax.run.training import Training

# Steps that take about half a minute, so that an interruption costs no more; and the fewest runs.
_TOGETHER, _IN_TURN = (500_000_000, 1024), (200_000, 32)
_GPU_FACTOR = 256


class Cell(NamedTuple):
    """One learner at one point of the grid."""

    name: str
    point: dict[str, Any]
    learner: Learner
    steps: int


@dataclass
class Group:
    """Cells on one data set that differ only in numbers. Its runs are numbered cell by cell."""

    data: Data
    cells: list[Cell]
    runs: int
    seed: int
    stop_when_learned: bool
    start: Grammar | None
    exact: bool

    @property
    def size(self) -> int:
        return len(self.cells) * len(self.data.languages) * self.runs

    def part_size(self, memory: float) -> int:
        learner, count = self.cells[0].learner, len(self.data.constraints)
        in_turn = traced_step(learner, learner.pack(self.data))[0]
        steps, least = _IN_TURN if in_turn else _TOGETHER
        by_time = max(steps // max(self.cells[0].steps, 1), least)
        # A run's predictions and state, in float32, of which a few copies exist at a time.
        held = 32 * (len(self.data.tableaux.forms) + (count**2 if in_turn else count) + 16)
        return max(
            1, min(by_time * (1 if on_cpu() else _GPU_FACTOR), int(min(memory / held, 2**62)))
        )

    def train(
        self, start: int, stop: int, tick: Callable[[int], Any] = int
    ) -> tuple[dict[str, Any], Arrays]:
        """Some of the runs, as they are stored."""
        seeds, run = seeded_runs(self.data, self.runs, self.seed, self.start)
        cell, row = np.divmod(np.arange(start, stop), len(run))
        by_leaf = zip(*(jax.tree.leaves(each.learner) for each in self.cells), strict=True)
        settings = {
            at: np.stack(values)[cell]
            for at, values in enumerate(by_leaf)
            if _is_traced(values[0]) and not all(np.array_equal(x, values[0]) for x in values)
        }
        first, seeds = self.cells[0], seeds.rows(row)._replace(settings=settings)
        training = Training(first.learner, self.data, seeds, first.steps, self.exact)
        training.run(self.stop_when_learned, tick)
        runs = Runs.of(training, first.name, {}, run[row])
        kind, arrays = flat_runs(runs)
        success = np.ma.filled(runs.success.astype(np.int8), -1)
        return kind, {**arrays, "success": success, "error": runs.error}


def _is_traced(leaf: Any) -> bool:
    return eqx.is_array(leaf) or isinstance(leaf, float)


def alike(cells: Sequence[Cell]) -> list[list[Cell]]:
    """The cells, grouped by all that compiled code depends on."""
    groups: dict[Any, list[Cell]] = {}
    for cell in cells:
        leaves, structure = jax.tree.flatten(cell.learner)
        shapes = tuple(np.shape(x) if _is_traced(x) else x for x in leaves)
        groups.setdefault((cell.name, cell.steps, structure, shapes), []).append(cell)
    return list(groups.values())


def missing(size: int, done: Sequence[tuple[int, int]], most: int) -> Iterator[tuple[int, int]]:
    """Even ranges of at most `most` runs that cover what is not done."""
    reached = 0
    for start, stop in [*sorted(done), (size, size)]:
        if start > reached:
            edges = (
                np.linspace(reached, start, -(-(start - reached) // most) + 1).round().astype(int)
            )
            yield from itertools.pairwise(edges.tolist())
        reached = max(reached, stop)

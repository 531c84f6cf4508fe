"""A study's cells, grouped so that each group needs one compilation, and cut into parts."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax
import numpy as np

from otjax.compiled import on_cpu
from otjax.errors import InputError
from otjax.learners import Learner
from otjax.run import runner
from otjax.run.records import describe
from otjax.run.result import Runs
from otjax.run.storage import Arrays, flat_runs
from otjax.run.training import Training
from otjax.tableaux.data import Data

MAX_CELLS = 100_000
# Steps that take about half a minute, so that an interruption costs no more.
_STEPS_A_PART = {"broadcast": 500_000_000, "vmap": 100_000_000, "loop": 200_000}
_LEAST_RUNS = {"broadcast": 1024, "vmap": 1024, "loop": 32}
_GPU_FACTOR = 256


class Cell(NamedTuple):
    """One learner at one point of the grid."""

    name: str
    point: dict[str, Any]
    learner: Learner
    steps: int


class Group:
    """Cells on one data set that differ only in numbers. Its runs are numbered cell by cell."""

    def __init__(
        self, data: Data, cells: list[Cell], runs: int, seed: int, stop_when_learned: bool
    ) -> None:
        self.data, self.cells, self.runs, self.seed = data, cells, runs, seed
        self.stop_when_learned = stop_when_learned
        self.size = len(cells) * len(data.languages) * runs

    def part_size(self, memory: float) -> int:
        learner, count = self.cells[0].learner, len(self.data.constraints)
        by_time = max(
            _STEPS_A_PART[learner.batching] // max(self.cells[0].steps, 1),
            _LEAST_RUNS[learner.batching],
        )
        # A run's predictions and state, in float32, of which a few copies exist at a time.
        state = count**2 if learner.batching == "loop" else count
        held = 32 * (len(self.data.tableaux.forms) + state + 16)
        return max(
            1, min(by_time * (1 if on_cpu() else _GPU_FACTOR), int(min(memory / held, 2**62)))
        )

    def train(
        self, start: int, stop: int, tick: Callable[[int], Any] = int
    ) -> tuple[dict[str, Any], Arrays]:
        """Some of the runs, as they are stored."""
        unborn, run = runner.new_runs(self.data, self.runs, self.seed)
        cell, row = np.divmod(np.arange(start, stop), len(run))
        first, settings = self.cells[0], {}
        for field in dataclasses.fields(first.learner):
            values = [getattr(own.learner, field.name) for own in self.cells]
            if describe(values) != describe(values[:1]) * len(values):
                settings[field.name] = jax.tree.map(lambda *leaves: np.stack(leaves)[cell], *values)
        training = Training(
            first.learner, self.data, unborn.rows(row)._replace(settings=settings), first.steps
        )
        training.run(np.zeros(0, int), self.stop_when_learned, tick)
        runs = Runs.of(training, first.name, {}, run[row], np.zeros(0, int))
        kind, arrays = flat_runs(runs)
        success = np.ma.filled(runs.success.astype(np.int8), -1)
        return kind, {**arrays, "success": success, "error": runs.error}


def cells_of(
    data: Data,
    learners: Mapping[str, Learner],
    grid: Mapping[str, Sequence[Any]],
    options: Mapping[str, Any],
) -> list[Cell]:
    """Each learner at each point of the grid, leaving out the settings that it does not use."""
    if math.prod(map(len, grid.values())) * len(learners) > MAX_CELLS:
        raise InputError(
            f"A study is limited to {MAX_CELLS:,} combinations of learners and settings."
        )
    cells: dict[str, Cell] = {}
    for (name, learner), values in itertools.product(
        learners.items(), itertools.product(*grid.values())
    ):
        point = dict(zip(grid, values, strict=True))
        settings = {**options, **point}
        steps, own = settings.pop("steps", None), learner.configured(data, settings)
        open_ = {
            "steps",
            *(key for key in point if own.uses(key) and getattr(learner, key) is None),
        }
        used = {key: describe(value) for key, value in point.items() if key in open_}
        cells[repr((name, used))] = Cell(name, used, own, runner.budget_of(own, data, steps))
    runner.check_options(options.keys() - {"steps"}, [cell.learner for cell in cells.values()])
    for key in grid:
        if not any(key in cell.point for cell in cells.values()):
            raise InputError(f"The grid varies '{key}', which none of the learners leaves open.")
    return list(cells.values())


def alike(cells: Sequence[Cell]) -> list[list[Cell]]:
    """The cells, grouped by all that compiled code depends on."""
    groups: dict[Any, list[Cell]] = {}
    for cell in cells:
        leaves, structure = jax.tree.flatten(cell.learner)
        shapes = tuple(
            np.shape(x) if eqx.is_array(x) or isinstance(x, float) else x for x in leaves
        )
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

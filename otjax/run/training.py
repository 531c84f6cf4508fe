"""Taking many runs of one learner through their steps."""

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from otjax.learners import Clock, Learner
from otjax.run import kernels
from otjax.run.blocks import Block, everywhere, keep_working, split
from otjax.run.testing import Tester
from otjax.tableaux.data import Data

# A call returns about this often, so that progress shows and Ctrl-C is heard.
_CHUNK_SECONDS = 0.2
# Narrower blocks must be compiled, which pays only if this much work is left.
_COMPILE_SECONDS = 1.5


@dataclass
class _Job:
    rows: np.ndarray
    step: int


class Training:
    """The states of the runs, held on the host between chunks of steps.

    Random numbers are a function of a run's seed and the step, so neither the chunks nor the
    blocks have any effect on the results.
    """

    def __init__(self, learner: Learner, data: Data, unborn: Block, steps: int) -> None:
        self.learner, self.data, self.budget = learner, data, steps
        self.corpus, self.tester = everywhere(learner.pack(data)), Tester(data)
        self.in_turn = learner.batching == "loop"
        self.all = np.arange(len(unborn.seed))
        state = kernels.start.over(unborn, self.all, False, learner, self.corpus)
        self.runs = unborn._replace(state=state)
        self.steps = np.zeros(len(self.all), np.int64)
        self.counts: dict[str, np.ndarray] = {}
        self.trajectory: list[np.ndarray] = []
        self._width = self._width_for(len(self.all))
        self._chunk, self._pace = 1, 0.0

    def run(self, record: np.ndarray, stop_when_learned: bool, tick: Callable[[int], Any]) -> None:
        """Train, keeping positions at the steps in `record`. `tick` hears of run-steps done."""
        recorded = set(record.tolist())
        checks = (
            _check_points(self.learner.check_every, self.budget) if stop_when_learned else set()
        )
        active, now = self.all, 0
        for then in sorted(recorded | checks | {self.budget}):
            if len(active) and then > now:
                self._advance(active, now, then, tick)
            if then in recorded:
                self.trajectory.append(self.grammars(self.all)[1])
            if len(active) and then in checks:
                done = self.tester.learned(self.grammars(active)[0], active)
                active = active[~done]
                tick(int(done.sum()) * (self.budget - then))
            now = then

    def grammars(self, rows: np.ndarray) -> tuple[Block, np.ndarray]:
        """The grammars of some runs, each as of its own last step, and their positions."""
        runs = self.runs._replace(state=(self.runs.state, self.steps.astype(np.int32)))
        grammars, positions = kernels.grammars.over(
            runs, rows, False, self.learner, np.int32(self.budget)
        )
        if (remainder := getattr(grammars, "remainder", None)) is not None:
            positions = grammars.values.astype(float) + remainder
            grammars = dataclasses.replace(grammars, values=positions, remainder=None)
        return Block(grammars, runs.language[rows], runs.seed[rows], {}), positions

    def _shared(self, step: int, stop: int) -> tuple:
        return (
            self.learner,
            self.corpus,
            Clock(np.int32(step), np.int32(self.budget)),
            np.int32(stop),
        )

    def _width_for(self, count: int) -> int:
        return kernels.advance.width(self.runs, count, self.in_turn, *self._shared(0, 0))

    def _advance(self, rows: np.ndarray, now: int, then: int, tick: Callable[[int], Any]) -> None:
        if self._pace * (self.budget - now) > _COMPILE_SECONDS and len(rows) < len(self.all):
            self._width = self._width_for(len(rows))

        def work(job: _Job) -> bool:
            stop, began = min(then, job.step + self._chunk), time.perf_counter()
            shared = self._shared(job.step, stop)
            self._store(job.rows, *kernels.advance.on(self.runs, job.rows, self._width, *shared))
            self._pace = (time.perf_counter() - began) / (stop - job.step)
            self._chunk = int(np.clip(_CHUNK_SECONDS / self._pace, 1, 32 * self._chunk))
            tick(len(job.rows) * (stop - job.step))
            job.step = self.steps[job.rows] = stop
            return stop < then

        keep_working(work, [_Job(own, now) for own in split(rows, self._width, self.in_turn)])

    def _store(self, rows: np.ndarray, state: Any, counts: dict[str, np.ndarray]) -> None:
        for held, new in zip(jax.tree.leaves(self.runs.state), jax.tree.leaves(state), strict=True):
            held[rows] = new
        for name, count in counts.items():
            if name not in self.counts:
                self.counts.setdefault(name, np.zeros(len(self.all), np.int64))
            self.counts[name][rows] += count


def _check_points(every: int, budget: int) -> set[int]:
    """Multiples of `every`, spaced ever wider, so that a run overshoots by an eighth at most."""
    points, step = set(), every
    while step < budget:
        points.add(step)
        step += max(1, step // 8 // every) * every
    return points

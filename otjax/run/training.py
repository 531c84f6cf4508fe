"""Taking many runs of one learner through their steps."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from otjax.data.data import Data
from otjax.learners import Clock, Learner
from otjax.run import steps
from otjax.run.blocks import Block, everywhere, fetched, keep_working, padded, sharded, split
from otjax.run.testing import Tester

# A call returns about this often, so that progress shows and Ctrl-C is heard.
_CHUNK_SECONDS = 0.2
# Narrower blocks must be compiled, which pays only if this much work is left.
_COMPILE_SECONDS = 1.5


@dataclass
class _Job:
    """Some runs, the step that they have reached, and while they advance their padded block."""

    rows: np.ndarray
    step: int
    on_device: tuple[Block, np.ndarray, np.ndarray] | None = None


class Training:
    """The states of the runs. They come back to the host only to be recorded or checked.

    Random numbers are a function of a run's seed and the step, so neither the chunks nor the
    blocks have any effect on the results. `seeds` has each run's starting grammar, if any, as its
    state.
    """

    def __init__(
        self, learner: Learner, data: Data, seeds: Block, budget: int, exact: bool = False
    ) -> None:
        self.learner, self.data, self.budget = learner, data, budget
        self.corpus, self.tester = everywhere(learner.pack(data)), Tester(data, exact)
        self.all = np.arange(len(seeds.seed))
        state = steps.start.over(seeds, self.all, False, learner, self.corpus)
        self.runs = seeds._replace(state=state)
        self.in_turn = steps.traced_step(learner, self.corpus)[0]
        self.steps = np.zeros(len(self.all), np.int64)
        self.counts: dict[str, np.ndarray] = {}
        self.recorded = self.tested = np.zeros(0, int)
        self.trajectory: list[np.ndarray] = []
        self.curve: list[np.ndarray] = []
        self._chunk, self._pace = 1, 0.0

    def run(self, stop_when_learned: bool, tick: Callable[[int], Any]) -> None:
        """Train, keeping positions at the `recorded` steps and predictions at the `tested` ones.

        `tick` hears of run-steps done.
        """
        recorded, tested = set(self.recorded.tolist()), set(self.tested.tolist())
        checks = _check_points(self.learner.check_every, self.budget * stop_when_learned)
        active, now, self._width = self.all, 0, self._width_for(len(self.all))
        for then in sorted(recorded | tested | checks | {self.budget}):
            if len(active) and then > now:
                self._advance(active, now, then, tick)
            if then in recorded:
                self.trajectory.append(self.grammars(self.all)[1].astype(np.float32))
            if then in tested:
                self.curve.append(self.tester.predictions(self.grammars(self.all)[0]))
            if len(active) and then in checks:
                done = self.tester.learned(self.grammars(active)[0], active)
                active = active[~done]
                tick(int(done.sum()) * (self.budget - then))
            now = then

    def grammars(self, rows: np.ndarray) -> tuple[Block, np.ndarray]:
        """The grammars of some runs, each as of its last step, and their positions."""
        runs = self.runs._replace(state=(self.runs.state, self.steps.astype(np.int32)))
        shared = self.learner, self.corpus, np.int32(self.budget)
        grammars, positions = steps.grammars.over(runs, rows, False, *shared)
        if (precise := grammars.precise()) is not grammars:
            grammars, positions = precise, precise.values
        return Block(grammars, runs.language[rows], runs.seed[rows], {}), positions

    def _shared(self, step: int, stop: int) -> tuple:
        clock = Clock(np.int32(step), np.int32(self.budget))
        return self.learner, self.corpus, clock, np.int32(stop), self.in_turn

    def _width_for(self, count: int) -> int:
        return steps.advance.width(self.runs, count, self.in_turn, *self._shared(0, 0))

    def _advance(self, rows: np.ndarray, now: int, then: int, tick: Callable[[int], Any]) -> None:
        if self._pace * (self.budget - now) > _COMPILE_SECONDS and len(rows) < len(self.all):
            self._width = self._width_for(len(rows))

        def work(job: _Job) -> bool:
            stop, began = min(then, job.step + self._chunk), time.perf_counter()
            if job.on_device is None:
                block, sizes, places = padded(self.runs, job.rows, self._width)
                job.on_device = sharded(block), sizes, places
            block, sizes, places = job.on_device
            state, counts = steps.advance.compiled(block, sizes, *self._shared(job.step, stop))
            self._count(job.rows, fetched(counts, places))
            job.on_device = jax.block_until_ready(block._replace(state=state)), sizes, places
            self._pace = (time.perf_counter() - began) / (stop - job.step)
            self._chunk = int(np.clip(_CHUNK_SECONDS / self._pace, 1, 32 * self._chunk))
            tick(len(job.rows) * (stop - job.step))
            job.step = self.steps[job.rows] = stop
            if stop == then:
                self._store(job.rows, fetched(state, places))
                job.on_device = None
            return stop < then

        keep_working(work, [_Job(some, now) for some in split(rows, self._width, self.in_turn)])

    def _store(self, rows: np.ndarray, state: Any) -> None:
        for held, new in zip(jax.tree.leaves(self.runs.state), jax.tree.leaves(state), strict=True):
            held[rows] = new

    def _count(self, rows: np.ndarray, counts: dict[str, np.ndarray]) -> None:
        for name, count in counts.items():
            if name not in self.counts:
                kind = np.float64 if count.dtype.kind == "f" else np.int64
                self.counts.setdefault(name, np.zeros(len(self.all), kind))
            self.counts[name][rows] += count


def _check_points(every: int, budget: int) -> set[int]:
    """Multiples of `every`, spaced ever wider, so that a run overshoots by an eighth at most."""
    points, step = set(), every
    while step < budget:
        points.add(step)
        step += max(1, step // 8 // every) * every
    return points

"""Taking many runs of one learner through their steps."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from otjax.learners import Clock, Learner
from otjax.run import kernels
from otjax.run.blocks import block_of, keep_working, map_blocks, split, width_for
from otjax.run.kernels import Block
from otjax.run.testing import corpus_for, learned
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

    def __init__(
        self, learner: Learner, data: Data, language: np.ndarray, seed: np.ndarray, steps: int
    ) -> None:
        self.learner, self.data, self.budget = learner, data, steps
        self.corpus = jax.device_put(learner.pack(data))
        self.in_turn = learner.batching == "loop"
        self.all = np.arange(len(seed))
        unborn = Block(None, language, seed, len(seed))
        state = map_blocks(lambda b: kernels.start(learner, self.corpus, b), unborn, self.all, False)
        self.runs = unborn._replace(state=state)
        self.steps = np.zeros(len(seed), np.int64)
        self.counts: dict[str, np.ndarray] = {}
        self.trajectory: list[np.ndarray] = []
        self._width = width_for(len(seed), self.in_turn)
        self._chunk, self._pace = 1, 0.0

    def run(self, record: np.ndarray, stop_when_learned: bool, tick: Callable[[int], Any]) -> None:
        """Train, keeping positions at the steps in `record`. `tick` hears of run-steps done."""
        recorded = set(record.tolist())
        checks = _check_points(self.learner.check_every, self.budget) if stop_when_learned else set()
        active, now, tested = self.all, 0, None
        for then in sorted(recorded | checks | {self.budget}):
            if len(active) and then > now:
                self._advance(active, now, then, tick)
            if then in recorded:
                self.trajectory.append(self.grammars(self.all)[1])
            if len(active) and then in checks:
                grammars = self.grammars(active)[0]
                tested = tested or jax.device_put(corpus_for(grammars.state, self.data))
                done = learned(self.data, tested, grammars)
                active = np.delete(active, done)
                tick(len(done) * (self.budget - then))
            now = then

    def grammars(self, rows: np.ndarray) -> tuple[Block, np.ndarray]:
        """The grammars of some runs, each as of its own last step, and their positions."""
        runs = self.runs._replace(state=(self.runs.state, self.steps.astype(np.int32)))
        budget = np.int32(self.budget)
        grammars, positions = map_blocks(
            lambda block: kernels.grammars(self.learner, block, budget), runs, rows, in_turn=False
        )
        return Block(grammars, runs.language[rows], runs.seed[rows], len(rows)), positions

    def _advance(self, rows: np.ndarray, now: int, then: int, tick: Callable[[int], Any]) -> None:
        if self._pace * (self.budget - now) > _COMPILE_SECONDS:
            self._width = width_for(len(rows), self.in_turn)

        def work(job: _Job) -> bool:
            stop = min(then, job.step + self._chunk)
            clock = Clock(np.int32(job.step), np.int32(self.budget))
            block = block_of(self.runs, job.rows, self._width)
            began = time.perf_counter()
            results = kernels.advance(self.learner, self.corpus, block, clock, np.int32(stop))
            self._store(job.rows, *jax.device_get(results))
            self._pace = (time.perf_counter() - began) / (stop - job.step)
            self._chunk = int(np.clip(_CHUNK_SECONDS / self._pace, 1, 32 * self._chunk))
            tick(len(job.rows) * (stop - job.step))
            job.step = self.steps[job.rows] = stop
            return stop < then

        keep_working(work, [_Job(own, now) for own in split(rows, self._width, self.in_turn)])

    def _store(self, rows: np.ndarray, state: Any, counts: dict[str, np.ndarray]) -> None:
        for held, new in zip(jax.tree.leaves(self.runs.state), jax.tree.leaves(state), strict=True):
            held[rows] = new[: len(rows)]
        for name, count in counts.items():
            total = self.counts.setdefault(name, np.zeros(len(self.all), np.int64))
            total[rows] += count[: len(rows)]


def _check_points(every: int, budget: int) -> set[int]:
    """Multiples of `every`, spaced ever wider, so that a run overshoots by an eighth at most."""
    points, step = set(), every
    while step < budget:
        points.add(step)
        step += max(1, step // 8 // every) * every
    return points

"""Cutting runs into blocks of a few fixed widths, and working on the blocks on every core."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import jax
import numpy as np

from otjax.run.kernels import Block

T = TypeVar("T")

# Each width is a compilation. Past 256 lanes, a step's arrays leave the CPU's cache.
_CPU_WIDTHS = (1, 16, 64, 256)
IN_TURN_WIDTH = 16


def cores() -> int:
    """How many blocks can run at once."""
    if jax.default_backend() != "cpu":
        return 1
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return len(usable) if usable else os.cpu_count() or 1


def width_for(runs: int, in_turn: bool) -> int:
    if jax.default_backend() != "cpu":
        return min(1 << (runs - 1).bit_length(), 256 if in_turn else 2**17)
    if in_turn:
        return IN_TURN_WIDTH
    return next((width for width in _CPU_WIDTHS if width * cores() >= runs), _CPU_WIDTHS[-1])


def split(rows: np.ndarray, width: int, in_turn: bool) -> list[np.ndarray]:
    """Groups of at most `width` rows. Padding is free in turn, so those fill every core."""
    groups = -(-len(rows) // width)
    if in_turn:
        groups = min(len(rows), -(-groups // cores()) * cores())
    return np.array_split(rows, groups)


def block_of(runs: Block, rows: np.ndarray, width: int) -> Block:
    """Some rows of all the runs, padded with repeats of themselves."""
    padded = np.resize(rows, width)
    state, language, seed = jax.tree.map(lambda leaf: leaf[padded], runs[:3])
    return Block(state, language, seed, np.int32(len(rows)))


def map_blocks(kernel: Callable[[Block], T], runs: Block, rows: np.ndarray, in_turn: bool) -> T:
    """A kernel's results for the given rows, as NumPy arrays.

    The width is that for all the runs, so that a kernel compiles once however few rows are left.
    """
    width = width_for(len(runs.seed), in_turn)
    groups = split(rows, width, in_turn)
    results: dict[int, Any] = {}

    def work(number: int) -> bool:
        own = groups[number]
        result = jax.device_get(kernel(block_of(runs, own, width)))
        results[number] = jax.tree.map(lambda leaf: leaf[: len(own)], result)
        return False

    keep_working(work, range(len(groups)))
    return jax.tree.map(lambda *parts: np.concatenate(parts), *(results[n] for n in sorted(results)))


def keep_working(work: Callable[[T], bool], jobs: Iterable[T]) -> None:
    """Call `work` on each job until it returns False. The jobs take turns on the cores.

    JAX releases the interpreter lock while it computes, so threads are enough.
    """
    jobs = list(jobs)
    if len(jobs) == 1:
        while work(jobs[0]):
            pass
        return
    pool = ThreadPoolExecutor(cores())
    try:
        running = {pool.submit(work, job): job for job in jobs}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                if future.result():
                    running[pool.submit(work, job)] = job
    finally:
        pool.shutdown(cancel_futures=True)

"""Settings that change as learning goes on."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from otjax.errors import InputError
from otjax.kernels.arrays import take
from otjax.learners.base import Clock
from otjax.options import real_numbers

Schedule = ArrayLike | Callable[[Array], ArrayLike]
MAX_STAGES = 10_000
# Choices among this many fuse into the rest of a step, where a look-up does not.
_FEW_STAGES = 8


def checked_schedule(name: str, setting: Any, most: float = 1e6) -> Schedule:
    """A function of the step stays as it is; numbers become an array with one entry a stage."""
    if callable(setting):
        return setting
    stages = np.atleast_1d(real_numbers(name, setting)).astype(np.float32)
    if stages.ndim > 1 or not 0 < len(stages) <= MAX_STAGES:
        raise InputError(f"{name} needs one number for each of 1 to {MAX_STAGES:,} stages.")
    if not ((stages >= 0) & (stages <= most)).all():
        raise InputError(f"{name} must lie between 0 and {most:,.0f}, not at {setting}.")
    return stages


def current(schedule: Schedule, clock: Clock) -> Array:
    """A schedule's value at this step.

    Args:
        schedule: A number, one for each of several equal stages, or a function of the step.
        clock: Where the run stands.

    Returns:
        A number.
    """
    if callable(schedule):
        return jnp.asarray(schedule(clock.step), jnp.float32)
    stages = jnp.atleast_1d(jnp.asarray(schedule, jnp.float32))
    count = len(stages)
    later = jnp.arange(1, count, dtype=jnp.int32)
    # The ceiling of steps × later / count, arranged so that it cannot overflow.
    starts = clock.steps // count * later + (clock.steps % count * later + count - 1) // count
    if count <= _FEW_STAGES:
        value = stages[0]
        for stage in range(1, count):
            value = jnp.where(clock.step >= starts[stage - 1], stages[stage], value)
        return value
    return take(stages, (clock.step >= starts).sum())

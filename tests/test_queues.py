"""Lanes that share slots get what a plain loop over each lane would give them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from otjax import queues


@pytest.mark.parametrize("cpu", [True, False])
@pytest.mark.parametrize(("shape", "tries"), [((), 1000), ((7, 43), 1000), ((256,), 5)])
def test_each_lane_gets_its_first_success(shape, tries, cpu, monkeypatch):
    monkeypatch.setattr(queues, "on_cpu", lambda: cpu)
    random = np.random.default_rng(0)
    # Attempt n succeeds if it is `first` or some strides later, and then gives n + `name`.
    first = np.asarray(np.exp(random.uniform(0, 7.5, shape)) - 1).astype(np.int32)
    stride, name = (random.integers(1, most, shape, np.int32) for most in (9, 10**6))
    pending = np.asarray(random.random(shape) < 0.8)

    def attempt(pick, number):
        later = number - pick(first)
        return jnp.where((later >= 0) & (later % pick(stride) == 0), number + pick(name), -1)

    results = jax.jit(lambda: queues.first_success(attempt, jnp.asarray(pending), tries))()
    np.testing.assert_array_equal(results, np.where(pending & (first < tries), first + name, -1))

"""The generator. Every statistical bound is a p of 0.001, or over four standard errors."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

from otjax import random
from otjax.kernels.streams import normal_quantile


@pytest.mark.parametrize(
    ("draw", "name"),
    [
        (random.normal, "norm"),
        (random.gumbel, "gumbel_r"),
        (random.uniform, "uniform"),
        (jax.random.normal, "norm"),
        (jax.random.exponential, "expon"),
    ],
)
def test_split_keys_give_independent_numbers_of_the_right_distribution(draw, name):
    keys = jax.random.split(random.key(0), 100_000)
    numbers = np.asarray(jax.jit(jax.vmap(lambda key: draw(key, (8,))))(keys)).T
    assert stats.kstest(numbers.ravel(), name).pvalue > 0.001
    neighbours = np.corrcoef(np.concatenate([numbers[:, 1:], numbers[:, :-1]]))
    assert np.abs(neighbours - np.eye(16)).max() < 0.015


def test_the_normal_quantile_is_right_for_every_word():
    words = np.arange(2**24, dtype=np.uint32) << 8
    shares = ((words.view(np.int32) >> 8) + 0.5) * 2.0**-24 + 0.5
    assert np.abs(jax.jit(normal_quantile)(words) - special.ndtri(shares)).max() < 3e-5


@pytest.mark.parametrize("width", [8, 16, 32, 64])
def test_every_bit_of_every_width_is_a_fair_coin(width):
    with jax.enable_x64():
        bits = np.asarray(jax.random.bits(random.key(1), (40_000,), f"uint{width}"))
    shares = np.unpackbits(bits.view(np.uint8)).reshape(-1, width).mean(axis=0)
    assert np.abs(shares - 0.5).max() < 0.011


def test_any_kind_of_key_serves():
    kinds = jax.random.key(3), jax.random.PRNGKey(3), random.fast(jax.random.key(3))
    assert len({float(random.normal(key)) for key in kinds}) == 1
    assert jnp.all(random.fast(random.key(3)) == random.key(3))

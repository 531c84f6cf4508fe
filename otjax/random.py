"""Fast random numbers. The keys are ordinary JAX keys, and every function here takes any kind."""

import math
from collections.abc import Callable

import jax
from jax import Array

from otjax.kernels import streams

__all__ = ["fast", "gumbel", "key", "normal", "uniform"]


def key(seed: int | Array) -> Array:
    """A key on which `jax.random` uses otjax's generator, which is several times quicker on a CPU.

    Args:
        seed: A whole number.

    Returns:
        A key of the kind that `learn` gives to every part.
    """
    return jax.random.key(seed, impl=streams.KEYS)


def fast(key: Array) -> Array:
    """A key of otjax's kind, made from any other.

    Args:
        key: A JAX key.

    Returns:
        The same key, if it is otjax's already.
    """
    return key if streams.is_fast(key) else streams.stream(key).key()


def normal(key: Array, shape: tuple[int, ...] = ()) -> Array:
    """Standard normal numbers, quicker than `jax.random.normal`. They lie within ±5.5.

    Args:
        key: A JAX key.
        shape: That of the result; by default a single number.

    Returns:
        An array of float32.
    """
    return _numbers(streams.normal_quantile, key, shape)


def gumbel(key: Array, shape: tuple[int, ...] = ()) -> Array:
    """Standard Gumbel numbers.

    Args:
        key: A JAX key.
        shape: That of the result; by default a single number.

    Returns:
        An array of float32.
    """
    return _numbers(streams.gumbel_quantile, key, shape)


def uniform(key: Array, shape: tuple[int, ...] = ()) -> Array:
    """Uniform numbers strictly between 0 and 1.

    Args:
        key: A JAX key.
        shape: That of the result; by default a single number.

    Returns:
        An array of float32.
    """
    return _numbers(streams.unit_interval, key, shape)


def _numbers(quantile: Callable[[Array], Array], key: Array, shape: tuple[int, ...]) -> Array:
    if not shape:
        return quantile(streams.words_of(key).word(0))
    return streams.random_numbers(quantile, streams.stream(key), math.prod(shape)).reshape(shape)

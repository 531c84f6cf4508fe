"""Numbers held as the sum of two floats, so that a small step is not lost on a large value."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from otjax.kernels.arrays import leading, take
from otjax.kernels.seam import Batch, Kernel, mapped, once
from otjax.kernels.streams import Stream

# Beside values this many times the noise, rounding would leave ties to the order of the columns.
_DWARFED = 2.0**15


def split(values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The nearest float32 values, and the remainders."""
    rounded = np.asarray(values, np.float32)
    return rounded, np.asarray(values - rounded.astype(float), np.float32)


def exact_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum, and what rounding took from it (Knuth)."""
    # A factor that XLA cannot see through keeps bare sums from its tiled emitter, which is slower.
    one = once(jnp.float32(1))
    total = (a + b) * one
    taken = total - a
    return total, ((a - (total - taken)) + (b - taken)) * one


def _ordered(chains: Array, values: Array, change: Array, gap: Array, floor: Array) -> Array:
    """The change, so amended that each value ends `gap` below those that dominate it a priori.

    Those that others must stand below are first raised far enough above the `floor`.
    """
    chains = leading(chains, values.ndim - 1)
    distance = chains * gap
    change = once(jnp.maximum(change, floor + distance.max(axis=1) - values))
    excess = (values - values[:, None]) + (change - change[:, None]) + distance
    return change - jnp.where(chains > 0, excess, 0).max(axis=0)


_in_order = Kernel(_ordered, lambda _, *arguments: _ordered(*arguments), tables=1)


def add(
    values: Array, change: Array, floor: float, chains: ArrayLike | None, gap: ArrayLike
) -> tuple[Array, Array]:
    """The values and their remainder after a change, within a floor and a priori rankings."""
    if chains is not None:
        change = _in_order(chains, values, change, jnp.float32(gap), jnp.float32(floor))
    if floor > -np.inf:
        change = jnp.maximum(change, floor - values)
    # Dekker's sum, in an order that lets XLA update both arrays in place.
    change, one = once(change), once(jnp.float32(1))
    remainder = once(change - ((values + change) * one - values))
    return (values + (change - remainder)) * one, remainder


def _is_large(values: Array, noise: Array) -> Array:
    # XLA vectorises this sum better than a maximum.
    return (jnp.abs(values) >= noise * _DWARFED).astype(jnp.int32).sum(axis=0, dtype=jnp.int32)


def _spread(values: Array, small: Array, z: Array, large: Array) -> Array:
    """Raises each sum by a few roundings for every constraint that is truly below it."""
    noisy = values + small

    def count(other: Array, below: Array) -> Array:
        gaps = (values - take(values, other)) + (small - take(small, other))
        return below + ((gaps > 0) | (gaps == 0) & (z > take(z, other)))

    below = lax.fori_loop(0, len(values), count, jnp.zeros_like(noisy))
    spacing = jnp.maximum(once(jnp.abs(noisy).max(axis=0)), 1) * 2.0**-22
    return noisy + lax.stop_gradient(jnp.where(large > 0, below * spacing, 0))


def _noisy_ranking(
    values: Array, remainder: Array, noise: Array, unit: Any, random: Stream
) -> Array:
    """values + remainder + noise × unit(key), ordered as the exact sums are, or else as unit's."""
    z = unit(random.key())
    return _spread(values, remainder + noise * z, z, _is_large(values, noise))


def _only_if_needed(
    batch: Batch, values: Array, remainder: Array, noise: Array, unit: Any, random: Stream
) -> Array:
    large = once(_is_large(values, noise))

    def z() -> Array:
        return mapped(lambda unit, random: unit(random.key()), batch)(unit, random)

    def spread(_: Array) -> Array:
        # Drawing again here lets the usual path add the noise without storing it.
        again = once(z())
        return _spread(values, once(remainder + noise * again), again, large)

    noisy = once(values + (remainder + noise * z()))
    return lax.cond(large.sum(dtype=jnp.int32) > 0, spread, lambda noisy: noisy, noisy)


noisy_ranking = Kernel(_noisy_ranking, _only_if_needed)

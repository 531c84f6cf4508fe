"""Stochastic Optimality Theory."""

import dataclasses
from typing import Any, ClassVar, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from otjax.grammars.base import ValuedGrammar
from otjax.lanes import leading, once
from otjax.streams import Key, stream

# Beside values this many times the noise, rounding would leave ties to the order of the columns.
_DWARFED = 2.0**15


class StochasticOT(ValuedGrammar):
    """Constraints are ranked by their ranking values plus Gaussian noise (Boersma 1997).

    Without noise, constraints with equal values are ranked at random. During learning, `remainder`
    is a further part of each value, kept apart so that it is not rounded away.
    """

    model = "stochastic-ot"
    noise: ArrayLike = 2.0
    remainder: Any = eqx.field(default=None, kw_only=True, repr=False)

    # Noise never bridges a gap of this many times its size.
    reach: ClassVar[float] = 20.0

    def draw(self, key: Key) -> Array:
        random = stream(key)
        values = self.column(random.first.ndim)
        rest = (
            0.0
            if self.remainder is None
            else leading(self.remainder, values.ndim - self.remainder.ndim)
        )

        def small_part() -> Array:
            return rest + jnp.asarray(self.noise, jnp.float32) * self.unit_noise(random)

        def untied(noisy: Array) -> Array:
            z, small = once((self.unit_noise(random), small_part()))

            def count(other: Array, below: Array) -> Array:
                gaps = (values - values[other]) + (small - small[other])
                return below + ((gaps > 0) | (gaps == 0) & (z > z[other]))

            below = lax.fori_loop(0, len(values), count, jnp.zeros_like(noisy))
            spacing = jnp.maximum(once(jnp.abs(noisy).max(axis=0)), 1) * 2.0**-22
            return jnp.where(large > 0, noisy + below * spacing, noisy)

        # XLA vectorises this sum better than a maximum.
        large = once((jnp.abs(values) >= self.noise * _DWARFED).astype(jnp.int32).sum(axis=0))
        return lax.cond(large.sum() > 0, untied, lambda noisy: noisy, once(values + small_part()))

    def condensed(self) -> Self:
        """The same probabilities from values near 0, which float32 holds well. Runs may stack."""
        values, noise = np.asarray(self.values, float), np.asarray(self.noise, float)[..., None]
        order = np.argsort(values, axis=-1)
        ascending = np.take_along_axis(values, order, -1)
        gaps = np.diff(ascending, axis=-1, prepend=ascending[..., :1])
        gaps = np.where(noise > 0, np.minimum(gaps, self.reach * noise), gaps > 0)
        places = np.cumsum(gaps, axis=-1) - gaps.sum(axis=-1, keepdims=True) / 2
        return dataclasses.replace(self, values=np.take_along_axis(places, order.argsort(-1), -1))

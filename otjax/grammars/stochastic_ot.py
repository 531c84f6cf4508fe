"""Stochastic Optimality Theory."""

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from otjax.grammars.base import ValuedGrammar
from otjax.lanes import once
from otjax.streams import Key, stream

# Less noise than this can be lost in rounding, which would leave ties to the order of the columns.
_FAINT = 0.05


class StochasticOT(ValuedGrammar):
    """Constraints are ranked by their ranking values plus Gaussian noise (Boersma 1997).

    Without noise, constraints with equal values are ranked at random.
    """

    model = "stochastic-ot"
    noise: ArrayLike = 2.0

    def draw(self, key: Key) -> Array:
        random = stream(key)
        noisy, faint = once(self.noisy(random)), jnp.asarray(self.noise) < _FAINT

        def untied(noisy: Array) -> Array:
            z, values = self.unit_noise(random), self.column(noisy.ndim - 1)
            gaps = (values[:, None] - values) + self.noise * (z[:, None] - z)
            below = jnp.where(gaps == 0, z[:, None] > z, gaps > 0).sum(axis=1)
            spacing = jnp.maximum(jnp.abs(noisy).max(axis=0), 1) * 2.0**-22
            return jnp.where(faint, noisy + below * spacing, noisy)

        return lax.cond(faint.any(), untied, lambda noisy: noisy, noisy)

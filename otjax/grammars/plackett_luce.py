"""Ranking by values plus Gumbel noise."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.grammars.stochastic_ot import StochasticOT
from otjax.lanes import leading
from otjax.streams import Stream


class PlackettLuce(StochasticOT):
    """Of any set of constraints, each is the highest in proportion to exp(value / noise).

    This is stochastic OT with Gumbel noise, of which `noise` is the scale.
    """

    model = "plackett-luce"
    noise: ArrayLike = 1.0
    reach = 100.0

    def unit_noise(self, random: Stream) -> Array:
        constraints = leading(jnp.arange(len(self.values)), random.first.ndim)
        return -jnp.log(-jnp.log(random.uniform(constraints)))

"""Ranking by values plus Gumbel noise."""

from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from otjax import random
from otjax.grammars.inheritance import BEHAVIOUR, assumes
from otjax.grammars.stochastic_ot import StochasticOT
from otjax.grammars.valued import flow_of, in_units_of_noise
from otjax.tableaux.corpus import Corpus


class PlackettLuce(StochasticOT):
    """Stochastic OT with Gumbel noise (Luce 1959; Plackett 1975).

    Of any set of constraints, each is the highest in proportion to exp(value / noise).

    Args:
        values: The ranking values.
        noise: The scale of the noise; 1 by default.

    Examples:
        >>> grammar = otjax.PlackettLuce({"*Coda": 1, "Max": 0})
    """

    model = "plackett-luce"
    noise: ArrayLike = 1.0
    initial = 0.0

    def unit_noise(self, key: Array) -> Array:
        return random.gumbel(key, (len(self.values),))

    @assumes(*BEHAVIOUR)
    def log_candidates(self, corpus: Corpus) -> Array:
        values = self.positions()
        noise = jnp.asarray(self.noise, values.dtype)
        return corpus.log_softmax(flow_of(corpus).under_gumbel_noise(values, noise))

    @assumes(*BEHAVIOUR, "log_candidates")
    def exact_inputs(self, corpus: Corpus) -> Array | bool:
        return corpus.flow is not None

    @assumes("draw", "unit_noise")
    def dominance(self) -> np.ndarray:
        from scipy.special import expit

        return expit(in_units_of_noise(self))

    @assumes(*BEHAVIOUR, "log_candidates")
    def condensed(self) -> Self:
        return self.with_gaps_of_at_most(100)

"""Update rules.

A rule is a function `rule(difference, noisy)` that returns each constraint's change, in units of
plasticity. `difference` is the learner's output's violations minus the datum's, so it is positive
for a W and negative for an L. `noisy` has the values under which the error was made.
"""

from collections.abc import Callable

import equinox as eqx
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.options import require

Rule = Callable[[Array, Array], Array]


class Reranking(eqx.Module):
    """The re-ranking rule of Magri and Storme, of which their Table 2 lists four cases.

    Each of the w Ws rises by `promotion`, divided by w + 1 if `calibrated`. Ls fall by 1: all of
    them, or with `undominated_only` those whose noisy value is at least every W's.
    """

    promotion: ArrayLike = 1.0
    calibrated: bool = eqx.field(static=True, default=False)
    undominated_only: bool = eqx.field(static=True, default=False)

    def __check_init__(self) -> None:
        require("promotion", self.promotion, "float")
        for flag in ("calibrated", "undominated_only"):
            require(flag, getattr(self, flag), "bool")

    def __call__(self, difference: Array, noisy: Array) -> Array:
        winners, losers = difference > 0, difference < 0
        if self.undominated_only:
            losers &= noisy >= jnp.where(winners, noisy, -jnp.inf).max()
        promotion = self.promotion / (winners.sum() + 1) if self.calibrated else self.promotion
        return jnp.where(winners, promotion, 0.0) - losers


def perceptron(difference: Array, noisy: Array) -> Array:
    """Move each weight by the difference in violations (Jäger 2007; Boersma and Pater 2016)."""
    return difference


GLA = Reranking(1.0)
MINGLA = Reranking(1.0, undominated_only=True)
EDCD = Reranking(0.0, undominated_only=True)
CEDRA = Reranking(1.0, calibrated=True, undominated_only=True)

"""Update rules.

A rule is a function `rule(difference, noisy)` that returns each constraint's change, in units of
plasticity. `difference` is the learner's output's violations minus the datum's, so it is positive
for a W and negative for an L. `noisy` has the values under which the error was made. A rule that
has further parameters named `values`, `clock` or `key` is given those too.
"""

import inspect
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.errors import InputError
from otjax.options import require

Rule = Callable[..., Array]


class Reranking(eqx.Module):
    """The re-ranking rule of Magri and Storme, of which their Table 2 lists four cases.

    With w Ws, each rises by `promotion`, or by promotion / (w + 1), and Ls fall by 1.

    Args:
        promotion: 1 by default.
        calibrated: Whether to divide it by w + 1. False by default.
        undominated_only: Whether only those Ls fall whose noisy value is at least every W's. False
            by default.

    Examples:
        >>> learner = otjax.ErrorDriven(otjax.learners.Reranking(promotion=0.5))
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
        promotion = (
            self.promotion / (winners.sum(dtype=jnp.int32) + 1)
            if self.calibrated
            else self.promotion
        )
        return jnp.where(winners, promotion, 0.0) - losers


def perceptron(difference: Array, noisy: Array) -> Array:
    """Each weight moves by the difference in violations (Jäger 2007; Boersma and Pater 2016).

    Args:
        difference: The violations of the learner's output, less those of the datum.
        noisy: Not used.

    Returns:
        `difference`.

    Examples:
        >>> learner = otjax.ErrorDriven(otjax.learners.perceptron, model="maxent")
    """
    return difference


def applied(rule: Rule, difference: Array, noisy: Array, **offered: Any) -> Array:
    further = list(inspect.signature(rule).parameters.values())[2:]
    asked = {p.name: offered[p.name] for p in further if p.default is p.empty and p.name in offered}
    change = jnp.asarray(rule(difference, noisy, **asked), jnp.float32)
    if change.shape != difference.shape:
        raise InputError(
            f"An update rule must return one change for each of the {len(difference)} "
            f"constraints, not an array of shape {change.shape}."
        )
    return change


GLA = Reranking(1.0)
"""The Gradual Learning Algorithm (Boersma 1997): all Ws rise by 1, and all Ls fall by 1.

Examples:
    >>> learner = otjax.ErrorDriven(otjax.learners.GLA, plasticity=0.1)
"""

MINGLA = Reranking(1.0, undominated_only=True)
"""The minimal GLA, as in Magri and Storme: all Ws rise by 1, and undominated Ls fall by 1.

Examples:
    >>> learner = otjax.ErrorDriven(otjax.learners.MINGLA)
"""

EDCD = Reranking(0.0, undominated_only=True)
"""Gradual Error-Driven Constraint Demotion, as in Magri and Storme: undominated Ls fall by 1.

Examples:
    >>> learner = otjax.ErrorDriven(otjax.learners.EDCD)
"""

CEDRA = Reranking(1.0, calibrated=True, undominated_only=True)
"""The calibrated rule, as in Magri and Storme: w Ws rise by 1 / (w + 1), undominated Ls fall by 1.

Examples:
    >>> learner = otjax.ErrorDriven(otjax.learners.CEDRA)
"""

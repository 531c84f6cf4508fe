"""Harmonic Grammar: the candidate with the least weighted sum of violations wins."""

import equinox as eqx
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.errors import InputError
from otjax.grammars.base import ValuedGrammar
from otjax.lanes import once
from otjax.options import require
from otjax.streams import Key, Stream, stream
from otjax.tableaux.bits import BitTable
from otjax.tableaux.packed import Contest
from otjax.tableaux.tiles import Jitter, tied


class NoisyHG(ValuedGrammar):
    """Gaussian noise is added to the weights at each evaluation (Boersma and Pater 2016).

    With `clipped`, a weight that the noise takes below 0 counts as 0, as in Praat's LinearOT.
    """

    model = "noisy-hg"
    ranked = False
    noise: ArrayLike = 2.0
    clipped: bool = eqx.field(static=True, default=False)

    def __check_init__(self) -> None:
        require("clipped", self.clipped, "bool")

    def draw(self, key: Key) -> Array:
        weights = self.noisy(stream(key))
        return once(jnp.maximum(weights, 0) if self.clipped else weights)

    def choose(self, draw: Array, contest: Contest, index: Array, key: Key) -> Array:
        return _most_harmonic(draw, contest, index, stream(key))


class MaxEnt(ValuedGrammar):
    """A candidate's probability is proportional to exp(−penalty) (Goldwater and Johnson 2003)."""

    model = "maxent"
    ranked = False
    noise: ArrayLike = eqx.field(static=True, default=0.0)

    def __check_init__(self) -> None:
        if self.noise != 0:
            raise InputError("MaxEnt has no evaluation noise.")

    def draw(self, key: Key) -> Array:
        lanes = stream(key).first.shape
        return jnp.broadcast_to(self.column(len(lanes)), (len(self.values), *lanes))

    def choose(self, draw: Array, contest: Contest, index: Array, key: Key) -> Array:
        return _most_harmonic(draw, contest, index, stream(key), _gumbel)

    def best(self, draw: Array, contest: Contest, index: Array, key: Key) -> Array:
        return _most_harmonic(draw, contest, index, stream(key))


def _penalties(violations: BitTable, weights: Array, candidates: Array) -> Array:
    words = violations.fetch(candidates)
    if violations.columns > 64:
        return once((violations.unpack(words) * weights[:, None]).sum(axis=0))
    # Counts that all lanes share are unpacked just once.
    counts = (
        once(violations.unpack(words))
        if candidates[0].size == 1
        else [violations.unpack(words, k) for k in range(violations.columns)]
    )
    # Written out, the sum is one vectorised loop, with no array of products in between.
    terms = (counts[k] * weights[k] for k in range(violations.columns))
    return once(sum(terms, jnp.float32(0)))


def _most_harmonic(
    weights: Array, contest: Contest, index: Array, random: Stream, jitter: Jitter = None
) -> Array:
    def survivors(violations: BitTable, weights: Array, candidates: Array, random: Stream) -> Array:
        penalties = _penalties(violations, weights, candidates)
        penalties = once(penalties + jitter(random, candidates)) if jitter else penalties
        return tied(penalties, penalties.min(axis=0))

    # One set under many weightings is vectorised over the weightings, and needs no tiles.
    if contest.tiles is None or jnp.size(index) == 1 < weights[0].size:
        return contest.search(survivors, weights, index, random)
    return once(contest.tiles.least(weights, index, random, jitter))


def _gumbel(random: Stream, candidates: Array) -> Array:
    """With this added to the penalties, the least is a MaxEnt sample."""
    return jnp.log(-jnp.log(random.uniform(candidates)))

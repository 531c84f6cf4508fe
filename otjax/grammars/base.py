"""What every grammar can do."""

from abc import abstractmethod
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.errors import InputError
from otjax.lanes import leading, once
from otjax.streams import Key, Stream, stream
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.packed import Contest


class Grammar(eqx.Module):
    """A distribution over rankings or weightings. Given an array of keys, it draws one a key."""

    model: ClassVar[str] = "custom"
    ranked: ClassVar[bool] = True

    @abstractmethod
    def draw(self, key: Key) -> Array:
        """One evaluation's value for each constraint, shape (constraints, *key.shape)."""

    def __repr__(self) -> str:
        return eqx.tree_pformat(self, short_arrays=False)

    @abstractmethod
    def positions(self) -> Array:
        """How high each constraint stands: what trajectories record."""

    def choose(self, draw: Array, contest: Contest, index: Array, key: Key) -> Array:
        """The candidate that wins set `index` of a contest under a draw."""
        return once(contest.optimal(draw, index, stream(key)))

    def best(self, draw: Array, contest: Contest, index: Array, key: Key) -> Array:
        """The most harmonic candidate under a draw. Only in MaxEnt may another one be chosen."""
        return self.choose(draw, contest, index, key)

    def underlying(self, corpus: Corpus, input: Array, key: Key) -> Array:
        """The set of candidates for an input. Only a grammar with a lexicon has a choice."""
        if corpus.words is not None:
            raise InputError(
                "These data leave the underlying forms open, so a grammar needs a lexicon."
            )
        return input

    def sample(self, corpus: Corpus, input: ArrayLike, key: Key) -> Array:
        """Produce a candidate for an input."""
        random = stream(key)
        draw = self.draw(random.child(0))
        index = self.underlying(corpus, jnp.asarray(input), random.child(2))
        return self.choose(draw, corpus.production, index, random.child(1))


class ValuedGrammar(Grammar):
    """A grammar with one number a constraint, and Gaussian noise of standard deviation `noise`.

    `values` is an array. `predict`, `inspect`, `draw` and `save` also take a dict by name.
    """

    values: Any
    noise: ArrayLike

    def __check_init__(self) -> None:
        if isinstance(self.noise, bool | str | dict | list):
            raise InputError(f"noise must be a number, not {self.noise!r}.")
        if isinstance(self.noise, float | int) and not 0 <= self.noise < float("inf"):
            raise InputError(f"Noise is a standard deviation, and cannot be {self.noise}.")

    def positions(self) -> Array:
        return jnp.asarray(self.values)

    def column(self, lane_axes: int) -> Array:
        """The values, shaped to broadcast over lanes."""
        values = jnp.asarray(self.values, jnp.float32)
        return leading(values, lane_axes + 1 - values.ndim)

    def unit_noise(self, random: Stream) -> Array:
        return random.normals(len(self.values))

    def noisy(self, random: Stream) -> Array:
        noise = jnp.asarray(self.noise, jnp.float32) * self.unit_noise(random)
        return self.column(noise.ndim - 1) + noise

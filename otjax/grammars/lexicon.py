"""A probabilistic lexicon of underlying forms."""

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from otjax.lanes import leading, take
from otjax.streams import Stream
from otjax.tableaux.corpus import Words


class Lexicon(eqx.Module):
    """Independent binary features: `probabilities[f]` is (P(f is unset), P(f is set)).

    `Morphology.features` says which morpheme each feature belongs to.
    """

    probabilities: Array

    @classmethod
    def uniform(cls, words: Words) -> "Lexicon":
        return cls(jnp.full((words.n_features, 2), 0.5, jnp.float32))

    def draw(self, random: Stream) -> Array:
        """Whether each feature is set, shape (features, *lanes)."""
        return self._is_set(leading(jnp.arange(len(self.probabilities)), random.first.ndim), random)

    def underlying(self, words: Words, word: Array, random: Stream) -> Array:
        """A sampled underlying form of a word, as the number of its set of candidates."""
        word = jnp.broadcast_to(word, jnp.broadcast_shapes(word.shape, random.first.shape))
        is_set = self._is_set(take(words.features, (..., word)), random)
        strides = is_set * take(words.stride, (..., word))
        return take(words.first, word) + strides.sum(axis=0, dtype=jnp.int32)

    def _is_set(self, feature: Array, random: Stream) -> Array:
        return random.uniform(feature) < take(self.probabilities[:, 1], feature)

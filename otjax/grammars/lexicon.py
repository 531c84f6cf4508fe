"""A probabilistic lexicon of underlying forms."""

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from otjax.kernels.arrays import indices, take
from otjax.kernels.seam import once
from otjax.kernels.streams import stream
from otjax.tableaux.corpus import Words


class Lexicon(eqx.Module):
    """Independent binary features, numbered as in the data's `morphology.features`.

    Args:
        probabilities: For each feature, P(it is unset) and P(it is set).
    """

    probabilities: Array

    @classmethod
    def uniform(cls, words: Words) -> "Lexicon":
        """Every feature of `corpus.words` at 0.5."""
        return cls(jnp.full((words.n_features, 2), 0.5, jnp.float32))

    def draw(self, key: Array) -> Array:
        """Whether each feature is set."""
        return self._is_set(indices(len(self.probabilities)), key)

    def underlying(self, words: Words, word: Array, key: Array) -> Array:
        """A sampled underlying form of a word, as the number of its set of candidates."""
        is_set = self._is_set(take(words.features, (..., word)), key)
        strides = is_set * take(words.stride, (..., word))
        return take(words.first, word) + strides.sum(axis=0, dtype=jnp.int32)

    def _is_set(self, feature: Array, key: Array) -> Array:
        return once(stream(key).uniform(feature) < take(self.probabilities[:, 1], feature))

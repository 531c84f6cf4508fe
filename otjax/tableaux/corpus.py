"""Data as arrays without labels: what a learner's `step` is given."""

from collections.abc import Sequence

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from otjax.lanes import once, take
from otjax.streams import Key, stream
from otjax.tableaux.conditions import Conditions
from otjax.tableaux.flow import Flow
from otjax.tableaux.packed import Contest


class Observations(eqx.Module):
    """Each language's data, shape (languages, data), padded with data of weight 0.

    `keep` and `alias` are Walker's alias tables, and `mask` is their length less one.
    """

    form: np.ndarray
    weight: np.ndarray
    keep: np.ndarray
    alias: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, forms: Sequence[np.ndarray], frequencies: Sequence[np.ndarray]) -> "Observations":
        # Powers of two let random bits pick a column without bias.
        lengths = [1 << (len(own) - 1).bit_length() for own in forms]
        form = np.zeros((len(forms), max(map(len, forms))), np.int32)
        weight = np.zeros(form.shape)
        keep = np.zeros((len(forms), max(lengths)), np.uint32)
        alias = np.zeros(keep.shape, np.int32)
        for language, (own, counts, length) in enumerate(
            zip(forms, frequencies, lengths, strict=True)
        ):
            form[language] = np.pad(own, (0, form.shape[1] - len(own)), mode="edge")
            weight[language, : len(own)] = shares = counts / counts.sum()
            keep[language, :length], alias[language, :length] = _alias_table(shares, length)
        return cls(form, weight.astype(np.float32), keep, alias, np.array(lengths, np.uint32) - 1)


def _alias_table(shares: np.ndarray, length: int) -> tuple[np.ndarray, list[int]]:
    mass = (np.pad(shares, (0, length - len(shares))) * length).tolist()
    alias = list(range(length))
    light = [column for column in range(length) if mass[column] < 1]
    heavy = [column for column in range(length) if mass[column] >= 1]
    while light and heavy:
        column, alias[column] = light.pop(), heavy[-1]
        mass[heavy[-1]] -= 1 - mass[column]
        if mass[heavy[-1]] < 1:
            light.append(heavy.pop())
    return np.minimum(np.array(mass) * 2**32, 2**32 - 1).astype(np.uint32), alias


class Words(eqx.Module):
    """Word w's underlying forms are the sets of the production contest from `first[w]` on.

    Setting the word's j-th feature, `features[j, w]`, moves `stride[j, w]` sets further. Padding
    has stride 0.
    """

    first: np.ndarray
    features: np.ndarray
    stride: np.ndarray
    n_features: int = eqx.field(static=True)

    def contain(self, word: Array) -> Array:
        """Whether each word has each feature, shape (*word.shape, features)."""
        own = jnp.where(take(self.stride.T, word) > 0, take(self.features.T, word), -1)
        return (own[..., None] == jnp.arange(self.n_features)).any(axis=-2)


class Corpus(eqx.Module):
    """Tableaux and observed forms as a pytree of arrays, made by `Data.pack`.

    A *datum* is the number of an observed form within the current `language`, which the runner
    sets for each run. `production` is the contest among each input's candidates, and `parsing`
    among each overt form's parses. `a_priori[a, b]` counts the steps in the longest chain of a
    priori rankings from a down to b.
    """

    production: Contest
    parsing: Contest
    candidate_form: np.ndarray
    form_input: np.ndarray
    observations: Observations
    conditions: Conditions | None
    flow: Flow | None
    words: Words | None
    a_priori: np.ndarray | None
    language: Array | np.ndarray

    @property
    def n_constraints(self) -> int:
        return self.production.violations.columns

    @property
    def n_inputs(self) -> int:
        return len(self.production.sets.size if self.words is None else self.words.first)

    @property
    def candidate_input(self) -> Array:
        return self.input(self.candidate_form)

    @property
    def hidden(self) -> bool:
        return self.parsing.sets.largest > 1

    @property
    def weights(self) -> Array:
        """Each datum's share of the tokens."""
        return take(self.observations.weight, self.language)

    def draw(self, key: Key) -> Array:
        """A datum, drawn by frequency."""
        random, seen = stream(key), self.observations
        column = (random.word(0) & take(seen.mask, self.language)).astype(jnp.int32)
        cell = once(self.language * seen.keep.shape[1] + column)
        kept = random.word(1) < take(seen.keep.ravel(), cell)
        return once(jnp.where(kept, column, take(seen.alias.ravel(), cell)))

    def form(self, datum: Array) -> Array:
        """The overt form of a datum, as an index into all forms."""
        forms = self.observations.form
        return once(take(forms.ravel(), self.language * forms.shape[1] + datum))

    def input(self, form: ArrayLike) -> Array:
        return take(self.form_input, form)

    def overt(self, candidate: Array) -> Array:
        """The overt form of a candidate, as an index into all forms."""
        return take(self.candidate_form, candidate)

    def violations(self, candidate: Array) -> Array:
        """A candidate's violations beyond the fewest in its tableau."""
        return self.production.violations[candidate]

    def for_language(self, language: Array | int) -> "Corpus":
        return eqx.tree_at(lambda corpus: corpus.language, self, jnp.asarray(language, jnp.int32))

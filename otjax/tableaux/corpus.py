"""Data as arrays without labels: what a learner's `step` is given."""

from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from otjax.errors import InputError
from otjax.kernels.arrays import indices, take
from otjax.kernels.bits import BitTable, look_up
from otjax.kernels.conditions import Conditions
from otjax.kernels.contests import Contest, Groups
from otjax.kernels.flow import Flow
from otjax.kernels.logspace import normalised
from otjax.kernels.observations import Observations
from otjax.kernels.streams import stream
from otjax.parts import replaced
from otjax.tableaux.candidates import Candidates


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
        features = jnp.where(take(self.stride.T, word) > 0, take(self.features.T, word), -1)
        return (features[..., None] == jnp.arange(self.n_features)).any(axis=-2)


class Corpus(eqx.Module):
    """Tableaux and observed forms as a pytree of arrays, made by `Data.pack`.

    Inputs, overt forms and candidates are numbered through the whole data, from 0. A *datum* is the
    number of an observed form within the current language, which the runner sets for each run.

    Attributes:
        candidate_form: Each candidate's overt form.
        form_input: Each form's input.
        a_priori: At [a, b], the steps in the longest chain of a priori rankings from a down to b.
            None if there are none.
        violation_sizes: For each constraint, what amounts to one violation in these data.
    """

    production: Contest
    parsing: Contest
    candidate_form: Any
    form_input: Any
    observations: Observations
    conditions: Conditions | None
    flow: Flow | None
    flows_by_input: Flow | None
    words: Words | None
    a_priori: np.ndarray | None
    violation_sizes: np.ndarray
    language: Array | np.ndarray

    @property
    def n_constraints(self) -> int:
        """The number of constraints."""
        return self.production.violations.columns

    @property
    def n_inputs(self) -> int:
        """The number of tableaux."""
        return len(self.production.sets.size if self.words is None else self.words.first)

    @property
    def candidate_input(self) -> Array:
        """Each candidate's input."""
        return self.input(self.candidate_form)

    @property
    def hidden(self) -> bool:
        """Whether some overt form has several parses."""
        return self.parsing.sets.largest > 1

    @property
    def weights(self) -> Array:
        """Each datum's share of the tokens. Data with a share of 0 may follow the observed ones."""
        return take(self.observations.weight, self.language)

    @property
    def frequencies(self) -> Array:
        """Each overt form's share of the tokens."""
        forms = take(self.observations.form, self.language)
        return jnp.zeros(len(self.form_input), jnp.float32).at[forms].add(self.weights)

    def draw(self, key: Array) -> Array:
        """A datum, drawn by frequency."""
        return self.observations.draw(jnp.asarray(self.language), stream(key))

    def form(self, datum: ArrayLike) -> Array:
        """The overt form of a datum."""
        return self.observations.form_of(jnp.asarray(self.language), jnp.asarray(datum))

    def input(self, form: ArrayLike) -> Array:
        """The input of an overt form."""
        return take(self.form_input, form)

    def overt(self, candidate: ArrayLike) -> Array:
        """The overt form of a candidate."""
        return take(self.candidate_form, candidate)

    def violations(self, candidate: ArrayLike) -> Array:
        """A candidate's violations, with the constraints on the first axis."""
        return look_up(self.production.true_counts, jnp.asarray(candidate, jnp.int32))

    def difference(self, loser: ArrayLike, winner: ArrayLike) -> Array:
        """The violations of one candidate less those of another in the same tableau."""
        a, b = (jnp.asarray(candidate, jnp.int32) for candidate in (loser, winner))
        return look_up(self.production.violations, a) - look_up(self.production.violations, b)

    def candidates(self, input: ArrayLike) -> Candidates:
        """An input's candidates."""
        return Candidates(self.production, jnp.asarray(input, jnp.int32))

    def parses(self, form: ArrayLike) -> Candidates:
        """The candidates that have an overt form."""
        return Candidates(self.parsing, jnp.asarray(form, jnp.int32))

    def penalties(self, weights: Array) -> Array:
        """Every candidate's weighted sum of violations, up to a constant for each tableau."""
        table = self.production.violations[indices(len(self.candidate_form))]
        return jnp.matmul(weights, table.astype(weights.dtype), precision="highest")

    def log_softmax(self, scores: Array) -> Array:
        """Log-probabilities within each tableau, from a finite score for every candidate."""
        return normalised(scores, self.candidate_input, self.n_inputs)

    def for_language(self, language: ArrayLike) -> "Corpus":
        """The same corpus, with the data of the language that has this number."""
        return replaced(self, language=jnp.asarray(language, jnp.int32))

    def with_frequencies(self, frequencies: ArrayLike) -> "Corpus":
        """The same tableaux with other tokens. It works under `jit`, and so compiles nothing anew.

        Args:
            frequencies: A count or a share for every overt form. Some must be above 0.

        Returns:
            A corpus of one language, in which each form is a datum, with the same number.
        """
        counts, conditions = jnp.asarray(frequencies, jnp.float32), self.conditions
        if counts.shape != (len(self.form_input),):
            raise InputError(f"{counts.size} frequencies for {len(self.form_input)} overt forms.")
        if conditions is not None:
            if conditions.of_all is None:
                raise InputError("New frequencies need data that are packed for every form.")
            parses, data = conditions.of_all
            conditions = replaced(conditions, of_language=parses, datum=data)
        observations = Observations.traced(counts)
        return replaced(self, observations=observations, conditions=conditions).for_language(0)

    def only(self, input: ArrayLike) -> "Corpus":
        """One tableau as input 0, without tokens or hidden structure. Padding makes up input 1."""
        candidates, whole = self.candidates(input), self.production
        numbers, width = candidates.numbers, whole.sets.largest

        def rows(table: BitTable | None) -> Any:
            return table and replaced(table, words=take(table.words, numbers))

        size, places = take(whole.sets.size, input), indices(width)
        sets = Groups(places, jnp.stack([0, size]), jnp.stack([size, width - size]), width)
        contest = Contest(rows(whole.violations), rows(whole.counts), sets)
        flow = self.flow and self.flow.of_candidates(numbers)
        if self.flows_by_input is not None:
            flow = self.flows_by_input.of_input(candidates.index).of_candidates(numbers)
        return replaced(
            self,
            production=contest,
            parsing=replaced(contest, sets=Groups.of(np.arange(width))),
            candidate_form=places,
            form_input=(~candidates.real).astype(jnp.int32),
            flow=flow,
            flows_by_input=None,
            conditions=None,
        )

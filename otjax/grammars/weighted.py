"""Harmonic Grammar: the candidate with the least weighted sum of violations wins."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.grammars import simulation
from otjax.grammars.inheritance import assumes
from otjax.grammars.valued import ValuedGrammar
from otjax.kernels.arrays import indices, take
from otjax.tableaux.candidates import Candidates
from otjax.tableaux.corpus import Corpus


class WeightedGrammar(ValuedGrammar):
    """The base of weighted models. Noise comes from `draw`, `candidate_noise` or both.

    Args:
        values: The weights, which start at 0 in `learn`.
        noise: A scale for the subclass to use; 1 by default.
    """

    ranked = False
    noise: ArrayLike = 1.0
    initial, gap = 0.0, 0.0

    def draw(self, key: Array) -> Array:
        """One evaluation's weights. By default they are the values."""
        return self.positions()

    def candidate_noise(self, violations: Array, key: Array) -> ArrayLike:
        """What is added to the penalty of one candidate with these violations; by default 0."""
        return 0.0

    @property
    def _noisy_candidates(self) -> bool:
        return type(self).candidate_noise is not WeightedGrammar.candidate_noise

    @property
    @assumes()
    def _by_odds(self) -> bool:
        return False

    def choose(self, draw: Array, candidates: Candidates, key: Array) -> Array:
        if self._by_odds:
            return candidates.by_odds(draw, key)
        noise = self.candidate_noise if self._noisy_candidates else None
        return candidates.least_penalty(draw, key, noise)

    @property
    @assumes("choose", "candidate_noise")
    def compares_candidates(self) -> bool:
        return True

    @assumes("choose", "underlying")
    def log_simulated(self, corpus: Corpus, draws: int) -> Array:
        keys = simulation.fixed_keys(draws, 0), simulation.fixed_keys(draws, 1)
        candidates = indices(len(corpus.candidate_form))

        def penalties(for_draw: Array, for_candidates: Array) -> Array:
            sums = corpus.penalties(self.draw(for_draw))
            if not self._noisy_candidates:
                return sums
            each = jax.random.split(for_candidates, len(candidates))
            return sums + jax.vmap(self.candidate_noise, (1, 0))(
                corpus.violations(candidates), each
            )

        return softened(corpus, lambda keys: jax.vmap(penalties, out_axes=1)(*keys), keys)


def softened(corpus: Corpus, penalties: simulation.Round, draws: simulation.Draws) -> Array:
    """Log-probabilities from the penalties in each round of draws, shape (candidates, draws).

    A tableau's softmax is as soft as a small part of the least noise between two neighbours in it.
    """
    input, count = corpus.candidate_input, corpus.n_inputs
    first = penalties(jax.tree.map(lambda rounds: rounds[0], draws))
    spread = simulation.spread(first - jnp.roll(first, 1, axis=0)) * 0.5**0.5
    spread *= input == jnp.roll(input, 1)
    most = jax.ops.segment_max(spread, input, count)
    least = jax.ops.segment_min(jnp.where(spread > 1e-5, spread, take(most, input)), input, count)
    softness = simulation.SOFTNESS * take(jnp.maximum(jnp.maximum(least, most / 32), 1e-5), input)
    return simulation.log_mean(
        lambda some: corpus.log_softmax(-penalties(some) / softness[:, None]), draws
    )

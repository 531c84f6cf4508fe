"""Maximum Entropy grammars."""

from typing import Any

import equinox as eqx
import jax
from jax import Array
from jax.typing import ArrayLike

from otjax import random
from otjax.errors import InputError
from otjax.grammars import simulation
from otjax.grammars.inheritance import BEHAVIOUR, assumes
from otjax.grammars.weighted import WeightedGrammar
from otjax.tableaux.candidates import Candidates
from otjax.tableaux.corpus import Corpus


class MaxEnt(WeightedGrammar):
    """P(candidate) ∝ exp(−Σ weight × violations) (Goldwater and Johnson 2003).

    Args:
        values: The weights.

    Examples:
        >>> grammar = otjax.MaxEnt({"*Coda": 1.5, "Max": 0.7})
    """

    model = "maxent"
    noise: ArrayLike = eqx.field(static=True, default=0.0)

    def __check_init__(self) -> None:
        if not self.has_noise and self.noise != 0:
            raise InputError(
                "MaxEnt has no evaluation noise. A subclass can declare the field anew."
            )

    def candidate_noise(self, violations: Array, key: Array) -> Array:
        # With this added, the least penalty is a MaxEnt sample.
        return -random.gumbel(key)

    @property
    @assumes("candidate_noise")
    def _by_odds(self) -> bool:
        return True

    @assumes("choose", "candidate_noise")
    def best(self, draw: Array, candidates: Candidates, key: Array) -> Array:
        return candidates.least_penalty(draw, key)

    @assumes(*BEHAVIOUR)
    def sample_parse(
        self,
        corpus: Corpus,
        form: Array,
        key: Array,
        tries: int = 1000,
        wanted: Any = True,
        rival: Array | None = None,
    ) -> Array:
        """A choice among the parses already samples the conditional."""
        return self.choose(self.positions(), corpus.parses(form), key)

    @assumes(*BEHAVIOUR)
    def log_candidates(self, corpus: Corpus) -> Array:
        return corpus.log_softmax(-corpus.penalties(self.positions()))

    @assumes(*BEHAVIOUR, "log_candidates")
    def log_form(self, corpus: Corpus, form: Array, draws: int) -> Array:
        self.require_size(corpus)
        weights, rivals = self.positions(), corpus.candidates(corpus.input(form))
        return corpus.parses(form).log_total(weights) - rivals.log_total(weights)

    @assumes("choose", "underlying", "candidate_noise")
    def log_simulated(self, corpus: Corpus, draws: int) -> Array:
        """For a subclass that draws its weights. Under each draw, the softmax is exact."""
        penalties = jax.vmap(lambda key: corpus.penalties(self.draw(key)), out_axes=1)
        keys = simulation.fixed_keys(draws, 0)
        return simulation.log_mean(lambda some: corpus.log_softmax(-penalties(some)), keys)

    @property
    @assumes("choose", "candidate_noise", "log_candidates")
    def compares_candidates(self) -> bool:
        return True

    @property
    @assumes(*BEHAVIOUR, "log_candidates")
    def log_linear(self) -> bool:
        return True

    @property
    @assumes(*BEHAVIOUR, "log_candidates")
    def by_margins(self) -> bool:
        return True

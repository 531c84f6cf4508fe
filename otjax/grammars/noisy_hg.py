"""Noisy Harmonic Grammar."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import ndtri
from jax.typing import ArrayLike

from otjax.data.structure import Structure
from otjax.grammars import simulation
from otjax.grammars.inheritance import BEHAVIOUR, assumes
from otjax.grammars.rare import rare_form
from otjax.grammars.valued import gaussian_dominance
from otjax.grammars.weighted import WeightedGrammar, softened
from otjax.kernels.arrays import indices, take
from otjax.kernels.gaussian import log_cdf
from otjax.options import require
from otjax.tableaux.corpus import Corpus


class NoisyHG(WeightedGrammar):
    """Gaussian noise is added to the weights at each evaluation (Boersma and Pater 2016).

    The winner has the least Σ (weight + noise × z) × violations, with each z standard normal.

    Args:
        values: The weights, which start at 10 in `learn`.
        noise: The standard deviation of the noise; 2 by default.
        clipped: Whether a weight that the noise takes below 0 counts as 0, as in Praat's LinearOT.
            By default it does not.

    Examples:
        >>> grammar = otjax.NoisyHG({"*Coda": 12, "Max": 10})
    """

    model = "noisy-hg"
    noise: ArrayLike = 2.0
    clipped: bool = eqx.field(static=True, default=False)
    initial, step_power = 10.0, -1.0

    def __check_init__(self) -> None:
        require("clipped", self.clipped, "bool")

    def draw(self, key: Array) -> Array:
        return self._noisy(self.unit_noise(key))

    def _noisy(self, z: Array) -> Array:
        weights = self.positions() + self.noise * z
        return jnp.maximum(weights, 0) if self.clipped else weights

    @assumes(*BEHAVIOUR)
    def log_candidates(self, corpus: Corpus) -> Array:
        """Between two candidates whose violations differ by d: log Φ(w·d / (noise |d|))."""
        sets, input, weights = corpus.production.sets, corpus.candidate_input, self.positions()
        first, size, candidate = (
            take(sets.start, input),
            take(sets.size, input),
            indices(len(input)),
        )
        difference = corpus.difference(2 * first + size - 1 - candidate, candidate)
        difference = difference.astype(weights.dtype)
        length = jnp.linalg.norm(difference, axis=0)
        margin = jnp.matmul(weights, difference, precision="highest")
        scale = jnp.where(length > 0, length, 1) * jnp.maximum(self.noise, 1e-5)
        return jnp.where(size == 1, 0, log_cdf(margin / scale))

    @assumes(*BEHAVIOUR, "log_candidates")
    def exact_inputs(self, corpus: Corpus) -> Array | bool:
        sets = corpus.production.sets
        return not self.clipped and (sets.largest <= 2 or sets.size <= 2)

    @assumes(*BEHAVIOUR)
    def log_simulated(self, corpus: Corpus, draws: int) -> Array:
        """Quasi-random draws are closer than random ones."""
        from scipy.stats import qmc

        count, dtype = (
            -(-draws // simulation.TOGETHER) * simulation.TOGETHER,
            self.positions().dtype,
        )
        points = qmc.Sobol(len(self.values), seed=0).random_base2((count - 1).bit_length())[:count]
        z = ndtri(points.clip(1e-7, 1 - 1e-7).astype(dtype))
        rounds = z.reshape(-1, simulation.TOGETHER, z.shape[1])
        return softened(corpus, lambda z: corpus.penalties(self._noisy(z)).T, rounds)

    @assumes(*BEHAVIOUR)
    def can_produce(self, structure: Structure, candidate: int) -> bool:
        return self.clipped or structure.can_win_by_weights(candidate)

    @assumes(*BEHAVIOUR)
    def log_rare(
        self, structure: Structure, parses: list[int], seed: int
    ) -> tuple[float, float] | None:
        weights, noise = np.asarray(self.values, float), float(np.asarray(self.noise))
        return rare_form(weights, noise, self.clipped, structure, parses, seed) if noise else None

    @assumes("draw", "unit_noise")
    def dominance(self) -> np.ndarray:
        return gaussian_dominance(self)

    @property
    @assumes(*BEHAVIOUR, "log_candidates")
    def by_margins(self) -> bool:
        return not self.clipped

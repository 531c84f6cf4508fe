"""Probabilities under weighted grammars."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import ndtri

from otjax.grammars import NoisyHG
from otjax.lanes import take
from otjax.likelihood.gaussian import log_cdf
from otjax.logspace import NOTHING, logsumexp, normalised
from otjax.tableaux.corpus import Corpus

# The softness of the choice in each draw, in units of the noise on one violation. It adds under 1%
# to the variance.
SOFTNESS = 0.05
_DRAWS_TOGETHER = 128


def violation_matrix(corpus: Corpus, dtype: jnp.dtype) -> Array:
    """Shape (constraints, candidates)."""
    return corpus.violations(jnp.arange(len(corpus.candidate_form), dtype=jnp.int32)).astype(dtype)


def maxent(weights: Array, corpus: Corpus) -> Array:
    """Each candidate's log-probability."""
    penalties = jnp.matmul(weights, violation_matrix(corpus, weights.dtype), precision="highest")
    return normalised(-penalties, corpus.candidate_input, corpus.n_inputs)


def noisy_hg(grammar: NoisyHG, weights: Array, corpus: Corpus, draws: int) -> Array:
    """Each candidate's log-probability: in closed form where it has one rival, else simulated."""
    if grammar.clipped:
        return _simulated(grammar, weights, corpus, draws)
    closed = between_two(weights, jnp.asarray(grammar.noise, weights.dtype), corpus)
    if corpus.production.sets.largest <= 2:
        return closed
    return jnp.where(has_closed_form(corpus), closed, _simulated(grammar, weights, corpus, draws))


def has_closed_form(corpus: Corpus) -> Array:
    """Marks the candidates of tableaux with at most two."""
    return take(corpus.production.sets.size, corpus.candidate_input) <= 2


def between_two(weights: Array, noise: Array, corpus: Corpus) -> Array:
    """log Φ(w·d / (noise |d|)), where d is the rival's violations less the candidate's own."""
    sets, input = corpus.production.sets, corpus.candidate_input
    first, size = take(sets.start, input), take(sets.size, input)
    rival = 2 * first + size - 1 - jnp.arange(len(input), dtype=jnp.int32)
    violations = violation_matrix(corpus, weights.dtype)
    difference = take(violations, (..., rival)) - violations
    length = jnp.linalg.norm(difference, axis=0)
    margin = jnp.matmul(weights, difference, precision="highest") / jnp.where(length > 0, length, 1)
    return jnp.where(size == 1, 0, log_cdf(margin / jnp.maximum(noise, 1e-5)))


def _in_own_units(violations: Array, corpus: Corpus) -> Array:
    """Each tableau's violations over its least one, which changes no winner."""
    input, count = corpus.candidate_input, corpus.n_inputs
    least = jax.ops.segment_min(jnp.where(violations > 0, violations, jnp.inf).min(0), input, count)
    most = jax.ops.segment_max(violations.max(axis=0), input, count)
    return violations / take(jnp.maximum(least, most / 32), input)


def _simulated(grammar: NoisyHG, weights: Array, corpus: Corpus, draws: int) -> Array:
    """The mean of a sharp softmax over fixed quasi-random draws (McFadden 1989): smooth."""
    from scipy.stats import qmc

    rounds = -(-draws // _DRAWS_TOGETHER)
    sobol = qmc.Sobol(len(weights), seed=0).random_base2(
        (rounds * _DRAWS_TOGETHER - 1).bit_length()
    )
    uniform = sobol[: rounds * _DRAWS_TOGETHER].clip(1e-7, 1 - 1e-7).astype(weights.dtype)
    noise = jnp.maximum(jnp.asarray(grammar.noise, weights.dtype), 1e-5)
    violations = _in_own_units(violation_matrix(corpus, weights.dtype), corpus)

    @jax.checkpoint
    def add(total: Array, normals: Array) -> tuple[Array, None]:
        noisy = weights + noise * normals
        noisy = jnp.maximum(noisy, 0) if grammar.clipped else noisy
        harmony = -jnp.einsum(
            "cn,sc->ns", violations, noisy / (SOFTNESS * noise), precision="highest"
        )
        shares = normalised(harmony, corpus.candidate_input, corpus.n_inputs)
        return logsumexp(jnp.stack([total, logsumexp(shares, axis=1)])), None

    start = jnp.full(violations.shape[1], NOTHING, weights.dtype)
    total, _ = lax.scan(add, start, ndtri(uniform).reshape(rounds, _DRAWS_TOGETHER, -1))
    return total - jnp.log(rounds * _DRAWS_TOGETHER).astype(weights.dtype)

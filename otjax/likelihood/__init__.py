"""Probabilities of overt forms. Every function here works under `jit` and `vmap`."""

from otjax.likelihood.constrained import clamped, marginal, posterior, posteriors
from otjax.likelihood.exact import is_exact, log_candidates, log_forms, log_likelihood
from otjax.likelihood.sampling import sampled, sampled_candidates

__all__ = [
    "clamped", "is_exact", "log_candidates", "log_forms", "log_likelihood", "marginal", "posterior",
    "posteriors", "sampled", "sampled_candidates",
]  # fmt: skip

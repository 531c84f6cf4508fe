"""Probabilities of overt forms. Every function here works under `jit` and `vmap`."""

from otjax.likelihood.constrained import Evaluations, clamped, marginal, posterior, posteriors
from otjax.likelihood.exact import is_exact, log_candidates, log_form, log_forms, log_likelihood
from otjax.likelihood.sampling import sampled, sampled_candidates, sampled_corpus

__all__ = [
    "Evaluations", "clamped", "is_exact", "log_candidates", "log_form", "log_forms",
    "log_likelihood", "marginal", "posterior", "posteriors", "sampled", "sampled_candidates",
    "sampled_corpus",
]  # fmt: skip

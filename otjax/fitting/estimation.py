"""`fit`: the grammar that makes the data likeliest."""

from typing import Any

import jax
import numpy as np

from otjax.errors import InputError, checked_seed, listed, warn, whole_number
from otjax.fitting import curvature
from otjax.fitting.problem import Prior, Problem
from otjax.fitting.result import Fit
from otjax.grammars import MaxEnt, StochasticOT, ValuedGrammar, valued_grammar
from otjax.options import typed
from otjax.tableaux.data import Data, require_tokens

_NO_PRIOR = 1e20


@typed
def fit(
    data: Data,
    model: str | None = None,
    *,
    prior_mean: Any = None,
    prior_sd: Any = None,
    l1: float = 0.0,
    nonnegative: bool | None = None,
    noise: float | None = None,
    initial: Any = None,
    restarts: int | None = None,
    optimiser: Any = None,
    steps: int = 5000,
    seed: int = 0,
) -> Fit:
    """Fit "maxent" (the default), "stochastic-ot", "plackett-luce" or "noisy-hg" by likelihood.

    `prior_sd` and `prior_mean` set a Gaussian prior, and `initial` the first start; each is a
    number, a list or a dict by constraint. `l1` times the sum of the weights' sizes is a further
    penalty. Weights stay at or above 0 unless `nonnegative` is False. The best of `restarts` starts
    is kept: by default 4 for ranking values and 1 for weights, or with hidden structure 8, and 32
    for MaxEnt.
    `optimiser` is any optax optimiser in place of L-BFGS, and `steps` bounds its evaluations.
    """
    require_tokens(data)
    data.require_one_language()
    data.require_known_inputs("Fitting")
    own = data.own_model(model)
    grammar = valued_grammar(
        model or own.get("model", "maxent"), None, noise, own.get("clipped", False)
    )
    if not isinstance(grammar, MaxEnt) and not np.asarray(grammar.noise) > 0:
        raise InputError("Fitting needs noise above 0: without it the likelihood has no slope.")
    if grammar.ranked and (l1 or nonnegative):
        raise InputError(
            f"{grammar.model} has ranking values. L1 and a floor at 0 are for weights."
        )
    if optimiser is not None and not hasattr(optimiser, "update"):
        raise InputError(
            f"optimiser takes one of optax's, such as optax.adam(0.1), not {optimiser!r}."
        )
    if (type(grammar) is not MaxEnt or data.tableaux.hidden) and len(
        data.constraints
    ) > curvature.MAX_CONSTRAINTS:
        raise InputError(
            f"Only MaxEnt without hidden structure is fitted to over {curvature.MAX_CONSTRAINTS:,} "
            f"constraints, and {data.name} has {len(data.constraints):,}."
        )
    if not 0 <= l1 < np.inf:
        raise InputError(f"The L1 penalty must be 0 or more, not {l1}.")
    nonnegative = (
        not grammar.ranked and own.get("nonnegative", True) if nonnegative is None else nonnegative
    )
    centre = centre_of(grammar)
    prior = checked_prior(data, prior_mean, prior_sd, l1, centre)
    if restarts is None:
        restarts = _usual_restarts(grammar, data.tableaux.hidden)
    counts = [
        whole_number("restarts", restarts, 1, 10_000),
        whole_number("steps", steps, 1, 10**8),
        checked_seed(seed),
    ]
    problem = Problem(data, grammar, prior, nonnegative, *counts, optimiser)  # type: ignore[call-arg]
    # With hidden structure, all weights at 0 may be a saddle.
    usual = prior.mean + (data.tableaux.hidden and not grammar.ranked) / problem.sizes
    start = usual if initial is None else data.tableaux.per_constraint(initial, centre)
    problem.start = np.maximum(start, 0) if nonnegative else start
    if impossible := problem.impossible_forms():
        who = "No ranking produces" if grammar.ranked else "No weights produce"
        warn(
            f"{who} {listed(impossible, 30)}, so the likelihood under {grammar.model} is 0. "
            "The values are fitted to the other tokens."
        )
    found = problem.best(problem.pool.frequencies, jax.tree.map(lambda own: own[None], prior))
    return Fit(problem, found.rows(0))


def _usual_restarts(grammar: ValuedGrammar, hidden: bool) -> int:
    """With hidden structure, only one start in ten may find the best fit. MaxEnt's are cheap."""
    if hidden:
        return 32 if type(grammar) is MaxEnt else 8
    return 4 if grammar.ranked else 1


def centre_of(grammar: ValuedGrammar) -> float:
    return 100.0 if type(grammar) is StochasticOT else 0.0


def checked_prior(data: Data, mean: Any, sd: Any, l1: float, centre: float) -> Prior:
    if mean is not None and sd is None:
        raise InputError("A prior mean needs a standard deviation (--prior-sd) to go with it.")
    spread = data.tableaux.per_constraint(_NO_PRIOR if sd is None else sd, _NO_PRIOR)
    if not (spread >= 1e-6).all():
        raise InputError(
            f"A prior's standard deviation must be at least 0.000001, not {spread.min():g}."
        )
    means = data.tableaux.per_constraint(centre if mean is None else mean, centre)
    return Prior(means, np.where(spread < _NO_PRIOR, spread**-2, 0), np.asarray(l1, float))

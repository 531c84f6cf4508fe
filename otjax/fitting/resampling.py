"""The bootstrap and cross-validation, each as one batch of refits."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from otjax.errors import InputError, checked_seed, unknown, warn, whole_number
from otjax.fitting.estimation import centre_of, checked_prior, fit
from otjax.fitting.problem import Problem, log_likelihoods
from otjax.fitting.result import Fit
from otjax.report.page import Page, Shown
from otjax.tableaux.data import Data

if TYPE_CHECKING:
    import pandas as pd

_UNITS = ("token", "type")
# NumPy's limit for dealing tokens into folds.
_MAX_TOKENS = 10**9 - 1


@dataclass(frozen=True, repr=False)
class Bootstrap(Shown):
    """`values` has a row for each replicate."""

    fit: Fit
    by: str
    values: np.ndarray
    converged: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint, with the replicates' spread and 95% percentile interval.

        A value that neither the data nor a prior pins down has neither.
        """
        values = np.where(self.fit.certainty.loose, np.nan, self.values)
        low, high = np.percentile(values, [2.5, 97.5], axis=0)
        frame = self.fit.to_frame().rename(columns={"standard_error": "bootstrap_error"})
        return frame.assign(bootstrap_error=values.std(axis=0, ddof=1), low=low, high=high)

    def page(self) -> Page:
        from otjax.report.fitting import bootstrap_page

        return bootstrap_page(self)


def bootstrap(fitted: Fit, replicates: int, by: str, seed: int) -> Bootstrap:
    problem, replicates = fitted.problem, whole_number("replicates", replicates, 2, 10**6)
    random, inputs = generator(fitted.data, by, seed), fitted.data.tableaux.form_input
    counts, frequencies = problem.pool.frequencies[0], fitted.data.frequencies[0]
    types = np.bincount(inputs, frequencies) > 0

    def resampled(size: int) -> np.ndarray:
        if by == "token":
            return random.multinomial(round(fitted.tokens), counts / counts.sum(), size)
        draws = (random.multinomial(types.sum(), types / types.sum()) for _ in range(size))
        return np.stack([problem.pooled(frequencies * times[inputs]) for times in draws])

    values, converged = [], []
    for rows in np.array_split(np.arange(replicates), -(-replicates // problem.fits_at_once)):
        found = problem.solve(
            np.tile(fitted.solution.values, (len(rows), 1)), resampled(len(rows)), problem.prior
        )
        values.append(found.values)
        converged.append(found.converged)
    table = np.concatenate(values)
    if fitted.grammar.ranked:
        table -= (table - fitted.solution.values)[:, fitted.certainty.reference].mean(
            axis=1, keepdims=True
        )
    return Bootstrap(fitted, by, table, np.concatenate(converged))


def cross_validate(
    data: Data,
    model: str | None = None,
    *,
    folds: int = 5,
    by: str = "token",
    prior_sd: Sequence[Any] | float | None = None,
    prior_mean: Sequence[Any] | float | None = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Held-out log-likelihood for each prior of a grid, with folds of tokens or of types (inputs).

    `prior_sd` and `prior_mean` each list the values to try. `options` are those of `fit`. In the
    result, `held_out` is the sum over the folds, and `training` the mean.
    """
    means, sds = (
        list(own) if isinstance(own, Sequence | np.ndarray) else [own]
        for own in (prior_mean, prior_sd)
    )
    if not means or not sds:
        raise InputError("The grid of priors is empty.")
    problem = fit(data, model, prior_sd=sds[0], prior_mean=means[0], seed=seed, **options).problem
    return grid_scores(problem, folds, by, seed, means, sds)


def grid_scores(
    problem: Problem, folds: int, by: str, seed: int, means: Sequence[Any], sds: Sequence[Any]
) -> pd.DataFrame:
    import pandas as pd

    grid = list(itertools.product(means, sds))
    return pd.DataFrame(
        {"prior_mean": mean, "prior_sd": sd, **scores}
        for (mean, sd), scores in zip(
            grid, fold_scores(problem, folds, by, seed, grid), strict=True
        )
    )


def fold_scores(
    problem: Problem, folds: int, by: str, seed: int, grid: Sequence[tuple[Any, Any]] = ()
) -> list[dict[str, float]]:
    """Scores for each (mean, sd) of a grid, or else for the problem's own prior."""
    held = np.stack([problem.pooled(own) for own in _folds(problem.data, folds, by, seed)])
    training = np.maximum(problem.pool.frequencies[0] - held, 0)
    priors = [
        checked_prior(problem.data, *own, float(problem.prior.l1), centre_of(problem.grammar))
        for own in grid
    ] or [problem.prior]
    stacked = jax.tree.map(lambda *own: np.repeat(np.stack(own), len(held), axis=0), *priors)
    found = problem.best(np.tile(training, (len(priors), 1)), stacked)
    if not found.converged.all():
        warn(
            f"{np.sum(~found.converged)} of the {len(found.loss)} fits to the folds did not "
            "converge."
        )
    return [
        {
            "training": log_likelihoods(training, logs).mean(),
            "held_out": log_likelihoods(held, logs).sum(),
        }
        for logs in np.split(found.logs, len(priors))
    ]


def _folds(data: Data, folds: int, by: str, seed: int) -> list[np.ndarray]:
    """Each fold's frequencies. They depend on the data and the seed alone, not on the model."""
    random, counts = generator(data, by, seed), data.frequencies[0]
    types = np.unique(data.tableaux.form_input[counts > 0])
    units = len(types) if by == "type" else round(counts.sum())
    if units < 2:
        raise InputError(f"Cross-validation by {by} needs at least two {by}s.")
    folds = whole_number(f"With {units:,} {by}s, folds", folds, 2, min(units, 10_000))
    if by == "type":
        return [
            counts * np.isin(data.tableaux.form_input, own)
            for own in np.array_split(random.permutation(types), folds)
        ]
    left, dealt = counts.astype(np.int64), []
    for remaining in range(folds, 0, -1):
        dealt.append(random.multivariate_hypergeometric(left, left.sum() // remaining))
        left = left - dealt[-1]
    return dealt


def generator(data: Data, by: str, seed: int) -> np.random.Generator:
    if by not in _UNITS:
        raise unknown("unit of resampling", by, _UNITS)
    if by == "token" and ((data.frequencies % 1).any() or data.frequencies.sum() > _MAX_TOKENS):
        raise InputError(
            f"Resampling by token needs whole counts, under a billion in all, and {data.name} has "
            "other frequencies. Give counts, or resample by type (--by type)."
        )
    return np.random.default_rng(checked_seed(seed))

"""The bootstrap and cross-validation, each as one batch of refits."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from otjax.data.data import Data
from otjax.errors import InputError, checked_seed, unknown, warn, whole_number
from otjax.fitting.priors import centre_of, checked_prior
from otjax.fitting.problem import Problem, log_likelihoods
from otjax.fitting.result import Fit

if TYPE_CHECKING:
    import pandas as pd

_UNITS = ("token", "type")
# NumPy's limit for dealing tokens into folds.
_MAX_TOKENS = 10**9 - 1
# Stands for infinity, between which and a number percentiles cannot be interpolated.
_FAR = 1e300


@dataclass(frozen=True, repr=False)
class Bootstrap:
    """`values` has a row for each replicate.

    A value is infinite where that replicate's data push it without limit, and NaN where they leave
    it open or the refit has not converged.
    """

    fit: Fit
    by: str
    values: np.ndarray
    converged: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint, with the replicates' spread and 95% percentile interval.

        A value that the data do not settle has neither, and nor has one that never leaves a bound.
        An open value in a replicate counts against both ends of the interval.
        """
        lowest = 0 if self.fit.problem.nonnegative else -_FAR
        low, high = (
            np.percentile(np.nan_to_num(self.values, nan=worst, posinf=_FAR, neginf=-_FAR), at, 0)
            for worst, at in [(lowest, 2.5), (_FAR, 97.5)]
        )
        spread = np.where(np.isfinite(self.values), self.values, np.nan).std(axis=0, ddof=1)
        shown = self.fit.certainty.estimated & self.fit.converged & (high > low)
        columns = {
            name: np.where(
                shown,
                np.where(np.abs(column) > _FAR**0.5, np.copysign(np.inf, column), column),
                np.nan,
            )
            for name, column in {"bootstrap_error": spread, "low": low, "high": high}.items()
        }
        frame = self.fit.to_frame().rename(columns={"standard_error": "bootstrap_error"})
        return frame.assign(**columns)


def bootstrap(fitted: Fit, replicates: int, by: str, seed: int) -> Bootstrap:
    problem, replicates = fitted.problem, whole_number("replicates", replicates, 2, 10**6)
    random, inputs = generator(fitted.data, by, seed), fitted.data.tableaux.form_input
    counts, frequencies = problem.pool.frequencies[0], fitted.data.frequencies[0]
    types, origin = _types(problem), fitted.solution.values
    if by == "type" and len(types) < 2:
        raise InputError("A bootstrap by type needs at least two inputs with tokens.")

    def resampled(size: int) -> np.ndarray:
        if by == "token":
            return random.multinomial(round(fitted.tokens), counts / counts.sum(), size)
        draws = (types[random.integers(len(types), size=len(types))] for _ in range(size))
        times = (np.bincount(drawn, minlength=inputs[-1] + 1) for drawn in draws)
        return np.stack([problem.pooled(frequencies * repeats[inputs]) for repeats in times])

    def centred(values: np.ndarray) -> np.ndarray:
        if not (reference := fitted.certainty.reference).any():
            return values
        return values - (values - origin)[:, reference].mean(axis=1, keepdims=True)

    def refits(size: int) -> tuple[np.ndarray, np.ndarray]:
        drawn = resampled(size)
        found = problem.solve(np.tile(origin, (size, 1)), drawn, problem.prior)
        values = centred(found.values)
        # Only a replicate that has lost a form can leave open what the whole data settle.
        poorer = ((drawn == 0) & (counts > 0)).any(axis=1)
        if poorer.any() and not problem.prior.keeps_finite:
            again = problem.again(found.rows(poorer), origin, drawn[poorer], problem.prior)
            first = (values[poorer] - origin) / problem.unit
            then = (centred(again.values) - values[poorer]) / problem.unit
            onwards = (np.abs(first) > 1) & (first * then > 0)
            lost = np.where(onwards, np.copysign(np.inf, first), np.nan)
            values[poorer] = np.where(np.abs(then) > 0.02, lost, values[poorer])
        return np.where(found.converged[:, None], values, np.nan), found.converged

    batches = np.array_split(np.arange(replicates), -(-replicates // problem.fits_at_once))
    values, converged = zip(*(refits(len(rows)) for rows in batches), strict=True)
    return Bootstrap(fitted, by, np.concatenate(values), np.concatenate(converged))


def _types(problem: Problem) -> np.ndarray:
    """The tableaux with tokens, in an order that does not depend on the data's."""
    tableaux, counts = problem.data.tableaux, problem.data.frequencies[0]
    first = tableaux.candidate_form[tableaux.offsets[:-1]]
    by_input = np.split(counts, first[1:])

    def contents(input: int) -> tuple:
        return problem.forms[first[input]], by_input[input].tolist()

    return np.array(sorted(np.unique(tableaux.form_input[counts > 0]).tolist(), key=contents))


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
    held = np.stack(_folds(problem, folds, by, seed))
    training = np.maximum(problem.pool.frequencies[0] - held, 0)
    priors = [
        checked_prior(problem.data, *point, float(problem.prior.l1), centre_of(problem.grammar))
        for point in grid
    ] or [problem.prior]
    stacked = jax.tree.map(lambda *parts: np.repeat(np.stack(parts), len(held), axis=0), *priors)
    counts, tested = (np.tile(folded, (len(priors), 1)) for folded in (training, held))
    found = problem.best(counts, stacked)
    if not found.converged.all():
        warn(
            f"{np.sum(~found.converged)} of the {len(found.loss)} fits to the folds did not "
            "converge, and get no score."
        )
    logs = np.stack([problem.logs(found.rows(at)) for at in range(len(counts))])
    logs[~found.converged] = np.nan
    scores = log_likelihoods(tested, logs)
    if not stacked.keeps_finite:
        again = problem.again(found, problem.start, counts, stacked)
        with np.errstate(invalid="ignore"):
            change = log_likelihoods(tested, again.logs - found.logs) / problem.least
        scores = np.select([change < -2, np.abs(change) > 0.05], [-np.inf, np.nan], scores)
    scores = scores.reshape(len(priors), -1)
    totals = np.where(np.isneginf(scores).any(axis=1), -np.inf, scores.sum(axis=1))
    trained = log_likelihoods(counts, logs).reshape(scores.shape).mean(axis=1)
    return [{"training": a, "held_out": b} for a, b in zip(trained, totals, strict=True)]


def _folds(problem: Problem, folds: int, by: str, seed: int) -> list[np.ndarray]:
    """Each fold's pooled frequencies. They depend on the data and the seed, not on the model."""
    data, types = problem.data, _types(problem)
    random, counts = generator(data, by, seed), data.frequencies[0]
    units = len(types) if by == "type" else round(counts.sum())
    if units < 2:
        raise InputError(f"Cross-validation by {by} needs at least two {by}s.")
    folds = whole_number(f"With {units:,} {by}s, folds", folds, 2, min(units, 10_000))
    if by == "type":
        return [
            problem.pooled(counts * np.isin(data.tableaux.form_input, fold))
            for fold in np.array_split(random.permutation(types), folds)
        ]
    left, held = problem.pool.frequencies[0].astype(np.int64), []
    for remaining in range(folds, 0, -1):
        held.append(random.multivariate_hypergeometric(left, left.sum() // remaining))
        left = left - held[-1]
    return held


def generator(data: Data, by: str, seed: int) -> np.random.Generator:
    if by not in _UNITS:
        raise unknown("unit of resampling", by, _UNITS)
    if by == "token" and ((data.frequencies % 1).any() or data.frequencies.sum() > _MAX_TOKENS):
        raise InputError(
            f"Resampling by token needs whole counts, under a billion in all, and {data.name} has "
            "other frequencies. Give counts, or resample by type (--by type)."
        )
    return np.random.default_rng(checked_seed(seed))

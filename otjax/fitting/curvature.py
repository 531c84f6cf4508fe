"""From the likelihood's curvature: standard errors, and values that the data leave open."""

from typing import NamedTuple

import numpy as np

from otjax.fitting.problem import Prior, Problem, Solutions

# A constraint with a larger part than this in the flat directions is not pinned down.
_INVOLVED = 0.02


class Certainty(NamedTuple):
    """One entry a constraint. `infinite` is 1 or -1 where the data push a value ever further.

    Ranking values matter only by their differences, so their errors are relative to the mean of
    the `reference` constraints: the largest set whose differences are all determined.
    """

    standard_errors: np.ndarray
    undetermined: np.ndarray
    infinite: np.ndarray
    reference: np.ndarray


def certainty(problem: Problem, fitted: Solutions) -> Certainty:
    values, prior, ranked = fitted.values, problem.prior, problem.grammar.ranked
    count = len(values)
    at_zero = problem.nonnegative or bool(prior.l1)
    pressed = (values == 0) & at_zero & (np.abs(fitted.gradient) > 100 * problem.tolerance)
    free = np.flatnonzero(~pressed)
    information = _information(problem, values, free)
    threshold = 300 * problem.tolerance / problem.scale
    flat, _ = _split(information, threshold, free, count)
    open_, covariance = _split(information + np.diag(prior.precision[free]), threshold, free, count)

    reference, centring = np.zeros(count, bool), np.eye(count)
    if ranked:
        lengths = np.diag(flat)
        together = lengths[:, None] + lengths - 2 * flat < _INVOLVED**2
        reference = together[np.argmax(together.sum(axis=1))]
        centring -= reference / reference.sum()

    def variances(matrix: np.ndarray) -> np.ndarray:
        return np.maximum(np.einsum("ij,ij->i", centring @ matrix, centring), 0)

    loose, infinite = variances(open_) > _INVOLVED**2, np.zeros(count, int)
    if loose.any() and not prior.l1:
        growth = _growth(problem, values)
        relative = centring @ growth / problem.scale
        pushed = loose & (np.abs(growth) > 1e-3) & (np.abs(relative) > 0.2)
        infinite = np.where(
            pushed & ((relative > 0) | (not problem.nonnegative)), np.sign(relative), 0
        ).astype(int)
    undetermined = (variances(flat) > _INVOLVED**2) & (infinite == 0)
    errors = np.sqrt(variances(covariance))
    return Certainty(
        np.where(~loose & (errors > 0), errors, np.nan), undetermined, infinite, reference
    )


def _growth(problem: Problem, values: np.ndarray) -> np.ndarray:
    """How the values move as a faint prior fades. Those that the data push on keep growing."""
    prior, faint = problem.prior, np.array([[3000], [30]]) * problem.tolerance / problem.scale
    fading = prior._replace(precision=np.where(prior.precision > 0, prior.precision, faint))
    held, freer = problem.solve(
        np.tile(values, (2, 1)), problem.pool.frequencies[0], fading, min(problem.steps, 1000)
    ).values
    return freer - held


def _information(problem: Problem, values: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The Hessian of minus the log-likelihood, from gradients of the kernel already compiled."""
    if not len(free):
        return np.zeros((0, 0))
    largest = np.maximum(problem.pool.structure.relative_violations.max(axis=0)[free], 1e-3)
    step = problem.scale * (
        1e-2 if problem.grammar.ranked else (1e-4 if problem.exact else 3e-2) / largest
    )
    shifts = np.eye(len(values))[free] * np.reshape(step, (-1, 1))
    none = Prior(problem.prior.mean, 0 * problem.prior.precision, 0 * problem.prior.l1)
    gradients = problem.solve(
        values + np.concatenate([shifts, -shifts]), problem.pool.frequencies[0], none, steps=1
    ).gradient
    hessian = np.subtract(*np.split(gradients, 2))[:, free] / (2 * np.reshape(step, (-1, 1)))
    return (hessian + hessian.T) / 2


def _split(
    hessian: np.ndarray, threshold: float, free: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The projection onto the flat directions, and the inverse within the others."""
    sizes, own = np.linalg.eigh(hessian)
    directions = np.zeros((count, len(free)))
    directions[free] = own
    flat = sizes < threshold
    return directions[:, flat] @ directions[:, flat].T, directions[:, ~flat] / sizes[
        ~flat
    ] @ directions[:, ~flat].T

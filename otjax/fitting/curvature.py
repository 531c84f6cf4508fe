"""From the likelihood's curvature: standard errors, and values that the data leave open."""

from typing import NamedTuple

import numpy as np

from otjax.fitting.problem import Problem, Solutions

# A constraint with a larger part than this in the flat directions is not pinned down.
_INVOLVED = 0.02


class Certainty(NamedTuple):
    """One entry a constraint. `infinite` is 1 or -1 where the data push a value ever further.

    Ranking values matter only by their differences, so their errors are relative to the mean of
    the `reference` constraints: the largest set whose differences are all determined. A
    `loose` value is pinned down by neither the data nor the prior.
    """

    standard_errors: np.ndarray
    undetermined: np.ndarray
    infinite: np.ndarray
    reference: np.ndarray
    loose: np.ndarray


def certainty(problem: Problem, fitted: Solutions) -> Certainty:
    values, prior, ranked = fitted.values, problem.prior, problem.grammar.ranked
    count = len(values)
    at_zero = problem.nonnegative or bool(prior.l1)
    pressed = (values == 0) & at_zero & (np.abs(fitted.gradient) > 100 * problem.tolerance)
    information = _information(problem, values)
    threshold = 300 * problem.tolerance / problem.scale
    open_, covariance = _split(information + np.diag(prior.precision), threshold, ~pressed)
    flat, _ = _split(information, threshold, ~_held_by_data(information, threshold, pressed))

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
        first, then = _growth(problem, values)
        relative = centring @ then / problem.scale
        keeps_on = (
            (np.abs(relative) > 0.1) & (then * first > 0) & (np.abs(then) > np.abs(first) / 2)
        )
        pushed = loose & keeps_on & ((relative > 0) | (not problem.nonnegative))
        infinite[pushed] = np.sign(relative[pushed])
    undetermined = (variances(flat) > _INVOLVED**2) & (infinite == 0)
    errors = np.sqrt(variances(covariance))
    errors[loose | (errors == 0)] = np.nan
    return Certainty(errors, undetermined, infinite, reference, loose)


def _growth(problem: Problem, values: np.ndarray) -> np.ndarray:
    """How the values move as a faint prior fades tenfold, twice.

    Those that the data push on move about as far each time. The others settle.
    """
    prior = problem.prior
    faint = np.array([[1000], [100], [10]]) * problem.tolerance.max() / problem.scale
    fading = prior._replace(precision=np.where(prior.precision > 0, prior.precision, faint))
    found = problem.solve(
        np.tile(values, (3, 1)), problem.pool.frequencies[0], fading, min(problem.steps, 1000)
    )
    return np.diff(found.values, axis=0)


def _held_by_data(
    information: np.ndarray, threshold: np.ndarray, pressed: np.ndarray
) -> np.ndarray:
    """Of the weights pressed against 0, those that no equally good grammar raises."""
    flat = _split(information, threshold, np.ones(len(pressed), bool))[0][pressed]
    flat[np.abs(flat) < 1e-4] = 0
    if not flat.any():
        return pressed
    from scipy.optimize import linprog

    # Within the flat directions, raise as many as possible while lowering none.
    count, size = flat.shape
    bounds = [(-1e3, 1e3)] * size + [(0, 1)] * count
    found = linprog(
        np.repeat([0, -1], [size, count]),
        np.hstack([-flat, np.eye(count)]),
        np.full(count, 0.05),
        bounds=bounds,
    )
    held = pressed.copy()
    held[pressed] = found.x[size:] < 0.9
    return held


def _information(problem: Problem, values: np.ndarray) -> np.ndarray:
    """The Hessian of minus the log-likelihood, from gradients of the kernel already compiled."""
    largest = np.maximum(problem.pool.structure.relative_violations.max(axis=0), 1e-3)
    step = 1e-2 if problem.grammar.ranked else (1e-4 if problem.exact else 3e-2) / largest
    shifts = np.eye(len(values)) * step * problem.scale
    points = values + np.concatenate([shifts, -shifts])
    gradients = problem.solve(
        points, problem.pool.frequencies[0], problem.prior.removed(), steps=1
    ).gradient
    hessian = np.subtract(*np.split(gradients, 2)) / (2 * shifts.sum(axis=1, keepdims=True))
    return (hessian + hessian.T) / 2


def _split(
    hessian: np.ndarray, threshold: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Among the `free` values: the projection onto flat directions, and the others' inverse."""
    unit = np.diag(threshold**-0.5)[:, free]
    sizes, own = np.linalg.eigh(unit.T @ hessian @ unit)
    directions, curved = unit @ own, sizes >= 1
    flat, rest = np.linalg.qr(directions[:, ~curved])[0], directions[:, curved]
    return flat @ flat.T, rest / sizes[curved] @ rest.T

"""The curvature of the log-likelihood, and the standard errors that follow from it.

Values are measured in the problem's units here, and tokens in its least frequency.
"""

import numpy as np

from otjax.fitting.priors import Prior
from otjax.fitting.problem import Problem, Solutions

# Without a formula, the curvature takes two gradients for each constraint.
MAX_CONSTRAINTS = 2000
# Stands for the standard deviation of no prior.
_WIDE = 1e8
_ROWS_AT_ONCE = 500


def has_formula(problem: Problem) -> bool:
    return problem.grammar.log_linear and not problem.pool.tableaux.hidden


def information_root(problem: Problem, fitted: Solutions) -> np.ndarray:
    """A matrix R for which RᵀR is the Hessian of minus the log-likelihood.

    Its rows span the directions in which the likelihood is curved, as far as can be measured.
    """
    if not has_formula(problem):
        return _by_differences(problem, fitted.values)
    tableaux, shares = problem.standard.tableaux, np.exp(fitted.logs)[:, None]
    tokens = np.bincount(tableaux.form_input, problem.pool.frequencies[0] / problem.least)
    means = np.add.reduceat(shares * tableaux.violations, tableaux.offsets[:-1])
    expected = shares * tokens[tableaux.candidate_input, None]
    deviations = np.sqrt(expected) * (tableaux.violations - means[tableaux.candidate_input])
    return np.asarray(np.linalg.qr(deviations, "r"))


def _by_differences(problem: Problem, values: np.ndarray) -> np.ndarray:
    step = 3e-2 if problem.smoothed else 1e-2 if problem.grammar.ranked else 1e-5
    shifts = np.diag(step * problem.unit)
    slopes = problem.slopes(values + np.concatenate([shifts, -shifts]))
    hessian = np.subtract(*np.split(slopes, 2)) * problem.unit / problem.least / (2 * step)
    # Any less curvature than this is what a search leaves behind on a slope without end.
    floor = np.sqrt(300 * problem.tolerance(problem.prior.removed()))
    sizes, directions = np.linalg.eigh((hessian + hessian.T) / 2 / np.outer(floor, floor))
    curved = sizes >= 1
    return np.sqrt(sizes[curved, None]) * directions[:, curved].T * floor


def standard_errors(
    problem: Problem,
    root: np.ndarray,
    groups: np.ndarray,
    reference: np.ndarray,
    open_: np.ndarray,
) -> np.ndarray:
    """Those of each value, less the mean of the `reference` values if there are any.

    The values with one number in `groups` move together, and those with -1 not at all. The data
    leave the `open_` values partly to the prior.
    """
    from scipy.sparse import csr_array

    prior: Prior = problem.prior
    moving, unit = np.flatnonzero(groups >= 0), problem.unit
    if not len(moving):
        return np.zeros(len(unit))
    _, first, group = np.unique(groups[moving], return_index=True, return_inverse=True)
    basis = csr_array(
        (unit[moving[first]][group] / unit[moving], (moving, group)), (len(unit), len(first))
    )
    precision = (basis**2).T @ (prior.precision * unit**2 / problem.least)
    # In units of the prior, each singular direction is a problem of its own.
    basis = csr_array(basis * np.maximum(precision, _WIDE**-2) ** -0.5)
    _, sizes, directions = np.linalg.svd(root @ basis, full_matrices=False)
    centre = (reference / max(reference.sum(), 1)) @ basis
    variances = np.empty(len(unit))
    for rows in np.array_split(np.arange(len(unit)), -(-len(unit) // _ROWS_AT_ONCE)):
        contrasts = basis[rows].toarray() - centre
        along = contrasts @ directions.T
        across = ((contrasts - along @ directions) ** 2).sum(axis=1)
        variances[rows] = along**2 @ (1 / (1 + sizes**2)) + across * open_[rows]
    return np.sqrt(variances / problem.least) * unit

"""What can be said of each fitted value: its standard error, or why it has none."""

from typing import NamedTuple

import numpy as np

from otjax.fitting.curvature import information_root, standard_errors
from otjax.fitting.identification import Freedom, freedom
from otjax.fitting.problem import Problem, Solutions


class Certainty(NamedTuple):
    """One entry a constraint, except that `binding` has one for each a priori ranking.

    `infinite` is 1 or -1 where the data push a value ever further, and `limited` marks those that
    only the prior stops. `at_zero` marks the weights that a floor or an L1 penalty holds there, and
    `ordered` the values that a `binding` ranking holds.

    Ranking values matter only by their differences, so their errors are relative to the mean of
    the `reference` constraints: the largest set whose differences are all determined.
    """

    standard_errors: np.ndarray
    infinite: np.ndarray
    limited: np.ndarray
    undetermined: np.ndarray
    at_zero: np.ndarray
    ordered: np.ndarray
    binding: np.ndarray
    reference: np.ndarray

    @property
    def estimated(self) -> np.ndarray:
        """Marks the values that the data themselves settle. Only these get intervals."""
        return ~((self.infinite != 0) | self.limited | self.undetermined | self.ordered)


def certainty(problem: Problem, fitted: Solutions) -> Certainty:
    prior, count = problem.prior, len(fitted.values)
    reference = none = np.zeros(count, bool)
    if not fitted.converged:
        unknown = np.zeros(len(problem.pairs), bool)
        return Certainty(np.full(count, np.nan), none * 0, none, none, none, none, unknown, none)
    root = information_root(problem, fitted)
    by_data = with_prior = freedom(problem, fitted, prior.removed(), root)
    if prior.precision.any() or prior.l1:
        with_prior = freedom(problem, fitted, prior, root)
    if problem.grammar.relative:
        reference = by_data.flat.largest_rigid_set(problem.pool.tableaux.by_name)
    open_, loose = by_data.flat.moves(reference), with_prior.flat.moves(reference)
    raised = (fitted.values != 0) | problem.grammar.ranked
    infinite = _pushed(problem, with_prior, reference) * raised
    limited = (_pushed(problem, by_data, reference) != 0) & raised & (infinite == 0)

    slope = np.abs(fitted.gradient) * problem.unit / problem.least
    at_zero = (fitted.values == 0) & (problem.nonnegative or bool(prior.l1))
    at_zero &= slope > 10 * problem.tolerance(prior)
    binding = fitted.pressure > 1e-9 * problem.scale
    groups, ordered = np.arange(count), none.copy()
    for pair in np.reshape(problem.pairs, (-1, 2))[binding]:
        groups[np.isin(groups, groups[pair])], ordered[pair] = groups[pair].min(), True
    groups[np.isin(groups, groups[at_zero])] = -1
    errors = standard_errors(problem, root, groups, reference, open_)
    errors[loose | ordered | (errors == 0)] = np.nan
    undetermined = open_ & (infinite == 0) & ~limited
    return Certainty(errors, infinite, limited, undetermined, at_zero, ordered, binding, reference)


def _pushed(problem: Problem, found: Freedom, reference: np.ndarray) -> np.ndarray:
    """1 or -1 for the values that go on rising or falling."""
    push = found.push - (found.push[reference].mean() if reference.any() else 0)
    pushed = found.flat.moves(reference) & (np.abs(push) > 5 * found.flat.tolerance)
    return np.sign(push).astype(int) * (pushed & ((push > 0) | (not problem.nonnegative)))

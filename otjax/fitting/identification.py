"""The directions in which values can move without fitting the data any worse.

Values are measured in the problem's units here.
"""

from typing import Any, NamedTuple

import numpy as np

from otjax.cones import can_be_positive, shortest
from otjax.fitting.curvature import information_root
from otjax.fitting.priors import Prior
from otjax.fitting.problem import Problem, Solutions

# A value with a larger part than this in the flat directions is not pinned down. The second is for
# directions that are measured, and not derived from the violations.
_INVOLVED, _MEASURABLY_INVOLVED = 1e-6, 0.02
# Among up to this many values that are pushed, each is tried for whether it has to be.
_TRIED = 60
# With more, a fit without the prior is the quicker way to most of what a linear program finds.
_MANY_CANDIDATES = 500


class Flat(NamedTuple):
    """The directions that change only the `free` values, at right angles to the `normals`."""

    free: np.ndarray
    normals: np.ndarray
    tolerance: float

    @classmethod
    def among(cls, free: np.ndarray, tolerance: float) -> "Flat":
        return cls(free, np.zeros((0, free.sum())), tolerance)

    def fixing(self, values: np.ndarray) -> "Flat":
        if not (values & self.free).any():
            return self
        return self.spanning(self.free & ~values, self.normals[:, ~values[self.free]])

    def across(self, rows: np.ndarray) -> "Flat":
        """Those that are at right angles to these rows too."""
        flat = self.spanning(self.free, np.vstack([self.normals, rows[:, self.free]]))
        return flat.fixing(flat.involvement() <= self.tolerance)

    def spanning(self, free: np.ndarray, rows: np.ndarray) -> "Flat":
        """With other free values, and normals that span these rows."""
        if not rows.size:
            return self.among(free, self.tolerance)
        _, sizes, normals = np.linalg.svd(np.linalg.qr(rows, "r"), full_matrices=False)
        return Flat(free, normals[sizes > self.tolerance / 10], self.tolerance)

    def projected(self, rows: np.ndarray) -> np.ndarray:
        """The part of each row that lies in these directions, on the free values."""
        rows = rows[:, self.free]
        return rows - rows @ self.normals.T @ self.normals

    def involvement(self) -> np.ndarray:
        """For each value, the most that a move of length 1 changes it."""
        lengths = np.zeros(len(self.free))
        lengths[self.free] = np.sqrt(np.maximum(1 - (self.normals**2).sum(axis=0), 0))
        return lengths

    def moves(self, reference: np.ndarray) -> np.ndarray:
        """Marks the values that can change, relative to the mean of any `reference` values."""
        if not reference.any():
            return self.free
        contrasts = np.eye(len(reference)) - reference / reference.sum()
        return np.linalg.norm(self.projected(contrasts), axis=1) > self.tolerance

    def largest_rigid_set(self, order: np.ndarray) -> np.ndarray:
        """Marks the most values whose differences cannot change. Equal sets go by `order`."""
        parts = self.projected(np.eye(len(self.free)))
        products = parts @ parts.T
        together = np.add.outer(*[np.diag(products)] * 2) - 2 * products < self.tolerance**2
        return together[order[np.argmax(together[order].sum(axis=1))]]


class Freedom(NamedTuple):
    """The flat directions at the best fit, and one in which the fit improves without end."""

    flat: Flat
    push: np.ndarray


def freedom(problem: Problem, fitted: Solutions, prior: Prior, root: np.ndarray) -> Freedom:
    """What the data and `prior` leave open. `root` is the information's at the fitted values."""
    free = (prior.precision == 0) & ~((fitted.values == 0) & bool(prior.l1))
    if not free.any():
        return Freedom(Flat.among(free, _INVOLVED), np.zeros(len(free)))
    derived = problem.grammar.by_margins and not problem.pool.tableaux.hidden
    large = len(problem.standard.tableaux.outputs) > _MANY_CANDIDATES
    best = fitted if prior.penalty(fitted.values) == problem.prior.penalty(fitted.values) else None
    if best is None and (large or not derived):
        best = problem.solve(fitted.values[None], problem.pool.frequencies[0], prior).rows(0)
    if derived:
        likely = _likely(problem, best) if best and best.converged and large else False
        flat, push = _from_violations(problem, Flat.among(free, _INVOLVED), likely | bool(prior.l1))
    else:
        if best and best is not fitted:
            fitted, root = best, information_root(problem, best)
        flat = Flat.among(free, _MEASURABLY_INVOLVED).across(np.linalg.qr(root.T)[0].T)
        shifts = problem.grammar.relative and free.all()
        open_ = flat.free.sum() - len(flat.normals) > shifts and not prior.l1
        push = _growth(problem, fitted.values, prior) if open_ else np.zeros(len(free))
    return Freedom(_within_bounds(problem, fitted.values, flat), push)


def _likely(problem: Problem, best: Solutions) -> np.ndarray:
    """Marks the candidates that the best fit expects too often for them to be vanishing."""
    tableaux, counts = problem.standard.tableaux, problem.standard.frequencies[0]
    expected = np.bincount(tableaux.form_input, counts)[tableaux.form_input] * np.exp(
        best.logs[problem.possible]
    )
    return expected > 0.05 * problem.least


def _bounds(problem: Problem, floors: np.ndarray, pairs: np.ndarray) -> Any:
    """Rows that no move may make negative: of the marked floors at 0, and a priori rankings."""
    from scipy import sparse

    at_floors = sparse.eye_array(len(floors), format="csr")[floors & problem.nonnegative]
    return sparse.vstack([at_floors, sparse.csr_array(problem.order.rows[pairs])], format="csr")


def _within_bounds(problem: Problem, values: np.ndarray, flat: Flat) -> Flat:
    """Less the directions that the bounds block both ways."""
    floors, order = (values == 0) & flat.free & problem.nonnegative, problem.order
    tight = order.rows @ (values * problem.sizes) - order.gap < 1e-5 * problem.scale
    if not flat.free.any() or not (floors.any() or tight.any()):
        return flat
    blocked = ~can_be_positive(
        _bounds(problem, floors, tight)[:, flat.free], flat.normals, flat.tolerance
    )
    of_floors, of_pairs = np.split(blocked, [floors.sum()])
    floors[floors] = of_floors
    return flat.fixing(floors).across(order.rows[tight][of_pairs])


def _from_violations(problem: Problem, flat: Flat, lasting: np.ndarray | bool) -> Freedom:
    """For weights without hidden structure, all follows from which forms were observed.

    The fit improves without end in a direction that treats a tableau's observed forms alike, and
    puts some others ever further behind them, and none ahead. The `lasting` candidates are known
    not to fall behind.
    """
    from scipy import sparse

    tableaux, seen = problem.standard.tableaux, problem.standard.frequencies[0] > 0
    anchor = np.full(len(tableaux.inputs), -1)
    anchor[tableaux.candidate_input[seen]] = np.flatnonzero(seen)
    margins = tableaux.violations - tableaux.violations[anchor[tableaux.candidate_input]]
    lengths = np.linalg.norm(margins, axis=1)
    bearing = (anchor[tableaux.candidate_input] >= 0) & (lengths > 0)
    margins /= np.where(bearing, lengths, 1)[:, None]
    flat = flat.across(margins[bearing & (seen | lasting)])
    losers = np.unique(margins[bearing & ~seen].round(12), axis=0)
    bounds = _bounds(problem, np.ones(len(flat.free), bool), np.ones(len(problem.pairs), bool))

    def still_open(rows: np.ndarray) -> np.ndarray:
        return rows[np.linalg.norm(flat.projected(rows), axis=1) > flat.tolerance]

    if len(rows := still_open(losers)):
        system = sparse.vstack([sparse.csr_array(rows), bounds], format="csr")[:, flat.free]
        flat = flat.across(
            rows[~can_be_positive(system, flat.normals, flat.tolerance)[: len(rows)]]
        )
    push = np.zeros(len(flat.free))
    if len(vanishing := still_open(losers)):
        push[flat.free] = _shortest_push(problem, flat, vanishing)
    return Freedom(flat, push)


def _shortest_push(problem: Problem, flat: Flat, vanishing: np.ndarray) -> np.ndarray:
    """On just the values that no such direction can do without, if those are enough."""
    rows = np.vstack([vanishing, problem.order.rows])[:, flat.free]
    # Constraints that are alike in all that is left share one variable.
    columns, like = np.unique(
        np.vstack([rows, flat.normals]).round(12), axis=1, return_inverse=True
    )
    (rows, normals), size = np.split(columns, [len(rows)]), columns.shape[1]
    rows = np.vstack([rows, np.eye(size * problem.nonnegative, size)])
    # The bounds give a little, since the directions that they leave may have no thickness.
    least = np.where(np.arange(len(rows)) < len(vanishing), 1, -1e-6)

    def using(free: np.ndarray) -> np.ndarray | None:
        system = flat.spanning(free, normals[:, free]).projected(rows)
        if not free.any() or (found := shortest(system * (np.abs(system) > 1e-9), least)) is None:
            return None
        push = np.zeros(size)
        push[free] = found * (np.abs(found) > 1e-3)
        return push if np.abs(push).max() < 1e5 else None

    if (push := using(np.ones(size, bool))) is None:
        return np.zeros(len(like))
    if 1 < np.count_nonzero(push) <= _TRIED:
        needed = [bool(push[k]) and using(np.arange(size) != k) is None for k in range(size)]
        push = push if (fewer := using(np.array(needed))) is None else fewer
    return push[like]


def _growth(problem: Problem, values: np.ndarray, prior: Prior) -> np.ndarray:
    """How the values keep moving as a faint prior fades tenfold, twice.

    Those that the data push on move about as far each time. The others settle.
    """
    level = problem.tolerance(prior.removed()).max() * problem.least / problem.unit**2
    faint = np.array([[1000], [100], [10]]) * level
    mean = np.where(prior.precision > 0, prior.mean, values.mean() * problem.grammar.ranked)
    fading = Prior(mean, np.where(prior.precision > 0, prior.precision, faint), prior.l1)
    found = problem.solve(np.tile(values, (3, 1)), problem.pool.frequencies[0], fading, rough=True)
    first, then = np.diff(found.values, axis=0) / problem.unit
    return np.where((then * first > 0) & (np.abs(then) > np.abs(first) / 2), then, 0)

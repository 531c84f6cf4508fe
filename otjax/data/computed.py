"""Telling by its numbers that a column holds harmonies or probabilities, and not violations."""

from collections.abc import Collection, Mapping

import numpy as np

from otjax.data.labelled import Tableaux

# A weighted sum counts if a fit this close would come by chance less often than this.
_CHANCE, _CHANCE_IF_NAMED = 1e-3, 0.05
# A harmony is sought among the fullest columns, on a sample of the rows.
_FULLEST, _ROWS, _COLUMNS = 6, 2000, 500


def computed_columns(
    tableaux: Tableaux, counts: np.ndarray, weights: Mapping[int, float], named: Collection[int]
) -> dict[int, str]:
    """What each computed column of the violations seems to hold.

    `counts` are the candidates' frequencies, and `weights` those that the table gives its columns.
    The `named` columns have headings that suggest a computation, so less evidence will do.
    """
    table = tableaux.violations
    sample = table[:: -(-len(table) // (_ROWS + table.shape[1]))]
    fractional = [k for k, column in enumerate(sample.T) if (column % 1).any()]
    large = np.flatnonzero(sample.max(axis=0) >= 10).tolist()
    found: dict[int, str] = {}
    for k in sorted({*fractional, *large, *named}):
        if kind := _by_its_sums(tableaux, table[:, k], counts, k in named):
            found[k] = kind
    for k in fractional:
        if (exponent := _exponent(sample, k)) is not None:
            found |= {k: "exponentials of harmonies", exponent: "harmonies"}
    found |= dict.fromkeys(_weighted_sums(sample, weights), "harmonies")
    if table.shape[1] <= _COLUMNS:
        fullest = np.lexsort((-np.abs(sample).sum(axis=0), -np.count_nonzero(sample, axis=0)))
        for k in [k for k in fullest.tolist() if k not in found][:_FULLEST] + list(named):
            others = np.delete(sample, [k, *found], axis=1)
            if k not in found and (kind := _by_regression(sample[:, k], others, k in named)):
                found[k] = kind
    return found


def _rounding(numbers: np.ndarray) -> float:
    """How far these numbers may be from their true values, going by their decimals."""
    for decimals in range(7):
        if np.allclose(numbers, numbers.round(decimals), rtol=1e-12, atol=0):
            return 0.5 * 10.0**-decimals if decimals else 1e-9
    return 1e-6 * max(1, np.abs(numbers).max())


def _by_its_sums(
    tableaux: Tableaux, column: np.ndarray, counts: np.ndarray, named: bool
) -> str | None:
    starts, rounding = tableaux.offsets[:-1], _rounding(column[:_ROWS])
    tokens, fractional = np.add.reduceat(counts, starts), rounding > 1e-9
    order, first = tableaux.by_form

    def sums_to(total: np.ndarray | float, terms: np.ndarray, most: float) -> bool:
        """In every tableau, over its candidates or its forms. One without tokens may have none."""
        tolerance = np.minimum(tableaux.sizes * rounding, most) + 1e-9
        by_form = np.bincount(tableaux.form_input, terms[order[first[:-1]]])
        return any(
            sums.any() and ((np.abs(sums - total) <= tolerance) | (sums == 0) & (tokens == 0)).all()
            for sums in (np.add.reduceat(terms, starts), by_form)
        )

    if column.min() >= 0 and fractional:
        overall = abs(column.sum() - 1) <= min(len(column) * rounding, 0.01)
        if sums_to(1, column, 0.05) or overall and len(np.unique(column)) > 3:
            return "probabilities"
        if sums_to(tokens, column, 0.05):
            return "expected frequencies"
    if column.min() >= 0 and (column % 100).any() and sums_to(100, column, 0.5):
        return "percentages"
    shares = np.exp(-np.abs(column))
    if fractional and ((shares > 0.1) & (shares < 0.9)).any() and sums_to(1, shares, 0.005):
        return "log-probabilities"
    if named and fractional:
        if tableaux.is_constant(column):
            return "totals"
        if np.allclose(np.add.reduceat(column, starts), 0, atol=tableaux.sizes.max() * rounding):
            return "errors"
    return None


def _exponent(table: np.ndarray, k: int) -> int | None:
    """The column of which column k is the exponential, with either sign."""
    column, rounding = table[:, k], _rounding(table[:, k])
    if column.min() < 0 or rounding > 0.005 or np.ptp(column) < 20 * rounding:
        return None
    top = column.argmax()
    for sign in (-1, 1):
        near = np.abs(sign * table[top] - np.log(column[top])) < 0.1
        for other in np.flatnonzero(near).tolist():
            powers = np.exp(np.minimum(sign * table[:, other], 100))
            error = rounding + powers * min(_rounding(table[:, other]), 0.01)
            if other != k and (np.abs(column - powers) <= error).all():
                return other
    return None


def _weighted_sums(table: np.ndarray, weights: Mapping[int, float]) -> list[int]:
    """The columns without a weight that are the weighted sum of those with one."""
    weighted, values = table[:, list(weights)], np.array(list(weights.values()))
    if not (penalties := weighted @ values).any():
        return []
    error = np.abs(weighted).sum(axis=1) * min(_rounding(values), 0.005)
    return [
        k
        for k, column in enumerate(table.T)
        if k not in weights
        and (np.abs(np.abs(column) - np.abs(penalties)) <= error + _rounding(column)).all()
    ]


def _by_regression(column: np.ndarray, others: np.ndarray, named: bool) -> str | None:
    rounding = _rounding(column)
    if rounding <= 1e-9 and not named:
        # Whole-number weights, on most columns: one constraint is often the sum of two others.
        whole = others[:, ~(others % 1).any(axis=0)]
        weights = _weights(column, whole, rounding, _CHANCE)
        most = weights is not None and 2 * len(weights) >= np.count_nonzero(others.any(axis=0))
        return "harmonies" if most and np.allclose(weights, np.round(weights)) else None  # type: ignore[arg-type]
    if _weights(column, others, rounding, _CHANCE_IF_NAMED if named else _CHANCE) is not None:
        return "harmonies"
    if rounding > 1e-9 and column.min() > 10 * rounding:
        logs = np.log(column)
        if _weights(logs, others, rounding / column.min(), _CHANCE) is not None:
            return "exponentials of harmonies"
    return None


def _weights(
    column: np.ndarray, others: np.ndarray, rounding: float, chance: float
) -> np.ndarray | None:
    """The unequal positive weights by which the other columns add up to ± this one, if any do."""
    column = -column if column.sum() < 0 else column
    others = others[:, others.any(axis=0)]
    if others.shape[1] < 2 or not column.any():
        return None
    fitted, _, rank, _ = np.linalg.lstsq(others, column)
    tolerance = 2 * rounding + 1e-9 * np.abs(column).max()
    if np.abs(others @ fitted - column).max() > tolerance:
        return None
    # Multiples of one step are counts in other units, which agree by chance far more easily.
    step = np.diff(np.unique(np.append(column, 0).round(9))).min(initial=np.inf)
    counted = np.allclose(column / step, np.round(column / step), atol=1e-3)
    spare = len({row.tobytes() for row in others if row.any()}) - rank
    resolution = max(step * counted, 2 * tolerance)
    if (resolution / (np.abs(column).max() + resolution)) ** spare > chance:
        return None
    from scipy.optimize import nnls

    weights = nnls(others, column)[0]
    used = weights[weights * np.abs(others).max(axis=0) > 2 * tolerance]
    close = np.abs(others @ weights - column).max() <= tolerance
    return used if close and len(used) > 1 and np.ptp(used) > 2 * tolerance else None

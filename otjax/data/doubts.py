"""Columns and rows that may not be what their places say. Where that is unclear, it is asked."""

import numpy as np

from otjax.data import roles as names
from otjax.data.computed import computed_columns
from otjax.data.labelled import HAND, Tableaux
from otjax.data.roles import Roles, plain
from otjax.data.table import Table
from otjax.errors import listed

WINS = {HAND, "✓", "✔", "→", "x", "y", "yes", "true", "opt", "w", "winner"}
_TOTALS, _WEIGHTS = {"total", "totals", "sum"}, {"weight", "weights"}


def true_constraints(
    table: Table, roles: Roles, tableaux: Tableaux, counts: np.ndarray
) -> np.ndarray:
    """Marks the columns that stay. One goes if its heading and its numbers both say so."""
    headings = [plain(name) for name in tableaux.constraints]
    open_ = [k for k, at in enumerate(roles.constraints) if at not in roles.certain]
    if not open_:
        return np.ones(len(headings), bool)
    counted = [k for k in open_ if headings[k] in names.HEADINGS["frequency"]]
    named = counted + [k for k in open_ if headings[k] in names.PERHAPS_COMPUTED]
    weights = {
        k: table.weights[at] for k, at in enumerate(roles.constraints) if at in table.weights
    }
    found = computed_columns(tableaux, counts, weights, named)
    cells = tableaux.violations
    # Probabilities that stand beside harmonies are predictions.
    worked = len(found.keys() - set(counted)) > 0
    if counted and _may_be_the_tableau_s(tableaux, counts, cells[:, counted[0]], worked):
        raise table.error(
            None,
            f"'{tableaux.constraints[counted[0]]}' and the frequency column could both hold the "
            "candidates' frequencies. Head the tableau's frequency 'tab.prob', or name one of the "
            "two in --ignore.",
        )
    unclear: dict[int, str] = {}
    for k in open_:
        column, heading = cells[:, k], headings[k]
        sample_size = heading == "n" and column.any() and tableaux.is_constant(column)
        if k in found:
            unclear |= {} if k in named else {k: found[k]}
        elif k in counted or names.OTHER_FREQUENCY.fullmatch(heading) or sample_size:
            unclear[k] = "frequencies"
        elif k in named and _like_harmonies(column, np.delete(cells, [k, *found], axis=1)):
            unclear[k] = "computed values"
        elif heading in names.PERHAPS_COVARIATES and tableaux.is_constant(column):
            unclear[k] = "a covariate"
        elif heading in names.ROW_NUMBERS and len(column) > 3 and (np.diff(column) > 0).all():
            unclear[k] = "row numbers"
    if unclear:
        kinds = [f"'{tableaux.constraints[k]}' seems to hold {kind}" for k, kind in unclear.items()]
        option = "--covariates" if "a covariate" in unclear.values() else "--ignore"
        place = (
            " The candidates' frequencies belong straight after them, and a tableau's under "
            "'tab.prob'."
        ) * ("frequencies" in unclear.values())
        raise table.error(
            None,
            f"{listed(kinds)}, and not violations. Name such columns in {option}, or in "
            f"--as-constraints if they are constraints.{place}",
        )
    return np.array([k not in found or k not in named for k in range(len(headings))])


def _may_be_the_tableau_s(
    tableaux: Tableaux, counts: np.ndarray, shares: np.ndarray, worked: bool
) -> bool:
    """Whether each tableau has one count, on all its rows or its first, beside other shares."""
    if not counts.any() or tableaux.sizes.max() == 1:
        return False
    later_counts, later_shares = (np.delete(x, tableaux.offsets[:-1]) for x in (counts, shares))
    on_first_rows = bool(later_shares.any() and not later_counts.any())
    return tableaux.is_constant(counts) or on_first_rows and not worked


def _like_harmonies(column: np.ndarray, others: np.ndarray) -> bool:
    """Whether a column is other than whole counts, or is at least the sum of several others."""
    sums = np.abs(others).sum(axis=1)
    covers = (
        others.any(axis=0).sum() > 1 and ((column >= sums) & ((column > 0) == (sums > 0))).all()
    )
    return bool((column % 1).any() or column.min() < 0 or covers)


def check_counts(table: Table, roles: Roles, tableaux: Tableaux, counts: np.ndarray) -> None:
    """Refuse frequencies that seem to count something other than the candidates' tokens."""
    if "frequency" not in roles.single or not counts.any():
        return
    heading = table.headings[roles.single["frequency"]]
    tokens = np.add.reduceat(counts, tableaux.offsets[:-1])[tableaux.candidate_input]
    constant = tableaux.sizes.max() > 1 and tableaux.is_constant(counts)
    if roles.winners is not None:
        marked = np.array([cell.lower() in {*WINS, "1"} for cell in table.labels(roles.winners)])
        seen = np.bincount(tableaux.candidate_form, counts)[tableaux.candidate_form] > 0
        if (marked & ~seen & (tokens > 0)).any() or constant and 0 < marked.mean() < 1:
            raise table.error(
                None,
                f"'{heading}' and '{table.headings[roles.winners]}' disagree about the winners. "
                f"If '{heading}' is the tableau's frequency, head it 'tab.prob'; or name one of "
                "the two in --ignore.",
            )
    if "freq" in plain(heading) and plain(heading) not in names.HEADINGS["frequency"]:
        shares = ((tokens == 0) | (np.abs(tokens - 1) < 0.05) | (np.abs(tokens - 100) < 1)).all()
        if constant or (counts % 1).any() and not shares:
            raise table.error(
                None,
                f"'{heading}' may or may not hold the candidates' frequencies. If it does, head it "
                "'frequency'; if not, name it in --covariates, --ignore or --as-constraints.",
            )
    for row in (tableaux.offsets[1:] - 1).tolist():
        label, count = tableaux.outputs[row].lower().strip(": "), counts[row]
        sums = label in _TOTALS and count and 2 * count in (tokens[row], counts.sum())
        if (sums or label in _WEIGHTS and not count) and label not in tableaux.inputs:
            raise table.error(row, f"'{tableaux.outputs[row]}' seems no candidate. Delete the row.")

"""Results as tidy data frames and as JSON records."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.errors import InputError, unknown
from otjax.run.records import plain, shortest
from otjax.run.testing import TEST_SAMPLES, standard_errors
from otjax.tableaux.data import Data

if TYPE_CHECKING:
    import pandas as pd

    from otjax.run.result import Result, Runs

# Unobserved forms predicted below this are left out of a run's predictions.
NEGLIGIBLE = 0.001

_NEEDS = {
    "ercs": "diagnostics=True",
    "trajectories": "trajectories=True",
    "pairwise": "an SPO learner",
    "lexicon": "underlying forms to learn",
}

Columns = tuple[np.ndarray, dict[str, Any]]


def frame(result: Result, table: str) -> pd.DataFrame:
    if table not in TABLES:
        raise unknown("table", table, TABLES)
    made = frame_if_any(result, table)
    if made is None:
        raise InputError(f"This result has no {table} table. That needs {_NEEDS[table]}.")
    return made


def frame_if_any(result: Result, table: str) -> pd.DataFrame | None:
    import pandas as pd

    parts = []
    for label, runs in result.items():
        if made := TABLES[table](runs):
            rows, columns = made
            keys = {
                "learner": label,
                "language": np.array(runs.languages)[rows],
                "run": runs.run[rows],
            }
            parts.append(pd.DataFrame(keys | columns))
    return pd.concat(parts, ignore_index=True) if parts else None


def _runs(runs: Runs) -> Columns:
    import pandas as pd

    success = pd.array(runs.success.tolist(), dtype="boolean")
    columns = {"steps": runs.steps, "success": success, "error": runs.error, **runs.counts}
    return np.arange(len(runs)), columns


def _cells(runs: Runs, array: np.ndarray, name: str, **axes: Any) -> Columns:
    """One row for each cell of an array whose first axis is the runs; `axes` label the others."""
    rows, *places = np.indices(array.shape).reshape(array.ndim, -1)
    columns = {
        axis: np.array(labels)[at] for (axis, labels), at in zip(axes.items(), places, strict=True)
    }
    return rows, columns | {name: array.ravel().astype(float)}


def _values(runs: Runs) -> Columns:
    return _cells(runs, shortest(runs.values), "value", constraint=runs.data.constraints)


def _trajectories(runs: Runs) -> Columns | None:
    if runs.trajectories is None:
        return None
    names = runs.data.constraints
    return _cells(runs, runs.trajectories, "value", step=runs.recorded, constraint=names)


def _pairwise(runs: Runs) -> Columns | None:
    if not hasattr(runs.grammars, "pairwise"):
        return None
    names = runs.data.constraints
    rows, columns = _cells(runs, runs.grammars.pairwise, "probability", higher=names, lower=names)
    distinct = columns["higher"] != columns["lower"]
    return rows[distinct], {name: column[distinct] for name, column in columns.items()}


def _lexicon(runs: Runs) -> Columns | None:
    if runs.data.morphology is None or not getattr(runs.grammars, "lexicon", None):
        return None
    features = np.array(list(runs.data.morphology.features))
    rows, columns = _cells(
        runs, runs.grammars.lexicon.probabilities[..., 1], "probability", feature=features
    )
    return rows, {
        "morpheme": columns["feature"][:, 0],
        **columns,
        "feature": columns["feature"][:, 1],
    }


def _ercs(runs: Runs) -> Columns | None:
    if "updates" not in runs.records:
        return None
    own, (forms, produced) = runs.data.tableaux, runs.data.comparisons()
    # With hidden structure, a parse of the observed form can be an error too.
    errors = np.flatnonzero(
        (own.candidate_form[produced] != forms) | runs.records["updates"].any(axis=0)
    )
    rows, at = np.repeat(np.arange(len(runs)), len(errors)), np.tile(errors, len(runs))
    labels = {
        "input": (own.inputs, own.form_input[forms]),
        "winner": (own.form_overts, forms),
        "loser": (own.outputs, produced),
    }
    counts = {"updates": "updates", "last_update": "last_update", "last_iteration": "last_step"}
    columns = {
        name: np.array(names, object)[places[at]] for name, (names, places) in labels.items()
    }
    return rows, columns | {name: runs.records[record][rows, at] for name, record in counts.items()}


def _predictions(runs: Runs) -> Columns:
    observed = runs.data.observed[runs.language]
    rows, forms = np.nonzero((observed > 0) | (runs.predictions >= NEGLIGIBLE))
    predicted = runs.predictions[rows, forms]
    errors = (
        None if runs.exact.all() else standard_errors(predicted, runs.exact[forms], TEST_SAMPLES)
    )
    columns = prediction_columns(runs.data, forms, observed[rows, forms], predicted, errors)
    return rows, columns


def prediction_columns(
    data: Data,
    forms: np.ndarray,
    observed: np.ndarray,
    predicted: np.ndarray,
    errors: np.ndarray | None,
) -> dict[str, Any]:
    """Only sampled predictions have `errors`."""
    tableaux = data.tableaux
    columns = {
        "input": np.array(tableaux.inputs, object)[tableaux.form_input[forms]],
        "overt": np.array(tableaux.form_overts, object)[forms],
        "observed": observed,
        "predicted": shortest(predicted),
        **({} if errors is None else {"standard_error": shortest(errors)}),
    }
    for name, values in data.covariates.items():
        taken = name in columns or name in ("learner", "language", "run")
        columns[name + " (covariate)" * taken] = np.array(values)[tableaux.form_input[forms]]
    return columns


def records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """Columns turned into one dict a row."""
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def grammar_record(data: Data, grammar: Any, values: np.ndarray) -> dict[str, Any]:
    """A single grammar, its parameters by constraint name."""
    names = data.constraints
    if not hasattr(grammar, "pairwise"):
        kind = {
            name: plain(getattr(grammar, name))
            for name in ("model", "noise", "clipped")
            if hasattr(grammar, name)
        }
        return {**kind, "values": dict(zip(names, plain(values), strict=True))}
    table = shortest(np.asarray(grammar.pairwise)).tolist()
    pairwise = {
        a: {b: p for b, p in zip(names, row, strict=True) if b != a}
        for a, row in zip(names, table, strict=True)
    }
    if data.morphology is None or grammar.lexicon is None:
        return {"pairwise": pairwise}
    lexicon: dict[str, dict[str, float]] = {}
    for (morpheme, feature), p in zip(
        data.morphology.features, plain(grammar.lexicon.probabilities[:, 1]), strict=True
    ):
        lexicon.setdefault(morpheme, {})[feature] = p
    return {"pairwise": pairwise, "lexicon": lexicon}


def run_records(result: Result) -> list[dict[str, Any]]:
    listing = []
    for label, runs in result.items():
        rows, columns = _predictions(runs)
        predictions, starts = records(columns), np.searchsorted(rows, np.arange(len(runs) + 1))
        shared = {"language": runs.languages, "run": runs.run, "steps": runs.steps, **runs.counts}
        for row, (own, success) in enumerate(
            zip(records(shared), runs.success.tolist(), strict=True)
        ):
            own = {"learner": label, **own, "success": success}
            own |= grammar_record(result.data, runs.grammar_at(row), runs.values[row])
            listing.append(own | {"predictions": predictions[starts[row] : starts[row + 1]]})
    return listing


TABLES: dict[str, Callable[[Runs], Columns | None]] = {
    "values": _values,
    "runs": _runs,
    "predictions": _predictions,
    "pairwise": _pairwise,
    "lexicon": _lexicon,
    "trajectories": _trajectories,
    "ercs": _ercs,
}

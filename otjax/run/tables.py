"""Results as tidy data frames and as JSON records."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.data.data import Data
from otjax.errors import InputError, unknown
from otjax.likelihood.estimates import standard_errors
from otjax.numbers import plain, shortest
from otjax.run.results import Result, Runs
from otjax.run.testing import CRITERION, TEST_SAMPLES

if TYPE_CHECKING:
    import pandas as pd

# Unobserved forms predicted below this are left out of a run's predictions.
NEGLIGIBLE = 0.001

_NEEDS = {
    "ercs": "diagnostics=True",
    "trajectories": "trajectories=True",
    "curves": "curves=True",
    "acquisition": "curves=True",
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
    if (pairwise := runs.parameters.get("pairwise")) is None:
        return None
    names = runs.data.constraints
    rows, columns = _cells(runs, pairwise, "probability", higher=names, lower=names)
    distinct = columns["higher"] != columns["lower"]
    return rows[distinct], {name: column[distinct] for name, column in columns.items()}


def _lexicon(runs: Runs) -> Columns | None:
    lexicon = runs.parameters.get("lexicon.probabilities")
    if runs.data.morphology is None or lexicon is None:
        return None
    features = np.array(list(runs.data.morphology.features))
    rows, columns = _cells(runs, lexicon[..., 1], "probability", feature=features)
    return rows, {
        "morpheme": columns["feature"][:, 0],
        **columns,
        "feature": columns["feature"][:, 1],
    }


def _ercs(runs: Runs) -> Columns | None:
    if "updates" not in runs.records:
        return None
    tableaux, (forms, produced) = runs.data.tableaux, runs.data.comparisons()
    # With hidden structure, a parse of the observed form can be an error too.
    errors = np.flatnonzero(
        (tableaux.candidate_form[produced] != forms) | runs.records["updates"].any(axis=0)
    )
    rows, at = np.repeat(np.arange(len(runs)), len(errors)), np.tile(errors, len(runs))
    labels = {
        "input": (tableaux.inputs, tableaux.form_input[forms]),
        "winner": (tableaux.form_overts, forms),
        "loser": (tableaux.outputs, produced),
    }
    counts = {"updates": "updates", "last_update": "last_update", "last_iteration": "last_step"}
    columns = {
        name: np.array(names, object)[places[at]] for name, (names, places) in labels.items()
    }
    return rows, columns | {name: runs.records[record][rows, at] for name, record in counts.items()}


def _predictions(runs: Runs) -> Columns:
    observed = runs.data.observed[runs.language]
    rows, forms = np.nonzero((observed > 0) | (runs.predictions >= NEGLIGIBLE))
    return rows, _predicted(runs, forms, observed[rows, forms], runs.predictions[rows, forms])


def curve_targets(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """By language and form: the observed shares, with those held out; and which those are."""
    held_out = np.zeros_like(data.frequencies) if data.held_out is None else data.held_out
    return data.shares(data.frequencies + held_out), held_out > 0


def _curves(runs: Runs) -> Columns | None:
    """For the observed forms, and for what the grammars make of inputs without tokens."""
    if runs.curves is None:
        return None
    (observed, held_out), inputs = curve_targets(runs.data), runs.data.tableaux.form_input
    untried = np.stack([np.bincount(inputs, row)[inputs] == 0 for row in observed])[runs.language]
    shown = (observed > 0)[runs.language] | untried & (runs.curves.max(axis=1) >= NEGLIGIBLE)
    rows, points, forms = np.nonzero(np.broadcast_to(shown[:, None], runs.curves.shape))
    cells = runs.language[rows], forms
    columns = _predicted(runs, forms, observed[cells], runs.curves[rows, points, forms])
    return rows, {"step": runs.tested[points], **columns, "held_out": held_out[cells]}


def _acquisition(runs: Runs) -> Columns | None:
    """The first tested step from which each observed form stays within 0.1 of its share."""
    if runs.curves is None:
        return None
    observed, held_out = curve_targets(runs.data)
    rows, forms = np.nonzero(observed[runs.language] > 0)
    cells = runs.language[rows], forms
    near = np.abs(runs.curves[rows, :, forms] - observed[cells][:, None]) < 1 - CRITERION
    lasting = np.logical_and.accumulate(near[:, ::-1], axis=1).sum(axis=1)
    steps = np.append(runs.tested, np.nan)[len(runs.tested) - lasting]
    columns = _predicted(runs, forms, observed[cells], runs.curves[rows, -1, forms])
    return rows, {**columns, "held_out": held_out[cells], "step": steps}


def _predicted(
    runs: Runs, forms: np.ndarray, observed: np.ndarray, predicted: np.ndarray
) -> dict[str, Any]:
    errors = standard_errors(predicted, runs.exact[forms], TEST_SAMPLES)
    return prediction_columns(
        runs.data, forms, observed, predicted, None if runs.exact.all() else errors
    )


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
        taken = name in columns or name in ("learner", "language", "run", "step", "held_out")
        columns[name + " (covariate)" * taken] = np.array(values)[tableaux.form_input[forms]]
    return columns


def records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """Columns turned into one dict a row."""
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def grammar_record(runs: Runs, row: int) -> dict[str, Any]:
    """One run's grammar, its parameters by constraint name."""
    if not runs.is_opaque:
        return runs.grammar_at(row).record(runs.data)
    values = dict(zip(runs.data.constraints, plain(runs.values[row]), strict=True))
    return {"model": runs.model, "values": values}


def run_records(result: Result) -> list[dict[str, Any]]:
    listing = []
    for label, runs in result.items():
        rows, columns = _predictions(runs)
        predictions, starts = records(columns), np.searchsorted(rows, np.arange(len(runs) + 1))
        shared = {"language": runs.languages, "run": runs.run, "steps": runs.steps, **runs.counts}
        successes = runs.success.tolist()
        for row, about in enumerate(records(shared)):
            record = {"learner": label, **about, "success": successes[row]}
            record |= grammar_record(runs, row)
            listing.append(record | {"predictions": predictions[starts[row] : starts[row + 1]]})
    return listing


TABLES: dict[str, Callable[[Runs], Columns | None]] = {
    "values": _values,
    "runs": _runs,
    "predictions": _predictions,
    "pairwise": _pairwise,
    "lexicon": _lexicon,
    "trajectories": _trajectories,
    "curves": _curves,
    "acquisition": _acquisition,
    "ercs": _ercs,
}

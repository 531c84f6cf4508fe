"""Tableaux to and from pandas data frames, and from plain arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.data.assembly import assemble
from otjax.data.labelled import Tableaux, check_size
from otjax.data.roles import Declared, Names, assign_roles
from otjax.data.table import Arrays
from otjax.errors import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {"input": "input", "candidate": "output", "overt": "overt", "frequency": "frequency"}


def from_frame(frame: pd.DataFrame, declared: Declared) -> tuple[Tableaux, np.ndarray]:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame) or frame.empty:
        raise InputError("Expected a pandas data frame with a row for each candidate.")

    def cells(column: pd.Series) -> np.ndarray:
        if column.hasnans:
            return column.astype(object).where(column.notna(), None).to_numpy()
        return column.to_numpy()

    headings = [str(heading).strip() for heading in frame.columns]
    table = Arrays(
        headings, [cells(column) for _, column in frame.items()], "the data frame", frame.index
    )
    if not declared:
        stored = frame.attrs.get("otjax", {}).items()
        declared = Declared(**{role: [n for n in names if n in headings] for role, names in stored})
    placed = {"overt": headings.index("overt")} if "overt" in headings else {}
    return assemble(table, assign_roles(table, declared, placed))


def from_arrays(
    constraints: Sequence[str],
    abbreviations: Sequence[str] | None,
    columns: Mapping[str, Any],
    covariates: Mapping[str, Any],
    violations: Any,
    as_constraints: Names,
) -> tuple[Tableaux, np.ndarray]:
    """`columns` has an array for each role."""
    names, rows = list(map(str, constraints)), len(columns["candidate"])
    check_size(rows, len(names))
    try:
        matrix = np.asarray(violations, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Violations must be numbers, {len(names)} a candidate: {error}") from None
    if not rows or not names or matrix.shape != (rows, len(names)):
        raise InputError(
            f"Violations have shape {matrix.shape}, but there are {rows} candidates and "
            f"{len(names)} constraints. Each needs at least one."
        )
    labelled = [(_HEADINGS[role], column) for role, column in columns.items()]
    labelled += covariates.items()
    for name, column in labelled:
        if np.ndim(column) != 1 or len(column) != rows:
            raise InputError(f"'{name}' needs one entry for each of the {rows} candidates.")
    before = [str(name) for name, _ in labelled]
    table = Arrays(
        before + names,
        [*(list(column) for _, column in labelled), *matrix.T],
        "the table",
        range(1, rows + 1),
        before + list(abbreviations or names),
    )
    declared = Declared(list(covariates), (), as_constraints)
    placed = {role: at for at, role in enumerate(columns)}
    tableaux, frequencies = assemble(table, assign_roles(table, declared, placed))
    if lost := [name for name in names if name not in tableaux.constraints]:
        raise InputError(
            f"{listed(lost)}: such a column does not hold violations. Leave it out, or name it in "
            "as_constraints."
        )
    return tableaux, frequencies


def frame_of(tableaux: Tableaux, frequencies: np.ndarray) -> pd.DataFrame:
    """The frame's `attrs` say which columns are covariates, and which constraints."""
    import pandas as pd

    columns = (tableaux.input_column(), tableaux.outputs, tableaux.overts, frequencies)
    labels = pd.DataFrame(dict(zip(_HEADINGS.values(), columns, strict=True)))
    about = pd.DataFrame(tableaux.covariates).reindex(tableaux.candidate_input)
    counts = pd.DataFrame(tableaux.violations, columns=list(tableaux.constraints))
    frame = pd.concat([labels, about.reset_index(drop=True), counts], axis=1)
    frame.attrs["otjax"] = {
        "covariates": list(tableaux.covariates),
        "as_constraints": list(tableaux.constraints),
    }
    return frame

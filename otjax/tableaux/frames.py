"""Tableaux to and from pandas data frames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.errors import InputError
from otjax.tableaux.labelled import Tableaux

if TYPE_CHECKING:
    import pandas as pd

_ROLES = ("input", "output", "overt", "frequency")


def columns_of(frame: pd.DataFrame) -> dict[str, Any]:
    """The arguments of `Data.from_arrays`. A blank input continues a tableau; blanks count 0."""
    import pandas as pd

    roles: dict[str, int] = {}
    for place, column in enumerate(frame.columns):
        if (role := str(column).strip().lower()) in _ROLES:
            roles.setdefault(role, place)
    for role in ("input", "output", "frequency"):
        if role not in roles:
            raise InputError(f"The data frame has no '{role}' column.")

    def cells(place: int) -> pd.Series:
        column = frame.iloc[:, place]
        if pd.api.types.is_numeric_dtype(column):
            return column
        return column.astype(object).map(lambda c: c.strip() or None if isinstance(c, str) else c)

    def complete(column: pd.Series) -> list[str]:
        if column.isna().any():
            raise InputError(
                f"Row {column.isna().idxmax()} of the data frame has no {column.name}."
            )
        return column.tolist()

    def numbers(place: int) -> np.ndarray:
        column = cells(place)
        values = pd.to_numeric(column, errors="coerce")
        if len(bad := column[values.isna() & column.notna()]):
            raise InputError(
                f"Row {bad.index[0]} of the data frame: '{bad.iloc[0]}' under {column.name} "
                "is not a number."
            )
        return values.fillna(0).to_numpy(float)

    places = [place for place in range(frame.shape[1]) if place not in roles.values()]
    outputs = cells(roles["output"])
    return {
        "constraints": [str(frame.columns[place]) for place in places],
        "inputs": cells(roles["input"]).astype(object).fillna("").tolist(),
        "outputs": complete(outputs),
        "frequencies": numbers(roles["frequency"]),
        "violations": np.array([numbers(place) for place in places]).T,
        "overts": complete(cells(roles["overt"]).fillna(outputs)) if "overt" in roles else None,
    }


def frame_of(tableaux: Tableaux, frequencies: np.ndarray) -> pd.DataFrame:
    import pandas as pd

    columns = (tableaux.input_column(), tableaux.outputs, tableaux.overts, frequencies)
    labels = pd.DataFrame(dict(zip(_ROLES, columns, strict=True)))
    counts = pd.DataFrame(tableaux.violations, columns=list(tableaux.constraints))
    return pd.concat([labels, counts], axis=1)

"""Checks on the rows that data are built from."""

import numpy as np

from otjax.errors import InputError
from otjax.tableaux.labelled import Tableaux


def refuse_scattered(tableaux: Tableaux) -> None:
    """An input that returns with one new candidate looks like a row that was sorted away."""
    first: dict[str, int] = {}
    for input, label in enumerate(tableaux.inputs):
        earlier = first.setdefault(label, input)
        if earlier != input and 1 in tableaux.sizes[[earlier, input]]:
            a, b = (
                {tableaux.outputs[c] for c in tableaux.candidates(own)} for own in (earlier, input)
            )
            if not a & b:
                raise InputError(
                    f"The candidates of '{label}' stand in several places. Put its rows together, "
                    "or give each tableau its own input."
                )


def check_frequencies(counts: np.ndarray, tableaux: Tableaux, forms: np.ndarray) -> None:
    bad = np.argwhere(~((counts >= 0) & np.isfinite(counts)))
    if len(bad):
        raise InputError(
            f"The frequency of {tableaux.describe_form(forms[bad[0, 1]])} is "
            f"{counts[tuple(bad[0])]:g}. Frequencies must be finite and not negative."
        )

"""Bias files: a row for each constraint, with the mean and the spread of its prior."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from otjax.data.data import Data
from otjax.errors import InputError
from otjax.formats.numbers import read_numbers
from otjax.formats.sheets import read_sheet
from otjax.options import typed

# Each convention's standard deviation, from its spread. OTSoft's penalty has the slope
# (weight − Mu) / (2 Sigma²).
_CONVENTIONS: dict[str, Callable] = {
    "sd": lambda sd: sd,
    "variance": np.sqrt,
    "otsoft": lambda sigma: sigma * 2**0.5,
}


@typed
def read_bias(
    file: str | os.PathLike[str], data: Data, spread: str | None = None
) -> dict[str, dict[str, float]]:
    """A prior for `fit`, from rows of constraint, mean and spread.

    Args:
        file: The rows. OTSoft's file, with an initial value before the mean, is known by its four
            columns; its Sigma is a standard deviation divided by √2.
        data: Supplies the constraints.
        spread: What the last of three columns is: "sd", as in maxent.ot, or "variance", as in the
            MaxEnt Grammar Tool.

    Returns:
        The options `prior_mean` and `prior_sd`.
    """
    sheet = read_sheet(Path(file).expanduser())
    known = {*data.constraints, *data.tableaux.abbreviations}
    # A title or a header names no constraint, and holds no numbers.
    heads = (sheet.cells(row) for row in range(len(sheet.rows)))
    first = next(
        (
            row
            for row, cells in enumerate(heads)
            if cells[0] in known or any(c[:1].isdigit() for c in cells[1:])
        ),
        0,
    )
    rows, names = range(first, len(sheet.rows)), []
    width = 4 if len(sheet.cells(first)) == 4 else 3
    if width == 4 and spread not in (None, "otsoft"):
        raise sheet.error(
            first, "four columns make this OTSoft's file, with its own Sigma. Leave out --spread."
        )
    if (spread := "otsoft" if width == 4 else spread) not in _CONVENTIONS:
        raise InputError(
            f"Say whether the spreads in {file} are standard deviations (--spread sd), as in "
            "maxent.ot, or variances (--spread variance), as in the MaxEnt Grammar Tool."
        )
    for row in rows:
        cells = sheet.cells(row)
        if len(cells) != width or "" in cells:
            start = "an initial value, " * (width == 4)
            raise sheet.error(row, f"expected a constraint, {start}a mean and a spread.")
        names.append(sheet.constraint(row, cells[0], data.tableaux))
        if names[-1] in names[:-1]:
            raise sheet.error(row, f"{cells[0]} is listed twice.")
    means, spreads = read_numbers(sheet, rows, [width - 2, width - 1], ["the mean", "the spread"]).T
    for at in np.flatnonzero(spreads <= 0)[:1]:
        raise sheet.error(rows[at], "a spread must be above 0.")
    if absent := [name for name in data.constraints if name not in names]:
        raise InputError(f"{file} has no row for the constraint {absent[0]}.")
    sds = _CONVENTIONS[spread](spreads)
    return {
        "prior_mean": dict(zip(names, means.tolist(), strict=True)),
        "prior_sd": dict(zip(names, sds.tolist(), strict=True)),
    }

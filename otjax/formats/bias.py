"""Bias files: a row for each constraint, with the mean and the spread of its prior."""

import os
from pathlib import Path

import numpy as np

from otjax.errors import InputError
from otjax.formats.numbers import read_numbers
from otjax.formats.sheets import read_sheet
from otjax.tableaux.data import Data


def read_bias(
    file: str | os.PathLike[str], data: Data, spread: str | None
) -> dict[str, dict[str, float]]:
    """`prior_mean` and `prior_sd` for `fit`. `spread` says what the third column is: "sd", as in
    maxent.ot, or "variance", as in the MaxEnt Grammar Tool and OTSoft.
    """
    if spread not in ("sd", "variance"):
        raise InputError(
            f"Say whether the spreads in {file} are standard deviations (--spread sd), as in "
            "maxent.ot, or variances (--spread variance), as in the MaxEnt Grammar Tool."
        )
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
    for row in rows:
        cells = sheet.cells(row)
        if len(cells) != 3 or "" in cells:
            raise sheet.error(row, "expected a constraint, a mean and a spread.")
        names.append(sheet.constraint(row, cells[0], data.tableaux))
        if names[-1] in names[:-1]:
            raise sheet.error(row, f"{cells[0]} is listed twice.")
    means, spreads = read_numbers(sheet, rows, [1, 2], ["the mean", "the spread"]).T
    for at in np.flatnonzero(spreads <= 0)[:1]:
        raise sheet.error(rows[at], "a spread must be above 0.")
    if absent := [name for name in data.constraints if name not in names]:
        raise InputError(f"{file} has no row for the constraint {absent[0]}.")
    sds = spreads if spread == "sd" else np.sqrt(spreads)
    return {
        "prior_mean": dict(zip(names, means.tolist(), strict=True)),
        "prior_sd": dict(zip(names, sds.tolist(), strict=True)),
    }

"""Writers for OTSoft, maxent.ot and HGR."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from otjax.data.data import Data
from otjax.data.labelled import Tableaux
from otjax.errors import InputError
from otjax.files import delimited
from otjax.formats.numbers import written


def otsoft(data: Data, path: Path) -> dict[Path, str]:
    tableaux = data.tableaux
    header = [["", "", "", *names] for names in (tableaux.constraints, tableaux.abbreviations)]
    files = {
        path: delimited(
            [*header, *_flat(data, repeat=False)], "," if path.suffix.lower() == ".csv" else "\t"
        )
    }
    if data.a_priori:
        pairs = {tuple(map(tableaux.constraint_index, pair)) for pair in data.a_priori}
        names = (
            tableaux.abbreviations
            if len(set(tableaux.abbreviations)) == len(tableaux.constraints)
            else tableaux.constraints
        )
        rows = [
            [name, *("1" * ((a, b) in pairs) for b in range(len(names)))]
            for a, name in enumerate(names)
        ]
        files[a_priori_file(path)] = delimited([["", *names], *rows], "\t")
    return files


def a_priori_file(path: Path) -> Path:
    return path.with_name(f"{path.stem}_apriori.txt")


def maxent_ot(data: Data, path: Path) -> dict[Path, str]:
    return {
        path: delimited(
            [["Input", "Output", "Frequency", *data.constraints], *_flat(data, repeat=True)]
        )
    }


def hgr(data: Data, path: Path) -> dict[Path, str]:
    """Each parse repeats the frequency of its overt form."""
    tableaux = data.tableaux
    # HGR needs the input on every row, so parses need labels that tell them apart.
    parses = list(map(tableaux.candidate_label, range(len(tableaux.outputs))))
    inputs = Tableaux(
        tableaux.constraints,
        tableaux.inputs,
        tableaux.sizes,
        parses,
        tableaux.violations,
        tableaux.overts,
    ).input_column()
    rows = _rows(
        data, data.frequencies[0, tableaux.candidate_form], inputs, tableaux.overts, parses
    )
    return {
        path: delimited(
            [["input", "output", "hidden", "probability", *tableaux.constraints], *rows], "\t"
        )
    }


def _flat(data: Data, repeat: bool) -> Iterator[list[Any]]:
    tableaux = data.tableaux
    if tableaux.hidden or tableaux.outputs != tableaux.overts:
        raise InputError("the format has no hidden structure. Use --to hgr, praat or suite.")
    return _rows(
        data, data.candidate_frequencies(), tableaux.input_column(repeat), tableaux.outputs
    )


def _rows(data: Data, frequencies: np.ndarray, *labels: Sequence[str]) -> Iterator[list[Any]]:
    numbers = written(np.column_stack([frequencies, data.tableaux.violations]))
    return ([*names, *row] for *names, row in zip(*labels, numbers, strict=True))

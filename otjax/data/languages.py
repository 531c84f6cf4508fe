"""Several data sets as the languages of one."""

from collections.abc import Mapping

import numpy as np

from otjax.data.data import Data
from otjax.data.labelled import Tableaux
from otjax.errors import InputError, listed


def as_languages(sets: Mapping[str, Data]) -> Data:
    """Tableaux that are alike are shared, and a language has no tokens in those that it lacks."""
    if not sets:
        raise InputError("No data are given.")
    first = next(iter(sets.values()))
    places: dict[tuple, int] = {}
    blocks: list[np.ndarray] = []
    tokens: dict[str, dict[tuple[int, str], float]] = {}
    for name, data in sets.items():
        _require_alike(first, data, name)
        tableaux = data.tableaux
        violations = tableaux.violations[:, [*map(data.constraints.index, first.constraints)]] + 0.0
        numbers = []
        for at, label in enumerate(tableaux.inputs):
            rows = slice(*tableaux.offsets[at : at + 2])
            about = tuple(tableaux.covariates[column][at] for column in first.covariates)
            labels = tableaux.outputs[rows], tableaux.overts[rows]
            numbers.append(
                places.setdefault((label, about, *labels, violations[rows].tobytes()), len(places))
            )
            blocks += [violations[rows]] * (len(places) > len(blocks))
        for language, counts in zip(data.languages, data.frequencies, strict=True):
            seen = tokens[f"{name}:{language}" if len(data.languages) > 1 else name] = {}
            for (input, overt), count in zip(tableaux.forms, counts.tolist(), strict=True):
                seen[numbers[input], overt] = seen.get((numbers[input], overt), 0) + count
    inputs, about, outputs, overts, _ = zip(*places, strict=True)
    joined = Tableaux(
        first.constraints,
        inputs,
        [len(block) for block in blocks],
        [label for labels in outputs for label in labels],
        np.concatenate(blocks),
        [label for labels in overts for label in labels],
        first.tableaux.abbreviations,
        {column: [values[at] for values in about] for at, column in enumerate(first.covariates)},
    )
    frequencies = [[seen.get(form, 0) for form in joined.forms] for seen in tokens.values()]
    data = Data(joined, frequencies, listed(list(sets), 3), list(tokens), first.protocol)
    return data.with_a_priori(first.a_priori)


def _require_alike(first: Data, data: Data, name: str) -> None:
    data.require_known_inputs("Joining languages")
    if data.held_out is not None:
        raise InputError("Hold inputs out after joining the languages, not before.")
    for what, same in {
        "constraints": set(data.constraints) == set(first.constraints),
        "covariates": data.covariates.keys() == first.covariates.keys(),
        "a priori rankings": set(data.a_priori) == set(first.a_priori),
        "settings": _settings(data) == _settings(first),
    }.items():
        if not same:
            raise InputError(
                f"The languages of one call share their {what}, and those of {name} differ from "
                f"those of {first.name}. `sweep` takes data sets of any kind."
            )


def _settings(data: Data) -> dict:
    by_name = ("initial", "relative_plasticity")
    return {
        name: dict(zip(data.constraints, value, strict=True)) if name in by_name else value
        for name, value in data.protocol.items()
    }

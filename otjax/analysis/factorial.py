"""Factorial typology: the languages that rankings of the constraints generate."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.analysis.search import (
    Machine,
    TooLarge,
    automaton_of,
    checked_limit,
    required_pairs,
    walk,
)
from otjax.data.data import Data, require_data
from otjax.errors import InputError, checked_seed, whole_number

if TYPE_CHECKING:
    import pandas as pd

# Stands between the overt forms of candidates that tie.
TIE = " ~ "


@dataclass(frozen=True, repr=False)
class Typology:
    """The languages, from the commonest. Language l gives input i the form `outputs[l][i]`.

    `rankings[l]` total rankings generate it, and `examples[l]` is one. If `sampled` is set, the
    counts are out of that many random rankings, and rare languages may be missing.
    """

    data: Data
    outputs: list[tuple[str, ...]]
    rankings: list[int]
    examples: list[list[str]]
    sampled: int | None = None

    def __len__(self) -> int:
        return len(self.outputs)

    @property
    def inputs(self) -> list[str]:
        """The inputs' labels, numbered where one recurs."""
        seen: Counter[str] = Counter()
        labels = []
        for label in map(self.data.tableaux.describe_input, range(len(self.data.tableaux.inputs))):
            seen[label] += 1
            labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
        return labels

    def to_data(self, languages: list[int] | None = None) -> Data:
        """The languages, or those at the given places, as data to learn from: T1, T2 and so on."""
        places = range(len(self)) if languages is None else languages
        rankings = {f"T{at + 1}": self.examples[at] for at in places}
        data = Data.from_rankings(self.data.tableaux, rankings, self.data.name)
        data.protocol, data.structure = self.data.protocol, self.data.structure
        return data

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        about = {
            "rankings": self.rankings,
            "example": [" >> ".join(ranking) for ranking in self.examples],
        }
        return pd.concat(
            [pd.DataFrame(about), pd.DataFrame(self.outputs, columns=self.inputs)], axis=1
        )

    def to_json(self) -> dict[str, Any]:
        inputs = self.inputs
        languages = [
            {
                "rankings": count,
                "outputs": dict(zip(inputs, outputs, strict=True)),
                "example": example,
            }
            for count, outputs, example in zip(
                self.rankings, self.outputs, self.examples, strict=True
            )
        ]
        return {"languages": languages} | ({"sampled": self.sampled} if self.sampled else {})


def typology_of(data: Data, sample: int | None, seed: int, limit: float) -> Typology:
    require_data(data)
    data.require_known_inputs("A typology")
    tableaux = data.tableaux
    tied: dict[int, dict[str, None]] = {}
    for first, overt in zip(data.structure.ties.tolist(), tableaux.overts, strict=True):
        tied.setdefault(first, {})[overt] = None
    outcome = [
        TIE.join(sorted(tied[first], key=lambda overt: tableaux.forms[input, overt]))
        for first, input in zip(
            data.structure.ties.tolist(), tableaux.candidate_input.tolist(), strict=True
        )
    ]
    if sample is not None:
        found = _sampled(data, outcome, whole_number("sample", sample, 1, 10**8), seed)
    else:
        try:
            found = _exact(data, outcome, checked_limit(limit))
        except TooLarge as error:
            raise TooLarge(f"{error} Sample the typology instead, as in --sample 10000.") from None
    found.sort(key=lambda language: (-language[1], language[0]))
    examples = [[data.constraints[k] for k in ranking] for _, _, ranking in found]
    return Typology(
        data,
        [language[0] for language in found],
        [language[1] for language in found],
        examples,
        sample,
    )


Found = list[tuple[tuple[str, ...], int, np.ndarray]]


def _exact(data: Data, outcome: list[str], limit: float) -> Found:
    machine = Machine.of(automaton_of(data), outcome, data.tableaux.by_name)
    machine = machine.requiring(required_pairs(data))
    labels, inputs = np.array(machine.outcomes, object), len(data.tableaux.inputs)
    return [
        (tuple(outputs), count, example)
        for states, counts, examples in walk(machine, limit)
        for outputs, count, example in zip(
            labels[states[:, :inputs]], counts.tolist(), examples, strict=True
        )
    ]


def _sampled(data: Data, outcome: list[str], sample: int, seed: int) -> Found:
    random = np.random.default_rng(checked_seed(seed))
    automaton, count = data.structure.automaton, len(data.constraints)
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(label, len(numbers)) for label in outcome], np.int32)
    counts: Counter[bytes] = Counter()
    examples: dict[bytes, np.ndarray] = {}
    batch, fruitless = max(1, 200_000 // max(len(data.tableaux.inputs), count)), 0
    while (needed := sample - counts.total()) > 0:
        places = np.argsort(random.random((batch, count)), axis=1)
        places = places[:, np.argsort(data.tableaux.by_name)]
        for higher, lower in required_pairs(data):
            places = places[places[:, higher] < places[:, lower]]
        fruitless = 0 if len(places) else fruitless + batch
        if fruitless > 1_000_000:
            raise InputError(
                "Too few random rankings respect the a priori rankings to sample them."
            )
        rankings = np.argsort(places[:needed], axis=1)
        if automaton is None:
            starts = data.tableaux.offsets[:-1]
            optimal = (np.flatnonzero(data.structure.winners(ranking)) for ranking in rankings)
            winners = np.array([best[np.searchsorted(best, starts)] for best in optimal], int)
        else:
            states = np.tile(automaton.roots, (len(rankings), 1))
            for constraint in rankings.T:
                states = automaton.successor[states, constraint[:, None]]
            winners = automaton.winner[states]
        for language, ranking in zip(codes[winners], rankings, strict=True):
            counts[language.tobytes()] += 1
            examples.setdefault(language.tobytes(), ranking)
    labels = np.array(list(numbers), object)
    return [
        (tuple(labels[np.frombuffer(key, np.int32)]), n, examples[key]) for key, n in counts.items()
    ]

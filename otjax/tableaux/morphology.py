"""Words made of morphemes whose underlying forms are not known."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from otjax.errors import InputError, unknown
from otjax.tableaux.data import Data
from otjax.tableaux.labelled import Tableaux
from otjax.tableaux.structure import Structure

MAX_WORD_FEATURES = 16


@dataclass(frozen=True)
class Morpheme:
    """`forms[n]` is the underlying form in which feature j is set if bit j of n is."""

    features: Sequence[str]
    forms: Sequence[str]

    def __post_init__(self) -> None:
        if len(self.forms) != 2 ** len(self.features):
            raise InputError(
                f"{len(self.features)} binary features need {2 ** len(self.features)} underlying "
                f"forms, not {len(self.forms)}."
            )


@dataclass(frozen=True)
class Morphology:
    """The morphemes by name, and each word as the names of its morphemes."""

    morphemes: Mapping[str, Morpheme]
    words: Sequence[tuple[str, ...]]

    @cached_property
    def features(self) -> dict[tuple[str, str], int]:
        """The number of each (morpheme, feature) in a lexicon."""
        pairs = ((name, f) for name, morpheme in self.morphemes.items() for f in morpheme.features)
        return {pair: number for number, pair in enumerate(pairs)}

    def features_of(self, word: Sequence[str]) -> list[int]:
        names = dict.fromkeys(word)
        return [self.features[name, f] for name in names for f in self.morphemes[name].features]

    def underlying_forms(self, word: Sequence[str]) -> list[str]:
        """Numbered like a morpheme's, by the bits of the word's features."""
        names = list(dict.fromkeys(word))[::-1]
        choices = itertools.product(*(self.morphemes[name].forms for name in names))
        return ["".join(choice[names.index(name)] for name in word) for choice in choices]

    def settings(self) -> list[list[int]]:
        """For every underlying form of every word: 2 × feature + value, feature by feature."""
        return [
            [2 * feature + (number >> bit & 1) for bit, feature in enumerate(own)]
            for own in map(self.features_of, self.words)
            for number in range(2 ** len(own))
        ]

    def likeliest(self, probabilities: np.ndarray) -> dict[str, str]:
        """Each morpheme's likeliest form, given P(set) for every feature."""
        return {
            name: own.forms[
                sum(
                    int(probabilities[self.features[name, f]] > 0.5) << bit
                    for bit, f in enumerate(own.features)
                )
            ]
            for name, own in self.morphemes.items()
        }


def word_data(
    tableaux: Tableaux,
    morphemes: Mapping[str, Morpheme],
    languages: Mapping[str, Iterable[tuple[Sequence[str], str, float]]],
    name: str = "data",
) -> Data:
    """Data from which to learn underlying forms.

    Each language lists (morphemes, overt form, frequency). A word's input is its morphemes' forms
    joined together, and `tableaux` must have every input that can arise.
    """
    observed = [[(tuple(word), overt, n) for word, overt, n in own] for own in languages.values()]
    words = list(dict.fromkeys(word for own in observed for word, _, _ in own))
    morphology, names = Morphology(dict(morphemes), words), ["+".join(word) for word in words]
    if not morphology.features or not words:
        raise InputError("A lexicon needs at least one word, and one feature to learn.")
    numbers = {label: number for number, label in enumerate(tableaux.inputs)}
    inputs, per_word = [], []
    for word, label in zip(words, names, strict=True):
        for morpheme in word:
            if morpheme not in morphemes:
                raise unknown("morpheme", morpheme, morphemes)
        if len(morphology.features_of(word)) > MAX_WORD_FEATURES:
            raise InputError(f"The word {label} has more than {MAX_WORD_FEATURES} features.")
        forms = morphology.underlying_forms(word)
        for form in forms:
            if form not in numbers:
                raise InputError(
                    f"The word {label} may be '{form}', but no tableau has that input."
                )
        inputs += [numbers[form] for form in forms]
        per_word.append(tableaux.sizes[inputs[-len(forms) :]].sum())

    candidates = tableaux.candidates_of(np.array(inputs))
    outputs = [
        f"/{tableaux.inputs[tableaux.candidate_input[c]]}/ {tableaux.outputs[c]}"
        for c in candidates
    ]
    overts = [tableaux.overts[candidate] for candidate in candidates]

    def grouped(labels: Sequence[str], sizes: Sequence[int]) -> Tableaux:
        violations = tableaux.violations[candidates]
        return Tableaux(
            tableaux.constraints, labels, sizes, outputs, violations, overts, tableaux.abbreviations
        )

    by_word, number_of = grouped(names, per_word), {word: at for at, word in enumerate(words)}
    frequencies = np.zeros((len(observed), len(by_word.forms)))
    for counts, own in zip(frequencies, observed, strict=True):
        for word, overt, frequency in own:
            if (number_of[word], overt) not in by_word.forms:
                raise InputError(
                    f"No underlying form of {'+'.join(word)} has the candidate '{overt}'."
                )
            counts[by_word.forms[number_of[word], overt]] += frequency
    data = Data(by_word, frequencies, name, list(languages))
    data.morphology = morphology
    data.structure = Structure(
        grouped([tableaux.inputs[i] for i in inputs], tableaux.sizes[inputs].tolist())
    )
    return data

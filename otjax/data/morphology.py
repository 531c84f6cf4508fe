"""Words made of morphemes whose underlying forms are not known."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from otjax.errors import InputError


@dataclass(frozen=True)
class Morpheme:
    """A morpheme whose underlying form is to be learned.

    Args:
        features: The names of its binary features.
        forms: `forms[n]` is the underlying form in which feature j is set if bit j of n is.
    """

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
            [2 * feature + (number >> bit & 1) for bit, feature in enumerate(features)]
            for features in map(self.features_of, self.words)
            for number in range(2 ** len(features))
        ]

    def likeliest(self, probabilities: np.ndarray) -> dict[str, str]:
        """Each morpheme's likeliest form, given P(set) for every feature."""
        return {
            name: morpheme.forms[
                sum(
                    int(probabilities[self.features[name, f]] > 0.5) << bit
                    for bit, f in enumerate(morpheme.features)
                )
            ]
            for name, morpheme in self.morphemes.items()
        }

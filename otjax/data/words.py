"""Data whose tableaux are words, each with the candidates of all its underlying forms."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from otjax.data.data import Data
from otjax.data.labelled import Tableaux
from otjax.data.morphology import Morpheme, Morphology
from otjax.data.structure import Structure
from otjax.errors import InputError, unknown

MAX_WORD_FEATURES = 16


def word_data(
    tableaux: Tableaux,
    morphemes: Mapping[str, Morpheme],
    languages: Mapping[str, Iterable[tuple[Sequence[str], str, float]]],
    name: str = "data",
) -> Data:
    """Data from which to learn underlying forms.

    Args:
        tableaux: Those of every input that can arise. A word's is its morphemes' forms, joined.
        morphemes: By name.
        languages: For each, a list of (morphemes, overt form, frequency).
        name: For messages and results.

    Returns:
        `Data` with a tableau for each word.
    """
    observed = [
        [(tuple(word), overt, n) for word, overt, n in tokens] for tokens in languages.values()
    ]
    words = list(dict.fromkeys(word for tokens in observed for word, _, _ in tokens))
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
    for counts, tokens in zip(frequencies, observed, strict=True):
        for word, overt, frequency in tokens:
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

"""The paka system of stress and length (Tesar 2006)."""

import itertools

from otjax.data.data import Data
from otjax.data.labelled import Tableaux
from otjax.data.morphology import Morpheme
from otjax.data.words import word_data

_NAMES = {
    "ML": "MainLeft",
    "MR": "MainRight",
    "*V:": "*V:",
    "WSP": "WSP",
    "IdS": "Ident-Stress",
    "IdL": "Ident-Length",
}
# A ranking for each language, in Tesar's numbering.
_RANKINGS = (
    "MR ML *V: WSP IdS IdL",
    "*V: WSP IdS MR ML IdL",
    "MR ML WSP IdS IdL *V:",
    "WSP IdS MR ML IdL *V:",
    "MR ML IdS IdL *V: WSP",
    "IdS MR ML IdL *V: WSP",
    "WSP IdS IdL MR ML *V:",
    "WSP IdL MR ML *V: IdS",
    "WSP IdL *V: IdS MR ML",
    "IdS IdL *V: WSP MR ML",
    "IdL *V: WSP MR ML IdS",
    "IdL *V: WSP IdS MR ML",
    "WSP IdS IdL ML MR *V:",
    "WSP IdL *V: IdS ML MR",
    "IdS IdL *V: WSP ML MR",
    "IdL *V: WSP IdS ML MR",
    "WSP IdL ML MR *V: IdS",
    "IdL *V: WSP ML MR IdS",
    "*V: WSP IdS ML MR IdL",
    "WSP IdS ML MR IdL *V:",
    "ML MR *V: WSP IdS IdL",
    "ML MR WSP IdS IdL *V:",
    "IdS ML MR IdL *V: WSP",
    "ML MR IdS IdL *V: WSP",
)
# (long, stressed), in the order of the morphemes r1 to r4 and s1 to s4.
_SYLLABLES = ((0, 0), (1, 0), (0, 1), (1, 1))

Syllable = tuple[int, int]


def paka() -> Data:
    """The 24 languages. A capital marks stress and a colon length: r4 is /pA:/.

    The data have the true inputs. Their `words` leave those to be learned.
    """
    tableaux = _tableaux()
    rankings = {str(n): ranking.split() for n, ranking in enumerate(_RANKINGS, 1)}
    data = Data.from_rankings(tableaux, rankings, "paka")
    morphemes = {
        f"{kind}{n}": Morpheme(("long", "stressed"), [_spelled(onset, s) for s in _SYLLABLES])
        for kind, onset in (("r", "p"), ("s", "k"))
        for n in range(1, 5)
    }
    words = [(f"r{root}", f"s{suffix}") for root in range(1, 5) for suffix in range(1, 5)]
    languages = {
        name: [
            (words[tableaux.form_input[f]], tableaux.form_overts[f], 1.0)
            for f in data.observed_forms(at)
        ]
        for at, name in enumerate(data.languages)
    }
    data.words = word_data(tableaux, morphemes, languages, "paka")
    return data


def _tableaux() -> Tableaux:
    """Candidates have exactly one stress, and never lengthen a vowel."""
    inputs, sizes, outputs, violations = [], [], [], []
    for input in itertools.product(_SYLLABLES, repeat=2):
        lengths = itertools.product(*(range(long + 1) for long, _ in input))
        candidates = [((a, 1 - final), (b, final)) for a, b in lengths for final in (0, 1)]
        inputs.append(_word(*input))
        sizes.append(len(candidates))
        for output in candidates:
            both = list(zip(input, output, strict=True))
            outputs.append(_word(*output))
            violations.append([
                output[1][1],
                output[0][1],
                sum(long for long, _ in output),
                sum(long and not stressed for long, stressed in output),
                sum(old[1] != new[1] for old, new in both),
                sum(old[0] != new[0] for old, new in both),
            ])  # fmt: skip
    return Tableaux(
        list(_NAMES.values()), inputs, sizes, outputs, violations, abbreviations=list(_NAMES)
    )


def _word(root: Syllable, suffix: Syllable) -> str:
    return _spelled("p", root) + _spelled("k", suffix)


def _spelled(onset: str, syllable: Syllable) -> str:
    long, stressed = syllable
    return onset + "aA"[stressed] + ":" * long

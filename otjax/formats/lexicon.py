"""The Hidden Structure Suite's file of possible underlying forms."""

import re
from pathlib import Path

from otjax.data.data import Data
from otjax.data.morphology import Morpheme
from otjax.data.words import word_data
from otjax.errors import InputError, at_line
from otjax.formats.distributions import Distribution
from otjax.formats.text import read_text

_COUNT = re.compile(r"(\d+)\s+morphs?\b.*")
_MORPH = re.compile(r"morph\s+(\d+)\b.*")
_FORM = re.compile(r'UR\s*\[\d+\]:\s*"?(\S+?)"?((?:\s+[01])*)')


def read_words(path: Path, inputs: Data, distribution: Distribution) -> Data:
    """Word data from a lexicon file, the tableaux of its inputs, and the Suite's distribution."""
    morphemes = read_morphemes(path)
    for index, pair in enumerate(distribution.pairs):
        if not pair.morphemes:
            raise distribution.error(index, "a lexicon needs each word's morpheme numbers.")
        for name in pair.morphemes:
            if name not in morphemes:
                raise distribution.error(index, f"{path} has no morph {name}.")
    observed = [(pair.morphemes, pair.overt, pair.frequency) for pair in distribution.pairs]
    try:
        return word_data(inputs.tableaux, morphemes, {"1": observed}, inputs.name).with_a_priori(
            inputs.a_priori
        )
    except InputError as error:
        raise InputError(f"{path} with {distribution.source}: {error}") from None


def read_morphemes(path: Path) -> dict[str, Morpheme]:
    lines = [
        (n, line.strip()) for n, line in enumerate(read_text(path).split("\n"), 1) if line.strip()
    ]
    if not (declared := _COUNT.fullmatch(lines[0][1])):
        raise at_line(str(path), lines[0][0], "expected a line such as '4 morphs'.")
    blocks: dict[str, tuple[int, dict[tuple[str, ...], str]]] = {}
    forms: dict[tuple[str, ...], str] | None = None
    for number, line in lines[1:]:
        if morph := _MORPH.fullmatch(line):
            if morph[1] in blocks:
                raise at_line(str(path), number, f"morph {morph[1]} is listed twice.")
            forms = {}
            blocks[morph[1]] = number, forms
        elif (form := _FORM.fullmatch(line)) and forms is not None:
            if (values := tuple(form[2].split())) in forms:
                raise at_line(str(path), number, f"'{forms[values]}' has the same features.")
            forms[values] = "" if form[1] == "_" else form[1]
        else:
            raise at_line(
                str(path), number, "expected 'morph 1', or 'UR [1]: form' and features of 0 or 1."
            )
    if int(declared[1]) != len(blocks):
        raise at_line(
            str(path),
            lines[0][0],
            f"the file declares {declared[1]} morphs, but holds {len(blocks)}.",
        )
    morphemes = {}
    for name, (number, forms) in blocks.items():
        # A morpheme with one form has nothing to learn, whatever features it is given.
        count = len(next(iter(forms))) if len(forms) > 1 else 0
        if len(forms) != 2**count or len(set(map(len, forms))) > 1:
            raise at_line(
                str(path),
                number,
                f"morph {name} needs one form for each combination of its features.",
            )
        ordered = [forms[values] for values in sorted(forms, key=lambda values: values[::-1])]
        morphemes[name] = Morpheme([f"feature {j + 1}" for j in range(count)], ordered)
    return morphemes

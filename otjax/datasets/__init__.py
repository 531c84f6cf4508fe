"""The bundled problems, and `load`, which opens them and users' files alike."""

import os
from collections.abc import Callable
from pathlib import Path

from otjax.datasets.anttila import finnish
from otjax.datasets.small import ilokano, pater2008
from otjax.datasets.stress import metrical
from otjax.datasets.tesar import paka
from otjax.errors import InputError
from otjax.formats.a_priori import read_a_priori
from otjax.formats.lexicon import read_words
from otjax.formats.reading import no_columns, read_data, read_distribution
from otjax.options import typed
from otjax.tableaux.data import Data
from otjax.tableaux.roles import Declared, Names

File = str | os.PathLike[str]

BUNDLED: dict[str, Callable[[], Data]] = {
    "ilokano": ilokano,
    "finnish": finnish,
    "pater2008": pater2008,
    "paka": paka,
    "metrical": metrical,
}


@typed
def load(
    source: File,
    data: File | None = None,
    *,
    a_priori: File | None = None,
    lexicon: File | None = None,
    covariates: Names = (),
    ignore: Names = (),
    as_constraints: Names = (),
) -> Data:
    """A file of tableaux in any known format, or a bundled name such as "ilokano".

    `data` is a second file with the frequencies, `a_priori` an OTSoft a priori file, and `lexicon`
    the Hidden Structure Suite's file of possible underlying forms.

    Three options give the roles of a table's columns, each as a list of headings: `covariates`
    describe a tableau and are kept with it, `ignore` are not read, and `as_constraints` are
    constraints whatever they look like.
    """
    declared = Declared(covariates, ignore, as_constraints)
    frequencies = None if data is None else read_distribution(Path(data).expanduser())
    if lexicon is not None:
        if frequencies is None:
            raise InputError(
                "A lexicon needs a distribution (--data) that lists each word's morphemes."
            )
        inputs = load(source, a_priori=a_priori, **vars(declared))
        return read_words(Path(lexicon).expanduser(), inputs, frequencies)
    path, (name, _, languages) = Path(source).expanduser(), str(source).partition(":")
    if name in BUNDLED and not os.path.isfile(path):
        if declared:
            raise no_columns(name)
        loaded = BUNDLED[name]()
        if languages:
            loaded = loaded.select(*_language_names(languages))
        if frequencies:
            loaded = loaded.with_frequencies(frequencies.frequencies(loaded.tableaux))
    elif os.path.exists(path):
        loaded = read_data(path, frequencies, declared)
    else:
        raise InputError(
            f"There is no file {source}, and it is not a bundled name ({', '.join(BUNDLED)})."
        )
    return loaded if a_priori is None else read_a_priori(Path(a_priori).expanduser(), loaded)


def _language_names(listing: str) -> list[str]:
    """ "1,5-7" as 1, 5, 6 and 7."""
    names: list[str] = []
    for item in listing.split(","):
        first, _, last = item.strip().partition("-")
        ranged = first.isdecimal() and last.isdecimal() and 0 <= int(last) - int(first) < 10_000
        names += map(str, range(int(first), int(last) + 1)) if ranged else [item.strip()]
    return names

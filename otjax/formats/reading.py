"""Opening a file of any format, told apart by content."""

import gc
from pathlib import Path

from otjax.errors import InputError
from otjax.formats import distributions
from otjax.formats.columns import read_table
from otjax.formats.distributions import Distribution
from otjax.formats.erc_matrix import first_mark_column, read_ercs
from otjax.formats.praat_grammar import ARROW, read_grammar
from otjax.formats.praat_text import PraatObject, is_praat_text, read_objects
from otjax.formats.sheets import Sheet, is_workbook, text_sheet, workbook_sheet
from otjax.formats.text import decode, read_bytes
from otjax.tableaux.data import Data

Part = Sheet | PraatObject | Distribution


def read_data(path: Path, frequencies: Distribution | None = None) -> Data:
    """The tableaux in a file, with its own frequencies unless others are given."""
    # A large file makes millions of rows and no cycles, so looking for cycles is wasted time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return data_in(parts_of(read_bytes(path), str(path)), str(path), frequencies)
    finally:
        if collecting:
            gc.enable()


def read_distribution(path: Path) -> Distribution:
    """The frequencies in a file that has no tableaux of its own."""
    return distribution_in(parts_of(read_bytes(path), str(path)), str(path))


def data_in(parts: list[Part], path: str, frequencies: Distribution | None) -> Data:
    tables = [part for part in parts if not isinstance(part, Distribution)]
    own = [part for part in parts if isinstance(part, Distribution)]
    if not tables:
        raise InputError(
            f"{path} holds frequencies but no tableaux. Give the grammar file first, and this one "
            "with --data."
        )
    if len(tables) > 1 or len(own) > 1 and frequencies is None:
        raise InputError(f"{path} holds several grammars or distributions. Save each on its own.")
    frequencies = frequencies or next(iter(own), None)
    if isinstance(tables[0], Sheet):
        start = first_mark_column(tables[0])
        data = read_table(tables[0]) if start is None else read_ercs(tables[0], start)
    else:
        # Pairs that name full forms leave nothing hidden.
        full = frequencies and any(ARROW in pair.overt for pair in frequencies.pairs)
        data = read_grammar(tables[0], hidden=not full)
    return data.with_frequencies(frequencies.frequencies(data.tableaux)) if frequencies else data


def distribution_in(parts: list[Part], path: str) -> Distribution:
    if isinstance(parts[0], Sheet):
        return distributions.read_table_distribution(parts[0])
    own = [part for part in parts if isinstance(part, Distribution)]
    if len(own) != 1:
        raise InputError(f"{path} should hold one distribution, and holds {len(own)}.")
    return own[0]


def parts_of(raw: bytes, source: str) -> list[Part]:
    if is_workbook(raw):
        return [workbook_sheet(raw, source)]
    if raw.startswith(b"ooBinaryFile"):
        raise InputError(
            f"{source} is a binary Praat file. Open it in Praat, and choose Save > Save as text "
            "file."
        )
    text = decode(raw, source)
    if not is_praat_text(text):
        return [text_sheet(text, source)]
    if distributions.is_suite_distribution(text):
        return [distributions.read_suite_distribution(text, source)]
    objects = read_objects(text, source)
    if not objects:
        raise InputError(f"{source} is an empty Collection.")
    return [
        one if one.kind == "OTGrammar" else distributions.read_praat_distribution(one)
        for one in objects
    ]

"""Opening a file of any format, told apart by content."""

import gc
from pathlib import Path

from otjax.data.data import Data
from otjax.data.roles import Declared
from otjax.errors import InputError
from otjax.formats import distributions
from otjax.formats.columns import read_table
from otjax.formats.distributions import Distribution
from otjax.formats.erc_matrix import first_mark_column, read_ercs
from otjax.formats.praat_grammar import ARROW, read_grammar
from otjax.formats.praat_text import PraatObject, is_praat_text, read_objects
from otjax.formats.sheets import Sheet, text_sheet, workbook_sheet
from otjax.formats.suite_grammar import is_suite_grammar, read_suite_grammar
from otjax.formats.text import decode, read_bytes
from otjax.formats.workbooks import is_workbook

Part = Sheet | PraatObject | Distribution


def read_data(
    path: Path, frequencies: Distribution | None = None, declared: Declared | None = None
) -> Data:
    """The tableaux in a file, with its own frequencies unless others are given."""
    # A large file makes millions of rows and no cycles, so looking for cycles is wasted time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return data_in(parts_of(read_bytes(path), str(path)), str(path), frequencies, declared)
    finally:
        if collecting:
            gc.enable()


def read_distribution(path: Path) -> Distribution:
    """The frequencies in a file that has no tableaux of its own."""
    return distribution_in(parts_of(read_bytes(path), str(path)), str(path))


def data_in(
    parts: list[Part], path: str, frequencies: Distribution | None, declared: Declared | None = None
) -> Data:
    tables = [part for part in parts if not isinstance(part, Distribution)]
    distributed = [part for part in parts if isinstance(part, Distribution)]
    if not tables:
        raise InputError(
            f"{path} holds frequencies but no tableaux. Give the grammar file first, and this one "
            "with --data."
        )
    if len(tables) > 1 or len(distributed) > 1 and frequencies is None:
        raise InputError(f"{path} holds several grammars or distributions. Save each on its own.")
    frequencies = frequencies or next(iter(distributed), None)
    start = first_mark_column(tables[0]) if isinstance(tables[0], Sheet) else None
    if isinstance(tables[0], Sheet) and start is None:
        data = read_table(tables[0], declared or Declared())
    elif declared:
        raise no_columns(path)
    elif isinstance(tables[0], Sheet):
        data = read_ercs(tables[0], start or 0)
    else:
        # Pairs that name full forms leave nothing hidden.
        full = frequencies and any(ARROW in pair.overt for pair in frequencies.pairs)
        data = read_grammar(tables[0], hidden=not full)
    return data.with_frequencies(frequencies.frequencies(data.tableaux)) if frequencies else data


def no_columns(source: str) -> InputError:
    return InputError(
        f"--covariates, --ignore and --as-constraints are for tables of candidates, and {source} "
        "is not one. --without leaves out a constraint."
    )


def distribution_in(parts: list[Part], path: str) -> Distribution:
    if isinstance(parts[0], Sheet):
        return distributions.read_table_distribution(parts[0])
    found = [part for part in parts if isinstance(part, Distribution)]
    if len(found) != 1:
        raise InputError(f"{path} should hold one distribution, and holds {len(found)}.")
    return found[0]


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
        return [(read_suite_grammar if is_suite_grammar(text) else text_sheet)(text, source)]
    if distributions.is_suite_distribution(text):
        return [distributions.read_suite_distribution(text, source)]
    objects = read_objects(text, source)
    if not objects:
        raise InputError(f"{source} is an empty Collection.")
    return [
        one if one.kind == "OTGrammar" else distributions.read_praat_distribution(one)
        for one in objects
    ]

"""Tables of ERCs."""

import numpy as np

from otjax.analysis.ercs import ERCs
from otjax.errors import counted
from otjax.report.page import Page, Table, and_more


def erc_table(
    ercs: ERCs, title: str, most: int = 60, rounds: np.ndarray | None = None, rest: str = "--json"
) -> Page:
    """Columns without a mark are left out."""
    shown, names = ercs[:most], ercs.data.tableaux.abbreviations
    used = np.flatnonzero(shown.differences.any(axis=0))
    header = ["input", "winner", "loser", *(names[k] for k in used)]
    marks = shown.marks[:, used].tolist()
    rows = [[*labels, *row] for labels, row in zip(shown.labels, marks, strict=True)]
    if rounds is not None:
        header.append("dropped in round")
        rows = [[*row, str(at or "core")] for row, at in zip(rows, rounds, strict=False)]
    table = Table(title, header, rows, labels=len(header))
    return Page(table, and_more(len(ercs) - len(shown), "ERC", rest))


def ercs_page(ercs: ERCs, most: int, rest: str) -> Page:
    rounds, parts = ercs.discarded(), list[Page | str]()
    core, taken = ercs[rounds == 0], counted(rounds.max(initial=0), "round")
    if ercs.data.tableaux.hidden:
        parts.append("The winners are the parses of one ranking that generates the data.")
    if rounds.any():
        parts.append(erc_table(ercs, counted(len(ercs), "ERC"), most, rounds, rest))
    if len(core):
        parts.append(
            erc_table(
                core, f"The core, after {taken}" if rounds.any() else "The core", most, rest=rest
            )
        )
    else:
        parts.append(f"No core is left after {taken}: one ranking satisfies every ERC.")
    pairs = [ercs[list(pair)].described() for pair in ercs.contradictions()[:most]]
    opposed = Table("Pairs that contradict each other", ["one", "the other"], pairs, labels=2)
    return Page(repr(ercs.data), *parts, opposed)

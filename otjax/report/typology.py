"""A typology as a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from otjax.errors import counted
from otjax.report.page import Page, Table, large

if TYPE_CHECKING:
    from otjax.analysis.factorial import Typology

_LANGUAGES, _INPUTS = 50, 10


def typology_page(typology: Typology) -> Page:
    """The commonest languages, on the first inputs in which they differ."""
    inputs = typology.inputs
    total = sum(typology.rankings)
    languages = typology.outputs[:_LANGUAGES]
    differing = [at for at in range(len(inputs)) if len({own[at] for own in languages}) > 1]
    shown = (differing or range(len(inputs)))[:_INPUTS]
    rows = [
        [f"T{at}", *(outputs[k] for k in shown), large(count), f"{count / total:.2%}"]
        for at, (outputs, count) in enumerate(zip(languages, typology.rankings, strict=False), 1)
    ]
    header = ["language", *(inputs[k] for k in shown), "rankings", "share"]
    source, note = f"{large(total)} rankings", None
    if typology.sampled:
        source = f"{typology.sampled:,} random rankings; rare ones may be missing"
    if len(rows) < len(typology) or len(shown) < len(inputs):
        part = f"{counted(len(rows), 'language')} and {counted(len(shown), 'input')}"
        note = f"These are {part}; --json and --table have them all."
    return Page(
        f"{typology.data.name}: {typology.data.tableaux!r}",
        f"{counted(len(typology), 'language')}, from {source}.",
        Table("", header, rows, labels=1 + len(shown)),
        note,
    )

"""A typology as a table."""

from otjax.analysis.factorial import Typology
from otjax.errors import counted
from otjax.report.page import Page, Table, large

_LANGUAGES, _INPUTS = 50, 10


def typology_page(typology: Typology) -> Page:
    """The commonest languages, on inputs that tell them all apart."""
    inputs = typology.inputs
    total = sum(typology.rankings)
    languages = typology.outputs[:_LANGUAGES]
    shown = _telling(languages)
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
        f"{typology.data.title}: {typology.data.tableaux!r}",
        f"{counted(len(typology), 'language')}, from {source}.",
        Table("", header, rows, labels=1 + len(shown)),
        note,
    )


def _telling(languages: list[tuple[str, ...]]) -> list[int]:
    """Inputs on which no two languages agree throughout, and then others in which some differ."""
    columns = list(zip(*languages, strict=True))
    differing = [at for at, column in enumerate(columns) if len(set(column)) > 1]
    chosen: list[int] = []

    def kinds(*more: int) -> int:
        return len({tuple(language[at] for at in (*chosen, *more)) for language in languages})

    while kinds() < len(set(languages)):
        chosen.append(max(differing, key=kinds))
    others = [at for at in differing or range(len(columns)) if at not in chosen]
    return sorted(chosen + others[: max(0, _INPUTS - len(chosen))])

"""Pages about ERCs, rankings and typologies."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from otjax.errors import counted, listed
from otjax.report.page import Page, Table, number

if TYPE_CHECKING:
    from otjax.analysis.ercs import ERCs
    from otjax.analysis.factorial import Typology
    from otjax.analysis.ranking import Analysis

_MOST = 20


def erc_table(
    ercs: ERCs, title: str, most: int | None = 60, rounds: np.ndarray | None = None
) -> Page:
    """Columns without a mark are left out."""
    shown = ercs[:most]
    used = np.flatnonzero((marks := shown.marks).astype(bool).any(axis=0))
    header = ["input", "winner", "loser", *(ercs.data.tableaux.abbreviations[k] for k in used)]
    rows = [
        [*labels, *own] for labels, own in zip(shown.labels, marks[:, used].tolist(), strict=True)
    ]
    if rounds is not None:
        header.append("dropped in round")
        rows = [[*row, str(at or "core")] for row, at in zip(rows, rounds, strict=False)]
    return Page(
        Table(title, header, rows, labels=len(header)), _more(len(ercs) - len(shown), "ERC")
    )


def _more(count: int, noun: str) -> str | None:
    return f"… and {counted(count, f'more {noun}')}; --json has them all." if count > 0 else None


def ercs_page(ercs: ERCs, most: int | None) -> Page:
    rounds, labels = ercs.discarded(), ercs.labels
    core, taken = ercs[rounds == 0], counted(rounds.max(initial=0), "round")
    parts: list[Page | Table | str] = [repr(ercs.data)]
    if ercs.data.tableaux.hidden:
        parts.append("The winners are the parses of one ranking that generates the data.")
    if rounds.any():
        parts.append(erc_table(ercs, counted(len(ercs), "ERC"), most, rounds))
    if len(core):
        parts.append(
            erc_table(core, f"The core, after {taken}" if rounds.any() else "The core", most)
        )
    else:
        parts.append(f"No core is left after {taken}: one ranking satisfies every ERC.")
    if pairs := [[described(labels[at]) for at in pair] for pair in ercs.contradictions()]:
        parts.append(
            Table("Pairs that contradict each other", ["one", "the other"], pairs[:most], labels=2)
        )
    return Page(*parts)


def described(erc: tuple[str, str, str]) -> str:
    return "{} → {} over {}".format(*erc)


def analysis_page(analysis: Analysis) -> Page:
    logic = _consistent(analysis) if analysis.consistent else _inconsistent(analysis)
    return Page(repr(analysis.data), logic, _ties(analysis), _weights(analysis), _bounded(analysis))


def _consistent(analysis: Analysis) -> Page:
    count, total = analysis.rankings, math.factorial(len(analysis.data.constraints))
    opening = "Some rankings generate the data: too many kinds to count exactly."
    if count is not None:
        opening = f"{_large(count)} of the {_large(total)} total rankings generate the data."
    methods = {
        "Recursive Constraint Demotion": analysis.strata,
        "Biased Constraint Demotion": analysis.biased_strata,
        "Low Faithfulness Constraint Demotion": analysis.low_faithfulness_strata,
    }
    tables = [
        Table(
            title,
            ["stratum", "constraints"],
            [[str(at), ", ".join(own)] for at, own in enumerate(strata, 1)],
            labels=2,
        )
        for title, strata in methods.items()
        if strata
    ]
    below: dict[str, list[str]] = {}
    for higher, lower in analysis.necessary:
        below.setdefault(higher, []).append(lower)
    edges = [[higher, "≫", ", ".join(lower)] for higher, lower in below.items()]
    either = [[" or ".join(higher), "≫", lower] for higher, lower in analysis.disjunctions]
    return Page(
        opening,
        "The strata are those of one such ranking's parses. Other parses may work too."
        if analysis.hidden
        else None,
        f"Faithfulness: {', '.join(analysis.faithfulness)}." if analysis.faithfulness else None,
        *tables,
        Table("Necessary rankings", ["higher", "", "lower"], edges, labels=3)
        if edges
        else "No pair of constraints must be ranked one way.",
        Table(
            "Further conditions, each a choice",
            ["at least one of", "", "lower"],
            either[:_MOST],
            labels=3,
        )
        if either
        else None,
        _more(len(either) - _MOST, "condition"),
        _test_items(analysis),
    )


def _large(count: int) -> str:
    return (
        f"{count:,}"
        if count < 10**21
        else f"about {10 ** (math.log10(count) % 1):.2f}e{int(math.log10(count))}"
    )


def _inconsistent(analysis: Analysis) -> Page:
    conflict, data = analysis.conflict, analysis.data
    assert conflict is not None
    title = "A minimal conflict" + ", given the a priori rankings" * bool(data.a_priori)
    variants = analysis.impossible_variants() if data.varies[0] else []
    return Page(
        "No total ranking generates the data."
        + " They vary, which takes a stochastic grammar: see learn and fit." * bool(data.varies[0]),
        f"No ranking produces {listed(variants)} together with the invariant forms."
        if variants
        else None,
        f"{title}: {listed(conflict, 30)}."
        if isinstance(conflict, list)
        else erc_table(conflict, title),
    )


def _ties(analysis: Analysis) -> str | None:
    tied = analysis.tied
    return (
        f"These tie with an observed form, and win as often as it does: {listed(tied)}."
        if tied
        else None
    )


def _test_items(analysis: Analysis) -> Page | None:
    own = analysis.data.tableaux
    items = np.flatnonzero(np.bincount(own.form_input, analysis.data.frequencies[0]) == 0)
    shown = items[own.sizes[items] <= 500][:_MOST]
    if analysis.hidden or not len(shown):
        return None
    rows = [[own.inputs[at], " or ".join(analysis.possible_outputs(at))] for at in shown]
    more = f"… and {len(items) - len(shown):,} more." if len(shown) < len(items) else None
    return Page(Table("Inputs without data", ["input", "possible outputs"], rows, labels=2), more)


def _weights(analysis: Analysis) -> Table | str | None:
    if (weights := analysis.weights) is None:
        return (
            None
            if analysis.hidden or analysis.data.varies[0]
            else "No positive HG weights generate the data."
        )
    rows = [
        [name, number(round(weight, 3))]
        for name, weight in sorted(weights.items(), key=lambda own: -own[1])
    ]
    return Table("HG weights that generate the data", ["constraint", "weight"], rows)


def _bounded(analysis: Analysis) -> Page | str:
    if not (bounded := analysis.bounded):
        return (
            "The tableaux are too large to list the bounded candidates."
            if bounded is None
            else "No candidate is harmonically bounded."
        )
    data, own = analysis.data, analysis.data.tableaux
    lost = np.bincount(own.candidate_form[bounded], minlength=len(own.forms)) == np.bincount(
        own.candidate_form
    )
    fatal = (lost & (data.frequencies[0] > 0))[own.candidate_form]
    rows = []
    for c in sorted(bounded, key=lambda c: not fatal[c])[:_MOST]:
        rival = data.structure.bounder(c)
        rows.append(
            [
                own.inputs[own.candidate_input[c]],
                own.outputs[c] + " (observed!)" * bool(fatal[c]),
                "several together" if rival is None else own.outputs[rival],
            ]
        )
    title = counted(len(bounded), "harmonically bounded candidate")
    return Page(
        Table(title, ["input", "candidate", "bounded by"], rows, labels=3),
        _more(len(bounded) - _MOST, "candidate"),
    )


def typology_page(typology: Typology, most: int = 50, most_inputs: int = 10) -> Page:
    inputs, total = typology.inputs, sum(typology.rankings)
    shown = [
        at for at in range(len(inputs)) if len({own[at] for own in typology.outputs[:most]}) > 1
    ][:most_inputs] or range(min(len(inputs), most_inputs))
    rows = [
        [f"T{at + 1}", *(outputs[k] for k in shown), _large(count), f"{count / total:.2%}"]
        for at, (outputs, count) in enumerate(
            zip(typology.outputs[:most], typology.rankings, strict=False)
        )
    ]
    source = (
        f"{typology.sampled:,} random rankings; rare ones may be missing"
        if typology.sampled
        else f"all {_large(total)} rankings"
    )
    cut = len(typology) > most or len(shown) < len(inputs)
    return Page(
        f"{typology.data.name}: {typology.data.tableaux!r}",
        f"{counted(len(typology), 'language')}, from {source}.",
        Table(
            "",
            ["language", *(inputs[k] for k in shown), "rankings", "share"],
            rows,
            labels=1 + len(shown),
        ),
        f"These are {counted(len(rows), 'language')} and {counted(len(shown), 'input')}; --json "
        "and --table have them all."
        if cut
        else None,
    )

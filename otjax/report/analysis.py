"""The summary of an analysis."""

import math
from collections.abc import Iterator

import numpy as np

from otjax.analysis.ranking import Analysis
from otjax.errors import counted, listed
from otjax.numbers import number
from otjax.report.ercs import erc_table
from otjax.report.page import Page, Part, Table, and_more, large

_MOST = 20
# Each candidate of a test item costs a demotion.
_MOST_CANDIDATES = 500

Parts = Iterator[Part | str | None]


def analysis_page(analysis: Analysis) -> Page:
    logic = (_strata, _necessary, _test_items) if analysis.consistent else (_conflict,)
    sections = (*logic, _ties, _weights, _bounded)
    return Page(repr(analysis.data), *(Page(*section(analysis)) for section in sections))


def _strata(analysis: Analysis) -> Parts:
    if analysis.rankings is None:
        yield "Some rankings generate the data: too many kinds to count exactly."
    else:
        total = math.factorial(len(analysis.data.constraints))
        yield f"{large(analysis.rankings)} of the {large(total)} total rankings generate the data."
    if analysis.hidden:
        yield "The strata are those of one such ranking's parses. Other parses may work too."
    if analysis.faithfulness:
        yield f"Faithfulness: {', '.join(analysis.faithfulness)}."
    methods = {
        "Recursive": analysis.strata,
        "Biased": analysis.biased_strata,
        "Low Faithfulness": analysis.low_faithfulness_strata,
    }
    for name, strata in methods.items():
        rows = [[str(at), ", ".join(stratum)] for at, stratum in enumerate(strata or (), 1)]
        yield Table(f"{name} Constraint Demotion", ["stratum", "constraints"], rows, labels=2)


def _necessary(analysis: Analysis) -> Parts:
    below: dict[str, list[str]] = {}
    for higher, lower in analysis.necessary:
        below.setdefault(higher, []).append(lower)
    edges = [[higher, "≫", ", ".join(lower)] for higher, lower in below.items()]
    yield Table("Necessary rankings", ["higher", "", "lower"], edges, labels=3)
    if not edges:
        yield "No pair of constraints must be ranked one way."
    rows = [[" or ".join(higher), "≫", lower] for higher, lower in analysis.disjunctions[:_MOST]]
    yield Table("Further conditions, each a choice", ["one of", "", "lower"], rows, labels=3)
    yield and_more(len(analysis.disjunctions) - _MOST, "condition")


def _test_items(analysis: Analysis) -> Parts:
    tableaux = analysis.data.tableaux
    items = np.flatnonzero(np.bincount(tableaux.form_input, analysis.data.frequencies[0]) == 0)
    shown = items[tableaux.sizes[items] <= _MOST_CANDIDATES][:_MOST]
    if not analysis.hidden:
        rows = [
            [tableaux.describe_input(at), " or ".join(analysis.possible_outputs(at))]
            for at in shown
        ]
        yield Table("Inputs without data", ["input", "possible outputs"], rows, labels=2)
        if 0 < len(shown) < len(items):
            yield f"… and {len(items) - len(shown):,} more."


def _conflict(analysis: Analysis) -> Parts:
    yield "No total ranking generates the data."
    if analysis.data.varies[0]:
        yield "They vary, which takes a stochastic grammar: see learn and fit."
        if variants := analysis.impossible_variants():
            yield f"No ranking produces {listed(variants)} together with the invariant forms."
    title = "A minimal conflict" + (
        ", given the a priori rankings" if analysis.data.a_priori else ""
    )
    if isinstance(analysis.conflict, list):
        yield f"{title}: {listed(analysis.conflict, 30)}."
    elif analysis.conflict:
        yield erc_table(analysis.conflict, title, len(analysis.conflict))


def _ties(analysis: Analysis) -> Parts:
    if tied := analysis.tied:
        yield f"These tie with an observed form, and win as often as it does: {listed(tied)}."


def _weights(analysis: Analysis) -> Parts:
    if analysis.weights:
        heaviest = sorted(analysis.weights.items(), key=lambda pair: -pair[1])
        rows = [[name, number(round(weight, 3))] for name, weight in heaviest]
        yield Table("HG weights that generate the data", ["constraint", "weight"], rows)
    elif not analysis.hidden and not analysis.data.varies[0]:
        yield "No positive HG weights generate the data."


def _bounded(analysis: Analysis) -> Parts:
    data, tableaux, bounded = analysis.data, analysis.data.tableaux, analysis.bounded
    if bounded is None:
        yield "The tableaux are too large to list the bounded candidates."
        return
    possible = (
        np.bincount(np.delete(tableaux.candidate_form, bounded), minlength=len(tableaux.forms)) > 0
    )
    fatal, rows = (~possible & (data.frequencies[0] > 0))[tableaux.candidate_form], []
    for c in sorted(bounded, key=lambda c: not fatal[c])[:_MOST]:
        rival = data.structure.bounder(c)
        label = tableaux.candidate_label(c) + (" (observed!)" if fatal[c] else "")
        by = "several together" if rival is None else tableaux.candidate_label(rival)
        rows.append([tableaux.inputs[tableaux.candidate_input[c]], label, by])
    title = counted(len(bounded), "harmonically bounded candidate")
    table = Table(title, ["input", "candidate", "bounded by"], rows, labels=3)
    yield table or "No candidate is harmonically bounded."
    yield and_more(len(bounded) - _MOST, "candidate")

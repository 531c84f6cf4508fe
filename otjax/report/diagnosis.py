"""Pages about why a learner did what it did, and about a single grammar."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from otjax.errors import counted
from otjax.report.page import Page, Table, Text, fixed
from otjax.run.prediction import SAMPLES

if TYPE_CHECKING:
    from otjax.analysis.diagnosis import Diagnosis
    from otjax.analysis.inspection import Inspection
    from otjax.run.result import Runs
    from otjax.tableaux.morphology import Morphology

_MOST = 25


def diagnosis_page(diagnosis: Diagnosis) -> Page:
    result, verdicts = diagnosis.result, diagnosis.verdicts
    if len(result.data.languages) == 1:
        return Page(
            *(
                Page(Text(f"{own.learner}: {own.words}"), _errors(result[own.learner]))
                for own in verdicts
            )
        )
    failed = [own for own in verdicts if own.outcome != "learned"]
    lines = [f"{own.learner} on {own.language}: {own.words}" for own in failed[:_MOST]]
    return Page(
        *lines,
        f"… and {len(failed) - _MOST:,} more." if len(failed) > _MOST else None,
        None if failed else "Every language is learned in every run.",
    )


def _errors(runs: Runs) -> Table | None:
    if "updates" not in runs.records:
        return None
    own, (forms, produced) = runs.data.tableaux, runs.data.comparisons()
    means = np.array(
        [runs.records[name].mean(axis=0) for name in ("updates", "last_update", "last_step")]
    )
    fired = np.flatnonzero(means[0])
    shown = np.sort(fired[np.argsort(-means[0, fired], kind="stable")[:_MOST]])
    rows = [
        [
            own.inputs[own.form_input[forms[at]]],
            own.form_overts[forms[at]],
            own.outputs[produced[at]],
            f"{means[0, at]:,.1f}",
            *(f"{n:,.0f}" for n in means[1:, at]),
        ]
        for at in shown
    ]
    title = "Updates by ERC, mean over runs" + f" (the commonest {_MOST} of {len(fired):,})" * (
        len(fired) > _MOST
    )
    return Table(
        title,
        ["input", "winner", "loser", "updates", "last update", "last iteration"],
        rows,
        labels=3,
    )


def lexicon_table(morphology: Morphology, is_set: np.ndarray, title: str) -> Table:
    """`is_set` has P(set) for each feature."""
    rows = [
        [
            name,
            form,
            ", ".join(
                f"{f} {is_set[morphology.features[name, f]]:.2f}"
                for f in morphology.morphemes[name].features
            ),
        ]
        for name, form in morphology.likeliest(is_set).items()
    ]
    return Table(title, ["morpheme", "likeliest form", "P(feature is set)"], rows, labels=3)


def inspection_page(inspection: Inspection) -> Page:
    data, wrong = inspection.data, inspection.mistakes
    rows = [
        [i, overt, rival, fixed(seen), fixed(p), fixed(q)]
        for i, overt, seen, p, rival, q in wrong.itertuples(index=False)
    ]
    header = ["input", "observed form", "likeliest other", "observed", "predicted", "other"]
    parses = [[*labels, fixed(p)] for *labels, p in inspection.parses.values if p >= 0.01]
    lexicon = getattr(inspection.grammar, "lexicon", None)
    return Page(
        repr(data),
        None if inspection.exact else f"Probabilities are sampled, {SAMPLES:,} times an input.",
        Table(f"{counted(len(rows), 'form')} off by 0.1 or more", header, rows, labels=3)
        if rows
        else "Every observed form is within 0.1 of its frequency.",
        Table(
            "P(parse | observed form)",
            ["input", "observed form", "parse", "probability"],
            parses,
            labels=3,
        )
        if data.tableaux.hidden
        else None,
        lexicon_table(data.morphology, np.asarray(lexicon.probabilities)[:, 1], "Lexicon")
        if lexicon and data.morphology
        else None,
    )

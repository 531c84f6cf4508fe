"""Pages about why a learner did what it did, and about a single grammar."""

import numpy as np

from otjax.analysis.diagnosis import Diagnosis
from otjax.analysis.inspection import Inspection
from otjax.data.data import Data
from otjax.errors import counted
from otjax.report.page import Page, Table, and_more, fixed
from otjax.run.prediction import SAMPLES
from otjax.run.results import Runs

_MOST = 25


def diagnosis_page(diagnosis: Diagnosis) -> Page:
    result, verdicts = diagnosis.result, diagnosis.verdicts
    if len(result.data.languages) == 1:
        pages = [
            Page(f"{verdict.learner}: {verdict.words}", _errors(result[verdict.learner]))
            for verdict in verdicts
        ]
        return Page(*pages)
    failed = [verdict for verdict in verdicts if verdict.outcome != "learned"]
    lines = [
        f"{verdict.learner} on {verdict.language}: {verdict.words}" for verdict in failed[:_MOST]
    ]
    return Page(*lines or ["Every language is learned."], and_more(len(failed) - _MOST, "failure"))


def _errors(runs: Runs) -> Table | None:
    if "updates" not in runs.records:
        return None
    tableaux, (forms, produced) = runs.data.tableaux, runs.data.comparisons()
    means = np.array(
        [runs.records[name].mean(axis=0) for name in ("updates", "last_update", "last_step")]
    )
    fired = np.flatnonzero(means[0])
    shown = np.sort(fired[np.argsort(-means[0, fired], kind="stable")[:_MOST]])
    rows = []
    for at in shown:
        erc = tableaux.inputs[tableaux.form_input[forms[at]]], tableaux.form_overts[forms[at]]
        counts = "{:,.1f} {:,.0f} {:,.0f}".format(*means[:, at]).split()
        rows.append([*erc, tableaux.candidate_label(produced[at]), *counts])
    title = "Updates by ERC, mean over runs"
    if len(fired) > _MOST:
        title += f" (the commonest {_MOST} of {len(fired):,})"
    header = ["input", "winner", "loser", "updates", "last update", "last iteration"]
    return Table(title, header, rows, labels=3)


def lexicon_table(data: Data, is_set: np.ndarray | None, title: str) -> Table | None:
    if not (morphology := data.morphology) or is_set is None:
        return None
    rows = []
    for name, form in morphology.likeliest(is_set).items():
        features = morphology.morphemes[name].features
        shares = [
            f"{feature} {is_set[morphology.features[name, feature]]:.2f}" for feature in features
        ]
        rows.append([name, form, ", ".join(shares)])
    return Table(title, ["morpheme", "likeliest form", "P(feature is set)"], rows, labels=3)


def parse_table(inspection: Inspection) -> Table:
    rows = [[*labels, fixed(p)] for *labels, p in inspection.parses.values if p >= 0.01]
    header = ["input", "observed form", "parse", "probability"]
    return Table("P(parse | observed form)", header, rows, labels=3)


def inspection_page(inspection: Inspection) -> Page:
    data = inspection.data
    rows = [
        [input, overt, rival, fixed(seen), fixed(p), fixed(q)]
        for input, overt, seen, p, rival, q in inspection.mistakes.values
    ]
    header = ["input", "observed form", "likeliest other", "observed", "predicted", "other"]
    wrong = Table(f"{counted(len(rows), 'form')} off by 0.1 or more", header, rows, labels=3)
    return Page(
        repr(data),
        None if inspection.exact else f"Probabilities are sampled, {SAMPLES:,} times an input.",
        wrong or "Every observed form is within 0.1 of its frequency.",
        parse_table(inspection) if data.tableaux.hidden else None,
        lexicon_table(data, inspection.grammar.feature_probabilities, "Lexicon"),
    )

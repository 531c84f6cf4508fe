"""The summary of a learning result."""

import numpy as np

from otjax.errors import counted, listed
from otjax.intervals import wilson
from otjax.report.diagnosis import lexicon_table
from otjax.report.page import Page, Table, setting
from otjax.report.predictions import prediction_table
from otjax.run.result import Result, Runs
from otjax.run.testing import TEST_SAMPLES


def summary(result: Result) -> Page:
    if len(result.data.languages) > 1:
        hint = "To see a run's lexicon, save the result and `inspect` one language."
        return Page(*opening(result), outcome(result), hint if result.data.morphology else None)
    return Page(*opening(result), grammars(result), mean_predictions(result), outcome(result))


def opening(result: Result) -> list[str]:
    return [
        repr(result.data),
        *(f"{label}: {settings_line(runs)}" for label, runs in result.items()),
    ]


def grammars(result: Result) -> Page:
    lexicons = [
        lexicon_table(result.data, runs.grammar_at(0), f"Lexicon of {label}, run 0")
        for label, runs in result.items()
    ]
    return Page(values(result), *lexicons)


def mean_predictions(result: Result) -> Page:
    means = {label: runs.predictions.mean(axis=0) for label, runs in result.items()}
    return prediction_table(result.data, means, "Probabilities, mean over runs")


def outcome(result: Result) -> Page:
    failures = map(_failures, result.values()) if len(result.data.languages) > 1 else ()
    return Page(_success_table(result), *failures, _sampling(result))


def settings_line(runs: Runs) -> str:
    own = runs.settings
    words = [counted(len(runs), "run") + " of " + counted(own["steps"], "step")]
    words += [own["model"]] if "model" in own else []
    if runs.data.tableaux.hidden and "parser" in own:
        words.append(own["parser"]["type"].lower())
    for name in ("plasticity", "noise", "samples", "rate"):
        if name in own and (name, own.get("model")) != ("noise", "maxent"):
            words.append(f"{name} {setting(own[name])}")
    if own.get("phonotactic"):
        words.append(f"phonotactic {setting(own['phonotactic'])}")
    return ", ".join(words)


def values(result: Result) -> Table:
    columns = [runs.values.astype(float) for runs in result.values()]
    order = np.argsort(-columns[0].mean(axis=0), kind="stable")

    def cell(column: np.ndarray) -> str:
        return f"{column.mean():.2f}" + (f" ± {column.std(ddof=1):5.2f}" if len(column) > 1 else "")

    rows = [[result.data.constraints[k], *(cell(own[:, k]) for own in columns)] for k in order]
    title = "Final values" + (", mean ± sd over runs" if len(columns[0]) > 1 else "")
    if any(hasattr(runs.grammars, "pairwise") for runs in result.values()):
        title += " (for an SPO, the sum of P(A ≫ B) over all B)"
    return Table(title, ["constraint", *result], rows)


def _success_table(result: Result) -> Table:
    rows = []
    for label, runs in result.items():
        wins, trials = int(runs.success.filled(False).sum()), int(runs.success.count())
        low, high = wilson(wins, trials)
        success = (
            f"{wins}/{trials} = {wins / trials:.1%} ({low:.1%} to {high:.1%})"
            if trials
            else "– (data vary)"
        )
        rows.append([label, success, f"{runs.error.mean():.3f}", f"{np.median(runs.steps):,.0f}"])
    header = ["learner", "success (95% interval)", "mean summed error", "median steps"]
    if any("skipped" in runs.counts for runs in result.values()):
        header.append("data skipped")
        for row, runs in zip(rows, result.values(), strict=True):
            row.append(f"{np.sum(runs.counts.get('skipped', 0)):,}")
    return Table("", header, rows)


def _failures(runs: Runs) -> str | None:
    failed = np.bincount(
        runs.language[~runs.success.filled(True)], minlength=len(runs.data.languages)
    )
    names = [
        f"{runs.data.languages[at]} ({failed[at]})"
        for at in np.argsort(-failed, kind="stable")
        if failed[at]
    ]
    return f"{runs.label} fails on (runs): {listed(names, 20)}" if names else None


def _sampling(result: Result) -> str | None:
    sampled = [label for label, runs in result.items() if not runs.exact.all()]
    if not sampled:
        return None
    return (
        f"Probabilities for {', '.join(sampled)} are sampled, {TEST_SAMPLES:,} times an input: "
        f"a run's standard error is at most {0.5 / TEST_SAMPLES**0.5:.3f}."
    )

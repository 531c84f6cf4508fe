"""The summary of a learning result."""

import numpy as np

from otjax.errors import counted, listed
from otjax.intervals import wilson
from otjax.report.diagnosis import lexicon_table
from otjax.report.page import Page, Table, fixed, setting
from otjax.report.predictions import prediction_table
from otjax.run.result import Result, Runs
from otjax.run.testing import TEST_SAMPLES

# A summary gives this many languages in full.
_IN_FULL = 4


def summary(result: Result) -> Page:
    languages = result.data.languages
    if len(languages) == 1:
        return Page(*opening(result), grammars(result), mean_predictions(result), outcome(result))
    if len(languages) > _IN_FULL:
        rest = "Each language's outcome and grammar are in --report, --out and --json."
        return Page(*opening(result), outcome(result), rest)
    each = [Page(f"Language {name}", grammars(result.select(name))) for name in languages]
    return Page(*opening(result), *each, outcome_by_language(result), outcome(result))


def opening(result: Result) -> list[str]:
    pairs = result.data.a_priori
    return [
        repr(result.data),
        *[f"A priori: {listed([' ≫ '.join(pair) for pair in pairs])}"] * bool(pairs),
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
    spreads = {
        label: runs.predictions.std(axis=0, ddof=1)
        for label, runs in result.items()
        if len(runs) > 1
    }
    title = "Probabilities" + ", mean ± sd over runs" * bool(spreads)
    return prediction_table(result.data, means, title, spreads=spreads)


def outcome(result: Result) -> Page:
    failures = map(_failures, result.values()) if len(result.data.languages) > 1 else ()
    return Page(_success_table(result), *failures, _sampling(result))


def outcome_by_language(result: Result) -> Table:
    tables = {name: _success_table(result.select(name)) for name in result.data.languages}
    rows = [[name, *row] for name, table in tables.items() for row in table.rows]
    return Table("By language", ["language", *_success_table(result).header], rows, labels=2)


def grammars_by_language(result: Result) -> Page:
    """A row for each language: its mean values, and the likeliest underlying forms of its run 0."""
    data, tables = result.data, []
    for label, runs in result.items():
        means = runs.values.reshape(len(data.languages), -1, len(data.constraints)).mean(axis=1)
        rows = [
            [name, *map(fixed, own, _places(runs))]
            for name, own in zip(data.languages, means, strict=True)
        ]
        tables.append(Table(f"{label}: mean final values", ["language", *data.constraints], rows))
        if data.morphology and (lexicon := getattr(runs.grammars, "lexicon", None)):
            is_set = lexicon.probabilities[runs.run == 0, :, 1]
            forms = map(data.morphology.likeliest, is_set)
            rows = [[name, *own.values()] for name, own in zip(data.languages, forms, strict=True)]
            header = ["language", *data.morphology.morphemes]
            tables.append(Table(f"{label}: lexicon of run 0", header, rows, labels=len(header)))
    return Page(*tables)


def _places(runs: Runs) -> list[int]:
    """Decimals for each constraint: more for the small weight of one with large violations."""
    steps = (
        runs.settings.get("relative_plasticity") if runs.settings.get("model") == "maxent" else None
    )
    steps = np.array(steps or [1] * len(runs.data.constraints))
    return (2 + np.round(-np.log10(np.where(steps > 0, steps, 1)) / 2).clip(0)).astype(int).tolist()


def settings_line(runs: Runs) -> str:
    own = runs.settings
    words = [counted(len(runs), "run") + " of " + counted(own["steps"], "step")]
    words += [own["model"]] if "model" in own else []
    if runs.data.tableaux.hidden and "parser" in own:
        words.append(own["parser"]["type"].lower())
    for name in ("plasticity", "noise", "samples", "rate"):
        if name in own and (name, own.get("model")) != ("noise", "maxent"):
            words.append(f"{name} {setting(own[name])}")
    if own.get("relative_plasticity"):
        words.append("steps scaled by constraint")
    if own.get("phonotactic"):
        words.append(f"phonotactic {setting(own['phonotactic'])}")
    return ", ".join(words)


def values(result: Result) -> Table:
    columns = [runs.values.astype(float) for runs in result.values()]
    order = np.argsort(-columns[0].mean(axis=0), kind="stable")

    places = [_places(runs) for runs in result.values()]

    def cell(column: np.ndarray, places: int) -> str:
        spread = f" ± {column.std(ddof=1):5.{places}f}" if len(column) > 1 else ""
        return f"{column.mean():.{places}f}{spread}"

    rows = [
        [
            result.data.constraints[k],
            *(cell(own[:, k], n[k]) for own, n in zip(columns, places, strict=True)),
        ]
        for k in order
    ]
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

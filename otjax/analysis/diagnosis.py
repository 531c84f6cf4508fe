"""Why learning succeeded or failed, in plain words."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from otjax.analysis.ercs import ERCs
from otjax.analysis.ranking import Analysis
from otjax.data.data import Data
from otjax.errors import InputError, counted, listed
from otjax.run.results import Result, Runs

# Variable data count as matched if a run is on average no further off than this on any form.
MATCHED = 0.05


class Verdict(NamedTuple):
    """`outcome` is "learned", "not found", "impossible", or "unknown" where that went unchecked.

    `falling` and `rising` name the constraints that run away in most of the runs that have any.
    """

    learner: str
    language: str
    outcome: str
    falling: list[str]
    rising: list[str]
    words: str


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """A verdict for each learner and language."""

    result: Result
    verdicts: list[Verdict]

    def to_json(self) -> list[dict[str, Any]]:
        return [verdict._asdict() for verdict in self.verdicts]


def diagnose(result: Result) -> Diagnosis:
    obstacle = functools.cache(lambda name, ranked: _obstacle(result.data.select(name), ranked))
    verdicts = []
    for label, runs in result.items():
        (falling, fall), (rising, rise) = (_runaways(runs, sign) for sign in (-1, 1))
        for number, name in enumerate(result.data.languages):
            learned, performance = _performance(runs, number)
            outcome, cause = "learned", ""
            # A rare variant can be out of reach, and the frequencies still be nearly matched.
            if not learned or result.data.varies[number]:
                found = obstacle(name, runs.ranked)
                outcome, cause = (
                    found if not learned or found[0] == "impossible" else (outcome, cause)
                )
            words = " ".join(filter(None, (performance, cause, fall, rise)))
            verdicts.append(Verdict(label, name, outcome, falling, rising, words))
    return Diagnosis(result, verdicts)


def _performance(runs: Runs, language: int) -> tuple[bool, str]:
    data, rows = runs.data, runs.language == language
    if not data.varies[language]:
        wins = int(runs.success[rows].sum())
        return wins == rows.sum(), f"It succeeds in {wins:,} of {counted(rows.sum(), 'run')}."
    observed, predicted = data.observed[language], runs.predictions[rows]
    misfit = np.abs(observed - predicted).mean(axis=0) * (observed > 0)
    if misfit[worst := int(misfit.argmax())] <= MATCHED:
        return True, f"On average a run matches every frequency to within {misfit[worst]:.3f}."
    form, mean = data.tableaux.describe_form(worst), predicted[:, worst].mean()
    words = (
        f"On average a run is off by {misfit[worst]:.3f} on {form} (observed "
        f"{observed[worst]:.3f}, predicted {mean:.3f})."
    )
    return False, words


def _obstacle(data: Data, ranked: bool) -> tuple[str, str]:
    """Whether the fault lies with the data or with the learner."""
    try:
        if cause := _impossibility(data, ranked):
            return "impossible", cause
    except InputError:
        return "unknown", "Whether any grammar generates these data is not checked."
    if data.varies[0]:
        words = (
            "No conflict among the ERCs rules these data out, yet this learner did not find a "
            "grammar that matches them. `otjax fit` shows how close the model can come."
        )
    else:
        kind = "ranking" if ranked else "weighting"
        words = (
            f"A {kind} that generates these data exists, but in the failed runs this learner did "
            "not find one."
        )
    return "not found", words


def _impossibility(data: Data, ranked: bool) -> str | None:
    invariant, varies = data.frequencies[0] * (data.observed[0] == 1), data.varies[0]
    what = "the invariant forms of these data" if varies else "these data"
    if invariant.any():
        analysis = Analysis(data.with_frequencies(invariant))
        if ranked and (conflict := analysis.conflict) is not None:
            named = conflict.described() if isinstance(conflict, ERCs) else conflict
            return f"No ranking can generate {what}. The conflict is in: {listed(named)}."
        if not analysis.consistent and analysis.hidden:
            raise InputError("Weights for other parses are not searched.")
        if not analysis.consistent and analysis.weights is None:
            return f"No positive weights can generate {what}."
        if analysis.tied:
            return (
                f"No grammar can generate {what} alone, since these tie with them: "
                f"{listed(analysis.tied)}."
            )
    if varies and ranked and (variants := Analysis(data).impossible_variants()):
        return f"No ranking can generate {listed(variants)} together with the invariant forms."
    return None


def _runaways(runs: Runs, sign: int) -> tuple[list[str], str]:
    """Constraints that keep moving one way and take their rivals with them.

    They move further than chance in the second and last quarters of a run, without slowing to half.
    One that only draws away from its rivals is still converging, and does not count.
    """
    if "drift" not in runs.records:
        return [], ""
    steps, tableaux = runs.settings["steps"], runs.data.tableaux
    _, second, _, last = sign * runs.records["drift"].swapaxes(0, 1)
    # Twice what a random walk of a quarter of the updates would cover.
    chance = np.sqrt(runs.counts.get("updates", np.zeros(len(runs))))[:, None] + 1
    moving = (np.minimum(second, last) > chance) & (last >= second / 2)
    late = runs.records["last_step"] > 0.75 * steps
    fired = np.flatnonzero(late.any(axis=0))
    forms, produced = (numbers[fired] for numbers in runs.data.comparisons())
    order, starts = tableaux.by_form
    differences = tableaux.violations[produced] - tableaux.violations[order[starts[forms]]]
    has_w, has_l = (moving @ marks.T for marks in (differences > 0, differences < 0))
    flagged = (late[:, fired] & has_w & has_l).any(axis=1)
    if not flagged.any():
        return [], ""
    share = moving[flagged].mean(axis=0)
    names = [tableaux.constraints[k] for k in np.flatnonzero(share >= min(0.5, share.max()))]
    kind = "Free fall" if sign < 0 else "Unbounded rise"
    return names, (
        f"{kind} in {flagged.sum():,} of {counted(len(runs), 'run')}: {listed(names)} are still "
        f"{'falling' if sign < 0 else 'rising'} together at the end, and the errors between them "
        "never stop."
    )

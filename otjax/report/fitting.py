"""Summaries of fits and of their statistics."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.errors import counted, listed
from otjax.report.page import Page, Table, fixed, setting
from otjax.report.predictions import prediction_table, sampling_note

if TYPE_CHECKING:
    import pandas as pd

    from otjax.fitting.comparison import Comparison
    from otjax.fitting.resampling import Bootstrap
    from otjax.fitting.result import Fit


def fit_page(fit: Fit) -> Page:
    return Page(
        repr(fit.data),
        fit_settings(fit),
        fitted_values(fit),
        fit_predictions(fit),
        fit_statistics(fit),
    )


def fit_settings(fit: Fit) -> str:
    settings, words = fit.settings, [fit.model]
    words += [] if fit.model == "maxent" else [f"noise {setting(fit.grammar.noise)}"]
    for name in ("prior_mean", "prior_sd"):
        if own := settings[name]:
            words.append(
                name.replace("_", " ")
                + (f" {setting(own[0])}" if len(set(own)) == 1 else " by constraint")
            )
    words += ["no prior"] * (not settings["prior_sd"] and not settings["l1"])
    words += [f"L1 {setting(settings['l1'])}"] * bool(settings["l1"])
    words += ["weights at or above 0"] * settings["nonnegative"]
    return ", ".join(
        words + [f"best of up to {settings['restarts']} starts"] * (settings["restarts"] > 1)
    )


def fitted_values(fit: Fit) -> Page:
    found, values, status = fit.certainty, fit.solution.values, fit.status
    rows = [
        [fit.data.constraints[k], fixed(values[k]), fixed(found.standard_errors[k]), status[k]]
        for k in np.argsort(-values, kind="stable")
    ]
    notes = []
    if fit.infinite:
        notes.append(
            f"The data push {listed(fit.infinite)} without limit, so those values show only where "
            "the search stopped. A prior (--prior-sd) keeps them finite."
        )
    if fit.undetermined:
        notes.append(
            f"The data do not determine {listed(fit.undetermined)}: other values fit them as well."
            + (" The prior has chosen among those." if fit.problem.prior.precision.any() else "")
        )
    if fit.grammar.ranked and found.reference.sum() > 1:
        names = [fit.data.constraints[k] for k in np.flatnonzero(found.reference)]
        notes.append(
            "Only differences matter, so errors are relative to the mean of "
            f"{'all values' if found.reference.all() else listed(names)}."
        )
    header = [
        "constraint",
        "ranking value" if fit.grammar.ranked else "weight",
        "standard error",
        "",
    ]
    width = 3 + any(row[3] for row in rows)
    return Page(Table("", header[:width], [row[:width] for row in rows]), *notes)


def fit_predictions(fit: Fit) -> Page:
    return Page(
        prediction_table(fit.data, {"predicted": fit.predictions["predicted"]}, ""),
        sampling_note(fit.predictions),
    )


def fit_statistics(fit: Fit) -> Page:
    evaluations = counted(int(fit.solution.evaluations), "evaluation")
    how = "" if fit.problem.exact else " (simulated)"
    ending = (
        "Converged after {}."
        if fit.converged
        else "NOT converged after {}. Allow more (--steps), or add a prior."
    )
    return Page(
        f"Log-likelihood {fixed(fit.log_likelihood, 4)}{how}, with "
        f"{counted(fit.parameters, 'parameter')}. "
        f"AIC {fixed(fit.aic, 2)}, AICc {fixed(fit.aicc, 2)}, BIC {fixed(fit.bic, 2)}.",
        _sample_size(fit),
        ending.format(evaluations),
    )


def _sample_size(fit: Fit) -> str | None:
    if not (fit.data.frequencies % 1).any():
        return None
    return (
        "The frequencies are not whole counts. Errors, criteria and tests take their sum, "
        f"{fit.tokens:.6g}, for the number of tokens."
    )


def bootstrap_page(bootstrap: Bootstrap) -> Page:
    frame = bootstrap.to_frame().sort_values("value", ascending=False, kind="stable")
    rows = [
        [name, *map(fixed, numbers), status]
        for name, *numbers, status in frame.itertuples(index=False)
    ]
    title = f"Bootstrap by {bootstrap.by}, {counted(len(bootstrap.values), 'replicate')}"
    failed = int(np.sum(~bootstrap.converged))
    table = Table(title, ["constraint", "value", "bootstrap error", "2.5%", "97.5%", ""], rows)
    return Page(table, f"{counted(failed, 'refit')} did not converge." if failed else None)


def cross_validation_page(scores: pd.DataFrame, folds: int, by: str) -> Page:
    def prior(value: Any) -> str:
        if isinstance(value, list | dict):
            return "by constraint"
        return "–" if value is None or math.isnan(value) else setting(value)

    best = scores["held_out"].max() if scores["held_out"].nunique() > 1 else None
    rows = [
        [
            prior(row.prior_mean),
            prior(row.prior_sd),
            fixed(row.training),
            fixed(row.held_out),
            "best" if row.held_out == best else "",
        ]
        for row in scores.itertuples()
    ]
    header = ["prior mean", "prior sd", "training (mean)", "held out (sum)", ""]
    return Page(
        Table(f"Log-likelihoods in {folds}-fold cross-validation by {by}", header, rows, labels=0)
    )


def comparison_page(comparison: Comparison) -> Page:
    frame = comparison.to_frame()
    names = {
        "log_likelihood": "log-likelihood",
        "aic": "AIC",
        "delta_aic": "ΔAIC",
        "aicc": "AICc",
        "bic": "BIC",
        "held_out": "held out",
    }
    columns = [name for name in names if name in frame]
    rows = [
        [row["model"], str(row["parameters"]), *(fixed(row[name], 2) for name in columns)]
        for row in frame.to_dict("records")
    ]
    tests = [
        [t["smaller"], t["larger"], fixed(t["chi_squared"], 2), str(t["df"]), f"{t['p']:.3g}"]
        for t in comparison.tests
    ]
    fits = comparison.fits
    simulated = [label for label, own in fits.items() if not own.problem.exact]
    unconverged = [label for label, own in fits.items() if not own.converged]
    return Page(
        repr(next(iter(fits.values())).data),
        Table("", ["model", "parameters", *map(names.__getitem__, columns)], rows),
        _sample_size(next(iter(fits.values()))),
        f"Simulated likelihood: {listed(simulated)}." if simulated else None,
        f"NOT converged: {listed(unconverged)}." if unconverged else None,
        Table(
            "Likelihood-ratio tests, without any prior",
            ["smaller", "larger", "χ²", "df", "p"],
            tests,
            labels=2,
        ),
    )

"""The web page about a fit."""

from collections.abc import Sequence

from otjax.fitting.result import Fit
from otjax.report import fitting
from otjax.report.page import Page
from otjax.report.plots import observed_against_predicted
from otjax.report.reports import SCATTER, SHORT, Picture, Report, Settings, title_of
from otjax.report.tableaux import draw


def fit_report(fit: Fit, more: Sequence[Page]) -> Report:
    scatter = observed_against_predicted(fit.data, {fit.model: fit.predictions["predicted"]})
    return Report(
        f"{fit.model} fitted to {title_of(fit.data)}",
        {
            "Settings": Page(
                fitting.not_converged(fit),
                repr(fit.data),
                fitting.fit_settings(fit),
                Settings(fit.settings),
            ),
            "Grammar": Page(fitting.fitted_values(fit), *more),
            "Diagnosis": fitting.fit_statistics(fit),
            "Observed and predicted": Page(Picture(scatter, SCATTER), fitting.fit_predictions(fit)),
            "Tableaux": draw(fit.data, fit.grammar, **SHORT),
        },
    )

"""What `fit` returns."""

from __future__ import annotations

import dataclasses
import math
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.fitting.curvature import Certainty, certainty
from otjax.fitting.problem import Problem, Solutions, log_likelihoods
from otjax.formats.files import json_text, write_files
from otjax.grammars import ValuedGrammar, with_names
from otjax.intervals import Z95
from otjax.report.page import Page, Shown
from otjax.run import prediction, tables
from otjax.run.records import versions
from otjax.run.testing import CRITERION
from otjax.tableaux.data import Data

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from otjax.fitting.resampling import Bootstrap


class Fit(Shown):
    """A fitted grammar. `log_likelihood`, and all that derives from it, leaves out the prior."""

    def __init__(self, problem: Problem, solution: Solutions) -> None:
        self.problem, self.solution, self.data = problem, solution, problem.data
        values = solution.values
        self.grammar: ValuedGrammar = with_names(
            dataclasses.replace(problem.grammar, values=values), self.data.constraints
        )
        self.model: str = self.grammar.model
        self.values: dict[str, float] = dict(
            zip(self.data.constraints, values.tolist(), strict=True)
        )
        self.log_likelihood = float(log_likelihoods(problem.pool.frequencies[0], solution.logs))
        self.converged = bool(solution.converged)
        self.tokens = float(self.data.frequencies.sum())
        # Adding a number to all ranking values changes nothing.
        self.parameters = len(values) - self.grammar.ranked

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def aicc(self) -> float:
        """Not defined unless the tokens outnumber the parameters by more than one."""
        spare = self.tokens - self.parameters - 1
        return (
            self.aic + 2 * self.parameters * (self.parameters + 1) / spare
            if spare > 0
            else math.nan
        )

    @property
    def bic(self) -> float:
        return self.parameters * math.log(self.tokens) - 2 * self.log_likelihood

    @property
    def success(self) -> bool | None:
        """Whether every observed form has a probability above 0.9. None where the data vary."""
        least = self.predictions["predicted"][self.data.observed_forms()].min()
        return None if self.data.varies[0] else bool(least > CRITERION)

    @cached_property
    def certainty(self) -> Certainty:
        return certainty(self.problem, self.solution)

    @property
    def standard_errors(self) -> dict[str, float]:
        """From the curvature at the optimum. NaN for a weight held at 0 or a value left open."""
        return dict(
            zip(self.data.constraints, self.certainty.standard_errors.tolist(), strict=True)
        )

    @property
    def undetermined(self) -> list[str]:
        """Constraints whose values the data do not pin down."""
        return [self.data.constraints[k] for k in np.flatnonzero(self.certainty.undetermined)]

    @property
    def infinite(self) -> list[str]:
        """Constraints whose values the data push without limit. A prior keeps them finite."""
        return [self.data.constraints[k] for k in np.flatnonzero(self.certainty.infinite)]

    @property
    def status(self) -> list[str]:
        """For each constraint: "→ +∞", "→ −∞", "undetermined" or nothing."""
        found = self.certainty
        return np.select(
            [found.infinite > 0, found.infinite < 0, found.undetermined],
            ["→ +∞", "→ −∞", "undetermined"],
            "",
        ).tolist()

    @cached_property
    def greatest_log_likelihood(self) -> float:
        """That of a refit without the prior."""
        problem, counts = self.problem, self.problem.pool.frequencies[0]
        if not problem.prior.precision.any() and not problem.prior.l1:
            return self.log_likelihood
        refit = problem.solve(self.solution.values[None], counts, problem.prior.removed())
        return float(log_likelihoods(counts, refit.logs[0]))

    @cached_property
    def predictions(self) -> dict[str, Any]:
        """The columns of `predict()`."""
        forms = self.problem.forms
        if not self.problem.exact or forms.min() < 0:
            return prediction.predictions(self.grammar, self.data, seed=self.problem.seed).columns
        predicted = np.exp(self.solution.logs[forms])
        return tables.prediction_columns(
            self.data, np.arange(len(forms)), self.data.observed[0], predicted, None
        )

    def predict(self, data: Data | None = None, temperature: float = 1.0) -> pd.DataFrame:
        """Predictions for the fitted data or for test items, whose constraints match by name."""
        return prediction.predict(
            self.grammar,
            data or self.data,
            temperature=temperature,
        )

    def bootstrap(self, replicates: int = 1000, by: str = "token", seed: int = 0) -> Bootstrap:
        """Refit, with the same prior, to data resampled by "token" or by "type" (input)."""
        from otjax.fitting.resampling import bootstrap

        return bootstrap(self, replicates, by, seed)

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint, with its standard error and 95% Wald interval."""
        import pandas as pd

        values, errors = self.solution.values, self.certainty.standard_errors
        low = np.maximum(values - Z95 * errors, 0 if self.problem.nonnegative else -np.inf)
        columns = {
            "value": values,
            "standard_error": errors,
            "low": low,
            "high": values + Z95 * errors,
            "status": self.status,
        }
        return pd.DataFrame({"constraint": self.data.constraints, **columns})

    @property
    def settings(self) -> dict[str, Any]:
        problem, prior = self.problem, self.problem.prior
        has = prior.precision > 0
        return {
            "data": self.data.name,
            "fingerprint": self.data.fingerprint(),
            "a_priori": [list(pair) for pair in self.data.a_priori],
            "prior_mean": prior.mean.tolist() if has.any() else None,
            "prior_sd": [p**-0.5 if p else None for p in prior.precision.tolist()]
            if has.any()
            else None,
            "l1": float(prior.l1),
            **{name: getattr(problem, name) for name in ("nonnegative", "restarts", "seed")},
            "optimiser": "custom" if problem.optimiser else "L-BFGS",
            "versions": versions(),
        }

    def to_json(self) -> dict[str, Any]:
        """What `otjax fit --json` prints, which `otjax predict --grammar` reads."""
        names = (
            "log_likelihood aic aicc bic parameters tokens converged success standard_errors "
            "undetermined infinite settings"
        )
        return {
            **tables.grammar_record(self.data, self.grammar, self.solution.values),
            **{name: getattr(self, name) for name in names.split()},
            "exact": self.problem.exact,
            "predictions": tables.records(self.predictions),
        }

    def plot(self) -> Figure:
        """Observed against predicted probabilities."""
        from otjax.report.plots import observed_against_predicted

        return observed_against_predicted(self.data, {self.model: self.predictions["predicted"]})

    def save(self, file: str | os.PathLike[str], force: bool = False) -> None:
        """Write the fit as JSON, from which `load_grammar` reads the grammar."""
        write_files({Path(file).expanduser(): json_text(self.to_json()).encode()}, force)

    def report(self, file: str | os.PathLike[str], force: bool = False, *more: Page) -> None:
        """Write one self-contained web page about the fit, with any `more` pages of statistics."""
        from otjax.report.reports import fit_report, write_report

        write_report(fit_report(self, more), Path(file), force)

    def page(self) -> Page:
        from otjax.report.fitting import fit_page

        return fit_page(self)

"""The record of a fit."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.fitting.certainty import Certainty, certainty
from otjax.fitting.problem import Problem, Solutions, log_likelihoods
from otjax.grammars import ValuedGrammar
from otjax.intervals import Z95
from otjax.run import prediction, tables
from otjax.run.settings import versions
from otjax.run.testing import CRITERION

if TYPE_CHECKING:
    import pandas as pd


class Fit:
    def __init__(self, problem: Problem, solution: Solutions) -> None:
        self.problem, self.solution, self.data = problem, solution, problem.data
        values = solution.values
        self.grammar: ValuedGrammar = problem.grammar.with_values(values).named(
            self.data.constraints
        )
        self.model: str = self.grammar.model
        self.values: dict[str, float] = dict(
            zip(self.data.constraints, values.tolist(), strict=True)
        )
        self.log_likelihood = self._log_likelihood(solution)
        self.penalty = problem.prior.penalty(values)
        self.objective = self.log_likelihood - self.penalty
        self.converged = bool(solution.converged)
        self.tokens = float(self.data.frequencies.sum())
        # Adding a number to all ranking values changes nothing.
        self.parameters = len(values) - self.grammar.relative

    def _log_likelihood(self, solution: Solutions) -> float:
        return float(log_likelihoods(self.problem.pool.frequencies[0], self.problem.logs(solution)))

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
        """From the curvature at the optimum. NaN for a value held by a bound, or left open."""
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
    def limited_by_prior(self) -> list[str]:
        """Constraints whose values would be infinite without the prior."""
        return [self.data.constraints[k] for k in np.flatnonzero(self.certainty.limited)]

    @property
    def held_rankings(self) -> list[tuple[str, str]]:
        """The a priori rankings that the fit would break, or narrow, if it could."""
        names, pairs = self.data.constraints, np.reshape(self.problem.pairs, (-1, 2))
        return [(names[a], names[b]) for a, b in pairs[self.certainty.binding]]

    @property
    def status(self) -> list[str]:
        """For each constraint, nothing, or why its value is no plain estimate."""
        found = self.certainty
        marks = {
            "→ +∞": found.infinite > 0,
            "→ −∞": found.infinite < 0,
            "held a priori": found.ordered,
            "limited by the prior": found.limited,
            "undetermined": found.undetermined,
            "held at 0": found.at_zero,
        }
        return np.select(list(marks.values()), list(marks), "").tolist()

    @cached_property
    def greatest_log_likelihood(self) -> float:
        """That of a refit without the prior. NaN if either search has not converged."""
        problem, best = self.problem, self.solution
        if self.converged and self.penalty:
            counts = problem.pool.frequencies[0]
            best = problem.solve(best.values[None], counts, problem.prior.removed()).rows(0)
        return self._log_likelihood(best) if best.converged else math.nan

    @cached_property
    def predictions(self) -> dict[str, Any]:
        """The columns of `predict()`."""
        forms = self.problem.forms
        if not self.problem.exact or forms.min() < 0:
            return prediction.predictions(self.grammar, self.data).columns
        predicted = np.exp(self.solution.logs[forms])
        return tables.prediction_columns(
            self.data, np.arange(len(forms)), self.data.observed[0], predicted, None
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint, with its standard error and 95% Wald interval.

        A value that the data do not settle has no interval, whatever error the prior gives it.
        """
        import pandas as pd

        values, errors = self.solution.values, self.certainty.standard_errors
        margin = np.where(self.certainty.estimated, Z95 * errors, np.nan)
        low = np.maximum(values - margin, 0 if self.problem.nonnegative else -np.inf)
        columns = {
            "value": values,
            "standard_error": errors,
            "low": low,
            "high": values + margin,
            "status": self.status,
        }
        return pd.DataFrame({"constraint": self.data.constraints, **columns})

    @property
    def settings(self) -> dict[str, Any]:
        problem, prior = self.problem, self.problem.prior
        has = prior.precision > 0
        return {
            "data": self.data.name,
            "selection": list(self.data.selection.values()),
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
            "log_likelihood penalty objective aic aicc bic parameters tokens converged success "
            "standard_errors undetermined infinite limited_by_prior held_rankings settings"
        )
        return {
            **self.grammar.record(self.data),
            **{name: getattr(self, name) for name in names.split()},
            "exact": self.problem.exact,
            "predictions": tables.records(self.predictions),
        }

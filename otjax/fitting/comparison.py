"""Models side by side on one data set."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from otjax.errors import InputError
from otjax.fitting.resampling import fold_scores
from otjax.fitting.result import Fit

if TYPE_CHECKING:
    import pandas as pd


class RatioTest(NamedTuple):
    chi_squared: float
    df: int
    p: float


def likelihood_ratio(smaller: Fit, larger: Fit) -> RatioTest:
    """Whether the constraints that only `larger` has improve the fit.

    Fits with a prior are refitted without it, since it would favour the one with more constraints.
    With weights kept at or above 0 the test is conservative: for one constraint, p is twice the
    exact value.

    Args:
        smaller: A fit.
        larger: One of the same model to the same data, with further constraints.

    Returns:
        `chi_squared`, `df` and `p`. They are NaN if a search has not converged.
    """
    from scipy.special import chdtrc

    if not _nested(smaller, larger):
        raise InputError(
            "A likelihood-ratio test needs two fits of one model to the same data, the second with "
            "all the constraints of the first, and more. Compare others by AIC or cross-validation."
        )
    gain = larger.greatest_log_likelihood - smaller.greatest_log_likelihood
    statistic = float(np.maximum(2 * gain, 0))
    df = larger.parameters - smaller.parameters
    return RatioTest(statistic, df, float(chdtrc(df, statistic)))


def _same_data(a: Fit, b: Fit) -> bool:
    return a.data.tableaux.forms == b.data.tableaux.forms and np.array_equal(
        a.data.frequencies, b.data.frequencies
    )


def _nested(smaller: Fit, larger: Fit) -> bool:
    if (
        smaller.grammar.settings() != larger.grammar.settings()
        or smaller.model != larger.model
        or not _same_data(smaller, larger)
        or not smaller.values.keys() < larger.values.keys()
    ):
        return False
    columns = [larger.data.constraints.index(name) for name in smaller.values]
    return np.array_equal(
        larger.data.tableaux.violations[:, columns], smaller.data.tableaux.violations
    )


@dataclass(frozen=True, repr=False)
class Comparison:
    """`held_out` has each fit's cross-validated log-likelihood, if that was asked for."""

    fits: dict[str, Fit]
    held_out: dict[str, float]

    def to_frame(self) -> pd.DataFrame:
        """A row for each model, from the lowest AIC. One that has not converged gets none."""
        import pandas as pd

        names = ("parameters", "log_likelihood", "aic", "aicc", "bic", "converged")
        frame = pd.DataFrame(
            {"model": label, **{n: getattr(fitted, n) for n in names}}
            for label, fitted in self.fits.items()
        )
        frame.loc[~frame["converged"], ["aic", "aicc", "bic"]] = np.nan
        frame.insert(4, "delta_aic", frame["aic"] - frame["aic"].min())
        if self.held_out:
            frame["held_out"] = frame["model"].map(self.held_out)
        return frame.sort_values("aic", kind="stable", ignore_index=True)

    @property
    def tests(self) -> list[dict[str, Any]]:
        """A likelihood-ratio test for each pair of nested models."""
        return [
            {"smaller": a, "larger": b, **likelihood_ratio(self.fits[a], self.fits[b])._asdict()}
            for a, b in itertools.permutations(self.fits, 2)
            if _nested(self.fits[a], self.fits[b])
        ]

    def to_json(self) -> dict[str, Any]:
        rows = [
            {**row, "values": self.fits[row["model"]].values}
            for row in self.to_frame().to_dict("records")
        ]
        return {"models": rows, "tests": self.tests}


def compared(
    fits: Sequence[Fit] | Mapping[str, Fit], folds: int | None, by: str, seed: int
) -> Comparison:
    if not isinstance(fits, Mapping):
        models = [fitted.model for fitted in fits]
        fits = {
            fitted.model
            + f" {models[:at].count(fitted.model) + 1}" * (models.count(fitted.model) > 1): fitted
            for at, fitted in enumerate(fits)
        }
    if not fits or not all(_same_data(a, b) for a, b in itertools.pairwise(fits.values())):
        raise InputError("Only fits to the same forms and frequencies can be compared.")
    held_out = (
        {}
        if folds is None
        else {
            label: fold_scores(fitted.problem, folds, by, seed)[0]["held_out"]
            for label, fitted in fits.items()
        }
    )
    return Comparison(dict(fits), held_out)

"""`compare` and `cross_validate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.api.fits import Fit, fit
from otjax.api.shown import Shown, promoted
from otjax.data.data import Data
from otjax.errors import InputError
from otjax.fitting import comparison
from otjax.fitting.resampling import grid_scores
from otjax.grammars.models import Model
from otjax.options import typed
from otjax.report.fitting import comparison_page
from otjax.report.page import Page

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Comparison(Shown, comparison.Comparison):
    def plot(self) -> Figure:
        """Observed against predicted probabilities, a panel for each model."""
        from otjax.report.plots import observed_against_predicted

        predicted = {label: fitted.predictions["predicted"] for label, fitted in self.fits.items()}
        return observed_against_predicted(next(iter(self.fits.values())).data, predicted)

    def page(self) -> Page:
        return comparison_page(self)


@typed
def compare(
    fits: Sequence[Fit] | Mapping[str, Fit],
    *,
    folds: int | None = None,
    by: str = "token",
    seed: int = 0,
) -> Comparison:
    """Set fits to the same data side by side.

    Args:
        fits: A list, or a dict that labels them.
        folds: Cross-validate them all on this many folds. By default they are not.
        by: Folds of "token"s, or of "type"s, which are inputs.
        seed: For the folds.

    Returns:
        An object that prints as a table, with `to_frame()`, `plot()`, and the likelihood-ratio
        `tests` between nested models.
    """
    return promoted(Comparison, comparison.compared(fits, folds, by, seed))


@typed
def cross_validate(
    data: Data,
    model: Model | None = None,
    *,
    folds: int = 5,
    by: str = "token",
    prior_sd: Sequence[Any] | float | None = None,
    prior_mean: Sequence[Any] | float | None = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Held-out log-likelihood for each prior of a grid.

    Args:
        data: One language.
        model: As for `fit`.
        folds: How many.
        by: Folds of "token"s, or of "type"s, which are inputs.
        prior_sd: The values to try. By default there is no prior.
        prior_mean: Likewise. By default that of `fit`.
        seed: For the folds and the restarts.
        options: Those of `fit`.

    Returns:
        A row for each prior: `held_out` is the sum over the folds, and `training` the mean. Without
        a prior, `held_out` is -inf where a fold's fit rules out a form, and NaN where it leaves one
        open.
    """
    means, sds = (
        list(given) if isinstance(given, Sequence | np.ndarray) else [given]
        for given in (prior_mean, prior_sd)
    )
    if not means or not sds:
        raise InputError("The grid of priors is empty.")
    problem = fit(data, model, prior_sd=sds[0], prior_mean=means[0], seed=seed, **options).problem
    return grid_scores(problem, folds, by, seed, means, sds)

"""Gaussian priors and L1 penalties."""

from typing import Any, NamedTuple

import numpy as np

from otjax.data.data import Data
from otjax.errors import InputError
from otjax.grammars import ValuedGrammar

_NO_PRIOR = 1e20


class Prior(NamedTuple):
    """A Gaussian's mean and 1 / variance for each constraint, and the weight of an L1 penalty."""

    mean: np.ndarray
    precision: np.ndarray
    l1: np.ndarray

    def removed(self) -> "Prior":
        return Prior(self.mean, 0 * self.precision, 0 * self.l1)

    def penalty(self, values: np.ndarray) -> float:
        return float(
            self.precision @ (values - self.mean) ** 2 / 2 + self.l1 * np.abs(values).sum()
        )

    @property
    def keeps_finite(self) -> bool:
        return bool(self.precision.all() or self.l1.all())


def centre_of(grammar: ValuedGrammar) -> float:
    return grammar.initial if grammar.ranked else 0.0


def checked_prior(data: Data, mean: Any, sd: Any, l1: float, centre: float) -> Prior:
    if mean is not None and sd is None:
        raise InputError("A prior mean needs a standard deviation (--prior-sd) to go with it.")
    spread = data.tableaux.per_constraint(_NO_PRIOR if sd is None else sd, _NO_PRIOR)
    if not (spread >= 1e-6).all():
        raise InputError(
            f"A prior's standard deviation must be at least 0.000001, not {spread.min():g}."
        )
    means = data.tableaux.per_constraint(centre if mean is None else mean, centre)
    return Prior(means, np.where(spread < _NO_PRIOR, spread**-2, 0), np.asarray(l1, float))

"""What one grammar predicts for a data set."""

import dataclasses
from typing import Any

import numpy as np

from otjax.data.data import Data, require_data
from otjax.errors import InputError, checked_seed, whole_number
from otjax.grammars.base import Grammar, require_grammar
from otjax.kernels.compilation import compiled
from otjax.likelihood.estimates import exact_forms, log_estimates, standard_errors
from otjax.run.tables import prediction_columns

SAMPLES = 100_000
# With fewer wins than this, a form's log-probability is off by a tenth or more.
_FEW = 100
_single, _double = compiled(log_estimates), compiled(log_estimates, x64=True)


@dataclasses.dataclass(frozen=True, repr=False)
class Predictions:
    """The columns of `predict`, and each form's log-probability."""

    data: Data
    grammar: Grammar
    columns: dict[str, Any]
    logs: np.ndarray

    @property
    def log_likelihood(self) -> float:
        """-inf if the grammar cannot produce an observed form, and NaN if no sample did."""
        seen = self.data.observed_forms()
        terms = self.data.frequencies[0, seen] * self.logs[seen]
        return -np.inf if np.isneginf(terms).any() else float(terms.sum())


def candidate_logs(
    grammar: Grammar, data: Data, samples: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """log P(candidate | input), and which forms' are exact."""
    corpus, key = grammar.packed(data), np.array(divmod(checked_seed(seed), 2**32), np.uint32)
    if (exact := exact_forms(grammar, corpus)).all():
        return np.asarray(_double(grammar, corpus, key, samples)), exact
    return np.asarray(_single(grammar.condensed(), corpus, key, samples), float), exact


def predictions(
    grammar: Grammar, data: Data, samples: int = SAMPLES, seed: int = 0, temperature: float = 1.0
) -> Predictions:
    grammar, data = suited(grammar, data)
    samples, tableaux = whole_number("samples", samples, 1, 10**9), data.tableaux
    if not temperature > 0:
        raise InputError(f"A temperature must be above 0, not {temperature}.")
    grammar = grammar if temperature == 1 else grammar.tempered(temperature)
    logs, exact = candidate_logs(grammar, data, samples, seed)
    order, starts = tableaux.by_form
    logs, errors = np.logaddexp.reduceat(logs[order], starts[:-1]), None
    predicted = np.exp(logs)
    if not exact.all():
        predicted = np.where(exact, predicted, np.round(predicted * samples) / samples)
        errors = standard_errors(predicted, exact, samples)
        logs[~exact & (predicted == 0)] = np.nan
        rare = ~exact & (predicted * samples < _FEW) & (data.frequencies[0] > 0)
        for form in np.flatnonzero(rare).tolist():
            if found := grammar.log_rare(data.structure, tableaux.parses(form).tolist(), seed):
                logs[form], predicted[form] = found[0], np.exp(found[0])
                errors[form] = found[1] * predicted[form] or errors[form]
    columns = prediction_columns(data, np.arange(len(logs)), data.observed[0], predicted, errors)
    return Predictions(data, grammar, columns, logs)


def suited(grammar: Grammar, data: Data) -> tuple[Grammar, Data]:
    """The grammar in the data's order; and their one language, as words if it has a lexicon."""
    require_grammar(grammar)
    require_data(data)
    data.require_one_language()
    data = data.words if data.words and grammar.feature_probabilities is not None else data
    return grammar.suited_to(data), data

"""What one grammar predicts for a data set."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from otjax.compiled import compiled
from otjax.errors import InputError, checked_seed, listed, whole_number
from otjax.grammars import SPO, Grammar, NoisyHG, ValuedGrammar
from otjax.likelihood import is_exact, log_forms
from otjax.likelihood.rare import rare_form
from otjax.options import typed
from otjax.report.page import Page, Shown, fixed
from otjax.report.predictions import prediction_table, sampling_note
from otjax.run.tables import prediction_columns, records
from otjax.run.testing import corpus_for, exact_forms, probabilities, standard_errors, well_scaled
from otjax.tableaux.data import Data, require_data, require_tokens
from otjax.tableaux.rankings import chain_lengths

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SAMPLES = 100_000
# With fewer wins than this, a form's log-probability is off by a tenth or more.
_FEW = 100
_probabilities, _log_forms = compiled(probabilities), compiled(log_forms, x64=True)


@typed
def predict(
    grammar: Grammar, data: Data, *, samples: int = SAMPLES, seed: int = 0, temperature: float = 1.0
) -> pd.DataFrame:
    """A row for each overt form, with its observed and predicted probability given the input.

    Predictions are exact wherever exact values exist. Otherwise they come from `samples`
    evaluations of each input, and the table has a `standard_error` column. The grammar's values
    may be a list in the order of the constraints, or a dict by name; a learned or fitted grammar's
    match by name. `temperature` divides them.
    The log-likelihood of the data is in the table's `attrs["log_likelihood"]`.
    """
    return predictions(grammar, data, samples, seed, temperature).to_frame()


@dataclasses.dataclass(frozen=True, repr=False)
class Predictions(Shown):
    """The columns of `predict`, which the command line prints without loading pandas."""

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

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self.columns)
        frame.attrs["log_likelihood"] = self.log_likelihood
        return frame

    def to_json(self) -> dict[str, Any]:
        return {"predictions": records(self.columns), "log_likelihood": self.log_likelihood}

    def plot(self) -> Figure:
        from otjax.report.plots import observed_against_predicted

        require_tokens(self.data)
        return observed_against_predicted(self.data, {self.data.name: self.columns["predicted"]})

    def page(self) -> Page:
        table = prediction_table(
            self.data, {"predicted": self.columns["predicted"]}, "", most=10**9
        )
        how = " (simulated)" * ("standard_error" in self.columns)
        fit = f"Log-likelihood {fixed(self.log_likelihood, 4)}{how}."
        for words, marks in {
            "The grammar cannot produce": np.isneginf(self.logs),
            "No sample produced": np.isnan(self.logs),
        }.items():
            if len(forms := np.flatnonzero(marks & (self.data.frequencies[0] > 0))):
                names = [self.data.tableaux.describe_form(form) for form in forms.tolist()]
                fit += f" {words} {listed(names)}."
        noise = getattr(self.grammar, "noise", 0)
        return Page(
            self.grammar.model + (f", noise {noise:g}" if noise else ""),
            table,
            fit if self.data.frequencies.any() else None,
            sampling_note(self.columns),
        )


def predictions(
    grammar: Grammar, data: Data, samples: int = SAMPLES, seed: int = 0, temperature: float = 1.0
) -> Predictions:
    data = suited(grammar, data)
    grammar, samples = checked(grammar, data), whole_number("samples", samples, 1, 10**9)
    if temperature != 1:
        if not isinstance(grammar, ValuedGrammar) or not temperature > 0:
            raise InputError("A temperature must be above 0, and needs a grammar with values.")
        grammar = dataclasses.replace(grammar, values=grammar.values / temperature)
    corpus = corpus_for(grammar, data)
    key, errors = seed_key(seed), None
    if is_exact(grammar, corpus):
        logs = np.asarray(_log_forms(grammar, corpus))
        predicted = np.exp(logs)
    else:
        predicted = np.array(_probabilities(well_scaled(grammar), corpus, key, samples))
        errors = standard_errors(predicted, exact_forms(grammar, corpus), samples)
        logs = np.log(predicted, out=np.full(len(predicted), np.nan), where=predicted > 0)
        rare = np.where(errors > 0, predicted * samples < _FEW, predicted == 0)
        for form in np.flatnonzero(rare & (data.frequencies[0] > 0)).tolist():
            if found := _rare(grammar, data, form, seed):
                logs[form], predicted[form] = found[0], np.exp(found[0])
                errors[form] = found[1] * predicted[form] or errors[form]
    columns = prediction_columns(
        data, np.arange(len(predicted)), data.observed[0], predicted, errors
    )
    return Predictions(data, grammar, columns, logs)


def _rare(grammar: Grammar, data: Data, form: int, seed: int) -> tuple[float, float] | None:
    """A seldom sampled form's log-probability and relative error, if they can be had."""
    if grammar.ranked:
        possible = any(map(data.structure.can_win, data.tableaux.parses(form)))
        return None if possible else (-np.inf, 0)
    if type(grammar) is not NoisyHG or not grammar.noise:
        return None
    found = rare_form(grammar, data.structure, form, np.random.default_rng(seed))
    return None if np.isnan(found[0]) else found


def seed_key(seed: int) -> np.ndarray:
    return np.array(divmod(checked_seed(seed), 2**32), np.uint32)


def suited(grammar: Grammar, data: Data) -> Data:
    """One language; as words, if the grammar has a lexicon for them."""
    if not isinstance(grammar, Grammar):
        raise InputError(
            "Expected a grammar, such as fit.grammar or result.grammar(), not "
            f"{type(grammar).__name__}."
        )
    require_data(data)
    data.require_one_language()
    return data.words if data.words and getattr(grammar, "lexicon", None) else data


def checked(grammar: Grammar, data: Data) -> Grammar:
    """The grammar with arrays in the data's order, or an error if it does not suit the data."""
    own: Any = getattr(grammar, "pairwise", getattr(grammar, "values", None))
    names = own if isinstance(own, dict) else getattr(own, "constraints", None) or ()
    if absent := [
        name for name in names if name not in (*data.constraints, *data.tableaux.abbreviations)
    ]:
        raise InputError(
            f"The grammar has {listed(absent)}, which {data.name} lacks. It has "
            f"{listed(data.constraints)}."
        )
    if isinstance(grammar, ValuedGrammar):
        values = data.tableaux.per_constraint(own)
        return dataclasses.replace(grammar, values=values, noise=float(np.asarray(grammar.noise)))
    if isinstance(grammar, SPO):
        pairwise = np.asarray(own, np.float32)
        if names:
            order = data.tableaux.per_constraint(
                {name: at for at, name in enumerate(names)}
            ).astype(int)
            pairwise = pairwise[np.ix_(order, order)]
        _check_pairwise(pairwise, data)
        return dataclasses.replace(grammar, pairwise=pairwise)
    return jax.tree.map(np.asarray, grammar)


def _check_pairwise(pairwise: np.ndarray, data: Data) -> None:
    names = data.constraints
    if pairwise.shape != (len(names),) * 2:
        raise InputError(f"An SPO of shape {pairwise.shape} is given for {len(names)} constraints.")
    sound = (pairwise >= 0) & (np.abs(pairwise + pairwise.T - 1) < 1e-3) | np.eye(
        len(names), dtype=bool
    )
    for a, b in np.argwhere(~sound)[:1]:
        raise InputError(
            f"P({names[a]} ≫ {names[b]}) and its reverse must be probabilities that sum to 1."
        )
    chain_lengths(
        data.tableaux, [(names[a], names[b]) for a, b in np.argwhere(pairwise.T == 0) if a != b]
    )

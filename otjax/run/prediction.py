"""What one grammar predicts for a data set."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from otjax.compiled import compiled
from otjax.errors import InputError, checked_seed, listed, whole_number
from otjax.grammars import SPO, Grammar, ValuedGrammar
from otjax.likelihood import is_exact, log_forms
from otjax.report.page import Page, Shown, fixed
from otjax.report.predictions import prediction_table, sampling_note
from otjax.run.tables import prediction_columns, records
from otjax.run.testing import corpus_for, exact_forms, probabilities, standard_errors
from otjax.tableaux.data import Data, require_data, require_tokens
from otjax.tableaux.rankings import chain_lengths

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SAMPLES = 100_000
_probabilities, _log_forms = compiled(probabilities), compiled(log_forms, x64=True)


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
    log_likelihood: float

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
        fit = (
            f"Log-likelihood {fixed(self.log_likelihood, 4)}."
            if self.data.frequencies.any()
            else None
        )
        noise = getattr(self.grammar, "noise", 0)
        return Page(
            self.grammar.model + (f", noise {noise:g}" if noise else ""),
            table,
            fit,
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
        predicted = np.asarray(_probabilities(grammar, corpus, key, samples))
        errors = standard_errors(predicted, exact_forms(grammar, corpus), samples)
        logs = np.log(predicted, out=np.full(len(predicted), -np.inf), where=predicted > 0)
    columns = prediction_columns(
        data, np.arange(len(predicted)), data.observed[0], predicted, errors
    )
    seen = data.observed_forms()
    return Predictions(data, grammar, columns, float(data.frequencies[0, seen] @ logs[seen]))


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

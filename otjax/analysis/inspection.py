"""One grammar at close range: its mistakes, its parses, its rankings and its lexicon."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.compiled import compiled
from otjax.errors import InputError
from otjax.grammars import SPO, Grammar, MaxEnt, PlackettLuce, ValuedGrammar
from otjax.likelihood import is_exact, log_candidates, sampled_candidates
from otjax.options import typed
from otjax.report.page import Page, Shown
from otjax.run.prediction import SAMPLES, checked, seed_key, suited
from otjax.run.tables import NEGLIGIBLE
from otjax.run.testing import CRITERION, corpus_for, well_scaled
from otjax.tableaux.data import Data, require_tokens

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_exact, _sampled = compiled(log_candidates, x64=True), compiled(sampled_candidates)


class Inspection(Shown):
    """Unless the probabilities are `exact`, each input is sampled 100,000 times."""

    def __init__(self, grammar: Grammar, data: Data, seed: int) -> None:
        self.grammar, self.data = grammar, data
        corpus = corpus_for(grammar, data)
        self.exact = is_exact(grammar, corpus)
        if self.exact:
            self._logs = np.asarray(_exact(grammar, corpus))
        else:
            shares = np.asarray(
                _sampled(well_scaled(grammar), corpus, seed_key(seed), SAMPLES), float
            )
            self._logs = np.log(shares, out=np.full(len(shares), -np.inf), where=shares > 0)

    @cached_property
    def mistakes(self) -> pd.DataFrame:
        """Observed forms whose probability is off by 0.1 or more, with the likeliest other form."""
        import pandas as pd

        own, observed = self.data.tableaux, self.data.observed[0]
        predicted = np.bincount(own.candidate_form, np.exp(self._logs))
        rows = []
        for form in np.flatnonzero(
            (observed > 0) & (np.abs(observed - predicted) >= 1 - CRITERION)
        ):
            rivals = np.setdiff1d(own.candidate_form[own.candidates(own.form_input[form])], form)
            rival = rivals[predicted[rivals].argmax()]
            rows.append(
                (
                    own.inputs[own.form_input[form]],
                    own.form_overts[form],
                    observed[form],
                    predicted[form],
                    own.form_overts[rival],
                    predicted[rival],
                )
            )
        return pd.DataFrame(
            rows, columns=["input", "overt", "observed", "predicted", "rival", "rival_predicted"]
        )

    @cached_property
    def parses(self) -> pd.DataFrame:
        """P(parse | overt form) for each observed form that the grammar can produce."""
        import pandas as pd

        own, rows = self.data.tableaux, []
        for form in self.data.observed_forms():
            logs = self._logs[parses := own.parses(form)]
            if np.isfinite(logs.max()):
                posterior = np.exp(logs - np.logaddexp.reduce(logs))
                likely = [
                    at
                    for at in np.argsort(-posterior, kind="stable")
                    if posterior[at] >= NEGLIGIBLE
                ]
                word = own.inputs[own.form_input[form]], own.form_overts[form]
                rows += [(*word, own.candidate_label(parses[at]), posterior[at]) for at in likely]
        return pd.DataFrame(rows, columns=["input", "overt", "parse", "probability"])

    @property
    def pairwise(self) -> np.ndarray:
        """P(row ≫ column): an SPO's parameters, or what follows from the values and the noise."""
        from scipy.special import expit, ndtr

        grammar = self.grammar
        if isinstance(grammar, SPO):
            return np.asarray(grammar.pairwise, float)
        if not isinstance(grammar, ValuedGrammar) or isinstance(grammar, MaxEnt):
            raise InputError(f"A {grammar.model} grammar has no pairwise probabilities.")
        values = np.asarray(grammar.values, float)
        gaps = (values[:, None] - values) / max(float(np.asarray(grammar.noise)), 1e-12)
        above = expit(gaps) if isinstance(grammar, PlackettLuce) else ndtr(gaps / np.sqrt(2))
        return above * (1 - np.eye(len(values)))

    @property
    def lexicon(self) -> dict[str, str] | None:
        """Each morpheme's likeliest underlying form."""
        lexicon, morphology = getattr(self.grammar, "lexicon", None), self.data.morphology
        return (
            morphology.likeliest(np.asarray(lexicon.probabilities)[:, 1])
            if lexicon and morphology
            else None
        )

    def to_frame(self) -> pd.DataFrame:
        return self.parses

    def to_json(self) -> dict[str, Any]:
        tables = {name: getattr(self, name).to_dict("records") for name in ("mistakes", "parses")}
        return {**tables, "lexicon": self.lexicon, "exact": self.exact}

    def plot(self) -> Figure:
        """A heat map of the pairwise probabilities."""
        from otjax.report.plots import pairwise

        return pairwise(self.pairwise, self.data.constraints)

    def page(self) -> Page:
        from otjax.report.diagnosis import inspection_page

        return inspection_page(self)


@typed
def inspect(grammar: Grammar, data: Data, *, seed: int = 0) -> Inspection:
    """Look closely at what one grammar makes of one language."""
    require_tokens(data)
    data = suited(grammar, data)
    return Inspection(checked(grammar, data), data, seed)

"""One grammar at close range: its mistakes, its parses, its rankings and its lexicon."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.data.data import Data
from otjax.grammars import Grammar
from otjax.run.prediction import SAMPLES, candidate_logs, suited
from otjax.run.tables import NEGLIGIBLE
from otjax.run.testing import CRITERION

if TYPE_CHECKING:
    import pandas as pd


class Inspection:
    def __init__(self, grammar: Grammar, data: Data, seed: int = 0) -> None:
        self.grammar, self.data = suited(grammar, data)
        self._logs, exact = candidate_logs(self.grammar, self.data, SAMPLES, seed)
        self.exact = bool(exact.all())

    @cached_property
    def mistakes(self) -> pd.DataFrame:
        """Observed forms whose probability is off by 0.1 or more, with the likeliest other form."""
        import pandas as pd

        tableaux, observed = self.data.tableaux, self.data.observed[0]
        predicted = np.bincount(tableaux.candidate_form, np.exp(self._logs))
        rows = []
        for form in np.flatnonzero(
            (observed > 0) & (np.abs(observed - predicted) >= 1 - CRITERION)
        ):
            rivals = np.setdiff1d(
                tableaux.candidate_form[tableaux.candidates(tableaux.form_input[form])], form
            )
            rival = rivals[predicted[rivals].argmax()]
            rows.append(
                (
                    tableaux.inputs[tableaux.form_input[form]],
                    tableaux.form_overts[form],
                    observed[form],
                    predicted[form],
                    tableaux.form_overts[rival],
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

        tableaux, rows = self.data.tableaux, []
        for form in self.data.observed_forms():
            logs = self._logs[parses := tableaux.parses(form)]
            if np.isfinite(logs.max()):
                posterior = np.exp(logs - np.logaddexp.reduce(logs))
                likely = [
                    at
                    for at in np.argsort(-posterior, kind="stable")
                    if posterior[at] >= NEGLIGIBLE
                ]
                word = tableaux.inputs[tableaux.form_input[form]], tableaux.form_overts[form]
                rows += [
                    (*word, tableaux.candidate_label(parses[at]), posterior[at]) for at in likely
                ]
        return pd.DataFrame(rows, columns=["input", "overt", "parse", "probability"])

    @property
    def pairwise(self) -> np.ndarray:
        """P(row ≫ column): an SPO's parameters, or what follows from the values and the noise."""
        return self.grammar.dominance()

    @property
    def lexicon(self) -> dict[str, str] | None:
        """Each morpheme's likeliest underlying form."""
        is_set, morphology = self.grammar.feature_probabilities, self.data.morphology
        return morphology.likeliest(np.asarray(is_set)) if morphology else None

    def to_frame(self) -> pd.DataFrame:
        return self.parses

    def to_json(self) -> dict[str, Any]:
        tables = {name: getattr(self, name).to_dict("records") for name in ("mistakes", "parses")}
        return {**tables, "lexicon": self.lexicon, "exact": self.exact}

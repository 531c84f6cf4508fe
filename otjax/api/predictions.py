"""`predict` and `inspect`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from otjax.analysis import inspection
from otjax.api.shown import Shown, promoted
from otjax.data.data import Data, require_tokens
from otjax.grammars import Grammar
from otjax.options import typed
from otjax.report.diagnosis import inspection_page
from otjax.report.page import Page
from otjax.report.predictions import predictions_page
from otjax.run import prediction
from otjax.run.prediction import SAMPLES
from otjax.run.tables import records

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Predictions(Shown, prediction.Predictions):
    """What the command line prints without loading pandas."""

    @classmethod
    def of(cls, *arguments: Any) -> Predictions:
        return promoted(cls, prediction.predictions(*arguments))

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
        return predictions_page(self)


class Inspection(Shown, inspection.Inspection):
    """What `inspect` returns.

    Attributes:
        exact: Whether the probabilities are. If not, each input is sampled 100,000 times.
    """

    def plot(self) -> Figure:
        """A heat map of the pairwise probabilities."""
        from otjax.report.plots import pairwise

        return pairwise(self.pairwise, self.data.constraints)

    def page(self) -> Page:
        return inspection_page(self)


@typed
def predict(
    grammar: Grammar, data: Data, *, samples: int = SAMPLES, seed: int = 0, temperature: float = 1.0
) -> pd.DataFrame:
    """The probabilities that a grammar gives the overt forms: exact wherever it has a formula.

    Args:
        grammar: Its values may be a list in the order of the constraints, or a dict by name. Those
            of a learned or fitted grammar match by name.
        data: One language.
        samples: Evaluations of each input, where there is no formula.
        seed: For those evaluations.
        temperature: Divides the values.

    Returns:
        A row for each form, with its `observed` and `predicted` probability given the input, and if
        sampled a `standard_error`. The data's log-likelihood is in `attrs["log_likelihood"]`.
    """
    return Predictions.of(grammar, data, samples, seed, temperature).to_frame()


@typed
def inspect(grammar: Grammar, data: Data, *, seed: int = 0) -> Inspection:
    """Look closely at what one grammar makes of one language.

    Args:
        grammar: As for `predict`.
        data: One language, with tokens.
        seed: For any sampling.

    Returns:
        An `Inspection`.
    """
    require_tokens(data)
    return Inspection(grammar, data, seed)

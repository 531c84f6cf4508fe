"""What `learn` returns."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from otjax.analysis import diagnosis
from otjax.api.predictions import Inspection
from otjax.api.shown import Shown, promoted
from otjax.options import typed
from otjax.report.diagnosis import diagnosis_page
from otjax.report.learning import summary
from otjax.report.page import Page
from otjax.run import results, storage, tables

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Runs(Shown, results.Runs):
    """One learner's runs. Every array has a row for each run, language by language.

    Attributes:
        grammars: One pytree, with the runs stacked.
        values: The ranking values or weights; for an SPO, each constraint's summed probability of
            dominating the others.
        trajectories: The same at the steps in `recorded`, shape (runs, points, constraints).
        curves: P(overt form | input) at the steps in `tested`, shape (runs, points, forms).
        steps: How many each run took.
        counts: The sums of what its steps reported.
    """

    def page(self) -> Page:
        return summary(results.Result(self.data, {self.label: self}, {}))


class Diagnosis(Shown, diagnosis.Diagnosis):
    def page(self) -> Page:
        return diagnosis_page(self)


class Result(Shown, results.Result):
    """The `Runs` of each learner, as a mapping by label. It prints as a summary."""

    @classmethod
    def of(cls, record: results.Result) -> Result:
        runs = {label: promoted(Runs, runs) for label, runs in record.items()}
        return cls(record.data, runs, record.shared)

    def __getitem__(self, label: str) -> Runs:
        return cast(Runs, super().__getitem__(label))

    def to_frame(self, table: str = "values") -> pd.DataFrame:
        """A tidy table.

        Args:
            table: "values", "runs", "predictions", "pairwise", "lexicon", "trajectories", "curves",
                "acquisition" or "ercs".

        Returns:
            A data frame that begins with `learner`, `language` and `run`.
        """
        return tables.frame(self, table)

    def to_json(self) -> dict[str, Any]:
        """What `otjax learn --json` prints."""
        return {"settings": self.settings, "runs": tables.run_records(self)}

    @typed
    def save(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """Write the result and its tables into a folder. Only with `force` are files replaced."""
        storage.save_result(self, Path(folder), force)

    def plot(self, run: int | None = None, language: str | int | None = None) -> Figure:
        """Each learner's trajectories: of one run, or by default their median and middle 90%."""
        from otjax.report.plots import trajectories

        return trajectories(self, run, language)

    def plot_curves(self, language: str | int | None = None) -> Figure:
        """Each observed form's mean probability against the steps. Held-out forms are dashed."""
        from otjax.report.plots import curves

        return curves(self if language is None else self.select(language))

    def inspect(
        self, run: int = 0, learner: str | None = None, language: str | int | None = None
    ) -> Inspection:
        """One final grammar at close range: its mistakes, parses, rankings and lexicon."""
        runs = self.runs(learner)
        row = runs.row(run, language)
        return Inspection(runs.grammar_at(row), self.data.select(runs.languages[row]))

    def diagnose(self) -> Diagnosis:
        """Why each learner succeeded or failed. Learn with `diagnostics=True` for all of it."""
        return promoted(Diagnosis, diagnosis.diagnose(self))

    @typed
    def report(self, file: str | os.PathLike[str], force: bool = False) -> None:
        """Write one self-contained web page. Only with `force` is a file replaced."""
        from otjax.report.learning_report import learning_report

        learning_report(self).write(Path(file), force)

    def page(self) -> Page:
        return summary(self)


def load_result(path: str | os.PathLike[str], model: Any = ()) -> Result:
    """Open a saved result.

    Args:
        path: Its folder or its archive.
        model: The class of your own grammars in it, or a list of such. Without it, they come back
            as a dict of their arrays, and all the tables are still there.

    Returns:
        The `Result`.
    """
    return Result.of(storage.read_result(Path(path), as_list(model)))


def as_list(model: Any) -> list:
    return list(model) if isinstance(model, list | tuple) else [model]

"""What `learn` returns."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from otjax.errors import InputError, counted, listed, unknown, warn
from otjax.grammars import Grammar, with_names
from otjax.options import typed
from otjax.report.page import Page, Shown
from otjax.run import tables
from otjax.run.blocks import Block
from otjax.run.testing import CRITERION, Tester, exact_forms, least_probability
from otjax.tableaux.data import Data

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from otjax.analysis.diagnosis import Diagnosis
    from otjax.analysis.inspection import Inspection
    from otjax.run.training import Training


@dataclass(eq=False, repr=False)
class Runs:
    """One learner's runs. Every array has a row for each run, language by language.

    `grammars` is one pytree with the runs stacked. `values` holds the ranking values or weights;
    for an SPO, each constraint's summed probability of dominating the others. `trajectories` has
    the same at the steps in `recorded`, with shape (runs, points, constraints).
    """

    data: Data
    label: str
    settings: dict[str, Any]
    language: np.ndarray
    run: np.ndarray
    seed: np.ndarray
    steps: np.ndarray
    counts: dict[str, np.ndarray]
    grammars: Any
    values: np.ndarray
    recorded: np.ndarray
    trajectories: np.ndarray | None
    records: dict[str, np.ndarray]
    _tester: Tester

    @classmethod
    def of(
        cls, training: Training, label: str, settings: dict, run: np.ndarray, recorded: np.ndarray
    ) -> Runs:
        block, values = training.grammars(training.all)
        if broken := int((~np.isfinite(values)).any(axis=1).sum()):
            warn(
                f"{label} ends with infinite or undefined values in {counted(broken, 'run')}, "
                "whose predictions mean nothing. Does its update divide by zero?"
            )
        trajectories = np.stack(training.trajectory, axis=1) if len(recorded) else None
        return cls(
            training.data, label, settings, block.language, run, block.seed, training.steps,
            training.counts, block.state, values, recorded, trajectories,
            training.learner.records(training.runs.state), training.tester,
        )  # fmt: skip

    def __len__(self) -> int:
        return len(self.run)

    @property
    def languages(self) -> list[str]:
        """The name of each run's language."""
        return [self.data.languages[index] for index in self.language]

    @cached_property
    def predictions(self) -> np.ndarray:
        """P(overt form | input) under each final grammar, shape (runs, forms)."""
        return self._tester.predictions(Block(self.grammars, self.language, self.seed, {}))

    @cached_property
    def exact(self) -> np.ndarray:
        """Which forms' predictions are exact. The others are sampled."""
        exact = exact_forms(self.grammars, self._tester.corpus(self.grammars))
        return np.broadcast_to(exact, len(self.data.tableaux.forms))

    @property
    def success(self) -> np.ma.MaskedArray:
        """Whether every observed form has a probability above 0.9. Masked where the data vary."""
        varies = self.data.varies[self.language]
        if varies.all():
            return np.ma.array(~varies, mask=varies)
        least = least_probability(self.data, self.language, self.predictions)
        return np.ma.array(least > CRITERION, mask=varies)

    @property
    def error(self) -> np.ndarray:
        """The probability that goes to the wrong forms, summed over the inputs with tokens."""
        return np.maximum(self.data.observed[self.language] - self.predictions, 0).sum(axis=1)

    def row(self, run: int = 0, language: str | int | None = None) -> int:
        """Where a run's entries are in the arrays."""
        if language is None and len(self.data.languages) > 1:
            raise InputError(f"Say which language: {listed(self.data.languages)}.")
        name = self.data.languages[0] if language is None else str(language)
        rows = np.flatnonzero((np.array(self.languages) == name) & (self.run == run))
        if not len(rows):
            raise InputError(f"There is no run {run} of language {name}. Runs count from 0.")
        return int(rows[0])

    def select(self, language: str | int) -> Runs:
        """The runs on one language."""
        data = self.data.select(language)
        rows = self.language == self.data.languages.index(str(language))
        names = ("run", "seed", "steps", "counts", "grammars", "values", "trajectories", "records")
        arrays = jax.tree.map(lambda own: own[rows], {name: getattr(self, name) for name in names})
        runs = dataclasses.replace(self, data=data, language=self.language[rows] * 0, **arrays)
        vars(runs).update(predictions=self.predictions[rows], exact=self.exact)
        return runs

    def grammar(self, run: int = 0, language: str | int | None = None) -> Grammar:
        return with_names(self.grammar_at(self.row(run, language)), self.data.constraints)

    def grammar_at(self, row: int) -> Grammar:
        return jax.tree.map(lambda leaf: leaf[row], self.grammars)

    def __repr__(self) -> str:
        return repr(Result(self.data, {self.label: self}, {}))


class Result(Shown, Mapping[str, Runs]):
    """The runs of each learner, by label. It prints as a summary."""

    def __init__(self, data: Data, runs: Mapping[str, Runs], shared: Mapping[str, Any]) -> None:
        self.data, self._runs, self.shared = data, dict(runs), dict(shared)

    def __getitem__(self, label: str) -> Runs:
        return self._runs[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    @property
    def settings(self) -> dict[str, Any]:
        """All that is needed to repeat the runs, with the versions that made them."""
        return {
            "data": self.data.name,
            "selection": list(self.data.selection.values()),
            "fingerprint": self.data.fingerprint(),
            "languages": list(self.data.languages),
            "a_priori": [list(pair) for pair in self.data.a_priori],
            "learners": {label: runs.settings for label, runs in self.items()},
            **self.shared,
        }

    def runs(self, learner: str | None = None) -> Runs:
        """One learner's runs. The label may be left out if there is only one."""
        if learner is None and len(self) > 1:
            raise InputError(f"Say which learner: {', '.join(self)}.")
        if learner is not None and learner not in self:
            raise unknown("learner", learner, self)
        return self[learner or next(iter(self))]

    def grammar(
        self, run: int = 0, learner: str | None = None, language: str | int | None = None
    ) -> Grammar:
        """One run's final grammar."""
        return self.runs(learner).grammar(run, language)

    def select(self, language: str | int) -> Result:
        """The result on one language, as if it had been learned alone."""
        runs = {label: own.select(language) for label, own in self.items()}
        return Result(self.data.select(language), runs, self.shared)

    def to_frame(self, table: str = "values") -> pd.DataFrame:
        """A tidy table of values, runs, predictions, pairwise, lexicon, trajectories or ercs."""
        return tables.frame(self, table)

    def to_json(self) -> dict[str, Any]:
        """What `otjax learn --json` prints."""
        return {"settings": self.settings, "runs": tables.run_records(self)}

    @typed
    def save(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """Write the result, and its tables as CSV, into a folder. `load_result` opens it."""
        from otjax.run.storage import save_result

        save_result(self, Path(folder), force)

    def plot(self, run: int | None = None, language: str | int | None = None) -> Figure:
        """Each learner's trajectories: of one run, or their median and middle 90%."""
        from otjax.report.plots import trajectories

        return trajectories(self, run, language)

    def inspect(
        self, run: int = 0, learner: str | None = None, language: str | int | None = None
    ) -> Inspection:
        """One final grammar at close range: its mistakes, parses, rankings and lexicon."""
        from otjax.analysis.inspection import inspect

        runs = self.runs(learner)
        row = runs.row(run, language)
        return inspect(runs.grammar_at(row), self.data.select(runs.languages[row]))

    def diagnose(self) -> Diagnosis:
        """Why each learner succeeded or failed. Learn with `diagnostics=True` for all of it."""
        from otjax.analysis.diagnosis import diagnose

        return diagnose(self)

    @typed
    def report(self, file: str | os.PathLike[str], force: bool = False) -> None:
        """Write one self-contained web page about the result."""
        from otjax.report.reports import learning_report, write_report

        write_report(learning_report(self), Path(file), force)

    def page(self) -> Page:
        from otjax.report.learning import summary

        return summary(self)

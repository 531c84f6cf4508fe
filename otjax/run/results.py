"""The record of some learners' runs."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import jax
import numpy as np
from jax import Array

from otjax.data.data import Data
from otjax.errors import InputError, counted, listed, unknown, warn
from otjax.grammars import Grammar
from otjax.run.blocks import Block
from otjax.run.steps import key_of
from otjax.run.testing import CRITERION, Tester, least_probability
from otjax.run.training import Training

# The arrays with a row for each run.
_BY_RUN = (
    "run",
    "seed",
    "steps",
    "counts",
    "grammars",
    "values",
    "trajectories",
    "curves",
    "records",
)


@dataclass(eq=False, repr=False)
class Runs:
    data: Data
    label: str
    settings: dict[str, Any]
    model: str
    ranked: bool
    language: np.ndarray
    run: np.ndarray
    seed: np.ndarray
    steps: np.ndarray
    counts: dict[str, np.ndarray]
    grammars: Any
    values: np.ndarray
    recorded: np.ndarray
    trajectories: np.ndarray | None
    tested: np.ndarray
    curves: np.ndarray | None
    records: dict[str, np.ndarray]
    _tester: Tester

    @classmethod
    def of(cls, training: Training, label: str, settings: dict, run: np.ndarray) -> Self:
        block, values = training.grammars(training.all)
        if broken := int((~np.isfinite(values)).any(axis=1).sum()):
            warn(
                f"{label} ends with infinite or undefined values in {counted(broken, 'run')}, "
                "whose predictions mean nothing. Does its update divide by zero?"
            )
        trajectories, curves = (
            np.stack(points, axis=1) if points else None
            for points in (training.trajectory, training.curve)
        )
        return cls(
            training.data, label, settings, block.state.model, block.state.ranked, block.language,
            run, block.seed, training.steps, training.counts, block.state, values,
            training.recorded, trajectories, training.tested, curves,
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
        table = self._tester.predictions(Block(self.grammars, self.language, self.seed, {}))
        self._tester.forget()
        return table

    @cached_property
    def exact(self) -> np.ndarray:
        """Which forms' predictions are exact. The others are sampled."""
        return self._tester.exact_forms(self.grammars)

    @property
    def is_opaque(self) -> bool:
        """Whether the grammars were loaded without their class, as a dict of arrays."""
        return isinstance(self.grammars, dict)

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        """The grammars' arrays by name."""
        return self.grammars if self.is_opaque else self.grammars.stored()[1]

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
        forms = np.flatnonzero(self.data.observed.any(axis=0))
        short = self.data.observed[:, forms][self.language] - self.predictions[:, forms]
        return np.maximum(short, 0).sum(axis=1)

    def row(self, run: int = 0, language: str | int | None = None) -> int:
        """Where a run's entries are in the arrays."""
        if language is None and len(self.data.languages) > 1:
            raise InputError(f"Say which language: {listed(self.data.languages)}.")
        name = self.data.languages[0] if language is None else str(language)
        rows = np.flatnonzero((np.array(self.languages) == name) & (self.run == run))
        if not len(rows):
            raise InputError(f"There is no run {run} of language {name}. Runs count from 0.")
        return int(rows[0])

    def select(self, language: str | int) -> Self:
        """The runs on one language."""
        data = self.data.select(language)
        rows = self.language == self.data.languages.index(str(language))
        arrays = jax.tree.map(lambda x: x[rows], {name: getattr(self, name) for name in _BY_RUN})
        runs = dataclasses.replace(self, data=data, language=self.language[rows] * 0, **arrays)
        vars(runs).update(predictions=self.predictions[rows], exact=self.exact)
        return runs

    def grammar(self, run: int = 0, language: str | int | None = None) -> Grammar:
        """One run's final grammar. The language may be left out if there is only one."""
        grammar = self.grammar_at(self.row(run, language))
        return grammar if self.is_opaque else grammar.named(self.data.constraints)

    def grammar_at(self, row: int) -> Grammar:
        return jax.tree.map(lambda leaf: leaf[row], self.grammars)

    def key(self, run: int = 0, language: str | int | None = None) -> Array:
        """The key with which `train` repeats a run."""
        return key_of(self.seed[self.row(run, language)])


class Result(Mapping[str, Runs]):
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

    def select(self, language: str | int) -> Self:
        """The result on one language, as if it had been learned alone."""
        runs = {label: runs.select(language) for label, runs in self.items()}
        return type(self)(self.data.select(language), runs, self.shared)

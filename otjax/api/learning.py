"""`learn`: many runs of any learners on any data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from otjax.api import settings
from otjax.api.results import Result, Runs
from otjax.api.settings import Learners
from otjax.api.starts import Starts
from otjax.data.data import Data
from otjax.datasets import load
from otjax.errors import InputError, whole_number
from otjax.learners import Learner
from otjax.learners.tallies import Tallied
from otjax.options import real_numbers, require, typed
from otjax.run.progress import progress_bar
from otjax.run.seeds import seeded_runs
from otjax.run.settings import settings_of, versions
from otjax.run.steps import traced_step
from otjax.run.training import Training

MAX_RECORDED_VALUES = 1_000_000_000
TRAJECTORY_POINTS, CURVE_POINTS = 200, 20

Points = bool | int | Sequence[int]


@typed
def learn(
    data: Data | Sequence[Data] | Mapping[str, Data],
    learner: Learners = "gla",
    *,
    runs: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    start: Any = None,
    trajectories: Points = False,
    curves: Points = False,
    stop_when_learned: bool = False,
    diagnostics: bool = False,
    exact: bool = False,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Run each learner many times on each language.

    A run depends only on the seed, its language and index, and its settings.

    Args:
        data: One data set, or a list or dict of those that are the languages of this call.
        learner: A preset's name or a `Learner`. A list compares several, and a dict labels them.
        runs: On each language. By default one for each `start`; or else 100, and 10 for SPO
            learners or several languages.
        steps: Data, or iterations of a batch learner. By default the protocol's or the learner's.
        seed: The same seed gives the same runs.
        start: A grammar for every run to start from, a list with one for each run, or a result
            whose runs these continue. By default the learners' own start.
        trajectories: Record the values: at 200 even points if True, at that many if a number, or at
            the steps in a list.
        curves: Likewise, record every form's probability. True is 20 points, closer at the start.
        stop_when_learned: End a run at the first check that it passes.
        diagnostics: Tally the errors, for `Result.diagnose`.
        exact: Compute stochastic OT's probabilities as `predict` does, however small they are. By
            default they are within 0.0002 of those, at a small part of the cost.
        progress: Show a progress bar. By default only in terminals and notebooks.
        options: Fill the settings that the learners leave open, such as `plasticity`, `model`,
            `parser`, `optimiser` and `order`; or replace any other number in a learner or its
            parts. A list of models or parsers compares them. With `known_inputs=True`, SPO learners
            are given the underlying forms.

    Returns:
        A `Result`.

    Examples:
        >>> result = otjax.learn(otjax.load("ilokano"), "gla,cedra", runs=10, steps=1000)
    """
    options = {name: value for name, value in options.items() if value is not None}
    known_inputs = require("known_inputs", options.pop("known_inputs", False), "bool")
    data = load(data) if isinstance(data, list | tuple | Mapping) else data
    data, given = settings.resolve(data, learner, known_inputs)  # type: ignore[arg-type]
    configured = {
        label: settings.configure(entry, data, options | choice)
        for name, entry in given.items()
        for label, choice in settings.pairings(name, entry, options).items()
    }
    learners = {label: entry for label, (entry, _) in configured.items()}
    used = set().union(*(names for _, names in configured.values()))
    settings.require_used(options, used, list(learners.values()))
    starts = {} if start is None else {label: Starts(start, data, label) for label in learners}
    runs = min((s.runs for s in starts.values() if s.runs), default=None) if runs is None else runs
    runs = settings.checked_runs(runs, data, list(learners.values()))
    total, plans = runs * len(data.languages), {}
    for label, entry in learners.items():
        budget = settings.budget_of(entry, data, steps)
        seeds, run = seeded_runs(data, runs, seed, starts[label].stacked(runs) if starts else None)
        training = Training(
            _tallied(entry, data, total) if diagnostics else entry, data, seeds, budget, exact
        )
        training.recorded = _steps(
            "trajectories", trajectories, budget, total * len(data.constraints)
        )
        training.tested = _steps("curves", curves, budget, total * len(data.tableaux.forms))
        plans[label] = training, settings_of(entry, budget, seeds.state)
    settings.warn_of_data(data, list(learners.values()), stop_when_learned)

    results = {}
    for label, (training, described) in plans.items():
        with progress_bar(label, total * training.budget, progress) as tick:
            training.run(stop_when_learned, tick)
        training.tester.progress = progress
        results[label] = Runs.of(training, label, described, run)
    shared = {"runs": runs, "seed": int(seed), "stop_when_learned": stop_when_learned}
    shared |= {"exact": True} if exact else {}
    return Result(data, results, {**shared, "versions": versions()})


def _tallied(learner: Learner, data: Data, runs: int) -> Learner:
    """Any learner whose steps report a trial."""
    if "trial" not in traced_step(learner, learner.pack(data))[1]:
        return learner
    tallied = Tallied.of(learner, data)
    if runs > (most := MAX_RECORDED_VALUES // (3 * tallied.size)):
        raise InputError(f"Diagnostics on {data.name} allow {most:,} runs.")
    return tallied


def _steps(name: str, points: Points, budget: int, values: int) -> np.ndarray:
    """The steps at which to record this many values."""
    most = MAX_RECORDED_VALUES // values
    if np.ndim(points):
        steps = real_numbers(name, points).ravel().tolist()
        whole_number(f"With this many runs, the points in {name}", len(steps), 0, most)
        return np.unique([whole_number(f"A step in {name}", at, 0, budget) for at in steps])
    if not require(name, points, "bool | int"):
        return np.zeros(0, int)
    usual = CURVE_POINTS if name == "curves" else TRAJECTORY_POINTS
    count = min(budget, usual if points is True else int(points))  # type: ignore[arg-type]
    count = whole_number(f"With this many runs, {name}", count, 0, most)
    spaced = np.linspace(0, budget, count + 1)
    if name == "curves" and count > 1:
        spaced = np.append(0, np.geomspace(max(1, budget / 10_000), budget, count))
    return np.unique(spaced.round().astype(int))

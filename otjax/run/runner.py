"""`learn`: many runs of any learners on any data."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from otjax.errors import DataWarning, InputError, listed, unknown, whole_number
from otjax.learners import PRESETS, Learner
from otjax.run.progress import progress_bar
from otjax.run.records import describe, versions
from otjax.run.result import Result, Runs
from otjax.run.training import Training
from otjax.tableaux.data import Data

MAX_RUNS = 10_000_000
MAX_STEPS = 2_000_000_000
MAX_TRAJECTORY_VALUES = 1_000_000_000
DEFAULT_POINTS = 200

Learners = str | Learner | Sequence[str | Learner] | Mapping[str, str | Learner]


def learn(
    data: Data,
    learner: Learners = "gla",
    *,
    runs: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    trajectories: bool | int = False,
    stop_when_learned: bool = False,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Run each learner `runs` times on each language of the data.

    `learner` is a preset's name or a `Learner`; a list compares several, and a dict also labels
    them. `options` (such as `plasticity`, `noise`, `model`, `parser`, `samples` and `rate`) fill
    the settings that the learners leave open, ahead of the data's protocol. `trajectories` is True
    or the number of points to record. A run depends only on the seed, its language and index, and
    its settings. Where the data offer it, SPO learners learn the underlying forms too, unless
    `known_inputs` is True.
    """
    options = {name: value for name, value in options.items() if value is not None}
    data, learners = configure(data, learner, options)
    runs = default_runs(data, learners) if runs is None else runs
    runs = whole_number("runs", runs, 1, MAX_RUNS // len(data.languages))
    language = np.repeat(np.arange(len(data.languages), dtype=np.int32), runs)
    run = np.tile(np.arange(runs), len(data.languages))
    seeds = seed_words(whole_number("seed", seed, 0, 2**63 - 1), data, language, run)
    plans = []
    for own in learners.values():
        budget = budget_of(own, data, steps)
        plans.append((budget, record_points(trajectories, budget, len(run) * len(data.constraints))))
    if stop_when_learned and data.varies.any():
        warn("These data vary, so no run can count as learned; every run takes all its steps.")
    warn_of_bounded_winners(data, list(learners.values()))

    results = {}
    for (label, own), (budget, record) in zip(learners.items(), plans, strict=True):
        with progress_bar(label, len(run) * budget, progress) as tick:
            training = Training(own, data, language, seeds, budget)
            training.run(record, stop_when_learned, tick)
        settings = {**describe(own), "steps": budget}
        results[label] = Runs.of(training, label, settings, run, record)
    shared = {"runs": runs, "seed": seed, "stop_when_learned": stop_when_learned}
    return Result(data, results, {**shared, "versions": versions()})


def configure(data: Data, given: Learners, options: Mapping[str, Any]) -> tuple[Data, dict[str, Learner]]:
    """The data to learn from, and the learners by label, their settings filled in and checked."""
    if not isinstance(data, Data):
        raise InputError(f"Expected Data, not {type(data).__name__}. Try otjax.load({data!r}).")
    for name, counts in zip(data.languages, data.frequencies, strict=True):
        if not counts.any():
            where = f"Language {name} of {data.name}" if len(data.languages) > 1 else data.name
            raise InputError(
                f"{where} has no frequencies above 0, so there is nothing to learn from. "
                "If they are in a second file, give that too (--data)."
            )
    if isinstance(given, str):
        given = given.split(",")
    elif not isinstance(given, Sequence | Mapping):
        given = [given]
    entries = given.items() if isinstance(given, Mapping) else [("", one) for one in given]
    resolved = [(label, _resolved(entry)) for label, entry in entries]
    options = dict(options)
    known_inputs = options.pop("known_inputs", False)
    if data.words and not known_inputs and any(one.learns_lexicon for _, one in resolved):
        if unable := [one.name for _, one in resolved if not one.learns_lexicon]:
            raise InputError(
                f"{listed(unable)} cannot learn the underlying forms of {data.name}. To compare "
                "these learners, give them all the true ones with --known-inputs."
            )
        data = data.words
    learners: dict[str, Learner] = {}
    for label, entry in resolved:
        if known_inputs or not entry.learns_lexicon:
            data.require_known_inputs(entry.name or "This learner")
        learner = entry.configured(data, options)
        label = label or learner.name or type(learner).__name__
        if label in learners:
            raise InputError(f"Two learners are called '{label}'. Give each its own name.")
        learners[label] = learner
    if not learners:
        raise InputError("No learner is given.")
    for option in options:
        if not any(learner.uses(option) for learner in learners.values()):
            first = next(iter(learners.values()))
            model = f" with {first.model}" if getattr(first, "model", None) else ""
            raise InputError(f"'{option}' is not a setting of {listed(list(learners))}{model}.")
    return data, learners


def _resolved(entry: str | Learner) -> Learner:
    if isinstance(entry, Learner):
        return entry
    if not isinstance(entry, str):
        raise InputError(f"{entry!r} is not a learner. For an update rule, use ErrorDriven(rule).")
    if (name := entry.strip().lower()) not in PRESETS:
        raise unknown("learner", name, PRESETS)
    return PRESETS[name]


def default_runs(data: Data, learners: Mapping[str, Learner]) -> int:
    heavy = any(learner.batching == "loop" for learner in learners.values())
    return 10 if heavy or len(data.languages) > 1 else 100


def budget_of(learner: Learner, data: Data, steps: int | None) -> int:
    usual = learner.protocol(data).get("steps", learner.default_steps)
    return whole_number("steps", usual if steps is None else steps, 0, MAX_STEPS)


def seed_words(seed: int, data: Data, language: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Two words a run: the run's place in a sequence of its own for each seed and language name."""
    words = np.zeros((len(run), 2), np.uint32)
    for index in np.unique(language):
        name = int.from_bytes(hashlib.sha256(data.languages[index].encode()).digest()[:16])
        own = language == index
        sequence = np.random.PCG64([name, seed]).random_raw(run[own].max() + 1)[run[own]]
        words[own] = np.column_stack([sequence >> 32, sequence & 0xFFFFFFFF])
    return words


def record_points(trajectories: bool | int, budget: int, values: int) -> np.ndarray:
    """The steps at which to record: 0, and then evenly up to the budget."""
    if not trajectories:
        return np.zeros(0, int)
    points = min(budget, DEFAULT_POINTS if trajectories is True else trajectories)
    whole_number("With this many runs, trajectories", points, 0, MAX_TRAJECTORY_VALUES // values)
    return np.unique(np.linspace(0, budget, int(points) + 1).round().astype(int))


def warn_of_bounded_winners(data: Data, learners: Sequence[Learner]) -> None:
    if data.morphology:
        return
    ranked = any(learner.ranked for learner in learners)
    if bounded := data.bounded_winners(ranked):
        effect = "no ranking makes them win" if ranked else "no weights make them the best"
        warn(f"Harmonically bounded winners ({effect}): {listed(bounded, 30)}.")


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)

"""`learn`: many runs of any learners on any data."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from otjax.errors import InputError, checked_seed, counted, listed, unknown, warn, whole_number
from otjax.learners import PRESETS, ErrorDriven, Learner
from otjax.learners.tallies import Tallied
from otjax.options import require, typed
from otjax.run.blocks import Block
from otjax.run.progress import progress_bar
from otjax.run.records import describe, versions
from otjax.run.result import Result, Runs
from otjax.run.training import Training
from otjax.tableaux.data import Data, require_tokens

MAX_RUNS = 10_000_000
MAX_STEPS = 2_000_000_000
MAX_RECORDED_VALUES = 1_000_000_000
DEFAULT_POINTS = 200

Learners = str | Learner | Sequence[str | Learner] | Mapping[str, str | Learner]


@typed
def learn(
    data: Data,
    learner: Learners = "gla",
    *,
    runs: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    trajectories: bool | int = False,
    stop_when_learned: bool = False,
    diagnostics: bool = False,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Run each learner `runs` times on each language of the data.

    `learner` is a preset's name or a `Learner`; a list compares several, and a dict also labels
    them. `options` (such as `plasticity`, `noise`, `model`, `parser`, `samples` and `rate`) fill
    the settings that the learners leave open, ahead of the data's protocol. A list of
    models or parsers compares them too, under labels such as "gla eip". `trajectories` is True
    or the number of points to record, and `diagnostics` tallies the errors for
    `Result.diagnose`. A run depends only on the seed, its language and index, and
    its settings. Where the data offer it, SPO learners learn the underlying forms too, unless
    `known_inputs` is True.
    """
    options = {name: value for name, value in options.items() if value is not None}
    known_inputs = require("known_inputs", options.pop("known_inputs", False), "bool")
    data, learners = resolve(data, learner, known_inputs)
    learners = {
        label: own.configured(data, options | choice)
        for name, own in learners.items()
        for label, choice in _choices(name, own, options).items()
    }
    check_options(options, list(learners.values()))
    runs = checked_runs(runs, data, list(learners.values()))
    unborn, run = new_runs(data, runs, seed)
    plans = []
    for own in learners.values():
        budget = budget_of(own, data, steps)
        record = record_points(trajectories, budget, len(run) * len(data.constraints))
        plans.append((_tallied(own, data, len(run)) if diagnostics else own, budget, record))
    warn_of_data(data, list(learners.values()), stop_when_learned)

    results = {}
    for label, (own, budget, record) in zip(learners, plans, strict=True):
        with progress_bar(label, len(run) * budget, progress) as tick:
            training = Training(own, data, unborn, budget)
            training.run(record, stop_when_learned, tick)
        training.tester.progress = progress
        results[label] = Runs.of(training, label, settings_of(learners[label], budget), run, record)
    return Result(data, results, shared_settings(runs, seed, stop_when_learned))


def resolve(data: Data, given: Learners, known_inputs: bool) -> tuple[Data, dict[str, Learner]]:
    """The data to learn from, and the learners by label."""
    require_tokens(data)
    if isinstance(given, str):
        given = given.split(",")
    elif not isinstance(given, Sequence | Mapping):
        given = [given]
    entries = given.items() if isinstance(given, Mapping) else [("", one) for one in given]
    resolved = [(label, preset(entry)) for label, entry in entries]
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
        label = label or entry.label
        if label in learners:
            raise InputError(f"Two learners are called '{label}'. Give each its own name.")
        learners[label] = entry
    if not learners:
        raise InputError("No learner is given.")
    return data, learners


def _choices(label: str, learner: Learner, options: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each pairing of the listed models and parsers that a learner leaves open, by its label."""
    choices: dict[str, dict[str, Any]] = {label: {}}
    for option in ("model", "parser"):
        given = options.get(option)
        names = [own.strip() for own in given.split(",")] if isinstance(given, str) else given
        left_open = option in learner.defaults and getattr(learner, option) is None
        if left_open and isinstance(names, list | tuple) and names:
            if not all(isinstance(name, str) for name in names):
                raise InputError(
                    f"A list of {option}s takes names. Label others in a dict of learners."
                )
            choices = {
                f"{before} {name}" if len(names) > 1 else before: choice | {option: name}
                for before, choice in choices.items()
                for name in names
            }
    return choices


def check_options(options: Iterable[str], learners: Sequence[Learner]) -> None:
    for option in options:
        if not any(learner.uses(option) for learner in learners):
            names = list(dict.fromkeys(own.label for own in learners))
            model = getattr(learners[0], "model", None)
            raise InputError(
                f"'{option}' is not a setting of "
                f"{listed(names)}{f' with {model}' if model else ''}."
            )


def preset(entry: str | Learner) -> Learner:
    if isinstance(entry, Learner):
        return entry
    if not isinstance(entry, str):
        raise InputError(f"{entry!r} is not a learner. For an update rule, use ErrorDriven(rule).")
    if (name := entry.strip().lower()) not in PRESETS:
        if name in ("rcd", "bcd", "lfcd"):
            raise InputError(f"{name.upper()} needs no runs. Use `otjax analyze`.")
        raise unknown("learner", name, PRESETS)
    return PRESETS[name]


def _tallied(learner: Learner, data: Data, runs: int) -> Learner:
    if not isinstance(learner, ErrorDriven):
        return learner
    tallied = Tallied.of(learner, data)
    if tallied.empty.size * runs > MAX_RECORDED_VALUES:
        raise InputError(
            f"Diagnostics on {data.name} allow {MAX_RECORDED_VALUES // tallied.empty.size:,} runs."
        )
    return tallied


def settings_of(learner: Learner, budget: int) -> dict[str, Any]:
    return {**describe(learner), "steps": budget}


def shared_settings(runs: int, seed: int, stop_when_learned: bool) -> dict[str, Any]:
    return {
        "runs": runs,
        "seed": int(seed),
        "stop_when_learned": stop_when_learned,
        "versions": versions(),
    }


def checked_runs(runs: int | None, data: Data, learners: Sequence[Learner]) -> int:
    heavy = len(data.languages) > 1 or any(learner.batching == "loop" for learner in learners)
    usual = 10 if heavy else 100
    return whole_number("runs", usual if runs is None else runs, 1, MAX_RUNS // len(data.languages))


def budget_of(learner: Learner, data: Data, steps: int | None) -> int:
    usual = learner.protocol(data).get("steps", learner.default_steps)
    budget = whole_number("steps", usual if steps is None else steps, 0, MAX_STEPS)
    if 0 < budget <= getattr(learner, "phonotactic", 0):
        warn(
            f"The phonotactic phase takes all {counted(budget, 'step')}, so no lexicon is learned."
        )
    return budget


def new_runs(data: Data, runs: int, seed: int) -> tuple[Block, np.ndarray]:
    """Runs without states, language by language, and each one's number within its language.

    A run's seed words are its place in a sequence of its own for each seed and language name.
    """
    seed, sequences = checked_seed(seed), []
    for name in data.languages:
        digest = int.from_bytes(hashlib.sha256(name.encode()).digest()[:16])
        sequences.append(np.random.PCG64([digest, seed]).random_raw(runs))
    words = np.column_stack(np.divmod(np.concatenate(sequences), 2**32)).astype(np.uint32)
    language, run = np.divmod(np.arange(len(words)), runs)
    return Block(None, language.astype(np.int32), words, {}), run


def record_points(trajectories: bool | int, budget: int, values: int) -> np.ndarray:
    """The steps at which to record: 0, and then evenly up to the budget."""
    if not trajectories:
        return np.zeros(0, int)
    points = min(budget, DEFAULT_POINTS if trajectories is True else trajectories)
    whole_number("With this many runs, trajectories", points, 0, MAX_RECORDED_VALUES // values)
    return np.unique(np.linspace(0, budget, int(points) + 1).round().astype(int))


def warn_of_data(data: Data, learners: Sequence[Learner], stop_when_learned: bool) -> None:
    if stop_when_learned and data.varies.any():
        warn("These data vary, so no run can count as learned; every run takes all its steps.")
    if data.morphology:
        return
    ranked = any(learner.ranked for learner in learners)
    if bounded := data.bounded_winners(ranked):
        effect = "no ranking makes them win" if ranked else "no weights make them the best"
        warn(f"Harmonically bounded winners ({effect}): {listed(bounded, 30)}.")

"""From the names and options that a user gives to the learners that are run."""

import dataclasses
import numbers
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from otjax.data.data import Data, require_tokens
from otjax.errors import InputError, counted, listed, unknown, warn, whole_number
from otjax.grammars.models import as_model
from otjax.learners import PRESETS, Learner
from otjax.options import real_numbers, require

MAX_RUNS = 10_000_000
MAX_STEPS = 2_000_000_000
# The learner sets these itself.
_NOT_SETTINGS = ("model.values", "model.noise")

Learners = str | Learner | Sequence[str | Learner] | Mapping[str, str | Learner]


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


def pairings(label: str, learner: Learner, options: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each pairing of the listed models and parsers that a learner leaves open, by its label."""
    choices: dict[str, dict[str, Any]] = {label: {}}
    for option in ("model", "parser"):
        given = options.get(option)
        parts = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
        if is_open(learner, option) and isinstance(parts, list | tuple) and parts:
            named = {_name(option, part): part for part in parts}
            if len(named) < len(parts):
                raise InputError(f"Two {option}s have one name. Label them in a dict of learners.")
            choices = {
                f"{before} {name}" if len(parts) > 1 else before: choice | {option: part}
                for before, choice in choices.items()
                for name, part in named.items()
            }
    return choices


def _name(option: str, part: Any) -> str:
    if isinstance(part, str):
        return part
    return (
        as_model(part).model
        if option == "model"
        else getattr(part, "__name__", type(part).__name__)
    )


def is_open(learner: Learner, option: str) -> bool:
    return option in learner.defaults and getattr(learner, option) is None


def configure(
    learner: Learner, data: Data, options: Mapping[str, Any], replacing: Collection[str] = ()
) -> tuple[Learner, set[str]]:
    """The learner with the options in place, and which of them mean something to it.

    Its `defaults` are filled where they are open, or among those that the caller is `replacing`.
    Any other number in it or in one of its parts is replaced.
    """
    if reopened := {name: None for name in replacing if name in learner.defaults}:
        learner = dataclasses.replace(learner, **reopened)  # type: ignore[arg-type]
    others = {name: value for name, value in options.items() if name not in learner.defaults}
    direct = others.keys() & {path for path in _numbers_in(learner) if "." not in path}
    for name in direct:
        learner = _with_number(learner, name, others[name])
    learner, used = learner.configured(data, options), set(direct)
    for name in others.keys() - direct:
        paths = [path for path in _numbers_in(learner) if f".{path}".endswith(f".{name}")]
        if len(paths) > 1:
            raise InputError(f"'{name}' could be any of {listed(paths)}. Name one in full.")
        for path in paths:
            learner, used = _with_number(learner, path, others[name]), used | {name}
    return learner, used | set(filter(learner.uses, options))


def _numbers_in(part: Any, prefix: str = "") -> list[str]:
    """The paths of a part's fields that hold numbers, such as "rule.promotion"."""
    paths = []
    for name in (field.name for field in dataclasses.fields(part) if field.repr):
        value = getattr(part, name)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            paths += _numbers_in(value, f"{prefix}{name}.")
        elif _is_numeric(value) and prefix + name not in _NOT_SETTINGS:
            paths.append(prefix + name)
    return paths


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_is_numeric, value))
    return isinstance(value, numbers.Real) or hasattr(value, "dtype")


def _with_number(part: Any, path: str, value: Any) -> Any:
    name, _, rest = path.partition(".")
    old = getattr(part, name)
    if rest:
        value = _with_number(old, rest, value)
    elif isinstance(old, bool):
        require(name, value, "bool")
    elif np.ndim(old) or np.ndim(value):
        value = real_numbers(name, value).astype(getattr(old, "dtype", np.float32))
    else:
        # A Python int is compiled in, and so may serve as a size.
        whole = isinstance(old, int) and not require(name, value, "float") % 1
        value = int(value) if whole else float(require(name, value, "float"))
    return dataclasses.replace(part, **{name: value})


def require_used(options: Iterable[str], used: set[str], learners: Sequence[Learner]) -> None:
    for option in (name for name in options if name not in used):
        names = list(dict.fromkeys(learner.label for learner in learners))
        model = getattr(getattr(learners[0], "model", None), "model", None)
        raise InputError(
            f"'{option}' is not a setting of {listed(names)}{f' with {model}' if model else ''}."
        )


def checked_runs(runs: int | None, data: Data, learners: Sequence[Learner]) -> int:
    usual = min([learner.default_runs for learner in learners] + [10] * (len(data.languages) > 1))
    return whole_number("runs", usual if runs is None else runs, 1, MAX_RUNS // len(data.languages))


def budget_of(learner: Learner, data: Data, steps: int | None) -> int:
    usual = learner.protocol(data).get("steps", learner.default_steps)
    budget = whole_number("steps", usual if steps is None else steps, 0, MAX_STEPS)
    if 0 < budget <= (getattr(learner, "phonotactic", 0) or 0):
        warn(
            f"The phonotactic phase takes all {counted(budget, 'step')}, so no lexicon is learned."
        )
    return budget


def warn_of_data(data: Data, learners: Sequence[Learner], stop_when_learned: bool) -> None:
    if stop_when_learned and data.varies.any():
        warn("These data vary, so no run can count as learned; every run takes all its steps.")
    if data.morphology:
        return
    ranked = any(learner.ranked for learner in learners)
    if bounded := data.bounded_winners(ranked):
        effect = "no ranking makes them win" if ranked else "no weights make them the best"
        warn(f"Harmonically bounded winners ({effect}): {listed(bounded, 30)}.")

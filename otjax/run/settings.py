"""Settings and versions as plain data, so that a result says how it was made."""

import dataclasses
import functools
import hashlib
import inspect
import platform
from typing import Any

import jax
import numpy as np

from otjax.numbers import plain
from otjax.version import __version__

_NUMBERS = (int, float, np.ndarray, jax.Array)


def settings_of(learner: Any, budget: int, start: Any = None) -> dict[str, Any]:
    settings = {**describe(learner), "steps": budget}
    if start is None:
        return settings
    arrays = b"".join(np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(start))
    return {**settings, "start": f"{start.model} ({_digest(None, arrays)})"}


def describe(part: Any) -> Any:
    """A learner, or any part of one, as JSON-ready data."""
    if dataclasses.is_dataclass(part) and not isinstance(part, type):
        fields = (field.name for field in dataclasses.fields(part) if field.repr)
        described = {name: describe(getattr(part, name)) for name in fields}
        if isinstance(model := described.get("model"), dict):
            described |= _model(part.model.model, model)  # type: ignore[attr-defined]
        return {"type": type(part).__name__, **described}
    if isinstance(part, np.ndarray | np.generic | jax.Array):
        return plain(part)
    if isinstance(part, dict):
        return {str(name): describe(value) for name, value in part.items()}
    if hasattr(part, "init") and hasattr(part, "update"):
        return f"optimiser ({_digest(_closed_over(part))})"
    if isinstance(part, list | tuple):
        return [describe(value) for value in part]
    if part is None or isinstance(part, str | int | float):
        return part
    if isinstance(part, functools.partial):
        arguments = describe([part.args, part.keywords])
        function = describe(part.func)
        return {"function": function, "arguments": arguments} if any(arguments) else function
    if inspect.isfunction(part):
        return _function(part)
    return getattr(part, "__name__", type(part).__name__)


def _model(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    """A learner's model by name, with any fields that the learner does not itself set."""
    others = {k: v for k, v in fields.items() if k not in ("type", "values", "noise", "clipped")}
    return {"model": name} | ({"model_settings": others} if others else {})


def _function(function: Any) -> str:
    """Its name, and for a user's own a digest of its code and the numbers that it uses."""
    if function.__module__.startswith("otjax."):
        return function.__name__
    outer, code = inspect.getclosurevars(function), function.__code__
    used = [
        *code.co_consts,
        *(function.__defaults__ or ()),
        *outer.nonlocals.values(),
        *outer.globals.values(),
    ]
    numbers = [describe(x) for x in used if isinstance(x, _NUMBERS)]
    inner = [found for x in outer.nonlocals.values() if callable(x) for found in _closed_over(x)]
    return f"{function.__name__} ({_digest((code.co_names, numbers + inner), code.co_code)})"


def _closed_over(part: Any, depth: int = 12) -> list:
    """The names of the functions that are nested in an optax object, and their numbers."""
    if inspect.isfunction(part) and depth:
        inner = _closed_over(list(inspect.getclosurevars(part).nonlocals.values()), depth - 1)
        return [part.__qualname__, *inner]
    if isinstance(part, list | tuple | dict):
        values = part.values() if isinstance(part, dict) else part
        return [found for value in values for found in _closed_over(value, depth)]
    return [describe(part)] if isinstance(part, _NUMBERS) else []


def _digest(contents: Any, code: bytes = b"") -> str:
    return hashlib.sha256(code + repr(contents).encode()).hexdigest()[:6]


def versions() -> dict[str, str]:
    return {
        "otjax": __version__,
        "jax": jax.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
        "backend": jax.default_backend(),
    }

"""Settings and versions as plain data, so that a result says how it was made."""

import dataclasses
import functools
import hashlib
import inspect
import platform
from typing import Any

import jax
import numpy as np

from otjax.version import __version__


def describe(part: Any) -> Any:
    """A learner, or any part of one, as JSON-ready data."""
    if dataclasses.is_dataclass(part):
        fields = {
            f.name: describe(getattr(part, f.name)) for f in dataclasses.fields(part) if f.repr
        }
        return {"type": type(part).__name__, **fields}
    if isinstance(part, np.ndarray | np.generic | jax.Array):
        return plain(part)
    if isinstance(part, dict):
        return {str(name): describe(value) for name, value in part.items()}
    if isinstance(part, list | tuple):
        return [describe(value) for value in part]
    if part is None or isinstance(part, str | int | float):
        return part
    if isinstance(part, functools.partial):
        return {"function": describe(part.func), "arguments": describe([part.args, part.keywords])}
    return (
        _function(part)
        if inspect.isfunction(part)
        else getattr(part, "__name__", type(part).__name__)
    )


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
    numbers = [describe(x) for x in used if isinstance(x, int | float | np.ndarray | jax.Array)]
    digest = hashlib.sha256(code.co_code + repr((code.co_names, numbers)).encode())
    return f"{function.__name__} ({digest.hexdigest()[:6]})"


def plain(array: Any) -> Any:
    """Nested lists, with float32 0.2 as 0.2 and not as 0.20000000298."""
    return shortest(np.asarray(array)).tolist()


def shortest(array: np.ndarray) -> np.ndarray:
    """float32 values as the float64 values of their shortest decimal forms."""
    return array.astype(str).astype(np.float64) if array.dtype == np.float32 else array


def versions() -> dict[str, str]:
    return {
        "otjax": __version__,
        "jax": jax.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
        "backend": jax.default_backend(),
    }

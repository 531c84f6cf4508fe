"""Settings and versions as plain data, so that a result says how it was made."""

import dataclasses
import platform
from typing import Any

import jax
import numpy as np

from otjax.version import __version__


def describe(part: Any) -> Any:
    """A learner, or any part of one, as JSON-ready data."""
    if dataclasses.is_dataclass(part):
        fields = {f.name: describe(getattr(part, f.name)) for f in dataclasses.fields(part)}
        return {"type": type(part).__name__, **fields}
    if isinstance(part, np.ndarray | np.generic | jax.Array):
        return plain(part)
    if isinstance(part, dict):
        return {str(name): describe(value) for name, value in part.items()}
    if isinstance(part, list | tuple):
        return [describe(value) for value in part]
    if part is None or isinstance(part, str | int | float):
        return part
    return getattr(part, "__name__", type(part).__name__)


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

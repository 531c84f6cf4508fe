"""Arrays as the numbers that people read and JSON holds."""

from typing import Any

import numpy as np


def plain(array: Any) -> Any:
    """Nested lists, with float32 0.2 as 0.2 and not as 0.20000000298."""
    return shortest(np.asarray(array)).tolist()


def shortest(array: np.ndarray) -> np.ndarray:
    """float32 values as the float64 values of their shortest decimal forms."""
    return array.astype(str).astype(np.float64) if array.dtype == np.float32 else array


def number(value: float) -> str:
    """A count or a setting as it would be typed."""
    return f"{value + 0.0:.10g}"


def setting(value: Any) -> str:
    """A setting in a few characters, with stages as in 2/0.2/0.02."""
    if isinstance(value, list):
        return "/".join(map(setting, value))
    if isinstance(value, dict):
        return ",".join(f"{name}:{setting(part)}" for name, part in value.items())
    return number(value) if type(value) in (int, float) else str(value)

"""What otjax raises and warns when the fault lies in the user's data or settings."""

import difflib
import inspect
import itertools
import numbers
import traceback
import warnings
from collections.abc import Collection, Sequence
from typing import Any


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the place and the cause."""


class DataWarning(UserWarning):
    """Data that can be used, but probably not as the user expects."""


def warn(message: str) -> None:
    """Attributed to the nearest line of the user's own code."""
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    ours = len(list(itertools.takewhile(lambda name: name.startswith("otjax."), modules)))
    warnings.warn(message, DataWarning, stacklevel=ours + 1)


def at_line(source: str, line: int, cause: str) -> InputError:
    return InputError(f"{source}, line {line}: {cause}")


def listed(names: Sequence[str], most: int = 12) -> str:
    """Names for a message, cut short when there are many."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.12g} {noun if count == 1 else plural or noun + 's'}"


def unknown(kind: str, name: str, known: Collection[str]) -> InputError:
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"Did you mean '{close[0]}'? " if close and not close[0].isdigit() else ""
    return InputError(f"Unknown {kind} '{name}'. {hint}Choose from: {listed(list(known))}.")


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """`value` as an int, or an error that states the limits."""
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not least <= value <= most or value != int(value):
        raise InputError(
            f"{name} must be a whole number from {least} to {most:,}, not {value!s:.60}."
        )
    return int(value)


def checked_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**63 - 1)

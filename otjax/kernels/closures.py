"""The values that users' code reads from outside itself.

JAX traces a function once, and would go on using a global's old value after it has changed. Those
values are therefore part of what a compilation is looked up by.
"""

import dis
import functools
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import jax
import numpy as np

from otjax.memo import is_library


def outer_values(structure: Any, others: tuple) -> tuple:
    """For the users' functions and classes in a pytree's structure and its static leaves."""
    seen: set[int] = set()
    return tuple(_value(part, part.__module__, seen) for part in _users_parts(structure, others))


@functools.lru_cache(256)
def _users_parts(structure: Any, others: tuple) -> list:
    def within(part: Any) -> Iterator[Any]:
        if isinstance(part, jax.tree_util.PyTreeDef):
            yield from within([part.node_data(), part.children()])
        elif isinstance(part, list | tuple):
            yield from (found for member in part for found in within(member))
        elif isinstance(part, FunctionType | type):
            yield from [] if is_library(part) else [part]
        elif inner := getattr(part, "func", getattr(part, "fun", None)):
            yield from within(inner)

    return list(within([structure, others]))


def _value(part: Any, module: str, seen: set[int]) -> Any:
    """Code is followed only within its module."""
    if isinstance(part, int | float | str | np.generic):
        return repr(part)
    if isinstance(part, np.ndarray):
        return hash(part.tobytes())
    if isinstance(part, jax.Array):
        return None if isinstance(part, jax.core.Tracer) else _Same(part)
    if isinstance(part, tuple):
        return tuple(_value(member, module, seen) for member in part)
    if isinstance(part, list | dict | SimpleNamespace):
        # Whole numbers in these are usually counters, which tracing itself changes.
        members = part if isinstance(part, list) else getattr(part, "__dict__", part).values()
        return tuple(repr(member) for member in members if isinstance(member, float))
    if not isinstance(part := getattr(part, "fget", part), FunctionType | type):
        return None
    if part.__module__ != module or id(part) in seen:
        return None
    seen.add(id(part))
    if isinstance(part, type):
        return _value((*vars(part).values(), *part.__bases__), module, seen)
    scope = {}
    for name, cell in zip(part.__code__.co_freevars, part.__closure__ or (), strict=True):
        # A cell is empty until its name is assigned.
        with suppress(ValueError):
            scope[name] = cell.cell_contents
    names = _read_only(part.__code__)
    read = (scope[name] if name in scope else part.__globals__.get(name) for name in names)
    return part.__code__, _value(tuple(read), module, seen)


@functools.lru_cache(1024)
def _read_only(code: CodeType) -> tuple[str, ...]:
    """The outer names that some code reads, and does not assign."""
    steps = list(dis.get_instructions(code))
    read, assigned = (
        {step.argval for step in steps if step.opname in (f"{verb}_GLOBAL", f"{verb}_DEREF")}
        for verb in ("LOAD", "STORE")
    )
    inner = (_read_only(nested) for nested in code.co_consts if isinstance(nested, CodeType))
    return tuple(sorted(read.union(*inner) - assigned))


class _Same:
    """Compares an immutable array by identity, and keeps it so that no other takes its place."""

    def __init__(self, array: jax.Array) -> None:
        self.array = array

    def __hash__(self) -> int:
        return id(self.array)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self.array is other.array

"""What grammars and learners share as pytrees."""

import copy
from typing import Any, TypeVar

import jax
from jax.tree_util import Partial

T = TypeVar("T")


def replaced(part: T, **changes: Any) -> T:
    """A copy with other fields. Unlike `dataclasses.replace`, it runs no constructor."""
    changed = copy.copy(part)
    vars(changed).update(changes)
    return changed


def as_pytree(part: Any) -> Any:
    """A plain function as a pytree without leaves, which passes through `jit` and `vmap`."""
    is_function = callable(part) and not isinstance(part, type)
    return Partial(part) if is_function and jax.tree_util.all_leaves([part]) else part

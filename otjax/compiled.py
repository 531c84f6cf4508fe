"""How otjax compiles its kernels."""

import functools
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax

_CPU_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    # Both passes defeat `lanes.once`, and work is then repeated for each constraint.
    "xla_disable_hlo_passes": "cse_barrier_expander,small-while-loop-hoisting",
}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jax.jit` in which arrays and floats are traced, and all other leaves are static."""

    def rebuilt(numbers: list, others: tuple, structure: Any) -> Any:
        leaves = [other if n is None else n for n, other in zip(numbers, others, strict=True)]
        return function(*jax.tree.unflatten(structure, leaves))

    rebuilt.__name__ = function.__name__

    @functools.cache
    def jitted(backend: str) -> Callable[..., Any]:
        options = _CPU_OPTIONS if backend == "cpu" else None
        return jax.jit(rebuilt, static_argnums=(1, 2), compiler_options=options)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        leaves, structure = jax.tree.flatten(arguments)
        numbers = [x if eqx.is_array(x) or isinstance(x, float) else None for x in leaves]
        others = tuple(x if n is None else None for x, n in zip(leaves, numbers, strict=True))
        return jitted(jax.default_backend())(numbers, others, structure)

    return call

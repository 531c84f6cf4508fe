"""How otjax compiles its kernels."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax


def _cpu_options(one_thread: bool) -> dict[str, Any]:
    # Both passes defeat `lanes.once`, and work is then repeated for each constraint.
    passes = ["cse_barrier_expander", "small-while-loop-hoisting"]
    passes += ["cpu-parallel-task-assigner"] * one_thread
    return {"xla_cpu_prefer_vector_width": 512, "xla_disable_hlo_passes": ",".join(passes)}


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


class compiled:
    """`jax.jit` in which arrays and floats are traced, and all other leaves are static.

    The function computes in float32, or with `x64` in float64, whatever JAX's own setting is.
    `one_thread` keeps XLA from splitting single operations, where the caller fills the cores.
    """

    def __init__(
        self, function: Callable[..., Any], x64: bool = False, one_thread: bool = False
    ) -> None:
        def rebuilt(numbers: list, others: tuple, structure: Any) -> Any:
            leaves = [other if n is None else n for n, other in zip(numbers, others, strict=True)]
            return function(*jax.tree.unflatten(structure, leaves))

        def jitted(cpu: bool) -> Any:
            options = _cpu_options(one_thread) if cpu else None
            return jax.jit(rebuilt, static_argnums=(1, 2), compiler_options=options)

        self.__name__ = rebuilt.__name__ = function.__name__
        self._jitted = {cpu: jitted(cpu) for cpu in (False, True)}
        self._x64 = x64

    def __call__(self, *arguments: Any) -> Any:
        with jax.enable_x64(self._x64):
            return self._jitted[on_cpu()](*_split(arguments))

    def lower(self, *arguments: Any, platform: str | None = None) -> Any:
        """A call in JAX's lowered form, for this platform or another."""
        with jax.enable_x64(self._x64):
            return (
                self._jitted[on_cpu()]
                .trace(*_split(arguments))
                .lower(lowering_platforms=platform and (platform,))
            )


def _split(arguments: tuple) -> tuple[list, tuple, Any]:
    leaves, structure = jax.tree.flatten(arguments)
    numbers = [x if eqx.is_array(x) or isinstance(x, float) else None for x in leaves]
    others = tuple(x if n is None else None for x, n in zip(leaves, numbers, strict=True))
    return numbers, others, structure

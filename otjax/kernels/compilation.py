"""How otjax compiles."""

import functools
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax

from otjax.kernels.seam import on_cpu


def _cpu_options(one_thread: bool) -> dict[str, Any]:
    # Both passes defeat `once`, and work is then repeated for each constraint.
    passes = ["cse_barrier_expander", "small-while-loop-hoisting"]
    passes += ["cpu-parallel-task-assigner"] * one_thread
    return {"xla_cpu_prefer_vector_width": 512, "xla_disable_hlo_passes": ",".join(passes)}


def _of_split_arguments(function: Callable[..., Any], options: dict[str, Any] | None) -> Any:
    def rebuilt(numbers: list, others: tuple, structure: Any) -> Any:
        leaves = [other if n is None else n for n, other in zip(numbers, others, strict=True)]
        return function(*jax.tree.unflatten(structure, leaves))

    rebuilt.__name__ = function.__name__
    return jax.jit(rebuilt, static_argnums=(1, 2), compiler_options=options)


def _split(arguments: tuple) -> tuple[list, tuple, Any]:
    leaves, structure = jax.tree.flatten(arguments)
    traced = (float, jax.ShapeDtypeStruct)
    numbers = [x if eqx.is_array(x) or isinstance(x, traced) else None for x in leaves]
    others = tuple(x if n is None else None for x, n in zip(leaves, numbers, strict=True))
    return numbers, others, structure


class compiled:
    """`jax.jit` in which arrays and floats are traced, and all other leaves are static.

    The function computes in float32, or with `x64` in float64, whatever JAX's own setting is.
    `one_thread` keeps XLA from splitting single operations, where the caller fills the cores.
    """

    def __init__(
        self, function: Callable[..., Any], x64: bool = False, one_thread: bool = False
    ) -> None:
        self.__name__, self._x64 = function.__name__, x64
        self._jitted = {
            True: _of_split_arguments(function, _cpu_options(one_thread)),
            False: _of_split_arguments(function, None),
        }

    def __call__(self, *arguments: Any) -> Any:
        with jax.enable_x64(self._x64):
            return self._jitted[on_cpu()](*_split(arguments))

    def lower(self, *arguments: Any, platform: str | None = None) -> Any:
        """A call in JAX's lowered form, for this platform or another."""
        with jax.enable_x64(self._x64):
            traced = self._jitted[on_cpu()].trace(*_split(arguments))
            return traced.lower(lowering_platforms=platform and (platform,))


class traced_once:
    """A part of compiled functions, which they share one trace of."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._jitted = _of_split_arguments(function, None)

    def __call__(self, *arguments: Any) -> Any:
        return self._jitted(*_split(arguments))

    def trace(self, *arguments: Any) -> Any:
        """A call as JAX traces it. Shapes may stand for the arrays."""
        with jax.enable_x64(False):
            return self._jitted.trace(*_split(arguments))


def jit(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`jax.jit`, with the compiler settings under which otjax's kernels are fastest on a CPU.

    Args:
        function: A function that is called from Python, and not from inside another `jit`.
        options: Those of `jax.jit`.

    Returns:
        The compiled function, whose results are those under `jax.jit`.
    """

    @functools.cache
    def version(cpu: bool) -> Any:
        return jax.jit(function, compiler_options=_cpu_options(True) if cpu else None, **options)

    return functools.wraps(function)(lambda *given, **named: version(on_cpu())(*given, **named))

"""Minimising above lower bounds with optax, in a loop that can be vmapped."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

_MEMORY = 20


class Point(NamedTuple):
    """Parameters, with the objective's value, its gradient and its other result there."""

    at: Array
    value: Array
    gradient: Array
    extra: Any = None


class Limits(NamedTuple):
    """A search ends at `steps` evaluations, or with no slope above `tolerance`.

    Values within `slack` of each other are equal but for rounding. No move exceeds `reach`.
    """

    lower: Any
    steps: Any
    tolerance: Any
    slack: Any
    reach: Any


class _Search(NamedTuple):
    base: Point
    direction: Array
    step: Array
    memory: Any


def bounded_lbfgs(limits: Limits) -> optax.GradientTransformationExtraArgs:
    """optax's L-BFGS directions, projected onto the bounds (Bertsekas 1982).

    Each update either accepts the point that it is shown or backtracks from it. With no inner line
    search, the objective is compiled once, and vmapped fits do not wait for each other's searches.
    """
    lbfgs = optax.scale_by_lbfgs(_MEMORY)

    def init(at: Any) -> _Search:
        zeros = jnp.zeros_like(at)
        return _Search(Point(at, zeros[0] + jnp.inf, zeros), zeros, zeros[0], lbfgs.init(at))

    def onwards(search: _Search, here: Point) -> _Search:
        held = (here.at - limits.lower < 1e-6) & (here.gradient > 0)
        slope, before = (jnp.where(held, 0, point.gradient) for point in (here, search.base))
        moved = here.at - search.base.at
        # A pair without positive curvature would spoil the memory, so it is blanked.
        turn = slope - before
        curved = moved @ turn > 1e-12 * jnp.linalg.norm(moved) * jnp.linalg.norm(turn)
        memory = search.memory._replace(
            params=jnp.where(curved, search.base.at, here.at),
            updates=jnp.where(curved, before, slope),
        )
        ascent, memory = lbfgs.update(slope, memory, here.at)
        direction = jnp.where(held, 0, -ascent)
        length = jnp.abs(direction).max() + 1e-300
        wanted = jnp.where(curved | ~moved.any(), length, 3 * jnp.abs(moved).max())
        direction = jnp.where(held, -1e-6, direction / length * jnp.minimum(wanted, limits.reach))
        return _Search(here, direction, jnp.ones_like(search.step), memory)

    def update(
        gradient: Any, search: Any, params: Any = None, *, value: Any = None, **_: Any
    ) -> tuple[Array, _Search]:
        base = search.base
        promised = jnp.minimum(base.gradient @ (params - base.at), 0)
        accepted = value <= base.value + 1e-4 * promised + limits.slack
        options = (
            onwards(search, Point(params, value, gradient)),
            search._replace(step=search.step / 4),
        )
        search = jax.tree.map(lambda a, b: jnp.where(accepted, a, b), *options)
        return search.base.at + search.step * search.direction - params, search

    return optax.GradientTransformationExtraArgs(init, update)


def minimise(
    objective: Callable[[Array], tuple[Array, Any]],
    start: Array,
    limits: Limits,
    optimiser: Any = None,
) -> tuple[Point, Array, Array]:
    """The best point found, the number of evaluations, and whether the slope there is nil."""
    optimiser = optax.with_extra_args_support(optimiser or bounded_lbfgs(limits))
    evaluate = jax.jit(jax.value_and_grad(objective, has_aux=True))

    def level(point: Point) -> Array:
        slope = jnp.where(point.at <= limits.lower, jnp.minimum(point.gradient, 0), point.gradient)
        return (jnp.abs(slope) <= limits.tolerance).all() & jnp.isfinite(point.value)

    def step(loop: tuple) -> tuple:
        at, state, best, least, count = loop
        (value, extra), gradient = evaluate(at)
        better = value <= least + limits.slack
        best = jax.tree.map(
            lambda a, b: jnp.where(better, a, b), Point(at, value, gradient, extra), best
        )
        updates, state = optimiser.update(
            gradient, state, at, value=value, grad=gradient, value_fn=lambda at: objective(at)[0]
        )
        return (
            jnp.maximum(at + updates, limits.lower),
            state,
            best,
            jnp.fmin(least, value),
            count + 1,
        )

    (value, extra), gradient = jax.tree.map(
        lambda s: jnp.full(s.shape, jnp.inf, s.dtype), jax.eval_shape(evaluate, start)
    )
    loop = (start, optimiser.init(start), Point(start, value, gradient, extra), value, jnp.int32(0))
    *_, best, _, count = lax.while_loop(
        lambda loop: (loop[4] < limits.steps) & ~level(loop[2]), step, loop
    )
    return best, count, level(best)

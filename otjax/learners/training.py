"""One run of a learner, as a pure function."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from otjax import random
from otjax.errors import InputError
from otjax.grammars import Grammar
from otjax.kernels.compilation import traced_once
from otjax.kernels.streams import stream
from otjax.learners.base import Clock, Info, Learner
from otjax.tableaux.corpus import Corpus

# Steps of a run's random sequence that learning never reaches.
INIT_STEP, TEST_STEP = 2**31 - 1, 2**31 - 2


class Trained(NamedTuple):
    """What `train` returns.

    Attributes:
        grammar: The final grammar.
        state: The learner's final state.
        counts: The sums of the numbers that its steps reported.
    """

    grammar: Grammar
    state: Any
    counts: dict[str, Array]


def train(
    learner: Learner, corpus: Corpus, key: Array, steps: int, start: Grammar | None = None
) -> Trained:
    """One run of a learner. It is pure, and works under `jit`, `vmap`, `scan` and `grad`.

    Args:
        learner: Used as it is. `learner.configured(data)` adds the data's protocol.
        corpus: From `Data.pack`.
        key: Any JAX key. That from `Runs.key` repeats a run of `learn`.
        steps: How many. Under `grad` it must be a Python int.
        start: A grammar to start from. By default the learner starts as its `init` says.

    Returns:
        The grammar, the state and the counts.
    """
    key = random.fast(key)
    state = jax.tree.map(_as_array, first_state(learner, corpus, key, start))

    def step(number: Array, carry: tuple) -> tuple:
        state, counts = counted_step(learner, carry[0], corpus, key, Clock(number, steps))
        return state, jax.tree.map(jnp.add, carry[1], counts)

    shapes = jax.eval_shape(lambda: counted_step(learner, state, corpus, key, Clock(0, steps)))[1]
    counts = jax.tree.map(jnp.zeros_like, shapes)
    state, counts = lax.fori_loop(0, steps, step, (state, counts))
    return Trained(learner.grammar(state, Clock(jnp.maximum(steps - 1, 0), steps)), state, counts)


def _as_array(leaf: Any) -> Array:
    return jnp.asarray(leaf, jnp.result_type(leaf))


def first_state(learner: Learner, corpus: Corpus, key: Array, start: Grammar | None) -> Any:
    key = jax.random.fold_in(key, INIT_STEP)
    return learner.init(corpus, key) if start is None else learner.init_from(start, corpus, key)


@traced_once
def full_step(
    learner: Learner, state: Any, corpus: Corpus, key: Array, clock: Clock
) -> tuple[Any, Info]:
    """A step, given the key of the whole run."""
    key = stream(key).child(clock.step).key()
    result = learner.step(state, corpus, key, clock)
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise InputError(
            f"{learner.label}'s `step` must return the state and a dict, such as {{}}."
        )
    before, after = (
        (jax.tree.structure(tree), [jnp.shape(leaf) for leaf in jax.tree.leaves(tree)])
        for tree in (state, result[0])
    )
    if before != after:
        raise InputError(
            f"{learner.label}'s `step` must return a state like the one it is given, {before}, and "
            f"not {after}."
        )
    return jax.tree.map(_in_precision_of, state, result[0]), result[1]


def _in_precision_of(old: Array, new: Any) -> Any:
    """Where JAX is set to float64, a step may well widen a float32 state."""
    return jnp.asarray(new, old.dtype) if jnp.issubdtype(old.dtype, jnp.floating) else new


def counted_step(
    learner: Learner, state: Any, corpus: Corpus, key: Array, clock: Clock
) -> tuple[Any, dict[str, Array]]:
    """A step, and just those of its reports that can be added up."""
    clock = Clock(*(jnp.asarray(number, jnp.int32) for number in clock))
    state, info = full_step(learner, state, corpus, key, clock)
    numbers = {name: x for name, x in info.items() if isinstance(x, Array) and not x.ndim}
    return state, {
        name: x.astype(jnp.float32 if jnp.issubdtype(x.dtype, jnp.floating) else jnp.int32)
        for name, x in numbers.items()
    }

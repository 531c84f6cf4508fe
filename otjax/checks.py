"""Checks for your own parts, built on chex. Each raises an AssertionError that names the fault."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import chex
import jax
import jax.numpy as jnp
import numpy as np

from otjax import likelihood, random
from otjax.data.data import Data
from otjax.errors import InputError
from otjax.grammars import Grammar
from otjax.grammars.base import require_grammar
from otjax.kernels.compilation import jit
from otjax.learners import Clock, ErrorDriven, Learner
from otjax.likelihood.estimates import exact_forms
from otjax.parts import without_keys

__all__ = ["check_grammar", "check_learner", "check_parser", "check_rule"]

_RUNS = 3
# A sampled probability may be this many standard errors from the exact one.
_ERRORS = 5


def check_learner(learner: Learner, data: Data, steps: int = 20) -> None:
    """Check that steps keep the state's shapes, are pure, and are the same batched and alone.

    Args:
        learner: Any learner. Its schedules, order and optimiser are checked with it.
        data: A small data set that it can learn from.
        steps: How many to take.

    Raises:
        AssertionError: If a check fails.
    """
    learner = learner.configured(data)
    corpus = learner.pack(data)

    def run(key: jax.Array) -> Any:
        def step(state: Any, number: jax.Array) -> tuple[Any, None]:
            after, info = learner.step(
                state, corpus, jax.random.fold_in(key, number + 1), Clock(number, steps)
            )
            with _fault("A step must return a state with the shapes and types of the one before"):
                chex.assert_trees_all_equal_shapes_and_dtypes(
                    state, jax.tree.map(jnp.asarray, after)
                )
            assert isinstance(info, dict), "A step must return a dict beside its state."
            return after, None

        first = jax.tree.map(jnp.asarray, learner.init(corpus, jax.random.fold_in(key, 0)))
        state = jax.lax.scan(step, first, jnp.arange(steps))[0]
        require_grammar(grammar := learner.grammar(state, Clock(steps - 1, steps)))
        with _fault("The grammar must have one position for each constraint"):
            chex.assert_shape(grammar.positions(), (corpus.n_constraints,))
        return state, grammar.positions()

    positions = _check_function(run, learner.label)[1]
    with _fault("The values must stay finite"):
        chex.assert_tree_all_finite(positions)


def check_rule(rule: Callable[..., jax.Array], data: Data, model: Any = "stochastic-ot") -> None:
    """Check an update rule, as `check_learner` does within an error-driven learner.

    Args:
        rule: The rule.
        data: A small data set.
        model: One that it is meant for.

    Raises:
        AssertionError: If a check fails.
    """
    check_learner(ErrorDriven(rule, model), data)


def check_parser(parser: Callable[..., Any], data: Data, model: Any = "stochastic-ot") -> None:
    """Check a parser likewise, and that any candidate that it gives has the observed form.

    Args:
        parser: The parser.
        data: A small data set with hidden structure.
        model: One that it is meant for.

    Raises:
        AssertionError: If a check fails.
    """
    if not data.tableaux.hidden:
        raise InputError(f"{data.name} has no hidden structure, so no parser would be called.")
    learner = ErrorDriven(model=model, parser=parser)
    check_learner(learner, data)
    learner, corpus = learner.configured(data), learner.pack(data)

    def strays(key: jax.Array) -> Any:
        trial = learner.step(learner.init(corpus, key), corpus, key, Clock(0, 1))[1]["trial"]
        is_number = not trial.winner.ndim
        return is_number and trial.update & (corpus.overt(trial.winner) != trial.form)

    found = jit(jax.vmap(strays))(jax.random.split(random.key(0), 256))
    assert not np.any(found), "The parser gave a candidate that lacks the observed overt form."


def check_grammar(grammar: Grammar, data: Data, samples: int = 20_000) -> None:
    """Check a grammar's draws and choices, and its exact probabilities against sampled ones.

    Args:
        grammar: One with values that leave several candidates likely.
        data: A small data set.
        samples: Evaluations of each input. A probability may be five standard errors off.

    Raises:
        AssertionError: If a check fails.
    """
    grammar = jax.tree.map(_on_device, grammar.suited_to(data))
    corpus = data.pack()
    inputs = jnp.arange(min(corpus.n_inputs, 16))

    def evaluate(key: jax.Array) -> Any:
        with _fault("A draw must have one number for each constraint"):
            chex.assert_shape(draw := grammar.draw(key), (corpus.n_constraints,))
        outputs = jax.vmap(lambda input: grammar.sample(corpus, input, key))(inputs)
        with _fault("A choice must be the number of one candidate"):
            chex.assert_shape(outputs, inputs.shape)
            chex.assert_type(outputs, int)
        return draw, outputs

    chosen = corpus.candidate_input[_check_function(evaluate, grammar.model)[1]]
    with _fault("A choice must be among the candidates that are offered"):
        chex.assert_trees_all_equal(chosen, jnp.broadcast_to(inputs, chosen.shape))
    if (exact := exact_forms(grammar, corpus)).any():
        stated = np.exp(jit(lambda: likelihood.log_forms(grammar, corpus))())[exact]
        found = jit(lambda: likelihood.sampled(grammar, corpus, random.key(0), samples))()[exact]
        error = np.sqrt(np.abs(stated * (1 - stated)) / samples) + 1 / samples
        with _fault(f"{grammar.model}'s exact probabilities must be those of its samples"):
            chex.assert_trees_all_close((stated - found) / error, 0 * error, atol=_ERRORS)


def _on_device(leaf: Any) -> Any:
    return jnp.asarray(leaf) if isinstance(leaf, np.ndarray) else leaf


def _check_function(given: Callable[[jax.Array], Any], name: str) -> Any:
    """Its results for a few keys, which must be the same each time, batched and alone."""
    keys = jax.random.split(random.key(0), _RUNS)

    def function(key: jax.Array) -> Any:
        return without_keys(given(key))

    def alone() -> Any:
        traced_anew = jit(lambda key: function(key))
        return jax.tree.map(lambda *leaves: np.stack(leaves), *map(traced_anew, keys))

    first = alone()
    with _fault(f"{name} must be pure, with all its randomness from its key"):
        assert not jax.make_jaxpr(function)(keys[0]).effects, "It has side effects."
        chex.assert_trees_all_equal(first, alone())
    with _fault(f"{name} must give the same result batched and alone"):
        chex.assert_trees_all_close(first, jit(jax.vmap(function))(keys), rtol=1e-3, atol=1e-4)
    return first


@contextmanager
def _fault(rule: str) -> Iterator[None]:
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"{rule}. {error}") from None

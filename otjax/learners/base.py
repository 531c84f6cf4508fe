"""What the runner needs from a learner."""

import dataclasses
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from otjax.data.data import Data
from otjax.errors import InputError
from otjax.grammars import Grammar
from otjax.parts import replaced
from otjax.tableaux.corpus import Corpus

Info = dict[str, Any]


class Clock(NamedTuple):
    """Where a run stands.

    Attributes:
        step: The number of this step, from 0.
        steps: The number of steps in the whole run.
    """

    step: Any
    steps: Any


class Learner(eqx.Module):
    """A pytree with a pure `init` and `step`, written for one run. The runner batches it.

    Any field that holds a number can be set by an option of `learn`, or swept.

    Attributes:
        name: Its label in results. By default, the name of the class.
        defaults: Values for the fields that may be left at None. Such a field is filled from the
            options given to `learn`, from the data's protocol, or from here, in that order.
        default_steps: The steps of a run, unless the user or the protocol says otherwise.
        default_runs: Likewise, the runs on a single language.
        check_every: The steps before the first check for `stop_when_learned`.
        learns_lexicon: Whether it takes data that leave the underlying forms open.
    """

    name: str = eqx.field(static=True, kw_only=True, default="")

    defaults: ClassVar[Mapping[str, Any]] = {}
    default_steps: ClassVar[int] = 100_000
    default_runs: ClassVar[int] = 100
    check_every: ClassVar[int] = 1000
    learns_lexicon: ClassVar[bool] = False

    @abstractmethod
    def init(self, corpus: Corpus, key: Array) -> Any:
        """The state before learning: any pytree of arrays."""

    @abstractmethod
    def step(self, state: Any, corpus: Corpus, key: Array, clock: Clock) -> tuple[Any, Info]:
        """The next state, and a dict about the step. The runner adds up its single numbers."""

    def grammar(self, state: Any, clock: Clock) -> Grammar:
        """The grammar by which a state is judged. By default the state is that grammar."""
        return state

    def init_from(self, grammar: Grammar, corpus: Corpus, key: Array) -> Any:
        """The state that starts from a grammar, for `start=`. By default it is that grammar."""
        usual = self.init(corpus, key)
        if getattr(usual, "remainder", None) is None and hasattr(grammar, "remainder"):
            grammar = replaced(grammar, remainder=None)
        if len({jax.tree.structure(usual), jax.tree.structure(grammar)}) > 1:
            raise InputError(
                f"{self.label} cannot start from a {grammar.model} grammar, which is not what its "
                "`init` returns. Define its `init_from`."
            )
        return jax.tree.map(lambda a, b: jnp.asarray(b, jnp.result_type(a)), usual, grammar)

    def records(self, state: Any) -> dict[str, Any]:
        """Arrays for the result to keep, from the final states of all runs, stacked."""
        return {}

    def setting(self, name: str) -> Any:
        """A field's value, or if that is None its default."""
        return self.defaults[name] if (value := getattr(self, name)) is None else value

    def protocol(self, data: Data) -> Mapping[str, Any]:
        """The part of the data's protocol that is meant for this learner."""
        return {}

    def configured(self, data: Data, options: Mapping[str, Any] | None = None) -> Self:
        """This learner as `learn` runs it: with the data's protocol, and with names as numbers."""
        chosen = {**self.defaults, **self.protocol(data), **(options or {})}
        unset = {name: chosen[name] for name in self.defaults if getattr(self, name) is None}
        return dataclasses.replace(self, **unset) if unset else self

    def uses(self, option: str) -> bool:
        """Whether one of the `defaults` means anything to this configured learner."""
        return option in self.defaults

    @property
    def label(self) -> str:
        return self.name or type(self).__name__

    @property
    def ranked(self) -> bool:
        """Whether the grammars rank their constraints, and do not weight them."""
        return True

    def pack(self, data: Data) -> Corpus:
        """The corpus that `step` is given. By default it has every table."""
        return data.pack()

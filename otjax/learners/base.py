"""What the runner needs from a learner."""

import dataclasses
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Self

import equinox as eqx
from jax import Array
from jax.typing import ArrayLike

from otjax.grammars import Grammar
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import Data

Counts = dict[str, ArrayLike]


class Clock(NamedTuple):
    """The number of this step, from 0, and the number of steps in the whole run."""

    step: Any
    steps: Any


class Learner(eqx.Module):
    """A pytree with a pure `init` and `step`, written for one run. The runner batches it.

    A field listed in `defaults` may be left at None. It is then taken from the options given to
    `learn`, from the data's protocol, or from `defaults`, in that order.

    `batching` says how runs share a CPU core: by `"vmap"`; one after another in a `"loop"`, when
    a single step already fills the vector units; or by `"broadcast"`, when `step` also accepts a
    trailing axis of runs on its state and key.
    """

    name: str = eqx.field(static=True, kw_only=True, default="")

    defaults: ClassVar[Mapping[str, Any]] = {}
    default_steps: ClassVar[int] = 100_000
    check_every: ClassVar[int] = 1000
    learns_lexicon: ClassVar[bool] = False
    batching: ClassVar[Literal["vmap", "loop", "broadcast"]] = "vmap"

    @abstractmethod
    def init(self, corpus: Corpus, key: Array) -> Any:
        """The state before learning: any pytree of arrays."""

    @abstractmethod
    def step(self, state: Any, corpus: Corpus, key: Array, clock: Clock) -> tuple[Any, Counts]:
        """The next state, and whole numbers that the runner adds up, such as errors made."""

    def grammar(self, state: Any, clock: Clock) -> Grammar:
        """The grammar by which a state is judged."""
        return state

    def records(self, state: Any) -> dict[str, Any]:
        """Arrays for the result to keep, from the final states of all runs, stacked."""
        return {}

    def protocol(self, data: Data) -> Mapping[str, Any]:
        """The part of the data's protocol that is meant for this learner."""
        return {}

    def configured(self, data: Data, options: Mapping[str, Any]) -> Self:
        """This learner with every setting filled in and checked."""
        chosen = {**self.defaults, **self.protocol(data), **options}
        unset = {name: chosen[name] for name in self.defaults if getattr(self, name) is None}
        return dataclasses.replace(self, **unset) if unset else self

    def uses(self, option: str) -> bool:
        """Whether an option given to `learn` means anything to this configured learner."""
        return option in self.defaults

    @property
    def label(self) -> str:
        return self.name or type(self).__name__

    @property
    def ranked(self) -> bool:
        """Whether the grammars rank their constraints, and do not weight them."""
        return True

    def pack(self, data: Data) -> Corpus:
        return data.pack()

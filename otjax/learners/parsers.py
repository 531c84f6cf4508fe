"""How an error-driven learner assigns hidden structure to an overt form."""

import dataclasses
from abc import abstractmethod
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from otjax.errors import whole_number
from otjax.grammars import MaxEnt, ValuedGrammar
from otjax.lanes import once
from otjax.queues import Pick, first_success
from otjax.streams import Stream
from otjax.tableaux.corpus import Corpus

MAX_TRIES = 1_000_000_000


class Attempt(NamedTuple):
    """The observed overt `form`, and the candidate that the learner `produced` under `draw`."""

    form: Array
    draw: Array
    produced: Array


class Parse(NamedTuple):
    """The intended winner, whether to update towards it, and whether parsing was given up."""

    candidate: Array
    update: Array
    skipped: Array | bool = False


class Parser(eqx.Module):
    """A parser is called with lanes of runs; see `otjax.lanes`."""

    @abstractmethod
    def __call__(
        self, grammar: ValuedGrammar, corpus: Corpus, attempt: Attempt, random: Stream
    ) -> Parse: ...


class RIP(Parser):
    """Robust Interpretive Parsing (Tesar and Smolensky 2000; Boersma 2003).

    The best parse under the draw that was used for production.
    """

    def __call__(
        self, grammar: ValuedGrammar, corpus: Corpus, attempt: Attempt, random: Stream
    ) -> Parse:
        # `random` is production's stream, so ties fall the same way in both.
        parse = grammar.best(attempt.draw, corpus.parsing, attempt.form, random)
        return Parse(parse, parse != attempt.produced)


class RRIP(Parser):
    """Resampling RIP (Jarosz 2013): the best parse under a fresh draw."""

    def __call__(
        self, grammar: ValuedGrammar, corpus: Corpus, attempt: Attempt, random: Stream
    ) -> Parse:
        draw = grammar.draw(random.child(2))
        parse = grammar.best(draw, corpus.parsing, attempt.form, random.child(3))
        return Parse(parse, _wrong(corpus, attempt))


def _checked_tries(tries: int) -> int:
    return whole_number("tries", tries, 1, MAX_TRIES)


class EIP(Parser):
    """Expected Interpretive Parsing (Jarosz 2013): a parse sampled given the overt form.

    The grammar is redrawn until it produces the overt form. After `tries` failures the datum is
    skipped. MaxEnt needs no redraws: choosing among the parses already samples the conditional.
    """

    tries: int = eqx.field(static=True, default=1000, converter=_checked_tries)

    def __call__(
        self, grammar: ValuedGrammar, corpus: Corpus, attempt: Attempt, random: Stream
    ) -> Parse:
        wrong, source = _wrong(corpus, attempt), random.child(2)
        if isinstance(grammar, MaxEnt):
            return Parse(grammar.choose(attempt.draw, corpus.parsing, attempt.form, source), wrong)
        input = once(corpus.input(attempt.form))

        def redraw(pick: Pick, number: Array) -> Array:
            noise = pick(grammar.noise) if jnp.ndim(grammar.noise) else grammar.noise
            own = jax.tree.map(
                lambda by_constraint: pick(by_constraint, 1)[:, None],
                dataclasses.replace(grammar, noise=None),  # type: ignore[arg-type]
            )
            own = dataclasses.replace(own, noise=noise)
            output = own.sample(corpus, pick(input), Stream(*map(pick, source)).child(number))
            return jnp.where(corpus.overt(output) == pick(attempt.form), output, -1)

        parse = first_success(redraw, wrong, self.tries)
        return Parse(jnp.maximum(parse, 0), parse >= 0, wrong & (parse < 0))


def _wrong(corpus: Corpus, attempt: Attempt) -> Array:
    return corpus.overt(attempt.produced) != attempt.form


PARSERS: dict[str, Parser] = {"rip": RIP(), "rrip": RRIP(), "eip": EIP()}

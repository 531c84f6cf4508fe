"""Error-driven learning: a model, an update rule, a parser and two schedules."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.compensated import Compensated
from otjax.errors import InputError, unknown
from otjax.grammars import MODELS, MaxEnt, NoisyHG, StochasticOT, ValuedGrammar
from otjax.lanes import leading, once
from otjax.learners.base import Clock, Counts, Learner
from otjax.learners.parsers import PARSERS, Attempt, Parse
from otjax.learners.rules import GLA, Reranking, Rule, perceptron
from otjax.learners.schedules import checked_schedule, current
from otjax.options import require
from otjax.streams import stream
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import MODEL_SETTINGS, Data

# What each model starts from, and how far apart it keeps an a priori ranking.
_INITIAL = {"stochastic-ot": 100.0, "noisy-hg": 10.0, "maxent": 0.0}
_GAP = {"stochastic-ot": 20.0, "noisy-hg": 0.0, "maxent": 0.0}
# The default plasticities suit differences of up to this many violations.
_USUAL_DIFFERENCE = 3
# One error with more than this many would throw a weight too far to come back.
_OUTLIER = 16
# So few whole steps of so few bits add up exactly, and values that should be equal stay equal.
_CARRY_EVERY, _STEP_BITS = 64, 17


class Trial(NamedTuple):
    """One datum's outcome: what the learner produced, and what it took the datum to be."""

    attempt: Attempt
    parse: Parse

    def counts(self) -> Counts:
        skipped = {} if self.parse.skipped is False else {"skipped": self.parse.skipped}
        return {"updates": self.parse.update, **skipped}


class ErrorDriven(Learner):
    """Draw a datum, produce an output, and on an error apply `rule` (Magri and Storme, Table 1).

    `plasticity` and `noise` are each a number, a list with one number for each of several equal
    stages, or a function of the step. `initial` and `relative_plasticity` are each a number, a list
    or a dict by constraint. After every update, each constraint is pushed `gap` below any that
    dominates it a priori. Weights are kept at or above 0 unless `nonnegative` is False; `clipped`
    is that of `NoisyHG`.

    The GLA for a weighted model is the perceptron rule. The other re-ranking rules need rankings.
    With the default plasticity, its steps are scaled to the size of each constraint's violations.

    The state is the values less `origin`, each held as two floats so that no update is lost.
    """

    rule: Rule = GLA
    model: str | None = eqx.field(static=True, default=None)
    parser: Any = None
    plasticity: Any = None
    noise: Any = None
    initial: Any = None
    relative_plasticity: Any = None
    gap: Any = None
    nonnegative: bool | None = eqx.field(static=True, default=None)
    clipped: bool | None = eqx.field(static=True, default=None)
    start: Any = eqx.field(default=None, kw_only=True, repr=False)
    origin: Any = eqx.field(default=None, kw_only=True, repr=False)

    batching = "broadcast"
    defaults = {
        "model": "stochastic-ot",
        "parser": "rip",
        "plasticity": (2, 0.2, 0.02, 0.002),
        "noise": 2,
        "initial": None,
        "relative_plasticity": None,
        "gap": None,
        "nonnegative": True,
        "clipped": False,
    }

    def protocol(self, data: Data) -> Mapping[str, Any]:
        return {name: own for name, own in data.protocol.items() if name not in MODEL_SETTINGS}

    def uses(self, option: str) -> bool:
        idle = {"stochastic-ot": ("nonnegative", "clipped"), "maxent": ("noise", "clipped")}
        return super().uses(option) and option not in idle.get(str(self.model), ())

    def configured(self, data: Data, options: Mapping[str, Any]) -> Self:
        asked = data.own_model(self.model or options.get("model"))
        own = super().configured(data, {**asked, **options})
        model, rule, parser = str(own.model), own.rule, own.parser
        if model not in _INITIAL:
            raise unknown("model for error-driven learning", model, _INITIAL)
        if isinstance(parser, type):
            raise InputError(f"Give a parser, such as {parser.__name__}(), and not its class.")
        if not callable(parser) and str(parser) not in PARSERS:
            raise unknown("parser", parser, PARSERS)
        if not MODELS[model].ranked and isinstance(rule, Reranking):
            if not eqx.tree_equal(rule, GLA):
                raise InputError(
                    f"{self.name or 'This rule'} re-ranks constraints, and {model} has weights, "
                    "not rankings. Use gla, which is the perceptron rule for weights."
                )
            rule = perceptron
        for flag in ("nonnegative", "clipped"):
            require(flag, getattr(own, flag), "bool")
        if not callable(rule):
            raise InputError(f"A rule must be a function, not {rule!r}.")
        relative = own.relative_plasticity
        relative = None if relative is None else data.tableaux.per_constraint(relative, 1)
        chosen = self.plasticity is not None or "plasticity" in {**data.protocol, **options}
        if rule is perceptron and not chosen:
            sizes = _violation_sizes(data)
            if (sizes != 1).any():
                steps = sizes ** (-2.0 if model == "maxent" else -1.0)
                relative = steps * (1 if relative is None else relative)
            if (data.structure.relative_violations > _OUTLIER * sizes).any():
                rule = jax.tree_util.Partial(_capped, (_OUTLIER * sizes).astype(np.float32))
        initial = _INITIAL[model] if own.initial is None else own.initial
        initial = data.tableaux.per_constraint(initial, _INITIAL[model])
        # Re-ranking sees only differences, so every start runs as if its highest value were usual.
        origin = initial.max() - _INITIAL[model] if type(rule) is Reranking else 0.0
        gap = _GAP[model] if own.gap is None else require("gap", own.gap, "float")
        return dataclasses.replace(
            own,
            rule=rule,
            name=own.label,
            parser=PARSERS[parser] if isinstance(parser, str) else parser,
            plasticity=checked_schedule("plasticity", own.plasticity),
            noise=checked_schedule("noise", 0 if model == "maxent" else own.noise),
            initial=initial,
            relative_plasticity=None if relative is None else relative.astype(np.float32),
            gap=checked_schedule("gap", gap),
            start=Compensated.of(initial - origin),
            origin=Compensated.of(origin),
        )

    @property
    def label(self) -> str:
        return self.name or getattr(self.rule, "__name__", type(self).__name__)

    @property
    def ranked(self) -> bool:
        return MODELS[str(self.model)].ranked

    def pack(self, data: Data) -> Corpus:
        return data.pack(ranked=self.ranked, conditions=False, exact=False)

    def init(self, corpus: Corpus, key: Array) -> Compensated:
        return self._within_bounds(jax.tree.map(jnp.asarray, self.start), corpus)

    def grammar(self, state: Compensated, clock: Clock) -> ValuedGrammar:
        return self._grammar(state.shifted(self.origin), clock)

    def _grammar(self, values: Compensated, clock: Clock) -> ValuedGrammar:
        if self.model == "maxent":
            return MaxEnt(values.total)
        noise = current(self.noise, clock)
        if self.model == "noisy-hg":
            return NoisyHG(values.total, noise, bool(self.clipped))
        return StochasticOT(values.high, noise, remainder=values.low)

    def step(
        self, state: Compensated, corpus: Corpus, key: Array, clock: Clock
    ) -> tuple[Compensated, Counts]:
        trial = self.trial(state, corpus, key, clock)
        return self.update(state, corpus, trial, clock), trial.counts()

    def trial(self, values: Compensated, corpus: Corpus, key: Array, clock: Clock) -> Trial:
        """Draw a datum, produce an output for its input, and parse it."""
        random, grammar = stream(key), self._grammar(values, clock)
        form = corpus.form(corpus.draw(random))
        draw, lottery = grammar.draw(random.child(0)), random.child(1)
        produced = grammar.choose(draw, corpus.production, corpus.input(form), lottery)
        attempt = Attempt(form, draw, produced)
        if corpus.hidden:
            return Trial(attempt, self.parser(grammar, corpus, attempt, lottery))
        # Without hidden structure, forms and candidates are numbered alike.
        return Trial(attempt, Parse(form, produced != form))

    def update(
        self, values: Compensated, corpus: Corpus, trial: Trial, clock: Clock
    ) -> Compensated:
        (attempt, parse), axes = trial, values.high.ndim
        difference = corpus.violations(attempt.produced) - corpus.violations(parse.candidate)
        rule = functools.partial(_apply, self.rule)
        change = (rule if axes == 1 else jax.vmap(rule, -1, -1))(difference, attempt.draw)
        if self.relative_plasticity is not None:
            change *= leading(self.relative_plasticity, axes - self.relative_plasticity.ndim)
        plasticity = lax.reduce_precision(current(self.plasticity, clock), 8, _STEP_BITS)
        change = jnp.where(parse.update, plasticity * change, 0)
        values = self._within_bounds(values.plus(change), corpus)
        due = clock.step % _CARRY_EVERY == 0
        return lax.cond(due, Compensated.carried, lambda values: values, values)

    def _within_bounds(self, values: Compensated, corpus: Corpus) -> Compensated:
        floored = self.nonnegative and not self.ranked
        if corpus.a_priori is None:
            return values.at_least(0) if floored else values
        chains = leading(corpus.a_priori, values.high.ndim - 1)
        distance = chains * self.gap[0]
        values = once(values.at_least(distance.max(axis=1)) if floored else values)
        excess = values.minus(Compensated(values.high[:, None], values.low[:, None])) + distance
        values = values.plus(-jnp.where(chains > 0, excess, 0).max(axis=0))
        return values.at_least(0) if floored else values


def _capped(most: Array, difference: Array, noisy: Array) -> Array:
    return jnp.clip(difference, -most, most)


def _violation_sizes(data: Data) -> np.ndarray:
    """Plasticities under which large or tiny violations are learned as single ones are.

    A weight moves with the difference in violations. In MaxEnt, its effect grows with that again.
    """
    trained = np.bincount(data.tableaux.form_input, data.frequencies.sum(axis=0)) > 0
    # A loser with many violations soon stops being produced, so it must not slow the rest.
    observed = data.frequencies.sum(axis=0)[data.tableaux.candidate_form] > 0
    return data.structure.column_sizes(trained, _USUAL_DIFFERENCE, observed)


def _apply(rule: Rule, difference: Array, noisy: Array) -> Array:
    change = jnp.asarray(rule(difference, noisy), jnp.float32)
    if change.shape != difference.shape:
        raise InputError(
            f"An update rule must return one change for each of the {len(difference)} "
            f"constraints, not an array of shape {change.shape}."
        )
    return change

"""A model and its data, ready to be fitted to many sets of frequencies at once."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.fitting.optimisers import Limits, minimise
from otjax.grammars import MaxEnt, StochasticOT, ValuedGrammar
from otjax.likelihood import is_exact, log_forms
from otjax.run.blocks import Block, Kernel, each_run, everywhere
from otjax.run.testing import corpus_for
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import Data
from otjax.tableaux.pooling import pooled

# A priori rankings are kept by a penalty of this much a token, times the squared shortfall.
_STIFFNESS = 1e3
# Fits this small share the vector units. Larger ones fill them alone, and need not wait.
_VMAPPED_CANDIDATES = 500
_VALUES_AT_ONCE = 20_000_000


class Prior(NamedTuple):
    """A Gaussian's mean and 1 / variance for each constraint, and the weight of an L1 penalty."""

    mean: np.ndarray
    precision: np.ndarray
    l1: np.ndarray

    def removed(self) -> "Prior":
        return Prior(self.mean, 0 * self.precision, 0 * self.l1)


class Solutions(NamedTuple):
    """A row for each fit. `loss` includes the prior; `logs` are those of the pooled forms."""

    values: Any
    loss: Any
    gradient: Any
    logs: Any
    evaluations: Any
    converged: Any


def _solve(
    block: Block,
    count: Array,
    grammar: ValuedGrammar,
    corpus: Corpus,
    limits: Limits,
    gap: float,
    optimiser: Any,
    in_turn: bool,
) -> Solutions:
    size = corpus.n_constraints

    def one(run: Block) -> Solutions:
        counts, prior = run.settings["counts"], run.settings["prior"]

        def values_of(at: Array) -> Array:
            # Twice as many parameters are the parts above and below 0, in which L1 is smooth.
            return at if len(at) == size else at[:size] - at[size:]

        def objective(at: Array) -> tuple[Array, Array]:
            values = values_of(at)
            logs = log_forms(dataclasses.replace(grammar, values=values), corpus)
            loss = -counts @ jnp.where(counts > 0, logs, 0)
            loss += prior.precision @ (values - prior.mean) ** 2 / 2 + prior.l1 * at.sum()
            if corpus.a_priori is not None:
                short = jnp.maximum(corpus.a_priori * gap - (values[:, None] - values), 0)
                loss += (
                    _STIFFNESS * counts.sum() * jnp.where(corpus.a_priori > 0, short**2, 0).sum()
                )
            return loss, logs

        best, evaluations, converged = minimise(objective, run.state, limits, optimiser)
        return Solutions(
            values_of(best.at), best.value, best.gradient[:size], best.extra, evaluations, converged
        )

    return each_run(one, block, count, in_turn)


solve = Kernel(_solve, x64=True)


class Problem:
    """`grammar` holds the first starting values. Frequencies are those of the `pool`'s forms.

    `forms` has each of the data's forms' place in the pool, or -1 where its input has no tokens.
    """

    def __init__(
        self,
        data: Data,
        grammar: ValuedGrammar,
        prior: Prior,
        nonnegative: bool,
        restarts: int,
        steps: int,
        seed: int,
        optimiser: Any,
    ) -> None:
        self.data, self.grammar, self.prior, self.nonnegative = data, grammar, prior, nonnegative
        self.restarts, self.steps, self.seed, self.optimiser = restarts, steps, seed, optimiser
        self.pool, self.forms = pooled(data)
        self.corpus = everywhere(corpus_for(grammar, self.pool))
        self.exact = is_exact(grammar, self.corpus)
        # The size of a change in values that matters.
        self.scale = 1.0 if isinstance(grammar, MaxEnt) else float(np.asarray(grammar.noise))
        tokens, quadrature = float(data.frequencies.sum()), type(grammar) is StochasticOT
        # A slope is as accurate as the tokens that bear on its constraint allow.
        own = self.pool.tableaux
        active = np.maximum.reduceat(self.pool.structure.relative_violations, own.offsets[:-1]) > 0
        bearing = np.bincount(own.form_input, self.pool.frequencies[0]) @ active
        self.tolerance = (
            np.maximum(1e-6 * min(tokens, 1), bearing * (3e-8 if quadrature else 1e-11))
            / self.scale
        )
        self.slack = tokens * (1e-7 if quadrature else 1e-13)
        self.possible = np.ones(len(self.pool.tableaux.forms), bool)
        if grammar.ranked:
            self.possible = (
                np.bincount(self.pool.tableaux.candidate_form, self.pool.structure.possible_winners)
                > 0
            )

    def pooled(self, frequencies: np.ndarray) -> np.ndarray:
        """Frequencies of the data's forms as those of the pool's."""
        kept = self.forms >= 0
        return np.bincount(self.forms[kept], frequencies[kept], len(self.possible))

    def solve(
        self, starts: np.ndarray, counts: np.ndarray, prior: Prior, steps: int | None = None
    ) -> Solutions:
        """A fit for each row of `starts`. The counts and the prior have a row each, or just one."""
        size, split = len(starts), bool(np.any(self.prior.l1)) and not self.nonnegative
        if split:
            starts = np.concatenate([np.maximum(starts, 0), np.maximum(-starts, 0)], axis=1)
        lower = 0.0 if self.nonnegative or split else -np.inf
        limits = Limits(
            lower,
            np.int32(steps or self.steps),
            np.tile(self.tolerance, 1 + split),
            self.slack,
            4 * self.scale,
        )
        like = {"counts": self.possible, "prior": self.prior}
        settings = jax.tree.map(
            lambda own, one: np.broadcast_to(np.asarray(own, float), (size, *np.shape(one))),
            {"counts": counts * self.possible, "prior": prior},
            like,
        )
        heavy = type(self.grammar) is StochasticOT or not self.exact
        in_turn = heavy or len(self.pool.tableaux.outputs) > _VMAPPED_CANDIDATES
        gap = 10 * self.scale if self.grammar.ranked else 0.0
        block = Block(starts, np.zeros(size, np.int32), np.zeros((size, 2), np.uint32), settings)
        shared = (self.grammar, self.corpus, limits, gap, self.optimiser, in_turn)
        return solve.over(block, np.arange(size), in_turn, *shared, least=16)

    def best(self, counts: np.ndarray, prior: Prior) -> Solutions:
        """For each row of counts and of the prior, the best fit over the restarts."""
        first = np.asarray(self.grammar.values)
        found = self.solve(np.tile(first, (len(counts), 1)), counts, prior)
        # No restart can improve on a fit that matches the frequencies.
        rows = np.flatnonzero(
            found.loss > self.least_loss(counts) + 1e-3 * np.minimum(counts.sum(axis=1), 1)
        )
        if self.restarts == 1 or not len(rows):
            return found
        random = np.random.default_rng(self.seed)
        others = first + random.uniform(0, 5 * self.scale, (self.restarts - 1, len(first)))
        if self.grammar.ranked:
            others += first.mean() - others.mean(axis=1, keepdims=True)
        row = np.repeat(rows, len(others))
        again = self.solve(
            np.tile(others, (len(rows), 1)), counts[row], jax.tree.map(lambda own: own[row], prior)
        )
        for at, own in enumerate(row):
            if again.loss[at] < found.loss[own] - 100 * max(self.tolerance.max(), self.slack):
                for held, new in zip(found, again, strict=True):
                    held[own] = new[at]
        return found

    def least_loss(self, counts: np.ndarray) -> np.ndarray:
        """Minus the log-likelihood of each row of counts under its own proportions."""
        from scipy.special import xlogy

        totals = np.stack(
            [np.bincount(self.pool.tableaux.form_input, own) for own in counts * self.possible]
        )
        return xlogy(totals, totals).sum(axis=1) - xlogy(counts * self.possible, counts).sum(axis=1)

    @property
    def fits_at_once(self) -> int:
        return max(16, _VALUES_AT_ONCE // len(self.possible))


def log_likelihoods(counts: np.ndarray, logs: np.ndarray) -> np.ndarray:
    return (counts * np.where(counts > 0, logs, 0)).sum(axis=-1)

"""Learners as a user would write them, with no word about batching, beside the built-in ones."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

import otjax
from experiments.common import Experiment, command
from experiments.timing import cores, in_new_process, machine, seconds
from otjax import Clock, Corpus, likelihood

METRICAL = "metrical:1,32,63,94"


class GLA(otjax.Learner):
    plasticity: float = 0.1
    noise: float = 2.0

    def init(self, corpus: Corpus, key: Array) -> Any:
        return otjax.StochasticOT(jnp.full(corpus.n_constraints, 100.0), self.noise)

    def step(self, state: Any, corpus: Corpus, key: Array, clock: Clock) -> Any:
        for_datum, for_output = jax.random.split(key)
        form = corpus.form(corpus.draw(for_datum))
        output = state.sample(corpus, corpus.input(form), for_output)
        change = jnp.sign(corpus.violations(output) - corpus.violations(form))
        grammar = otjax.StochasticOT(state.values + self.plasticity * change, state.noise)
        return grammar, {"errors": output != form}


class RIP(GLA):
    def step(self, state: Any, corpus: Corpus, key: Array, clock: Clock) -> Any:
        for_datum, for_noise, for_ties = jax.random.split(key, 3)
        form, draw = corpus.form(corpus.draw(for_datum)), state.draw(for_noise)
        output = state.choose(draw, corpus.candidates(corpus.input(form)), for_ties)
        parse = state.choose(draw, corpus.parses(form), for_ties)
        change = jnp.sign(corpus.violations(output) - corpus.violations(parse))
        grammar = otjax.StochasticOT(state.values + self.plasticity * change, state.noise)
        return grammar, {"errors": output != parse}


def rip(grammar: Any, corpus: Corpus, attempt: Any, key: Array, clock: Clock) -> Array:
    return grammar.choose(attempt.draw, corpus.parses(attempt.form), key)


class Online(otjax.Learner):
    rate: float = 0.1

    def init(self, corpus: Corpus, key: Array) -> Any:
        return otjax.SPO.uniform(corpus)

    def step(self, state: Any, corpus: Corpus, key: Array, clock: Clock) -> Any:
        for_datum, for_samples = jax.random.split(key)
        posterior = likelihood.posterior(state, corpus, for_samples, 50, corpus.draw(for_datum))
        return otjax.SPO((1 - self.rate) * state.pairwise + self.rate * posterior), {}


class Gradient(otjax.Learner):
    rate: float = 0.1

    def init(self, corpus: Corpus, key: Array) -> Any:
        return otjax.MaxEnt(jnp.zeros(corpus.n_constraints))

    def step(self, state: Any, corpus: Corpus, key: Array, clock: Clock) -> Any:
        slope = jax.grad(likelihood.log_form)(state, corpus, corpus.form(corpus.draw(key)))
        return otjax.MaxEnt(state.values + self.rate * slope.values), {}


def pairs() -> dict[str, tuple[str, int, int, otjax.Learner, otjax.Learner]]:
    """The data, the runs, the steps, and the user's learner beside the built-in one."""
    gla = otjax.ErrorDriven(plasticity=0.1, noise=2)
    return {
        "whole GLA": ("ilokano", 1024, 21_000, GLA(), gla),
        "whole GLA with RIP": (METRICAL, 256, 10_000, RIP(), gla),
        "RIP as a parser": (METRICAL, 256, 10_000, otjax.ErrorDriven(parser=rip), gla),
        "online SPO": (METRICAL, 4, 200, Online(), otjax.OnlineSPO()),
        "gradient MaxEnt": (METRICAL, 64, 2000, Gradient(), otjax.ErrorDriven(model="maxent")),
    }


def step_times(name: str, scale: float) -> list[float]:
    source, runs, steps, *learners = pairs()[name]
    data, steps = otjax.load(source), max(1, int(steps * scale))
    calls = [functools.partial(otjax.learn, data, one, runs=runs, steps=steps) for one in learners]
    # The two take turns, since a machine's speed drifts. The first round compiles.
    times = [[seconds(call) for call in calls] for _ in range(10)][1:]
    return (np.median(times, axis=0) / (runs * len(data.languages) * steps)).tolist()


def run(experiment: Experiment) -> None:
    """The time of a step on one core, compilation excluded. Needs Linux."""
    print(machine())
    rows = []
    with cores(1):
        for name in experiment.size(list(pairs()), ["whole GLA"]):
            users, ours = in_new_process(step_times, name, experiment.size(1, 0.01))
            rows.append([name, users * 1e9, ours * 1e9, users / ours])
    experiment.table("parts", pd.DataFrame(rows, None, ["work", "user ns", "built-in ns", "ratio"]))


if __name__ == "__main__":
    command("parts", run)

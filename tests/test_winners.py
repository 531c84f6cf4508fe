"""Winners and data, against brute force."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from oracles import form_probabilities, optimal, random_data, systems
from scipy import stats

import otjax
from otjax.data import automaton
from otjax.kernels.walks import walked_winner


@given(systems())
def test_the_automaton_finds_the_winner_of_every_ranking(data):
    own, machine, contenders = data.tableaux, data.structure.automaton, set()
    for ranking in itertools.permutations(range(len(data.constraints))):
        for input, state in enumerate(machine.roots):
            for constraint in ranking:
                state = machine.successor[state, constraint]
            best = optimal(own, input, ranking)
            assert machine.winner[state] == best[0]
            contenders.update(best)
    assert set(np.flatnonzero(data.structure.possible_winners)) == contenders


@pytest.mark.parametrize("direct", [False, True])
@pytest.mark.parametrize(
    ("constraints", "sizes", "most"), [(5, (4, 1, 300), 3), (200, (3, 6), 1), (4, (5, 4), 70_000)]
)
def test_compiled_winners_equal_brute_force(constraints, sizes, most, direct, monkeypatch):
    if direct:
        monkeypatch.setattr(automaton, "MAX_TABLE", 0)
    data = random_data(1, constraints, sizes, most)
    corpus, random = data.pack(conditions=False, exact=False), np.random.default_rng(0)
    assert (corpus.production.automaton is None) == direct
    values = random.normal(size=(constraints, 200)).astype(np.float32)
    inputs = random.integers(len(sizes), size=200, dtype=np.int32)
    keys = jax.random.split(jax.random.key(0), 200)
    winners = jax.jit(jax.vmap(lambda v, i, key: corpus.candidates(i).optimal(v, key)))(
        values.T, inputs, keys
    )
    for winner, input, own in zip(np.asarray(winners), inputs, values.T, strict=True):
        assert winner in optimal(data.tableaux, input, np.argsort(-own))


@pytest.mark.parametrize("constraints", [7, 9, 16, 17])
def test_both_walks_rank_the_first_of_two_equal_values_higher(constraints):
    data, random = random_data(5, constraints, (60, 25), 2), np.random.default_rng(0)
    walk = data.pack(conditions=False, exact=False).production.automaton
    assert (walk.pairs is None) == (constraints > 16)
    values = random.integers(-4, 5, size=(constraints, 300)).astype(np.float32)
    inputs = random.integers(2, size=300, dtype=np.int32)
    winners = jax.jit(jax.vmap(lambda v, i: walked_winner(walk, v, i)))(values.T, inputs)
    assert winners.tolist() == [
        optimal(data.tableaux, input, np.argsort(-own, kind="stable"))[0]
        for input, own in zip(inputs, values.T, strict=True)
    ]


def test_weighted_winners_equal_brute_force():
    data, random = random_data(2, 6, (300, 4, 7), 9), np.random.default_rng(0)
    own, corpus = data.tableaux, data.pack(ranked=False, conditions=False)
    weights = random.uniform(size=(6, 100)).astype(np.float32)
    inputs = random.integers(3, size=100, dtype=np.int32)
    keys = jax.random.split(jax.random.key(0), 100)
    winners = jax.jit(jax.vmap(lambda w, i, key: corpus.candidates(i).least_penalty(w, key)))(
        weights.T, inputs, keys
    )
    expected = [
        own.offsets[i] + (own.violations[own.candidates(i)] @ w).argmin()
        for i, w in zip(inputs, weights.T, strict=True)
    ]
    assert winners.tolist() == expected


@pytest.mark.parametrize(
    "grammar", [otjax.StochasticOT(np.zeros(3), 0.0), otjax.SPO((1 - np.eye(3)) / 2)]
)
def test_ties_among_candidates_and_constraints_fall_evenly(grammar):
    rows = [
        ("x", name, 1, own)
        for name, own in zip("abcd", [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], strict=True)
    ]
    data = otjax.Data.from_rows(["A", "B", "C"], rows)
    expected = form_probabilities(
        data.tableaux, dict.fromkeys(itertools.permutations(range(3)), 1 / 6)
    )
    sampled = jax.jit(
        lambda: otjax.likelihood.sampled(grammar, data.pack(), jax.random.key(0), 40_000)
    )()
    np.testing.assert_allclose(sampled, expected, atol=0.01)  # Four standard errors.


@pytest.mark.parametrize(
    "grammar", [otjax.NoisyHG(np.ones(3), 0.0), otjax.MaxEnt(np.array([3.0, 2, 1]))]
)
def test_weighted_choices_among_tiles_have_the_right_distribution(grammar):
    data = random_data(4, 3, (300, 200), 2)
    corpus = data.pack(ranked=False, conditions=False)
    penalties = data.tableaux.violations[:300] @ grammar.values
    odds = np.exp(-penalties) if grammar.model == "maxent" else penalties == penalties.min()
    keys = jax.random.split(jax.random.key(0), 100_000)
    counts = np.bincount(
        jax.jit(jax.vmap(lambda i, key: grammar.sample(corpus, i, key)))(
            np.zeros(len(keys), np.int32), keys
        ),
        minlength=300,
    )
    expected = odds / odds.sum() * len(keys)
    assert corpus.production.tiles is not None and counts[expected == 0].sum() == 0
    assert (np.abs(counts - expected) <= 4.5 * np.sqrt(expected) + 2).all()


def test_data_are_drawn_by_frequency():
    data = otjax.load("finnish")
    drawn = jax.jit(jax.vmap(lambda key: data.pack().draw(key)))(
        jax.random.split(jax.random.key(0), 400_000)
    )
    counts = data.frequencies[0, data.observed_forms()]
    assert stats.chisquare(np.bincount(drawn), counts / counts.sum() * 400_000).pvalue > 0.001

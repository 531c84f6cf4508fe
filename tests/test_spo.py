"""SPOs, against exact enumeration. Tolerances are 4 standard errors or more."""

import itertools
from collections import Counter

import jax
import numpy as np
import pytest
from oracles import form_probabilities, random_data, spo_distribution

import otjax
from otjax import likelihood
from otjax.grammars import Lexicon

KEY, SAMPLES = jax.random.key(0), 40_000


def parameters(count, categorical):
    upper = np.triu(np.random.default_rng(count).uniform(0.1, 0.9, (count, count)), 1)
    if categorical:
        upper[0, 1] = upper[1, 2] = 1
    return (upper + np.tril(1 - upper.T, -1)).astype(np.float32)


CASES = [parameters(3, False), parameters(4, False), parameters(4, True)]


@pytest.mark.parametrize("pairwise", CASES)
def test_the_sampler_has_the_enumerated_distribution(pairwise):
    draws = jax.jit(lambda g: jax.vmap(g.draw, out_axes=1)(jax.random.split(KEY, SAMPLES)))(
        otjax.SPO(pairwise)
    )
    seen = Counter(map(tuple, np.argsort(-np.asarray(draws), axis=0).T.tolist()))
    exact = spo_distribution(pairwise)
    assert seen.keys() <= exact.keys()
    assert max(abs(seen[ranking] / SAMPLES - p) for ranking, p in exact.items()) < 0.01


@pytest.mark.parametrize("pairwise", CASES)
def test_likelihoods_and_posteriors_equal_enumeration(pairwise):
    count = len(pairwise)
    data = random_data(3, count, (6, 5), 1, hidden=True)
    exact = np.zeros((len(data.tableaux.forms), count, count))
    for pair in itertools.permutations(range(count), 2):
        exact[:, *pair] = form_probabilities(data.tableaux, spo_distribution(pairwise, pair))
    functions = (likelihood.marginal, likelihood.clamped, likelihood.posterior)
    marginal, clamped, posterior = jax.jit(lambda g, c: [f(g, c, KEY, SAMPLES) for f in functions])(
        otjax.SPO(pairwise), data.pack()
    )
    np.testing.assert_allclose(
        marginal, form_probabilities(data.tableaux, spo_distribution(pairwise)), atol=0.01
    )
    np.testing.assert_allclose(clamped, exact, atol=0.01)
    joint = (np.asarray(clamped) * SAMPLES + 1e-4) * pairwise
    np.testing.assert_allclose(
        posterior, joint / (joint + joint.swapaxes(1, 2) + np.eye(count)), atol=1e-5
    )


def test_likelihoods_work_under_vmap_and_for_one_datum():
    corpus = random_data(3, 4, (6, 5), 1, hidden=True).pack()
    both = otjax.SPO(np.stack(CASES[1:]))
    batched = jax.jit(jax.vmap(lambda g: likelihood.clamped(g, corpus, KEY)))(both)
    single = jax.jit(lambda g: likelihood.clamped(g, corpus, KEY, datum=2))(otjax.SPO(CASES[2]))
    np.testing.assert_array_equal(batched[1, 2], single)


def test_sets_of_samples_have_the_same_means_and_independent_errors():
    """Paka has 15 pairs and 16 features, so with three sets the last row is partly padding."""
    corpus = otjax.load("paka:6").words.pack()
    features = np.linspace(0.2, 0.8, 16, dtype=np.float32)
    lexicon = Lexicon(np.column_stack([features, 1 - features]))
    grammar, keys = otjax.SPO(parameters(6, False), lexicon), jax.random.split(KEY, 400)

    def estimates(sets):
        each = jax.jit(
            lambda: jax.lax.map(
                lambda key: likelihood.posteriors(grammar, corpus, key, 200, 0, sets), keys
            )
        )()
        pairs = each.pairwise[:, *np.triu_indices(6, 1)]
        return np.column_stack([pairs, each.lexicon.probabilities[..., 0]])

    one, three = estimates(1), estimates(3)
    error = np.sqrt((one.var(axis=0) + three.var(axis=0)) / len(keys))
    assert (np.abs(one.mean(axis=0) - three.mean(axis=0)) <= 4 * error + 1e-6).all()
    apart = np.subtract.outer(*[np.arange(15)] * 2) % 3 != 0
    shared, dealt = (np.abs(np.corrcoef(own[:, :15].T))[apart].max() for own in (one, three))
    assert dealt < 4 / np.sqrt(len(keys)) < shared


def test_sampled_rankings_are_total_beyond_one_word_of_constraints():
    draws = jax.jit(lambda g: jax.vmap(g.draw, out_axes=1)(jax.random.split(KEY, 20)))(
        otjax.SPO(parameters(35, True))
    )
    assert (np.sort(draws, axis=0) == np.arange(35)[:, None]).all()
    assert ((draws[0] > draws[1]) & (draws[1] > draws[2])).all()


def test_a_batch_step_is_the_weighted_mean_of_the_exact_posteriors():
    data = random_data(3, 4, (6, 5), 1, hidden=True)
    flat, expected = (1 - np.eye(4)) / 2, np.zeros((4, 4))
    data = data.with_frequencies(
        np.arange(1, 7) * (form_probabilities(data.tableaux, spo_distribution(flat)) > 0)
    )
    seen = data.observed_forms()
    for a, b in itertools.permutations(range(4), 2):
        up, down = (
            form_probabilities(data.tableaux, spo_distribution(flat, pair))[seen]
            for pair in [(a, b), (b, a)]
        )
        expected[a, b] = np.average(up / (up + down), weights=data.frequencies[0, seen])
    result = otjax.learn(data, "spo-batch", runs=1, steps=1, samples=20_000)
    np.testing.assert_allclose(result.grammar().pairwise, expected, atol=0.01)


def test_a_probability_near_one_can_still_come_back():
    data = otjax.Data.from_ercs(["A", "B"], ["WL"])
    pairwise = otjax.learn(data, "spo-batch", runs=1, steps=50).grammar().pairwise
    assert pairwise[0, 1] == 1 and 0 < pairwise[1, 0] < 1e-20


def test_clamps_in_several_batches_equal_the_closed_form():
    """With 33 constraints and one that matters on each side, a clamp of those two decides."""
    corpus = otjax.Data.from_ercs([f"C{k}" for k in range(33)], ["e" * 31 + "WL"]).pack()
    clamped = jax.jit(likelihood.clamped)(otjax.SPO.uniform(corpus), corpus, KEY)[0]
    assert (clamped[31, 32], clamped[32, 31]) == (1, 0)
    assert clamped[:31, 32].mean() > clamped[32, :31].mean()

"""Results do not depend on the order of rows or columns, on units, or on where values start."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import random_data, systems

import otjax

SEEDS = st.integers(0, 2**32)


def rearranged(data, seed):
    """With the tableaux and the columns in another order."""
    random, own = np.random.default_rng(seed), data.tableaux
    inputs = random.permutation(len(own.inputs))
    tableaux = own.part(inputs, random.permutation(len(own.constraints)))
    counts = np.concatenate([data.frequencies[0, own.form_input == input] for input in inputs])
    return otjax.Data(tableaux, counts).with_a_priori(data.a_priori)


def rescaled(data, factors, tokens=1):
    own = data.tableaux
    tableaux = otjax.Tableaux(
        own.constraints, own.inputs, own.sizes, own.outputs, own.violations * factors, own.overts
    )
    return otjax.Data(tableaux, data.frequencies * tokens).with_a_priori(data.a_priori)


def counted(seed, hidden=False):
    """Always of one shape, so that one compilation serves. Some forms go unobserved."""
    data, random = random_data(seed, 4, (4, 3, 3), hidden=hidden), np.random.default_rng(seed)
    own = data.tableaux
    counts = random.integers(1, 30, len(own.forms)) * (random.random(len(own.forms)) < 0.45)
    counts[own.candidate_form[own.offsets[:-1]]] += np.bincount(own.form_input, counts) == 0
    return data.with_frequencies(counts)


def assert_same_fit(first, second, factors=1.0, tokens=1):
    a, b = (own.to_frame().set_index("constraint").sort_index() for own in (first, second))
    assert first.converged and second.converged and a["status"].equals(b["status"])
    assert second.log_likelihood / tokens == pytest.approx(first.log_likelihood, abs=1e-3)
    settled = (a["status"] == "").to_numpy()
    ours, theirs = a["value"][settled], (b["value"] * factors)[settled]
    if first.grammar.ranked:
        ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    np.testing.assert_allclose(theirs, ours, atol=2e-3)
    errors = b["standard_error"] * factors * tokens**0.5
    np.testing.assert_allclose(errors, a["standard_error"], rtol=5e-3)


def answers(analysis):
    conflict = analysis.conflict
    return (
        analysis.rankings,
        [list(map(set, own or ())) for own in map(analysis.__getattribute__, STRATA)],
        set(analysis.necessary),
        {(frozenset(higher), lower) for higher, lower in analysis.disjunctions},
        set(conflict.described() if isinstance(conflict, otjax.ERCs) else conflict or ()),
        set(analysis.tied),
    )


STRATA = ("strata", "biased_strata", "low_faithfulness_strata")


def languages(typology):
    return {
        frozenset(zip(typology.inputs, outputs, strict=True)): (count, example)
        for outputs, count, example in zip(
            typology.outputs, typology.rankings, typology.examples, strict=True
        )
    }


@settings(max_examples=200)
@given(systems(), SEEDS)
def test_analyses_do_not_depend_on_order_or_units(data, seed):
    faithful, other = data.constraints[1:], rearranged(data, seed)
    first, second = (otjax.analyze(own, faithful) for own in (data, other))
    assert answers(first) == answers(second) and first.weights == second.weights
    assert languages(otjax.typology(data)) == languages(otjax.typology(other))
    # Which constraint is the more specific is read off their counts, so only markedness is scaled.
    scaled = rescaled(data, [10.0 ** (seed % 7 - 3)] + [1] * len(faithful))
    assert answers(otjax.analyze(scaled, faithful)) == answers(first)


@settings(max_examples=40)
@given(SEEDS, st.sampled_from([None, 3]), st.booleans())
def test_a_maxent_fit_does_not_depend_on_order_or_units(seed, sd, nonnegative):
    data, random = counted(seed), np.random.default_rng(seed)
    first = otjax.fit(data, prior_sd=sd, nonnegative=nonnegative)
    assert_same_fit(first, otjax.fit(rearranged(data, seed), prior_sd=sd, nonnegative=nonnegative))
    factors, tokens = 10 ** random.uniform(-5, 3, 4), 10 ** random.uniform(-6, 6)
    sds = sd and sd / factors / tokens**0.5
    if sd and sds.min() < 1e-6:
        factors, sds = np.ones(4), sd / tokens**0.5
    other = otjax.fit(rescaled(data, factors, tokens), prior_sd=sds, nonnegative=nonnegative)
    assert_same_fit(first, other, factors, tokens)


@pytest.mark.filterwarnings("ignore:No ranking produces")
@pytest.mark.parametrize(
    ("model", "hidden"), [("maxent", True), ("plackett-luce", False), ("stochastic-ot", False)]
)
def test_nor_does_a_fit_whose_curvature_is_measured(model, hidden):
    structure = counted(7, hidden)
    possible = np.bincount(structure.tableaux.candidate_form, structure.structure.possible_winners)
    for seed in range(6):
        random = np.random.default_rng(seed)
        counts = random.integers(1, 30, len(possible)) * (possible > 0)
        data = structure.with_frequencies(counts * (np.arange(len(counts)) != seed))
        first, factors = otjax.fit(data, model), 10 ** random.uniform(-3, 3, 4)
        assert_same_fit(first, otjax.fit(rearranged(data, 1), model))
        other = otjax.fit(rescaled(data, factors, 1e-3), model)
        assert_same_fit(first, other, 1.0 if first.grammar.ranked else factors, 1e-3)
        if first.grammar.ranked:
            assert_same_fit(first, otjax.fit(data, model, initial=-53_600))


def test_noisy_hg_is_fitted_alike_when_all_violations_are_tiny():
    data = random_data(5, 3, (3,) * 8)
    counts = 1000 * otjax.predict(otjax.NoisyHG(np.array([3, 2, 1.0])), data)["predicted"]
    data = data.with_frequencies(counts.round())
    first, second = (otjax.fit(own, "noisy-hg") for own in (data, rescaled(data, 0.003)))
    np.testing.assert_allclose(second.grammar.values, first.grammar.values, atol=1e-3)


@pytest.mark.parametrize("by", ["token", "type"])
def test_resampling_does_not_depend_on_order(by):
    data = counted(1)
    fits = [otjax.fit(own, prior_sd=3) for own in (data, rearranged(data, 2))]
    first, second = (own.bootstrap(50, by).values[:, own.data.tableaux.by_name] for own in fits)
    np.testing.assert_allclose(first, second, atol=1e-4)
    scores = [otjax.cross_validate(own.data, folds=3, by=by, prior_sd=3) for own in fits]
    assert scores[0]["held_out"][0] == pytest.approx(scores[1]["held_out"][0], abs=1e-4)


@pytest.mark.parametrize("rule", ["gla", "cedra"])
@pytest.mark.parametrize("start", [0, -1e6, 53_600.25, 1e9])
def test_learning_does_not_depend_on_where_all_values_start(rule, start, ilokano):
    usual, moved = (otjax.learn(ilokano, rule, runs=16, initial=own)[rule] for own in (100, start))
    np.testing.assert_array_equal(usual.counts["updates"], moved.counts["updates"])
    np.testing.assert_allclose(moved.values - start, usual.values - 100, atol=1e-4)
    np.testing.assert_allclose(moved.predictions, usual.predictions, atol=1e-4)


def test_promotions_survive_a_free_fall(faults):
    data = otjax.load(faults / "free_fall.csv")
    runs = otjax.learn(data, "cedra", runs=16, steps=1_000_000)["cedra"]
    assert runs.values.max() < -50_000
    assert runs.predictions[:, 0].mean() == pytest.approx(0.545, abs=0.007)  # Four standard errors.


@pytest.mark.parametrize("depth", [1e5, 1e8])
def test_values_learn_alike_however_far_below_another_they_are(depth, file):
    data = otjax.load(file("|||Top|A|B / x|a|70|0|0|1 / |b|30|0|1|0"))
    usual, deep = (
        otjax.learn(data, runs=16, steps=20_000, plasticity=0.002, initial=[100, start, start])[
            "gla"
        ]
        for start in (100, -depth)
    )
    np.testing.assert_allclose(deep.predictions, usual.predictions, atol=2e-3)
    assert usual.predictions[:, 0].mean() == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("model", ["maxent", "noisy-hg"])
@pytest.mark.parametrize("factor", [1, 1e-5])
def test_default_steps_suit_the_size_of_the_violations(model, factor, faults):
    data = rescaled(otjax.load(faults / "large_violations.csv"), factor)
    result = otjax.learn(data, model=model, runs=16)
    shares = result["gla"].predictions[:, 0]
    np.testing.assert_allclose(shares, 0.7, atol=0.05)  # Four standard deviations.
    assert f"{shares.mean():.3f} ± {shares.std(ddof=1):.3f}" in repr(result)
    chosen = otjax.learn(data, model=model, runs=16, steps=1, plasticity=1)
    assert chosen["gla"].settings["relative_plasticity"] is None


def test_values_that_took_the_same_net_steps_are_exactly_equal(ilokano):
    """Without noise, rounding would otherwise decide a tie that chance should."""
    values = otjax.learn(ilokano, runs=64, steps=5000, plasticity=0.1, noise=0)["gla"].values
    assert len(np.unique(values)) == len(np.unique(values.round(2))) > 5

"""Exact probabilities, against closed forms, normal integrals, enumeration and Praat."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from oracles import form_probabilities, random_data
from scipy import integrate, special, stats

import otjax
from experiments import praat
from otjax import likelihood
from otjax.data import automaton


def predicted(grammar, data):
    return otjax.predict(grammar, data)["predicted"].to_numpy()


def gaussian_rankings(values, noise):
    """Each ranking's probability, as nested integrals on a fine grid."""
    grid = np.linspace(min(values) - 9 * noise, max(values) + 9 * noise, 20_001)
    weights = {}
    for ranking in itertools.permutations(range(len(values))):
        below = np.ones(len(grid))
        for k in ranking[::-1]:
            below = integrate.cumulative_simpson(
                below * stats.norm.pdf(grid, values[k], noise), x=grid, initial=0
            )
        weights[ranking] = below[-1]
    return weights


HIDDEN = random_data(3, 4, (6, 5), 1, hidden=True)


@pytest.mark.parametrize(
    "values",
    [(100, 101, 98.5, 103), (100, 100, 100, 100), (100, 99, 70, 72), (100, -900, -901, -897)],
)
def test_gaussian_probabilities_with_ties_and_hidden_structure(values):
    assert len(set(HIDDEN.structure.ties)) < len(HIDDEN.structure.ties)
    near = np.where(np.array(values) > min(values) + 500, min(values) + 40, values)
    expected = form_probabilities(HIDDEN.tableaux, gaussian_rankings(near, 2))
    np.testing.assert_allclose(predicted(otjax.StochasticOT(values), HIDDEN), expected, atol=1e-5)


def test_gaussian_probabilities_with_57_constraints():
    values, sides = np.random.default_rng(0).normal(100, 3, 57), np.arange(57) % 3
    data = otjax.Data.from_rows(
        [f"C{k}" for k in range(57)], [("x", name, 1, sides == at) for at, name in enumerate("ab")]
    )

    def density(t):
        cdf, own = stats.norm.cdf(t, values, 2), sides == 1
        return cdf[sides < 2].prod() * (stats.norm.pdf(t, values, 2) / cdf)[own].sum()

    expected = integrate.quad(density, 90, 130, limit=200)[0]
    assert predicted(otjax.StochasticOT(values), data)[0] == pytest.approx(expected, abs=1e-5)


def test_plackett_luce_and_maxent_equal_their_definitions():
    values, own = np.array([0.3, -1, 2, 0.9]), HIDDEN.tableaux
    weights = {
        r: np.prod([special.softmax(values[list(r[at:])])[0] for at in range(4)])
        for r in itertools.permutations(range(4))
    }
    np.testing.assert_allclose(
        predicted(otjax.PlackettLuce(values), HIDDEN), form_probabilities(own, weights), atol=1e-9
    )
    shares = np.concatenate(
        [special.softmax(-own.violations[own.candidates(i)] @ values) for i in range(2)]
    )
    np.testing.assert_allclose(
        predicted(otjax.MaxEnt(values), HIDDEN), np.bincount(own.candidate_form, shares), atol=1e-12
    )


def test_noisy_hg_is_closed_for_two_candidates_and_says_so_when_sampled():
    rows = [
        ("x", "a", 1, [2, 0]),
        ("x", "b", 0, [0, 1]),
        *(("y", name, 1, own) for name, own in zip("abc", [[2, 0], [0, 2], [1, 1]], strict=True)),
    ]
    data, grammar = otjax.Data.from_rows(["A", "B"], rows), otjax.NoisyHG(np.array([1.0, 3.0]))
    frame = otjax.predict(grammar, data)
    expected = stats.norm.cdf([1 / (2 * 5**0.5), 2 / (2 * 2**0.5)])
    assert frame["predicted"][0] == pytest.approx(expected[0], abs=1e-6)
    assert frame["standard_error"][0] == 0 < frame["standard_error"][2]
    assert frame["predicted"][2] == pytest.approx(expected[1], abs=4 * frame["standard_error"][2])
    smooth = jnp.exp(jax.jit(likelihood.log_forms)(grammar, data.pack()))
    assert smooth[2] == pytest.approx(expected[1], abs=0.01)


@pytest.mark.parametrize(
    "kind", [otjax.StochasticOT, otjax.PlackettLuce, otjax.MaxEnt, otjax.NoisyHG]
)
def test_gradients_match_finite_differences_and_stay_finite_far_out(kind):
    corpus = HIDDEN.pack()
    counts = predicted(otjax.PlackettLuce(np.zeros(4)), HIDDEN) > 0
    with jax.enable_x64():
        both = jax.jit(
            jax.vmap(
                jax.value_and_grad(lambda v: likelihood.log_likelihood(kind(v), corpus, counts))
            )
        )
        points = np.array([1, 2.5, 0.2, 3]) + 1e-3 * np.concatenate(
            [np.zeros((1, 4)), np.eye(4), -np.eye(4)]
        )
        values, gradients = map(np.asarray, both(np.concatenate([points, [[1000, 0, -1000, 500]]])))
    np.testing.assert_allclose(gradients[0], (values[1:5] - values[5:9]) / 2e-3, atol=2e-3)
    assert values[-1] < -100 and np.isfinite(values[-1]) and np.isfinite(gradients[-1]).all()


def test_the_hessian_and_the_far_tail_equal_the_closed_form():
    corpus = otjax.Data.from_ercs(["A", "B"], ["WL"]).pack()

    def log_p(gap):
        return likelihood.log_forms(otjax.StochasticOT(jnp.stack([gap, 0.0]), 2**-0.5), corpus)[0]

    both = jax.jit(lambda gap: (log_p(gap), jax.hessian(log_p)(gap)))
    ratio = stats.norm.pdf(0.5) / stats.norm.cdf(0.5)
    assert both(0.5)[1] == pytest.approx(-ratio * (0.5 + ratio), abs=1e-3)
    assert both(-300.0)[0] == pytest.approx(special.log_ndtr(-300), rel=1e-3)


def test_past_the_automaton_s_bound_probabilities_are_sampled(monkeypatch):
    exact = predicted(grammar := otjax.StochasticOT((100, 101, 98.5, 103)), HIDDEN)
    monkeypatch.setattr(automaton, "MAX_TABLE", 0)
    frame = otjax.predict(grammar, otjax.Data(HIDDEN.tableaux, HIDDEN.frequencies))
    assert (abs(frame["predicted"] - exact) < 4 * frame["standard_error"]).all()


def test_large_violations_and_temperature(file):
    assert predicted(otjax.MaxEnt([1]), otjax.load(file("|||C / x|a|1|800 / |b|1|801")))[
        0
    ] == pytest.approx(0.731, abs=1e-3)
    frame = otjax.predict(
        otjax.MaxEnt([2]), otjax.load(file("|||C / x|a|1|0 / |b|0|1")), temperature=2
    )
    assert frame.attrs["log_likelihood"] == pytest.approx(-0.313, abs=1e-3)


@pytest.mark.needs("praat")
@pytest.mark.parametrize(
    "grammar",
    [
        otjax.StochasticOT((100, 101, 98.5, 103)),
        otjax.MaxEnt((0.5, 1, 0, -0.25)),
        otjax.NoisyHG((1, 2, 0.5, 3)),
        otjax.NoisyHG((1, 2, 0.5, 3), clipped=True),
    ],
)
def test_praat_opens_our_grammars_and_samples_our_probabilities(grammar):
    shares = np.bincount(HIDDEN.tableaux.candidate_form, praat.distribution(HIDDEN, grammar)[0])
    np.testing.assert_allclose(
        predicted(grammar, HIDDEN), shares, atol=0.009
    )  # Four standard errors.

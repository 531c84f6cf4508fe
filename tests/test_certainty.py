"""A fit prints no number that comes from a penalty, a smoothing or an unfinished search."""

import tracemalloc

import numpy as np
import pytest
from oracles import random_data
from scipy import optimize, special, stats

import otjax


@pytest.mark.parametrize(
    ("name", "weight", "information"),
    [
        ("small_violation.csv", np.log(3) / 0.003, 100 * 0.75 * 0.25 * 0.003**2),
        ("rare_proportion.csv", np.log(9999), 0.9999 * 0.0001),
    ],
)
def test_finite_optima_at_odd_scales(name, weight, information, faults):
    ((_, value, error, _, _, status),) = otjax.fit(otjax.load(faults / name)).to_frame().values
    assert (value, error, status) == (pytest.approx(weight), pytest.approx(information**-0.5), "")


def test_a_small_violation_beside_a_large_one_still_keeps_a_weight_finite(file):
    fitted = otjax.fit(otjax.load(file("|||A / x|a|75|0 / |b|25|0.003 / y|a|9|0 / |b|0|1")))
    assert fitted.status == [""] and fitted.values["A"] == pytest.approx(366.204, abs=1e-2)


@pytest.mark.parametrize("nonnegative", [True, False])
def test_verdicts_equal_linear_programs_on_each_weight(nonnegative):
    """A weight is infinite if no finite value lets the vanishing forms vanish."""
    verdicts = set()
    for seed in range(40):
        data, random = random_data(seed, 4, (3, 3, 2), 1), np.random.default_rng(seed)
        own, counts = data.tableaux, random.integers(1, 9, 8) * (random.random(8) < 0.3)
        counts[own.offsets[:-1]] += 1
        fitted = otjax.fit(data.with_frequencies(counts), nonnegative=nonnegative)
        margins = own.violations - own.violations[own.offsets[own.candidate_input]]
        gone = fitted.predictions["predicted"] < 1e-5
        floor = 0 if nonnegative else None

        def program(cost, k=None, least=gone * -1.0, margins=margins, counts=counts, floor=floor):
            bounds = [(0, 0) if at == k else (floor, None) for at in range(4)]
            seen = margins[counts > 0]
            return optimize.linprog(cost, -margins, least, seen, 0 * seen[:, 0], bounds)

        needed = {f"C{k}" for k in range(4) if not program(np.zeros(4), k).success}
        assert needed <= set(fitted.infinite) and bool(fitted.infinite) == gone.any()
        live, values = margins[~gone], fitted.grammar.values
        for k, status in enumerate(fitted.status):
            ends = [
                optimize.linprog(
                    side * np.eye(4)[k], None, None, live, live @ values, (floor, None)
                )
                for side in (1, -1)
            ]
            pinned = all(end.success for end in ends) and abs(ends[0].fun + ends[1].fun) < 1e-6
            assert pinned == (status in ("", "held at 0")), seed
            verdicts.add(status)
    assert verdicts >= {"", "undetermined", "→ +∞", "held at 0" if nonnegative else "→ −∞"}


@pytest.mark.parametrize("sd", [0.1, 100, 1e6])
def test_errors_equal_the_inverse_hessian_under_any_prior(sd, faults):
    data = otjax.load(faults / "wide_prior.csv")
    fitted = otjax.fit(data, prior_sd=sd, nonnegative=False)
    p = fitted.predictions["predicted"][0]
    variance = (1 / (200 * p * (1 - p) + sd**-2) + sd**2) / 2
    assert list(fitted.standard_errors.values()) == pytest.approx([variance**0.5] * 2, rel=1e-6)
    assert np.isfinite(otjax.fit(data, prior_sd=sd).standard_errors["*Coda"])


def test_the_penalised_objective_is_printed(faults, cli):
    fitted = cli("fit --prior-sd 0.5 --l1 2 --json", faults / "wide_prior.csv")
    weights = np.array([*fitted["values"].values()])
    objective = fitted["log_likelihood"] - 2 * weights @ weights - 2 * weights.sum()
    assert fitted["objective"] == pytest.approx(objective)
    printed = cli("fit --prior-sd 0.5 --l1 2", faults / "wide_prior.csv")
    assert f"Penalised objective {objective:.4f}" in printed


def test_an_a_priori_ranking_holds_exactly_and_gives_no_error(faults):
    data = otjax.load(faults / "a_priori_error.csv")
    fitted = otjax.fit(data.with_a_priori("A >> B"), "stochastic-ot")
    assert fitted.values["A"] - fitted.values["B"] == pytest.approx(20, abs=1e-5)
    assert fitted.log_likelihood == pytest.approx(90 * stats.norm.logcdf(-20 / 8**0.5), abs=1e-2)
    assert fitted.held_rankings == [("A", "B")] and "a priori A ≫ B" in repr(fitted)
    for frame in (fitted.to_frame(), fitted.bootstrap(4).to_frame()):
        assert frame.iloc[:, 2:5].isna().all(axis=None)
    slack = otjax.fit(data.with_a_priori("B >> A"))
    assert not slack.held_rankings and slack.log_likelihood == pytest.approx(-32.508, abs=1e-3)


def test_no_interval_reflects_only_the_prior_s_choice(file):
    fitted = otjax.fit(otjax.load("finnish"), prior_sd=10)
    assert fitted.standard_errors["StressToWeight"] == pytest.approx(10)
    assert fitted.bootstrap(100).to_frame()["low"].isna().all()
    rows = "|||Idle|Sure|Fine|Low / x|a|5 / |b|0|0|1 / y|a|30 / |b|10|0|0|1 / z|a|9 / |b|90|0|0|0|1"
    fitted = otjax.fit(otjax.load(file(rows)), prior_sd=10)
    assert fitted.status == ["undetermined", "limited by the prior", "", "held at 0"]
    for frame in (fitted.to_frame(), fitted.bootstrap(100).to_frame()):
        assert frame["high"].notna().tolist() == [False, False, True, False]


def test_a_replicate_that_loses_a_rare_form_has_an_infinite_weight(file):
    resampled = otjax.fit(otjax.load(file("|||A / x|a|19|0 / |b|1|1"))).bootstrap(400)
    assert np.isinf(resampled.values).mean() == pytest.approx(0.95**20, abs=0.1)
    row = resampled.to_frame().iloc[0]
    assert 1 < row["low"] < 2 and row["high"] == np.inf and np.isnan(row["bootstrap_error"])


def test_a_held_out_score_is_not_where_a_search_stopped(file):
    data = otjax.load(file("|||A / x|a|19|0 / |b|1|1"))
    scores = otjax.cross_validate(data, folds=2, prior_sd=[None, 3])["held_out"]
    assert scores[0] == -np.inf and np.isfinite(scores[1])
    unrelated = otjax.load(file("|||A|B / x|a|3 / |b|1|1 / y|a|3 / |b|1|0|1"))
    assert np.isnan(otjax.cross_validate(unrelated, folds=2, by="type")["held_out"][0])


def test_a_fit_that_has_not_converged_says_so_first_and_has_no_errors(cli):
    assert cli("fit finnish --prior-sd 1 --steps 3").startswith("NOT converged after 3 ")
    fitted = cli("fit finnish --prior-sd 1 --steps 3 --bootstrap 5 --json")
    assert set(fitted["standard_errors"].values()) == {None}
    assert {row["low"] for row in fitted["bootstrap"]} == {None}
    line = "compare finnish --model maxent --drop *HH --steps 3"
    assert cli(line).startswith("NOT converged") and cli(line + " --json")["tests"][0]["p"] is None


def test_a_form_that_no_weights_let_win_is_named_by_every_command(faults, cli):
    path = faults / "nhg_bounded.csv"
    fitted = cli("fit --model noisy-hg --out fit.json --json", path)
    assert "No weights produce x → b" in cli.err and fitted["log_likelihood"] is None
    gap = (fitted["values"]["B"] - fitted["values"]["A"]) / 8**0.5
    assert special.ndtr(gap) == pytest.approx(5 / 7, abs=1e-5)
    for line in ("predict --grammar fit.json", "compare --model noisy-hg"):
        assert "-∞" in (printed := cli(line, path)) and "cannot produce x → b" in printed


def test_fit_predict_and_compare_agree_on_a_simulated_likelihood():
    data = random_data(5, 3, (3,) * 8)
    counts = 300 * otjax.predict(otjax.NoisyHG(np.array([3, 2, 1.0])), data)["predicted"]
    fitted = otjax.fit(data.with_frequencies(counts.round()), "noisy-hg")
    predicted = otjax.predict(fitted.grammar, fitted.data).attrs["log_likelihood"]
    compared = otjax.compare([fitted]).to_frame()["log_likelihood"][0]
    assert fitted.log_likelihood == compared == pytest.approx(predicted, abs=1e-6)


@pytest.mark.parametrize("clipped", [False, True])
def test_a_form_too_rare_to_be_sampled_keeps_its_probability(clipped, file):
    """It wins if A < B and C < D, each of which is 4.2 standard deviations away."""
    data = otjax.load(file("|||A|B|C|D / x|a|1|1|0|1|0 / |b|0|0|1|1|0 / |c|0|1|0|0|1"))
    predicted = otjax.predict(otjax.NoisyHG([42, 30, 42, 30], clipped=clipped), data)
    expected = 2 * stats.norm.logcdf(-12 / 8**0.5)
    assert predicted.attrs["log_likelihood"] == pytest.approx(expected, abs=0.25)  # Four errors.


def test_otsoft_s_sigma_gives_the_slope_that_otsoft_follows(faults, file):
    data = otjax.load(file("|||A|B / x|a|3|0|1 / |b|1|1|0"))
    prior = otjax.read_bias(faults / "otsoft_prior.txt", data)
    fitted = otjax.fit(data, **prior)
    slope = 3 - 4 * fitted.predictions["predicted"][0]
    assert slope == pytest.approx(fitted.values["A"] / 10**2 / 2, abs=1e-6)
    with pytest.raises(otjax.InputError, match="OTSoft's file, with its own Sigma"):
        otjax.read_bias(faults / "otsoft_prior.txt", data, "variance")


@pytest.mark.parametrize(("counts", "sd"), [([3, 1], None), ([3, 1], 10), ([3, 0], None)])
def test_thousands_of_constraints_on_two_candidates_take_little_memory(counts, sd):
    data = random_data(0, 5000, (2,)).with_frequencies(counts)
    tracemalloc.start()
    fitted = otjax.fit(data, prior_sd=sd)
    errors = np.array([*fitted.standard_errors.values()])
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert fitted.predictions["predicted"][0] == pytest.approx(3 / sum(counts), abs=1e-4)
    assert peak < 150e6 and np.isfinite(errors).any() == bool(sd)
    assert bool(fitted.infinite) == (counts[1] == 0)
    with pytest.raises(otjax.InputError, match="over 2,000 constraints"):
        otjax.fit(data, "plackett-luce")

"""Ranking logic against brute force, and Magri and Storme's diagnosis."""

import csv
import itertools
import math
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from oracles import (
    allowed_rankings,
    generating_rankings,
    low_faithfulness_strata,
    optimal,
    random_data,
    systems,
)

import otjax


@settings(max_examples=300)
@given(systems())
def test_analysis_equals_brute_force(data):
    analysis = otjax.analyze(data, "C1")
    rankings = generating_rankings(data)
    names = data.constraints
    assert (analysis.rankings, analysis.consistent) == (len(rankings), bool(rankings))
    assert repr(analysis) and analysis.to_json()["rankings"] == len(rankings)
    if not rankings:
        assert analysis.strata is None
        return
    for strata in (analysis.strata, analysis.biased_strata, analysis.low_faithfulness_strata):
        for orders in itertools.product(*map(itertools.permutations, strata)):
            assert tuple(names.index(name) for order in orders for name in order) in rankings

    def holds(ranking, a, b):
        return ranking.index(names.index(a)) < ranking.index(names.index(b))

    always = {
        pair
        for pair in itertools.permutations(names, 2)
        if all(holds(own, *pair) for own in rankings)
    }
    assert set(analysis.necessary) == {
        (a, b) for a, b in always if not any((a, c) in always and (c, b) in always for c in names)
    }
    if not analysis.hidden:
        own = data.tableaux
        assert set(analysis.possible_outputs(0)) == {
            own.overts[c] for r in rankings for c in optimal(own, 0, r)
        }
        conditions = [([a], b) for a, b in analysis.necessary] + analysis.disjunctions
        every = itertools.permutations(range(len(names)))
        assert [
            own
            for own in every
            if all(any(holds(own, a, b) for a in higher) for higher, b in conditions)
        ] == rankings
    assert (analysis.ercs.differences @ list(analysis.weights.values()) > 1 - 1e-6).all()


@settings(max_examples=200)
@given(systems())
def test_a_conflict_is_minimal(data):
    conflict, own = otjax.analyze(data).conflict, data.tableaux
    if conflict is None:
        assert generating_rankings(data)
    elif isinstance(conflict, list):
        named = np.array([own.describe_form(f) in conflict for f in range(len(own.forms))])
        assert not generating_rankings(data.with_frequencies(named))
        assert all(
            generating_rankings(data.with_frequencies(named & (own.form_input != i)))
            for i in own.form_input[named]
        )
    else:
        met = np.array(
            [
                [tuple(row[list(r)]) > (0,) * len(r) for row in conflict.differences]
                for r in allowed_rankings(data)
            ]
        )
        assert not met.all(axis=1).any()
        assert all(np.delete(met, at, axis=1).all(axis=1).any() for at in range(len(conflict)))


@settings(max_examples=100)
@given(systems())
def test_typology_equals_brute_force(data):
    own = data.tableaux

    def language(ranking):
        return tuple(
            frozenset(own.overts[c] for c in optimal(own, input, ranking))
            for input in range(len(own.inputs))
        )

    typology = otjax.typology(data)
    found = [
        tuple(frozenset(output.split(" ~ ")) for output in outputs) for outputs in typology.outputs
    ]
    assert dict(zip(found, typology.rankings, strict=True)) == Counter(
        map(language, allowed_rankings(data))
    )
    assert [
        language(list(map(data.constraints.index, example))) for example in typology.examples
    ] == found


def test_ranking_counts_of_all_124_metrical_languages(metrical):
    with Path(otjax.datasets.__file__).with_name("metrical_languages.tsv").open() as file:
        expected = {
            row["language"]: int(row["rankings"]) for row in csv.DictReader(file, delimiter="\t")
        }
    assert {
        name: otjax.analyze(metrical.select(name)).rankings for name in metrical.languages
    } == expected


def test_known_typologies_and_sampling(metrical):
    assert len(otjax.typology(metrical)) == 2830
    exact, sampled = (
        otjax.typology(otjax.load("paka"), sample=sample) for sample in (None, 40_000)
    )
    shares = dict(zip(sampled.outputs, sampled.rankings, strict=True))
    assert len(exact) == 24
    np.testing.assert_allclose(
        [shares[own] / 40_000 for own in exact.outputs], np.array(exact.rankings) / 720, atol=0.01
    )


def test_a_huge_typology_is_refused_with_an_offer():
    with pytest.raises(otjax.InputError, match="--sample"):
        otjax.typology(random_data(0, 40, (4,) * 100, 1))


def test_independent_constraints_are_counted_apart():
    data = otjax.Data.from_ercs(
        [f"C{k}" for k in range(60)], ["ee" * at + "WL" + "ee" * (29 - at) for at in range(30)]
    )
    assert otjax.analyze(data).rankings == math.factorial(60) // 2**30


def test_otsoft_s_answers_on_the_hiatus_file(shared):
    data = otjax.load(shared / "files/otsoft/hayes_IlokanoHiatusResolution.txt")
    assert otjax.analyze(data).strata[1:] == [["Dep"], ["Ident(syllabic)", "Ident(high)"]]
    assert len(otjax.typology(data)) == 12


def test_a_disjunction_is_not_drawn_as_a_necessity():
    analysis = otjax.analyze(otjax.Data.from_ercs(["A", "B", "C"], ["WWL"]))
    assert (analysis.necessary, analysis.disjunctions) == ([], [(["A", "B"], "C")])


def test_biased_demotion_takes_the_smallest_set_with_the_longest_cascade():
    data = otjax.Data.from_ercs(
        ["M1", "M2", "M3", "F1", "F2", "F3"], ["LeeWee", "eLeeWe", "eWLeeW"]
    )
    assert otjax.analyze(data, "F*").biased_strata == [
        ["F2"],
        ["M2"],
        ["M3"],
        ["F1"],
        ["M1"],
        ["F3"],
    ]


def test_low_faithfulness_demotion_favours_the_specific_and_the_autonomous():
    specific = otjax.Data.from_rows(
        ["M", "Ident", "IdentOnset"],
        [("ba", "ba", 1, [1, 0, 0]), ("ba", "pa", 0, [0, 1, 1]), ("ab", "ap", 0, [0, 1, 0])],
    )
    assert otjax.analyze(specific, "Ident*").low_faithfulness_strata == [
        ["IdentOnset"],
        ["M"],
        ["Ident"],
    ]
    helped = otjax.Data.from_ercs(["M", "F1", "F2", "F3"], ["LWee", "LWWe", "LeWW", "LWeW"])
    assert otjax.analyze(helped, "F*").low_faithfulness_strata[0] == ["F1"]


def test_weights_can_exist_where_rankings_do_not(file):
    analysis = otjax.analyze(
        otjax.load(file("|||A|B / x|a|1|0|1 / |b|0|1|0 / y|a|1|1|0 / |b|0|0|2"))
    )
    assert not analysis.consistent and analysis.weights == {"A": 3, "B": 2}


def test_bounded_candidates_simple_and_collective(file):
    analysis = otjax.analyze(
        otjax.load(file("|||A|B / x|a|1|0|2 / |b|0|2|0 / |c|0|1|1 / |d|0|1|3"))
    )
    assert analysis.bounded == [2, 3] and "several together" in repr(analysis)


def test_ilokano_simplifies_in_two_rounds_to_the_paper_s_core(ilokano):
    ercs = otjax.ercs(ilokano)
    assert [len(own) for own in (ercs, *ercs.rounds())] == [22, 7, 4]
    core = ercs.core()
    assert core.to_data().constraints == ("Linearity", "*?]", "Max-IO(?)")
    assert core.marks[:, 8:].tolist() == [
        ["", "W", "L"],
        ["W", "", "L"],
        ["W", "L", ""],
        ["L", "W", ""],
    ]
    assert core.contradictions() == [(2, 3)]
    assert (otjax.ercs(core.to_data(separate=True)).marks == core.marks[:, 8:]).all()


def test_on_the_core_only_the_gla_falls_silent(ilokano):
    core = otjax.ercs(ilokano).core().to_data()
    result = otjax.learn(core, "gla,edcd,cedra", runs=30, diagnostics=True)
    medians = (
        result.to_frame("ercs")
        .groupby(["learner", "input", "loser"])[["updates", "last_iteration"]]
        .median()
    )
    assert (medians.loc["gla"].loc["pa?lak"] < [20, 7000]).all(axis=None)
    assert (medians.drop(("gla", "pa?lak")) > [200, 20_800]).all(axis=None)
    verdicts = result.diagnose().verdicts
    assert [(own.outcome, own.falling) for own in verdicts] == [
        ("learned", []),
        *[("not found", list(core.constraints))] * 2,
    ]
    assert "Free fall" in verdicts[1].words
    plain = otjax.learn(core, runs=30)["gla"]
    np.testing.assert_array_equal(plain.values, result["gla"].values)
    np.testing.assert_array_equal(
        plain.counts["updates"], result["gla"].records["updates"].sum(axis=1)
    )


def test_the_verdict_tells_the_learner_s_fault_from_the_data_s():
    pater = otjax.learn(otjax.load("pater2008"), runs=16, diagnostics=True).diagnose().verdicts[0]
    assert (pater.outcome, len(pater.rising), pater.falling) == (
        "not found",
        5,
        [],
    ) and "Unbounded rise" in pater.words
    cycle = otjax.Data.from_ercs(["A", "B", "C"], ["WLe", "eWL", "LeW"])
    for data in (cycle, cycle.with_frequencies([1, 0, 1, 0, 1, 1])):
        verdict = otjax.learn(data, runs=3, steps=2000).diagnose().verdicts[0]
        assert verdict.outcome == "impossible" and "No ranking can generate" in verdict.words


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("|||A|B / x|a|1|0|1 / |b|0|0|1 / |c|0|1|0", "tie with them: x → b"),
        ("|||A|B / x|a|96|0|1 / |b|0|1|0 / |c|4|1|1", "No ranking can generate x → c"),
    ],
)
@pytest.mark.filterwarnings("ignore:Harmonically bounded")
def test_ties_and_bounded_variants_are_not_blamed_on_the_learner(content, cause, file):
    verdict = otjax.learn(otjax.load(file(content)), runs=1, steps=2000).diagnose().verdicts[0]
    assert verdict.outcome == "impossible" and cause in verdict.words


def test_the_strata_are_those_of_a_parse_that_wins_outright_if_there_is_one(file):
    data = otjax.load(file("|||A|B / x|a|1|0|1 / |b|0|0|1 / |a|0|1|0"))
    analysis = otjax.analyze(data)
    assert (analysis.rankings, analysis.strata, analysis.tied) == (2, [["B"], ["A"]], [])


def test_ties_count_alike_with_and_without_hidden_structure(faults, file):
    hidden = otjax.load(faults / "hidden_tie.csv")
    plain = otjax.load(file("|||A|B / x|a|1|0|2 / |b|0|0|2 / y|c|1|0|1 / |d|0|1|0"))
    assert ("a ~ b", "c") in otjax.typology(hidden).outputs
    for analysis in map(otjax.analyze, (hidden, plain)):
        assert (analysis.rankings, analysis.strata, analysis.tied) == (1, [["A"], ["B"]], ["x → b"])


def test_a_bounded_loser_makes_no_faithfulness_constraint_active(faults):
    data = otjax.load(faults / "lfcd_bounded.txt")
    expected = [["IdentA"], ["*M"], ["IdentB"]]
    assert otjax.analyze(data, "Ident*").low_faithfulness_strata == expected
    fixed = data.with_a_priori("IdentB >> *M")
    assert otjax.analyze(fixed, "Ident*").low_faithfulness_strata[0] == ["IdentA"]


def test_low_faithfulness_demotion_equals_its_definition_on_random_systems():
    checked = 0
    for seed in range(400):
        own = random_data(seed, 6, (4, 3, 3), 1 + seed % 2).tableaux
        counts = np.zeros(len(own.forms))
        counts[[optimal(own, input, range(5, -1, -1))[0] for input in range(3)]] = 1
        if len(np.unique(own.violations, axis=1).T) == 6:
            data, checked = otjax.Data(own, counts), checked + 1
            ours = otjax.analyze(data, "C2,C3,C4,C5").low_faithfulness_strata
            assert ours == low_faithfulness_strata(data, {2, 3, 4, 5})
    assert checked > 350


def test_a_file_may_say_which_constraints_are_faithfulness(faults, file, cli):
    printed = cli(
        "analyze", faults / "classes.txt", "--faithfulness", faults / "classes.constraints"
    )
    assert "Faithfulness: Keep." in printed
    data = otjax.load(faults / "classes.txt")
    for content, message in [("Keep|F", "no row for the constraint Avoid"), ("Keep|1", "line 1")]:
        with pytest.raises(otjax.InputError, match=message):
            otjax.analyze(data, file(content))


def test_more_effort_does_not_mean_more_memory(faults, cli):
    tracemalloc.start()
    message = cli("typology --effort 10", faults / "typology_memory.csv", fails=True)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert "limit of memory" in message and "--sample" in message and peak < 1e9

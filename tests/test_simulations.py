"""Starts, orders, learning curves and several files as languages."""

import numpy as np
import pandas as pd
import pytest

import otjax

ROWS = "|||A|B|C / x|a|{}|1 / |b|{}||1 / y|a|5||1 / |b|0|||1"
CHAIN = otjax.Data.from_ercs(["A", "B", "C"], ["WLe", "eWL", "WeL"], ["ab", "bc", "ac"])


def test_each_run_goes_on_from_its_own_start_whatever_the_order_of_the_columns(ilokano):
    first = otjax.learn(ilokano, "gla,edcd", runs=5, steps=300, initial=1e7 + 0.1)
    frame = ilokano.to_frame()
    reversed_ = otjax.Data.from_frame(frame[[*frame.columns[:-11], *ilokano.constraints[::-1]]])
    second = otjax.learn(reversed_, "gla,edcd", start=first, steps=0)
    for label in first:
        np.testing.assert_array_equal(second[label].values[:, ::-1], first[label].values)
    one = otjax.learn(ilokano, start=first.grammar(3, "gla"), runs=2, steps=0).runs().values
    np.testing.assert_array_equal(one, first["gla"].values[[3, 3]])
    with pytest.raises(otjax.InputError, match="too few for 6 runs"):
        otjax.learn(ilokano, start=first, runs=6)
    with pytest.raises(otjax.InputError, match="starts from an SPO"):
        otjax.learn(ilokano, "spo-online", start=first["gla"])


def test_languages_go_on_from_their_namesakes_in_learn_and_in_sweep():
    paka = otjax.load("paka")
    first = otjax.learn(paka.select(1, 2), "spo-batch", runs=2, steps=2)
    second = otjax.learn(paka.select(2), "spo-batch", start=first, steps=0).runs()
    swept = otjax.sweep(paka.select(2), "spo-batch", start=first, steps=0).result().runs()
    for name, array in first.select(2).runs().parameters.items():
        np.testing.assert_array_equal(second.parameters[name], array)
        np.testing.assert_array_equal(swept.parameters[name], array)


def test_a_soft_start_holds_where_the_data_are_silent_and_yields_where_they_are_not(cli, file):
    path = file("|||M1|M2|Faith / x|a|1|1 / |b|0|||1")
    (run,) = cli(
        "learn --learner spo-batch --runs 1 --steps 5 --samples 2000 --json --faithfulness F*", path
    )["runs"]
    assert run["pairwise"]["M1"]["Faith"] < 0.01
    start = otjax.SPO.markedness_first(otjax.load(path), "Faith", 0.8)
    np.testing.assert_allclose(start.pairwise, [[0, 0.5, 0.8], [0.5, 0, 0.8], [0.2, 0.2, 0]])
    assert run["pairwise"]["M2"]["Faith"] > 0.5


def test_data_come_in_the_given_order():
    options = {
        "initial": [0, 100, 200],
        "plasticity": 1,
        "trajectories": [0, 1, 2, 3, 4],
        "steps": 4,
    }
    runs = otjax.learn(CHAIN, order=["bc", ("ab", "winner"), "ac"], runs=2, **options).runs()
    moves = [[0, 1, -1], [1, -1, 0], [1, 0, -1], [0, 1, -1]]
    assert (np.diff(runs.trajectories, axis=1) == moves).all()
    last = otjax.learn(CHAIN, order=lambda corpus, key, clock: 2, runs=2, **options).runs()
    assert (last.values == [4, 100, 196]).all()
    for label, count in [("winner", 3), ("loser", 0)]:
        with pytest.raises(otjax.InputError, match=f"matches {count} observed forms"):
            otjax.learn(CHAIN, order=[label])


def test_a_curve_is_what_shorter_runs_predict_and_tests_held_out_forms(tmp_path):
    data, options = CHAIN.holding_out("ac"), {"runs": 4, "plasticity": 0.1}
    result = otjax.learn(data, steps=2000, curves=[0, 30, 2000], diagnostics=True, **options)
    shorter = otjax.learn(data, steps=30, **options).runs().predictions
    np.testing.assert_array_equal(result.runs().curves[:, 1], shorter)
    assert "ac" not in set(result.to_frame("ercs")["input"])
    held_out = result.to_frame("curves").query("held_out").groupby("step")["predicted"].mean()
    assert held_out[0] == pytest.approx(0.5) and held_out[2000] > 0.99
    assert (result.to_frame("acquisition")["step"] == 2000).all()
    assert "ac → winner (held out)" in repr(result)
    result.save(tmp_path)
    pd.testing.assert_frame_equal(
        otjax.load_result(tmp_path).to_frame("curves"), result.to_frame("curves")
    )
    styles = [line.get_linestyle() for line in result.plot_curves().axes[0].lines]
    assert sorted(styles) == ["-", "-", "--"]


def test_several_files_are_the_languages_of_one_call(cli, file):
    first = file(ROWS.format(9, 0), "first.txt")
    second = file("|||C|B|A / z|a|4|1 / |b|0||1 / x|a|0|||1 / |b|3||1", "second.txt")
    data = otjax.load([first, second])
    assert (data.languages, data.tableaux.inputs) == (("first", "second"), ("x", "y", "z"))
    assert data.frequencies.tolist() == [[9, 0, 5, 0, 0, 0], [0, 3, 0, 0, 4, 0]]
    assert data.tableaux.violations[4:].tolist() == [[0, 0, 1], [0, 1, 0]]
    runs = cli("learn --runs 1 --steps 3000 --json", first, second)["runs"]
    assert [(run["language"], run["success"]) for run in runs] == [
        ("first", True),
        ("second", True),
    ]
    lists = [file(f"x|{form}|2", f"{form}.txt") for form in "ab"]
    assert otjax.load(first, lists).frequencies.tolist() == [[2, 0, 0, 0], [0, 2, 0, 0]]
    with pytest.raises(otjax.InputError, match="share their constraints"):
        otjax.learn({"one": otjax.load(first), "other": otjax.load("ilokano")})


def test_the_command_line_has_starts_and_orders(cli, file):
    path, order = file(ROWS.format(9, 0)), file("y|a|2 / x|a|1", "order.txt")
    cli("learn --runs 2 --steps 0 --initial 200,100,0 --out first", path)
    runs = cli("learn --start first --steps 3 --plasticity 1 --json --order", order, path)["runs"]
    assert [list(run["values"].values()) for run in runs] == [[199, 99, 2]] * 2

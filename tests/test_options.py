"""An option is honoured or refused, and means the same wherever it is given."""

import numpy as np
import pytest

import otjax
from otjax.learners import Reranking

DATA = otjax.Data.from_ercs(["MaxC", "MaxV", "Dep", "Onset"], ["WeLe", "eWeL"])


@pytest.mark.parametrize(
    ("function", "option", "value"),
    [
        (otjax.fit, "nonnegative", {"Dep": False}),
        (otjax.fit, "l1", [1, 2]),
        (otjax.fit, "prior_sd", True),
        (otjax.fit, "restarts", True),
        (otjax.fit, "model", ["maxent"]),
        (otjax.fit, "optimiser", "adam"),
        (otjax.cross_validate, "folds", 2.5),
        (otjax.learn, "stop_when_learned", "no"),
        (otjax.learn, "diagnostics", "False"),
        (otjax.learn, "known_inputs", "no"),
        (otjax.learn, "nonnegative", {"Dep": False}),
        (otjax.learn, "clipped", "no"),
        (otjax.learn, "gap", [1, 2]),
        (otjax.learn, "plasticity", {"Dep": 1}),
        (otjax.learn, "noise", True),
        (otjax.learn, "trajectories", "yes"),
        (otjax.sweep, "stop_when_learned", "no"),
        (otjax.sweep, "grid", [1, 2]),
        (otjax.analyze, "faithfulness", {"Dep": False}),
        (otjax.analyze, "limit", float("nan")),
        (otjax.typology, "sample", True),
        (otjax.draw, "most_inputs", "3"),
        (lambda data, **own: otjax.save(data, "never.txt", **own), "force", "no"),
        (lambda _, **own: Reranking(**own), "calibrated", "no"),
        (lambda _, **own: otjax.NoisyHG([1], **own), "clipped", "no"),
    ],
)
def test_an_option_of_the_wrong_type_is_refused(function, option, value):
    with pytest.raises(otjax.InputError, match=f"{option}|Constraint values"):
        function(DATA, **{option: value})


def test_strata_and_wildcards_work_in_a_priori_rankings():
    pairs = [("MaxC", "Onset"), ("MaxV", "Onset"), ("Dep", "Onset")]
    assert DATA.with_a_priori("Max*, Dep >> Onset").a_priori == tuple(pairs)


def test_wildcards_work_in_values_and_give_way_to_names(cli, tmp_path):
    otjax.save(DATA, tmp_path / "data.txt")
    (run,) = cli("learn data.txt --runs 1 --steps 0 --json --initial MaxV=1,Max*=7,*=3")["runs"]
    assert run["values"] == {"MaxC": 7, "MaxV": 1, "Dep": 3, "Onset": 3}
    prior = "--prior-sd Max*=0.001,*=1 --prior-mean Max*=5"
    for values in (
        cli(f"fit data.txt {prior} --json")["values"],
        cli(f"compare data.txt --model maxent {prior} --json")["models"][0]["values"],
    ):
        np.testing.assert_allclose(list(values.values()), [5, 5, 0, 0], atol=1e-3)

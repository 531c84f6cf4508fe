"""What columns and rows mean, which is the same in files, data frames and arrays."""

import itertools

import numpy as np
import pandas as pd
import pytest
from oracles import random_data

import otjax

SPEAKERS = (
    "input,speaker,output,frequency,rate,A,B / x,s1,a,3,1.5,1,0 / x,s1,b,1,1.5,0,1 / "
    "x,s2,c,2,2,1,0 / x,s2,d,2,2,0,1"
)


def worked_sheet():
    """Tableaux, and the columns that people work out beside them."""
    data = random_data(3, 3, (3, 3, 2, 4))
    frame = data.to_frame().drop(columns="overt").assign(frequency=np.arange(12) % 5 + 1)
    frame.attrs.clear()
    harmony = frame[["C0", "C1", "C2"]] @ [1.37, 0.52, 2.11]

    def shares(column):
        return column / column.groupby(frame["input"]).transform("sum")

    predicted = shares(np.exp(-harmony))
    return frame, {
        "harmony": harmony,
        "negative harmony": -harmony,
        "whole harmony": frame[["C0", "C1", "C2"]] @ [3, 1, 2],
        "exponential": np.exp(-harmony),
        "probability": predicted,
        "rounded probability": predicted.round(3),
        "percentage": (100 * predicted).round(1),
        "log-probability": np.log(predicted),
        "expected count": predicted * frame.groupby("input")["frequency"].transform("sum"),
        "observed share": shares(frame["frequency"]),
    }


@pytest.fixture(params=["file", "frame", "arrays"])
def read(request, tmp_path):
    def from_file(frame, **options):
        frame.to_csv(tmp_path / "data.csv", index=False)
        return otjax.load(tmp_path / "data.csv", **options)

    def from_arrays(frame, **options):
        names = list(frame.columns[3:])
        labels = (frame.iloc[:, at] for at in range(3))
        return otjax.Data.from_arrays(names, *labels, frame[names], **options)

    return {"file": from_file, "frame": otjax.Data.from_frame, "arrays": from_arrays}[request.param]


@pytest.mark.parametrize("kind", worked_sheet()[1])
def test_a_computed_column_is_noticed_whatever_it_is_called(kind, read):
    frame, computed = worked_sheet()
    frame["Foo"] = computed[kind]
    with pytest.raises(otjax.InputError, match="'Foo' seems to hold .*--ignore.*--as-constraints"):
        read(frame)
    assert read(frame, as_constraints=["Foo"]).constraints == ("C0", "C1", "C2", "Foo")


def test_one_with_a_usual_heading_is_left_out_and_any_can_be_ignored():
    frame, computed = worked_sheet()
    more = {"H": "harmony", "eH": "exponential", "P": "probability", "Predicted": "percentage"}
    worked = frame.assign(**{name: computed[kind] for name, kind in more.items()}, Foo=7.5)
    plain = otjax.Data.from_frame(frame)
    assert otjax.Data.from_frame(worked, ignore="Foo").to_json() == plain.to_json()
    with pytest.raises(otjax.InputError, match="Unknown column 'Fo'. Did you mean 'Foo'"):
        otjax.Data.from_frame(worked, ignore="Fo")


def test_constraints_that_resemble_computed_columns_stay(read):
    frame, _ = worked_sheet()
    random = np.random.default_rng(0)
    more = {name: random.integers(0, 3, 12) for name in ("H", "P", "Z", "Harmony", "Parse", "HR")}
    more |= {"Both": frame["C0"] + frame["C1"], "Duration": random.random(12).round(2)}
    more |= {"Scaled": frame["C2"] * 0.003, "Reward": -random.integers(0, 2, 12)}
    assert read(frame.assign(**more)).constraints == ("C0", "C1", "C2", *more)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": [0, -1]}, "all violations are negative"),
        ({"frequency": [1, -1]}, "the frequency -1 is negative"),
        ({"A": [0, np.inf]}, "'inf' under A is not a number"),
        ({"A": [0, 1e9]}, "more violations than the limit"),
        ({"output": ["a", ""]}, "no candidate"),
        ({"speaker": [3, 3]}, "'speaker' seems to hold a covariate.*--covariates"),
        ({"count": [2, 5]}, "'count' seems to hold frequencies"),
    ],
)
def test_all_three_are_validated_alike(change, message, read):
    columns = {"input": ["x", "x"], "output": ["a", "b"], "frequency": [3, 1], "A": [0, 1]}
    with pytest.raises(otjax.InputError, match=message):
        read(pd.DataFrame(columns | change))


@pytest.mark.parametrize("name", ["tableau_frequency.txt", "lexeme_column.txt", "trials.csv"])
def test_a_data_frame_reads_as_its_file(name, faults):
    frame = pd.read_csv(faults / name, sep=None, engine="python")
    assert otjax.Data.from_frame(frame).to_json() == otjax.load(faults / name).to_json()


def test_a_tableau_s_frequency_and_its_marks(faults, file):
    weight = otjax.fit(otjax.load(faults / "tableau_frequency.txt")).values["A"]
    assert weight == pytest.approx(np.log(86 / 14), abs=1e-5)
    marked = otjax.load(file("input|output|opt|A / x|a|x|0 / |b||1"))
    ticked = otjax.load(file("|||A / x|a|✓|0 / |b||1"))
    assert marked.frequencies.tolist() == ticked.frequencies.tolist() == [[1, 0]]
    for content, message in [
        ("input|output|p|tab.prob|A / x|a|0.5|9|0 / |b|0.5|8|1", "line 3: tab.prob needs one"),
        ("input|output|p|tab.prob|A / x|a|3|9|0 / |b|1|9|1", "sum to 1, not 4"),
        ("input|output|prob|frequency|A / x|a|0.7|9|0 / |b|0.3|9|1", "could both hold"),
    ]:
        with pytest.raises(otjax.InputError, match=message):
            otjax.load(file(content))


def test_covariates_make_tableaux_differ_and_stay_with_the_data(file, cli, tmp_path):
    with pytest.raises(otjax.InputError, match="'s1' under speaker .*--covariates"):
        otjax.load(path := file(SPEAKERS))
    with pytest.raises(otjax.InputError, match="line 2: this candidate of 'x' differs in a cov"):
        otjax.load(path, covariates="speaker,rate,A")
    data = otjax.load(path, covariates="Speaker,rate")
    expected = {"speaker": ["s1", "s2"], "rate": [1.5, 2]}
    assert (data.constraints, data.tableaux.sizes.tolist()) == (("A", "B"), [2, 2])
    cli("learn data.txt --covariates speaker,rate --runs 1 --steps 1 --out saved")
    for again in (
        data.without(constraints="B"),
        otjax.Data.from_frame(data.to_frame()),
        otjax.load_result(tmp_path / "saved").data,
    ):
        assert again.covariates == expected
    assert otjax.fit(data).predict()["speaker"].tolist() == ["s1", "s1", "s2", "s2"]
    assert "x (speaker s2, rate 2)" in cli("show data.txt --covariates speaker --covariates rate")
    with pytest.warns(otjax.DataWarning, match="no place for the covariate speaker"):
        otjax.save(data, tmp_path / "out.csv")


def test_repeated_trials_are_not_hidden_structure(faults):
    data = otjax.load(faults / "trials.csv")
    assert not data.tableaux.hidden
    assert otjax.fit(data, prior_sd=10).values["Coda_x_fast"] == pytest.approx(4.279, abs=1e-3)


def rows_of(*lists):
    """A tableau for each string: its input, then its candidates, in capitals if observed."""
    return [
        (own[0], letter.lower(), letter.isupper(), [ord(letter.lower()) % 3])
        for own in lists
        for letter in own[1:]
    ]


@pytest.mark.parametrize(
    "lists",
    [
        ("xAb", "xaB"),
        ("xAb", "xBa"),
        ("xAb", "xab"),
        ("xAb", "xaBc"),
        ("xAab", "xaaB"),
        ("xAb",) * 3,
    ],
)
def test_tableaux_with_one_input_read_alike_side_by_side_and_apart(lists, tmp_path):
    for order in itertools.permutations([*lists, "yAb"]):
        data = otjax.Data.from_rows(["A"], rows_of(*order))
        assert data.tableaux.sizes.tolist() == [len(own) - 1 for own in order]
    otjax.save(data, tmp_path / "again.txt", "hgr")
    for again in (otjax.Data.from_frame(data.to_frame()), otjax.load(tmp_path / "again.txt")):
        assert again.fingerprint() == data.fingerprint()


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        (("xAb", "xBc"), "come twice, as trials or as parses"),
        (("xAb", "yAb", "xCd"), "stand in several places"),
        (("xAb", "yAb", "xbc"), "stand in several places"),
    ],
)
def test_rows_whose_reading_would_depend_on_their_order_are_refused(lists, message):
    with pytest.raises(otjax.InputError, match=message):
        otjax.Data.from_rows(["A"], rows_of(*lists))


@pytest.mark.parametrize("candidates", ["xAaBbCc", "xAba", "xAab"])
def test_a_repeated_label_within_one_list_is_still_a_parse(candidates):
    own = otjax.Data.from_rows(["A"], rows_of(candidates)).tableaux
    assert own.hidden and len(own.inputs) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("winner,frequency,A / x,a,1,9,1 / x,b,0,9,0", "disagree about the winners"),
        ("winner,frequency,A / x,a,0,9,1 / ,b,1,,0", "disagree about the winners"),
        ("probability,frequency,A / x,a,.75,40,1 / ,b,.25,,0", "could both hold"),
        ("frequency,A,F / x,a,1,0,0 / x,a,9,0,0 / x,b,9,1,0 / x,b,1,1,1", "come twice"),
        ("frequency,A,B / x,a,1,1,0 / x,b,0,0,1 / x,c,1,0,0 / x,a,0,1,0", "come twice"),
        ("frequency,A / x,a,1,1 / x,a,1,1 / x,a,1,1 / x,b,1,0", "must be added up"),
        ("frequency,A / x,a,30,1 / ,b,10,0 / ,Total,40,", "line 4: 'Total' seems no candidate"),
        ("frequency,A / x,a,30,1 / ,b,10,0 / ,weights,,2.5", "line 4: 'weights' seems no"),
        ("log_freq,A / x,a,4.1,1 / x,b,4.1,0", "may or may not hold"),
        ("Faith_x_freq,A / x,a,0,1 / x,b,4.1,0", "may or may not hold"),
        ("freq1,freq2,A / x,a,3,30,1 / x,b,1,7,0", "'freq2' seems to hold frequencies"),
        ("proportion,N,A / x,a,.75,40,1 / x,b,.25,40,0", "'N' seems to hold frequencies"),
        ("frequency,index,A / x,a,3,1,1 / x,b,1,2,0 / y,a,1,3,0 / y,b,0,4,1", "row numbers"),
    ],
)
def test_what_could_be_read_in_two_ways_is_asked_about(file, rows, message):
    with pytest.raises(otjax.InputError, match=message):
        otjax.load(file(f"input,output,{rows}", "data.csv"))


def test_winners_that_agree_with_the_frequencies_and_words_like_total_are_read(file):
    rows = "input,output,winner,frequency,A / sum,sʌm,0,5,1 / sum,sum,1,5,0 / x,a,1,2,0 / x,b,0,0,1"
    assert otjax.load(file(rows, "data.csv")).frequencies.tolist() == [[5, 5, 2, 0]]

"""Round trips, refusals, and real Praat on what otjax writes."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import random_data

import otjax
from experiments import praat

LABELS = st.one_of(
    st.sampled_from(
        [
            "<script>",
            "*[?C",
            "a_b & 50%",
            "$x$",
            "=1+1",
            "-en",
            "'=x",
            "a,b;c",
            "ʔə̃ ˈŋ",
            "! 3",
            "\\ab",
        ]
    ),
    st.text("abʔé̃.:[]() ", min_size=1, max_size=6).map(lambda own: f"a{own}b"),
)


@st.composite
def labelled(draw, hidden):
    sizes = draw(st.lists(st.integers(1, 3), min_size=1, max_size=3))
    count = draw(st.integers(1, 3))
    names = [
        draw(st.lists(LABELS, min_size=n, max_size=n, unique_by=lambda own: tuple(own.split())))
        for n in (count, len(sizes), sum(sizes))
    ]
    random = np.random.default_rng(draw(st.integers(0, 999)))
    overts = (
        [f"o{at // 2} {input}" for input, size in enumerate(sizes) for at in range(size)]
        if hidden
        else None
    )
    tableaux = otjax.Tableaux(
        names[0], names[1], sizes, names[2], random.integers(0, 4, (sum(sizes), count)), overts
    )
    return otjax.Data(tableaux, random.integers(1, 3000, len(tableaux.forms)))


@pytest.mark.parametrize(
    ("name", "to", "hidden"),
    [
        ("a.txt", None, False),
        ("a.csv", None, False),
        ("a.txt", "hgr", True),
        ("a.OTGrammar", None, False),
        ("a.OTGrammar", None, True),
        ("a.Collection", None, True),
        ("a.txt", "suite", True),
    ],
)
@given(st.data())
def test_round_trips(name, to, hidden, draws):
    data = draws.draw(labelled(hidden))
    if to != "suite":
        data = data.with_frequencies(
            data.frequencies / draws.draw(st.sampled_from([1, 3, 1000, 1e9]))
        )
    with tempfile.TemporaryDirectory() as folder:
        ours = data.to_json()
        theirs = otjax.load(*otjax.save(data, Path(folder, name), to)).to_json()
    for candidate in (
        own for tableau in ours["tableaux"] for own in tableau["candidates"] if to == "suite"
    ):
        candidate["output"] = candidate["overt"]
    assert theirs == ours


def test_a_priori_rankings_and_values_travel(ilokano, tmp_path):
    data = ilokano.with_a_priori("Onset >> Linearity")
    grammar = otjax.NoisyHG(np.arange(11) / 3 - 1, clipped=True)
    tableaux, fixed = otjax.save(data, tmp_path / "a.txt")
    back = otjax.load(*otjax.save(data, tmp_path / "a.Collection", grammar=grammar))
    assert otjax.load(tableaux, a_priori=fixed).a_priori == back.a_priori == data.a_priori
    assert (back.protocol["initial"], back.protocol["clipped"]) == (grammar.values.tolist(), True)
    with pytest.raises(otjax.InputError, match="fixed rankings"):
        otjax.save(back, tmp_path / "a.csv")
    with pytest.warns(otjax.DataWarning, match="values, the decision strategy"):
        otjax.save(back, tmp_path / "b.txt")


@pytest.mark.parametrize(
    ("content", "name", "to", "message"),
    [
        ("|||A / x|a|1|1.7", "a.OTGrammar", None, "1.7 violations"),
        ("|||A / x|a|0.5|1", "a.txt", "suite", "whole frequencies"),
        (
            "|||A / x|a|1|1 / y|a|1|1 / x|a|1|0",
            "a.OTGrammar",
            None,
            "2 tableaux have the input 'x'",
        ),
        ("input|output|hidden|probability|A / x|a|a1|1|1", "a.csv", None, "no hidden structure"),
        ("|||A / x|a|1|1", "a.dat", None, "--to"),
        ("|||A / x|a|1|1", "data.txt", None, "already exists"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_nothing_is_written(
    content, name, to, message, file, tmp_path
):
    before = (source := file(content)).read_bytes()
    with pytest.raises(otjax.InputError, match=message):
        otjax.save(otjax.load(source), tmp_path / name, to)
    assert list(tmp_path.iterdir()) == [source] and source.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(ilokano, file, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(otjax.InputError, match="No space"):
        otjax.save(ilokano, old := file("old"), force=True)
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


@pytest.mark.needs("praat")
@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file"])
@pytest.mark.parametrize("source", ["finnish", "metrical:3"])
def test_what_praat_saves_of_our_files_is_the_same_data(source, command, tmp_path):
    data = otjax.load(source).with_a_priori([otjax.load(source).constraints[:2]])
    (ours,) = otjax.save(data, tmp_path / "ours.Collection")
    praat.run(f'Read from file: "{ours}"\n{command}: "{tmp_path}/theirs"')
    back = otjax.load(tmp_path / "theirs")
    assert (back.to_json(), back.a_priori) == (data.to_json(), data.a_priori)


@pytest.mark.needs("praat")
def test_praat_parses_an_overt_form_that_is_part_of_another():
    own = random_data(0, 2, (2, 2)).tableaux
    tableaux = otjax.Tableaux(
        own.constraints,
        own.inputs,
        own.sizes,
        own.outputs,
        [[0, 0], [0, 1], [1, 0], [2, 0]],
        ["L L1", "L L1", "L1", "L1"],
    )
    script = (
        "selectObject: forms\nform$ = Get row label: 1\nselectObject: grammar\nparse$ = Get "
        "interpretive parse: form$\nappendInfoLine: parse$"
    )
    assert "Best input = 2" in praat.run(script, otjax.Data(tableaux, [0, 1]))[0]


def test_a_grammar_with_other_noise_keeps_its_probabilities(tmp_path):
    data, grammar = otjax.Data.from_ercs(["A", "B"], ["WL"]), otjax.StochasticOT([110, 90], 10)
    with pytest.warns(otjax.DataWarning, match="rescaled"):
        otjax.save(data, tmp_path / "a.OTGrammar", grammar=grammar)
    assert otjax.load_grammar(tmp_path / "a.OTGrammar", data).values.tolist() == [102, 98]


def test_a_priori_rankings_from_an_earlier_save_are_kept_and_pointed_out(tmp_path):
    data = otjax.Data.from_ercs(["A", "B"], ["WL"])
    _, beside = otjax.save(data.with_a_priori("A >> B"), tmp_path / "x.txt")
    with pytest.warns(otjax.DataWarning, match="x_apriori.txt is from before"):
        otjax.save(data, tmp_path / "x.txt", force=True)
    assert beside.exists()

"""Tableaux, figures and reports, in which users' labels must stay text."""

import itertools
import os
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from oracles import optimal, systems
from rich.cells import cell_len

import otjax
from otjax.report.drawing import Drawing
from otjax.report.figures import figure_bytes

HOSTILE = [
    "<script>document.title='hit'</script>",
    "*[?C",
    "a_b & 50%",
    "$x$",
    "=1+1",
    "_\\end{tabular}#~^",
]


@pytest.fixture(scope="module")
def hostile():
    rows = [
        (name, HOSTILE[(at + other) % 6], 1 - other, np.eye(6)[at + 1 - other])
        for at, name in enumerate(HOSTILE[:5])
        for other in (0, 1)
    ]
    data = otjax.Data.from_rows(HOSTILE, rows)
    data.name = "<img src=x>"
    return data


@pytest.fixture(scope="module")
def learned(hostile):
    return otjax.learn(
        hostile, "gla,spo-batch", runs=3, steps=50, trajectories=10, diagnostics=True
    )


def test_a_tableau_as_linguists_draw_it(file):
    data = otjax.load(file("|||Max|*Coda|Dep / /pat/|pa|0|1 / |pã.tʰə|1|0|0|1 / |pat|0|0|2"))
    assert repr(otjax.draw(data, "Max >> *Coda >> Dep")).splitlines() == [
        "/pat/    ║ Max │ *Coda │ Dep ║ freq.",
        "─────────╫─────┼───────┼─────╫───────",
        "  pa     ║ *!  │░░░░░░░│░░░░░║",
        "☞ pã.tʰə ║     │       │░░*░░║   1",
        "  pat    ║     │  *!*  │░░░░░║",
    ]
    weighted = repr(otjax.draw(data, otjax.MaxEnt([np.log(2), 50, 0]))).splitlines()
    assert "☞" in weighted[4] and "0.667" in weighted[4] and "-0.69" in weighted[3]


def test_combining_marks_align():
    data = otjax.Data.from_rows(["A"], [("x", "ə\u0303\u0301ŋ", 1, [0]), ("x", "abcd", 0, [1])])
    assert (
        len(
            {
                cell_len(line.partition("║")[0])
                for line in repr(otjax.draw(data)).splitlines()
                if "║" in line
            }
        )
        == 1
    )


@pytest.mark.needs("xelatex")
def test_the_latex_compiles(hostile, tmp_path):
    drawings = [
        otjax.draw(hostile, HOSTILE),
        otjax.draw(hostile, [HOSTILE]),
        otjax.draw(hostile, otjax.MaxEnt(np.arange(6))),
        otjax.draw(otjax.load("finnish"), most_inputs=2),
    ]
    whole = Drawing(*(part for own in drawings for part in own.parts))
    (tmp_path / "t.tex").write_text(whole.latex(standalone=True), encoding="utf-8")
    subprocess.run(
        ["xelatex", "-halt-on-error", "-interaction=batchmode", "t.tex"], cwd=tmp_path, check=True
    )
    assert "Missing character" not in (tmp_path / "t.log").read_text(errors="replace")


def test_labels_stay_text_in_figures(learned, hostile):
    for figure in (
        learned.plot(),
        learned.inspect(learner="spo-batch").plot(),
        otjax.analyze(hostile).plot(),
    ):
        assert set(HOSTILE) <= {
            node.text for node in ElementTree.fromstring(figure_bytes(figure, "svg")).iter()
        }
        assert figure_bytes(figure, "pdf").startswith(b"%PDF")


def test_labels_stay_text_in_spreadsheets(learned, hostile, tmp_path):
    learned.save(tmp_path)
    otjax.save(hostile, tmp_path / "tableaux.csv")
    for path in tmp_path.glob("*.csv"):
        assert not [
            cell
            for line in path.read_text("utf-8-sig").splitlines()
            for cell in line.split(",")
            if cell.startswith("=")
        ]
    assert "'=1+1" in (tmp_path / "values.csv").read_text("utf-8-sig")


@pytest.mark.needs("chromium")
@pytest.mark.parametrize(
    ("kind", "heading"),
    [("learn", "Trajectories"), ("fit", "Observed and predicted"), ("analyze", "Hasse diagram")],
)
def test_a_report_loads_whole_in_a_browser(kind, heading, learned, hostile, tmp_path):
    result = learned if kind == "learn" else getattr(otjax, kind)(hostile)
    result.report(page := tmp_path / "report.html")
    probe = (
        "<script>onload = () => document.body.dataset.widths = [...document.images].map(i => "
        "i.naturalWidth)</script>"
    )
    page.write_text(page.read_text("utf-8").replace("</head>", probe + "</head>"), "utf-8")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --dump-dom"
    )
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shown = subprocess.run(
        ["chromium", *flags.split(), f"--user-data-dir={tmp_path}/profile", page.as_uri()],
        capture_output=True,
        encoding="utf-8",
        check=True,
        timeout=120,
    )
    soup = BeautifulSoup(shown.stdout, "html.parser")
    assert len(soup("script")) == 1 and hostile.name in soup.title.text
    assert all(label in soup.body.text for label in HOSTILE) and {heading} < {
        own.text for own in soup("h2")
    }
    assert all(int(width) > 100 for width in soup.body["data-widths"].split(","))
    assert (
        all(own["src"].startswith("data:") for own in soup(src=True))
        and not soup(href=True)
        and soup("table", "tableau")
    )


def test_a_dashed_line_means_either_order(faults):
    drawn = repr(otjax.draw(otjax.load(faults / "dashed.csv"), "A, B >> C")).splitlines()
    assert drawn[2:] == ["(☞) a ║ ** ┊   │   ║   1", "(☞) b ║    ┊ * │   ║"]


@given(systems())
def test_marks_equal_brute_force_over_the_orders_of_the_strata(data):
    own, columns = data.tableaux, list(range(len(data.constraints)))
    strata = [stratum for stratum in (columns[:2], columns[2:4], columns[4:]) if stratum]
    orders = [sum(each, ()) for each in itertools.product(*map(itertools.permutations, strata))]
    drawing = otjax.draw(data, [[data.constraints[k] for k in stratum] for stratum in strata])
    for input, tableau in enumerate(drawing.parts):
        for candidate, row in zip(own.candidates(input), tableau.rows, strict=True):
            fatal = {
                next(
                    (k for n, k in enumerate(o, 1) if candidate not in optimal(own, input, o[:n])),
                    None,
                )
                for o in orders
            }
            assert row.hand == ("☞" if fatal == {None} else "(☞)" * (None in fatal))
            for k, cell in enumerate(row.cells):
                assert "!" not in cell or (k in fatal if "(!)" in cell else fatal == {k})
            assert any("!" in cell for cell in row.cells) == (None not in fatal)


def sections(page):
    soup = BeautifulSoup(page.read_text("utf-8"), "html.parser")
    return {heading.text: heading.parent for heading in soup("h2")}


def test_a_correct_grammar_is_drawn_as_correct_for_each_language(cli, tmp_path):
    line = "learn metrical:1,52 --learner spo-joint --runs 1 --stop-when-learned --report r.html"
    assert "Language 52" in cli(line)
    for name in ("1", "52"):
        section = sections(tmp_path / "r.html")[f"Language {name}"]
        tableaux = section("table", "tableau")
        winners = [row("td") for own in tableaux for row in own("tr") if "☞" in row.text]
        assert len(tableaux) == 62 and {cells[-2].text for cells in winners} == {"1"}
        assert "P(parse | observed form)" in section.text and "Final values" in section.text


def test_each_language_has_its_own_lexicon(cli, tmp_path):
    line = "learn paka:6,7 --learner spo-joint --runs 1 --stop-when-learned --report r.html"
    assert cli(line).count("Lexicon of") == 2
    found = sections(tmp_path / "r.html")
    assert all("Lexicon of" in found[f"Language {name}"].text for name in "67")
    assert "By language" in found["Outcome"].text


def test_a_report_says_what_it_covers(cli, tmp_path):
    cli("analyze metrical:52 --without WFL --without", "L L", "--report", "r.html")
    soup = BeautifulSoup((tmp_path / "r.html").read_text("utf-8"), "html.parser")
    assert soup.h1.text == "Analysis of metrical (language 52; without L L; without WFL)"
    cli("analyze metrical:52 --report whole.html")
    ercs = sections(tmp_path / "whole.html")["ERCs"].text
    assert "`otjax ercs --table` has them all" in ercs and "--json" not in ercs


def test_no_two_languages_of_a_typology_print_alike(metrical):
    rows = otjax.typology(metrical).page().parts[2].rows
    assert len({tuple(row[1:-2]) for row in rows}) == len(rows) == 50

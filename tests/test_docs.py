"""The manual builds, and its examples run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import otjax

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if re.search("```(sh|python)\n", page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_the_page_shows(page, cli, tmp_path):
    """A block with a title is a file, and an `output` block has lines of the last command's."""
    names, printed = {"__name__": "example"}, ""
    for kind, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            (tmp_path / title).write_text(body, "utf-8")
        elif kind == "python":
            exec(compile(body, page.name, "exec"), names)
        elif kind == "sh":
            for line in body.splitlines():
                printed = cli(
                    *shlex.split(line.removeprefix("python start.py ").removeprefix("otjax "))
                )
        elif kind == "output":
            assert all(
                any(alike(line, own) for own in printed.splitlines()) for line in body.splitlines()
            )


def alike(shown, printed):
    """Another processor may round the runs differently, so numbers may differ by 0.01."""
    a, b = (re.split(r"(\d+\.\d+)", line) for line in (shown, printed))
    return a[::2] == b[::2] and all(
        abs(float(x) - float(y)) <= 0.01 for x, y in zip(a[1::2], b[1::2], strict=True)
    )


def test_the_manual_builds_without_warnings_and_covers_the_api(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path],
        cwd=ROOT,
        check=True,
    )
    reference = (tmp_path / "api/index.html").read_text("utf-8")
    modules = {"checks", "datasets", "grammars", "learners", "likelihood", "random"}
    assert [name for name in otjax.__all__ if f'id="otjax.{name}"' not in reference] == sorted(
        modules
    )


def test_the_examples_in_docstrings_run():
    sources = (path.read_text("utf-8") for path in ROOT.glob("otjax/**/*.py"))
    examples = [line for text in sources for line in re.findall(r"^ *>>> (.*)", text, re.MULTILINE)]
    assert len(examples) > 15
    for example in examples:
        exec(example, {"otjax": otjax})

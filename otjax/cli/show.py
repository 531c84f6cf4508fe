"""`otjax show`"""

from typing import Annotated

from typer import Option

from otjax.cli import common
from otjax.cli.grammars import GrammarChoice
from otjax.cli.source import Source
from otjax.errors import InputError

_MOST_INPUTS, _MOST_CANDIDATES = 30, 12


def show(
    source: Source,
    choice: GrammarChoice,
    ranking: Annotated[str | None, Option(help="Draw under strata: 'A, B >> C >> D'.")] = None,
    everything: Annotated[bool, Option("--all", help="Do not shorten long listings.")] = False,
    html: Annotated[bool, Option("--html", help="Print a web page.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print a LaTeX document.")] = False,
    json: common.Json = False,
) -> None:
    """Draw tableaux: as they were read, or under a ranking or a grammar."""
    if html + latex + json > 1:
        raise InputError("Choose one of --html, --latex and --json.")
    loaded = source.open()
    heading = repr(loaded)
    if len(loaded.languages) > 1:
        heading += f". The frequencies shown are those of {loaded.name}:{loaded.languages[0]}."
        loaded = loaded.select(loaded.languages[0])
    if json:
        common.Outputs(as_json=True).deliver(loaded)
        return
    from otjax.report.document import document
    from otjax.report.page import Page
    from otjax.report.tableaux import draw

    if ranking and (choice.values or choice.grammar):
        raise InputError("Give --ranking or a grammar, not both.")
    chosen = choice.if_any(loaded)
    whole = everything or html or latex
    drawing = draw(
        loaded,
        ranking or chosen,
        most_inputs=None if whole else _MOST_INPUTS,
        most_candidates=None if whole or source.input else _MOST_CANDIDATES,
    )
    if latex:
        print(drawing.latex(standalone=True), end="")
    else:
        print(document(loaded.title, drawing) if html else Page(heading, drawing))

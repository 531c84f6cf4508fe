"""`otjax convert`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from otjax.cli import common
from otjax.cli.grammars import GrammarChoice
from otjax.cli.source import Source


def convert(
    source: Source,
    choice: GrammarChoice,
    out: Annotated[
        Path,
        Argument(
            metavar="OUT",
            help=".txt is OTSoft, .csv maxent.ot, and .OTGrammar or .Collection Praat.",
        ),
    ],
    to: Annotated[
        str | None, Option(metavar="FORMAT", help="otsoft, maxent-ot, hgr, praat or suite.")
    ] = None,
    a_priori: common.APriori = None,
    tableaux_only: Annotated[
        bool,
        Option("--tableaux-only", help="Leave out fixed rankings and a Praat file's settings."),
    ] = False,
    force: common.Force = False,
) -> None:
    """Write data in another program's format, or a grammar for Praat."""
    loaded = source.open(a_priori)
    from otjax.formats.writing import save

    chosen = choice.if_any(loaded)
    for path in save(loaded, out, to, grammar=chosen, tableaux_only=tableaux_only, force=force):
        print(f"Wrote {path}")
    if chosen is not None and chosen.model == "maxent":
        print("In Praat, evaluate it with noise 0: Praat adds noise to MaxEnt weights too.")

"""`otjax convert`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from otjax.cli import common, predict
from otjax.cli.source import Source


def convert(
    source: Source,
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
    model: predict.Model = None,
    values: predict.Values = None,
    grammar: predict.GrammarFile = None,
    learner: predict.WhichLearner = None,
    language: predict.WhichLanguage = None,
    run: predict.WhichRun = 0,
    tableaux_only: Annotated[
        bool,
        Option("--tableaux-only", help="Leave out fixed rankings and a Praat file's settings."),
    ] = False,
    force: common.Force = False,
) -> None:
    """Write data in another program's format, or a grammar for Praat."""
    loaded = source.open(a_priori)
    from otjax.formats.writing import save

    chosen = (
        predict.chosen_grammar(loaded, model, values, grammar, learner, language, run, None)
        if values or grammar or model
        else None
    )
    for path in save(loaded, out, to, grammar=chosen, tableaux_only=tableaux_only, force=force):
        print(f"Wrote {path}")
    if chosen is not None and chosen.model == "maxent":
        print("In Praat, evaluate it with noise 0: Praat adds noise to MaxEnt weights too.")

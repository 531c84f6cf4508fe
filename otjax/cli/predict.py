"""`otjax predict` and `otjax inspect`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from otjax.cli import common
from otjax.cli.source import Source
from otjax.errors import InputError

if TYPE_CHECKING:
    from otjax.grammars import Grammar
    from otjax.tableaux.data import Data

Model = Annotated[
    str | None, Option(help="stochastic-ot (default), plackett-luce, noisy-hg or maxent.")
]
Values = Annotated[str | None, Option(help="100,98.5,… in constraint order, or Max=100,Dep=98.5.")]
GrammarFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="A saved result or study, the JSON of learn or fit, or a Praat OTGrammar.",
    ),
]
WhichLearner = Annotated[
    str | None, Option(help="Whose grammar, if the file has several learners.")
]
WhichLanguage = Annotated[
    str | None, Option(help="Which language or data set, if the file has several.")
]
WhichRun = Annotated[int, Option(help="Which run's grammar, counting from 0.")]
Noise = Annotated[float | None, Option(help="Evaluation noise, as a standard deviation.")]


def predict(
    source: Source,
    model: Model = None,
    values: Values = None,
    grammar: GrammarFile = None,
    learner: WhichLearner = None,
    language: WhichLanguage = None,
    run: WhichRun = 0,
    noise: Noise = None,
    temperature: Annotated[float, Option(help="Divides the values before predicting.")] = 1.0,
    samples: Annotated[
        int, Option(help="Evaluations an input, where no exact value exists.")
    ] = 100_000,
    seed: common.Seed = 0,
    lexicon: common.Lexicon = None,
    plot: common.Plot = None,
    table: common.Table = None,
    force: common.Force = False,
    json: common.Json = False,
) -> None:
    """Print the probabilities that a grammar gives the outputs."""
    outputs = common.Outputs(json, force, plot, table=table)
    loaded = source.open(lexicon=lexicon)
    from otjax.run.prediction import predictions

    chosen = chosen_grammar(loaded, model, values, grammar, learner, language, run, noise)
    outputs.deliver(predictions(chosen, loaded, samples, seed, temperature))


def inspect(
    source: Source,
    model: Model = None,
    values: Values = None,
    grammar: GrammarFile = None,
    learner: WhichLearner = None,
    language: WhichLanguage = None,
    run: WhichRun = 0,
    noise: Noise = None,
    seed: common.Seed = 0,
    lexicon: common.Lexicon = None,
    plot: common.Plot = None,
    table: common.Table = None,
    force: common.Force = False,
    json: common.Json = False,
) -> None:
    """Show a grammar's mistakes, parses and lexicon.

    --plot draws a heat map of its pairwise probabilities.
    """
    outputs = common.Outputs(json, force, plot, table=table)
    loaded = source.open(lexicon=lexicon)
    from otjax.analysis.inspection import inspect

    outputs.deliver(
        inspect(
            chosen_grammar(loaded, model, values, grammar, learner, language, run, noise),
            loaded,
            seed=seed,
        )
    )


def chosen_grammar(
    data: Data,
    model: str | None,
    values: str | None,
    file: Path | None,
    learner: str | None,
    language: str | None,
    run: int,
    noise: float | None,
) -> Grammar:
    from otjax.run.grammar_files import from_record, load_grammar, own_record

    if values and file:
        raise InputError("Give --values or --grammar, not both.")
    if file:
        return load_grammar(
            file, data, learner=learner, language=language, run=run, model=model, noise=noise
        )
    return from_record(
        own_record(data, common.by_constraint("--values", values)), data, model, noise
    )

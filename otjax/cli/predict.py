"""`otjax predict` and `otjax inspect`"""

from typing import Annotated

from typer import Option

from otjax.cli import common
from otjax.cli.grammars import GrammarChoice
from otjax.cli.source import Source


def predict(
    source: Source,
    choice: GrammarChoice,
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
    from otjax.api.predictions import Predictions

    chosen = choice.open(loaded)
    outputs.deliver(Predictions.of(chosen, loaded, samples, seed, temperature))


def inspect(
    source: Source,
    choice: GrammarChoice,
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
    from otjax.api.predictions import inspect

    outputs.deliver(inspect(choice.open(loaded), loaded, seed=seed))

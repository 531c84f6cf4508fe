"""`otjax predict`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from otjax.cli import common
from otjax.errors import InputError

if TYPE_CHECKING:
    from otjax.grammars import Grammar
    from otjax.tableaux.data import Data

Model = Annotated[str | None, Option(help="stochastic-ot (default), plackett-luce, noisy-hg or maxent.")]
Values = Annotated[str | None, Option(help="100,98.5,… in constraint order, or Max=100,Dep=98.5.")]
GrammarFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="A saved result, the JSON of learn or fit, or a Praat OTGrammar."),
]
WhichLearner = Annotated[str | None, Option(help="Whose grammar, if the file has several learners.")]
WhichRun = Annotated[int, Option(help="Which run's grammar, counting from 0.")]
Noise = Annotated[float | None, Option(help="Evaluation noise, as a standard deviation.")]


def predict(
    source: common.Source,
    data: common.Frequencies = None,
    model: Model = None,
    values: Values = None,
    grammar: GrammarFile = None,
    learner: WhichLearner = None,
    run: WhichRun = 0,
    noise: Noise = None,
    temperature: Annotated[float, Option(help="Divides the values before predicting.")] = 1.0,
    samples: Annotated[int, Option(help="Evaluations an input, where no exact value exists.")] = 100_000,
    seed: common.Seed = 0,
    json: common.Json = False,
) -> None:
    """Print the probabilities that a grammar gives the outputs."""
    loaded = common.open_data(source, data)
    from otjax.report.page import Page
    from otjax.report.predictions import prediction_table
    from otjax.run.prediction import predictions
    from otjax.run.tables import records

    chosen = chosen_grammar(loaded, model, values, grammar, learner, run, noise)
    columns = predictions(chosen, loaded, samples, seed, temperature)
    if json:
        common.print_json({"predictions": records(columns)})
        return
    note = None
    if "standard_error" in columns:
        note = f"Sampled {samples:,} times an input: standard errors reach {columns['standard_error'].max():.2g}."
    table = prediction_table(loaded, {"predicted": columns["predicted"]}, "", most=10**9)
    print(Page(table, note))


def chosen_grammar(
    data: Data,
    model: str | None,
    values: str | None,
    file: Path | None,
    learner: str | None,
    run: int,
    noise: float | None,
) -> Grammar:
    from otjax.run import grammar_files
    from otjax.run.prediction import checked

    if values and file:
        raise InputError("Give --values or --grammar, not both.")
    if file:
        return checked(grammar_files.read_grammar(file, data, learner, run, model, noise), data)
    if values:
        kept = {name: data.protocol[name] for name in ("model", "clipped", "refused") if name in data.protocol}
        record = {**kept, "values": common.by_constraint("--values", values)}
    else:
        record = grammar_files.own_record(data)
    return checked(grammar_files.from_record(record, data, model, noise), data)

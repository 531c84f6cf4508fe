"""`otjax analyze`, `otjax ercs` and `otjax typology`"""

from typing import Annotated

from typer import Option

from otjax.cli import common

Limit = Annotated[float, Option(help="How many times the usual work an exact search may take.")]


def analyze(
    source: common.Source,
    data: common.Frequencies = None,
    faithfulness: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="'Max,Dep,Ident*': adds Biased and Low Faithfulness Constraint Demotion.",
        ),
    ] = None,
    a_priori: common.APriori = None,
    input: common.Inputs = None,
    without: common.Without = None,
    effort: Limit = 1,
    plot: common.Plot = None,
    report: common.Report = None,
    table: common.Table = None,
    force: common.Force = False,
    json: common.Json = False,
) -> None:
    """Find the rankings that generate the data, or the conflict if none does.

    --plot draws the Hasse diagram of the necessary rankings.
    """
    outputs = common.Outputs(json, force, plot, report, table)
    loaded = common.open_data(source, data, a_priori, inputs=input, without=without)
    from otjax.analysis import ranking

    outputs.deliver(ranking.analyze(loaded, faithfulness or (), ranking.COUNT_LIMIT * effort))


def ercs(
    source: common.Source,
    data: common.Frequencies = None,
    input: common.Inputs = None,
    without: common.Without = None,
    core: Annotated[
        bool, Option("--core", help="Only the ERCs that simplification leaves.")
    ] = False,
    table: common.Table = None,
    force: common.Force = False,
    json: common.Json = False,
) -> None:
    """Print the W/L matrix, its core and its contradicting pairs.

    --table writes a matrix that every command opens as DATA.
    """
    outputs = common.Outputs(json, force, table=table)
    loaded = common.open_data(source, data, inputs=input, without=without)
    from otjax.analysis.ercs import ercs

    outputs.deliver(ercs(loaded).core() if core else ercs(loaded))


def typology(
    source: common.Source,
    a_priori: common.APriori = None,
    input: common.Inputs = None,
    without: common.Without = None,
    sample: Annotated[
        int | None, Option(help="Try this many random rankings in place of all.")
    ] = None,
    seed: common.Seed = 0,
    effort: Limit = 1,
    table: common.Table = None,
    force: common.Force = False,
    json: common.Json = False,
) -> None:
    """List every language that the constraints generate, with its number of rankings."""
    outputs = common.Outputs(json, force, table=table)
    loaded = common.open_data(source, None, a_priori, inputs=input, without=without)
    from otjax.analysis import factorial, search

    outputs.deliver(
        factorial.typology(loaded, sample=sample, seed=seed, limit=search.LIMIT * effort)
    )

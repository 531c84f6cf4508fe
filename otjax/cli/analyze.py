"""`otjax analyze`, `otjax ercs` and `otjax typology`"""

import math
from typing import Annotated

from typer import Option

from otjax.cli import common
from otjax.cli.source import Source
from otjax.errors import InputError


def _positive(effort: float) -> float:
    if not 0 < effort < math.inf:
        raise InputError(f"--effort must be a finite number above 0, not {effort}.")
    return effort


Limit = Annotated[
    float,
    Option(callback=_positive, help="How many times the usual work an exact search may take."),
]


def analyze(
    source: Source,
    faithfulness: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="'Max,Dep,Ident*', or a file that marks each constraint F or M: adds Biased and "
            "Low Faithfulness Constraint Demotion.",
        ),
    ] = None,
    a_priori: common.APriori = None,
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
    loaded = source.open(a_priori)
    from otjax.analysis import ranking
    from otjax.api.analyses import analyze

    outputs.deliver(analyze(loaded, faithfulness or (), ranking.COUNT_LIMIT * effort))


def ercs(
    source: Source,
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
    loaded = source.open()
    from otjax.api.analyses import ercs

    outputs.deliver(ercs(loaded).core() if core else ercs(loaded))


def typology(
    source: Source,
    a_priori: common.APriori = None,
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
    loaded = source.open(a_priori)
    from otjax.analysis import search
    from otjax.api.analyses import typology

    outputs.deliver(typology(loaded, sample=sample, seed=seed, limit=search.LIMIT * effort))

"""Arguments and output that the commands share."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from otjax.cli.outputs import Outputs as Outputs
from otjax.errors import InputError

if TYPE_CHECKING:
    from otjax.tableaux.data import Data


Source = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A file of tableaux, or ilokano, finnish, pater2008, paka, metrical, metrical:1,5,9.",
    ),
]
Frequencies = Annotated[
    Path | None, typer.Option("--data", metavar="FILE", help="A second file with the frequencies.")
]
APriori = Annotated[
    list[str] | None,
    typer.Option(
        metavar="RANKING", help="'A >> B >> C', or an OTSoft a priori file. May be repeated."
    ),
]
Lexicon = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The Suite's file of possible underlying forms.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Force = Annotated[bool, typer.Option("--force", help="Replace existing output files.")]
Inputs = Annotated[
    list[str] | None,
    typer.Option("--input", metavar="LABEL", help="Use only this input. May be repeated."),
]
Without = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Leave out this constraint or input. May be repeated."),
]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save a figure as .png, .pdf or .svg.")
]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save a self-contained .html report.")
]
Table = Annotated[Path | None, typer.Option(metavar="FILE", help="Save the main table as .csv.")]


def open_data(
    source: str,
    frequencies: Path | None,
    a_priori: list[str] | None = None,
    lexicon: Path | None = None,
    inputs: list[str] | None = None,
    without: list[str] | None = None,
) -> Data:
    """Set JAX up for a command, and load its data."""
    use_compilation_cache()
    from otjax.datasets import load
    from otjax.formats.a_priori import read_a_priori
    from otjax.tableaux.rankings import parse_names

    data = load(source, frequencies, lexicon=lexicon)
    for entry in a_priori or []:
        inline = ">>" in entry or "≫" in entry
        data = data.with_a_priori(entry) if inline else read_a_priori(Path(entry), data)
    if without:
        dropped = [
            name
            for name in without
            if name in data.tableaux.inputs and name not in data.constraints
        ]
        names = [
            name
            for entry in without
            if entry not in dropped
            for name in parse_names(entry, data.tableaux)
        ]
        data = data.without(dropped, names)
    return data.only(inputs) if inputs else data


def use_compilation_cache() -> None:
    """JAX reads these when it is imported. The user's own settings win."""
    from platformdirs import user_cache_dir

    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", user_cache_dir("otjax"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def numbers(name: str, listing: str | None) -> list[float] | None:
    """The numbers of a comma list."""
    if listing is None:
        return None
    try:
        return [float(item) for item in listing.split(",")]
    except ValueError:
        raise InputError(f"{name} takes numbers separated by commas, not '{listing}'.") from None


def by_constraint(name: str, listing: str | None) -> Any:
    """One number, a list in the order of the constraints, or 'Max=105,Dep=95'."""
    if listing is None or "=" not in listing:
        values = numbers(name, listing)
        return values[0] if values and len(values) == 1 else values
    # A name may hold commas and equals signs, so an entry ends only after a number.
    named, pending = {}, ""
    for piece in listing.split(","):
        constraint, _, value = (pending + piece).rpartition("=")
        try:
            named[constraint.strip()], pending = float(value), ""
        except ValueError:
            pending += piece + ","
    if pending:
        raise InputError(f"{name}: '{pending[:-1]}' is not of the form constraint=number.")
    return named

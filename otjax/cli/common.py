"""Arguments and output that the commands share."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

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
    typer.Option(metavar="RANKING", help="'A >> B >> C', or an OTSoft a priori file. May be repeated."),
]
Lexicon = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The Suite's file of possible underlying forms.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Force = Annotated[bool, typer.Option("--force", help="Replace existing output files.")]


def open_data(source: str, frequencies: Path | None, a_priori: list[str] | None = None, lexicon: Path | None = None) -> Data:
    """Set JAX up for a command, and load its data."""
    use_compilation_cache()
    from otjax.datasets import load
    from otjax.formats.a_priori import read_a_priori

    data = load(source, frequencies, lexicon=lexicon)
    for entry in a_priori or []:
        inline = ">>" in entry or "≫" in entry
        data = data.with_a_priori(entry) if inline else read_a_priori(Path(entry), data)
    return data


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


def print_json(content: Any) -> None:
    try:
        print(json.dumps(content, ensure_ascii=False, allow_nan=False))
    except ValueError:
        print(json.dumps(_finite(content), ensure_ascii=False))


def _finite(content: Any) -> Any:
    """JSON has no infinities, so they become null."""
    if isinstance(content, dict):
        return {key: _finite(value) for key, value in content.items()}
    if isinstance(content, list):
        return [_finite(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content


def show(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.to_json())
    else:
        print(result)


def check_outputs(force: bool, *paths: Path | None, plot: Path | None = None) -> None:
    """Refuse unusable output files before any work is done."""
    from otjax.formats.files import check_free

    if plot:
        from otjax.report.figures import figure_format

        figure_format(plot)
    for path in filter(None, (*paths, plot)):
        check_free(path, force)


def save_figure(figure: Any, path: Path, force: bool) -> None:
    from otjax.formats.files import write_files
    from otjax.report.figures import figure_bytes, figure_format

    write_files({path: figure_bytes(figure, figure_format(path))}, force)

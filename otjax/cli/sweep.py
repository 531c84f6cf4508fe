"""`otjax sweep`"""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from otjax.cli import common
from otjax.cli.cache import use_compilation_cache
from otjax.errors import InputError


def sweep(
    file: Annotated[
        Path, Argument(metavar="STUDY", help="A TOML file of data, learners and a grid.")
    ],
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Save runs here, and resume from here. Default: beside STUDY, as NAME-runs.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster.")
    ] = None,
    plot: common.Plot = None,
    report: common.Report = None,
    force: common.Force = False,
    json: common.Json = False,
) -> None:
    """Run a grid of data sets, learners and settings.

    Runs are saved as they finish. If the study is interrupted, the same command resumes it.
    """
    outputs = common.Outputs(json, force, plot, report)
    use_compilation_cache()
    from otjax.api import studies, study_files

    arguments = study_files.read_study(file)
    folder = arguments["out"] = out or arguments.get("out") or file.with_name(f"{file.stem}-runs")
    try:
        with _client(scheduler) as client:
            study = studies.sweep(**arguments, client=client)
    except KeyboardInterrupt:
        print(
            f"Stopped. Finished runs are in {folder}, and the same command resumes.",
            file=sys.stderr,
        )
        sys.exit(130)
    outputs.deliver(study)
    if study.unsaved:
        raise InputError(
            f"{study.unsaved:,} runs could not be saved in {folder}. Make room, and run this again."
        )
    print(f"Saved in {folder}.", file=sys.stderr)


def _client(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install otjax with its extra: pip install ".[dask]"'
        ) from None
    try:
        return Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None

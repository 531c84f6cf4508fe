"""The command line. Commands import JAX only when they run, so `--help` is immediate."""

import sys
import warnings

import typer

from otjax.cli import analyze, convert, fit, learn, predict, show, sweep
from otjax.errors import DataWarning, InputError
from otjax.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    show.show,
    learn.learn,
    predict.predict,
    predict.inspect,
    fit.fit,
    fit.compare,
    analyze.analyze,
    analyze.ercs,
    analyze.typology,
    convert.convert,
    sweep.sweep,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"otjax {__version__}")
        raise typer.Exit


@app.callback()
def otjax(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Learn, fit and analyse constraint-based grammars.

    Try: otjax learn ilokano --learner gla,mingla,edcd,cedra
    """


def main(arguments: list[str] | None = None) -> None:
    for output in (sys.stdout, sys.stderr):
        # IPA must survive redirection, where Windows would pick a legacy code page.
        output.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    with warnings.catch_warnings():
        warnings.simplefilter("default", DataWarning)
        warnings.showwarning = lambda message, *_, **__: print(
            f"Warning: {message}", file=sys.stderr
        )
        # Counts of rankings can have thousands of digits.
        sys.set_int_max_str_digits(20_000)
        try:
            app(arguments, prog_name="otjax")
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(1)

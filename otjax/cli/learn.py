"""`otjax learn`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from otjax.cli import common
from otjax.cli.source import Source
from otjax.errors import InputError


def learn(
    source: Source,
    learner: Annotated[
        str,
        Option(
            help="gla, mingla, edcd, cedra, spo-batch, spo-online or spo-joint; or a comma list."
        ),
    ] = "gla",
    model: Annotated[
        str | None, Option(help="stochastic-ot (default), noisy-hg or maxent; or a comma list.")
    ] = None,
    parser: Annotated[
        str | None,
        Option(help="For hidden structure: rip (default), rrip or eip; or a comma list."),
    ] = None,
    runs: Annotated[
        int | None,
        Option(help="Runs a language. Default: 100; 10 for SPO learners or many languages."),
    ] = None,
    steps: Annotated[
        int | None, Option(help="Data to learn from, or iterations of a batch learner.")
    ] = None,
    seed: common.Seed = 0,
    plasticity: Annotated[
        str | None, Option(help="A number, or one for each equal stage: 2,0.2,0.02.")
    ] = None,
    noise: Annotated[
        str | None, Option(help="A standard deviation, or one for each stage: 10,2,2.")
    ] = None,
    initial: Annotated[
        str | None, Option(help="Starting values: 100, or 100,90,…, or Max=110,Dep=90.")
    ] = None,
    a_priori: common.APriori = None,
    core: Annotated[bool, Option("--core", help="Learn from the core of the ERCs alone.")] = False,
    gap: Annotated[
        float | None,
        Option(help="How far apart a priori rankings stay. Default: 20 for OT, 0 for weights."),
    ] = None,
    samples: Annotated[
        int | None, Option(help="Rankings that an SPO learner samples for each estimate.")
    ] = None,
    rate: Annotated[str | None, Option(help="Learning rate of spo-online or spo-joint.")] = None,
    lexicon: common.Lexicon = None,
    phonotactic: Annotated[
        int | None, Option(help="First steps in which only the ranking is learned.")
    ] = None,
    known_inputs: Annotated[
        bool, Option("--known-inputs", help="Give paka's underlying forms to SPO learners.")
    ] = False,
    stop_when_learned: Annotated[
        bool, Option("--stop-when-learned", help="End each run once it succeeds.")
    ] = False,
    trajectories: Annotated[
        bool, Option("--trajectories", help="Record values as learning goes on, for --out.")
    ] = False,
    diagnostics: Annotated[
        bool,
        Option(
            "--diagnostics", help="Tally the errors, and say why each learner succeeds or fails."
        ),
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save the result, with its tables as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the trajectories as .png, .pdf or .svg.")
    ] = None,
    report: common.Report = None,
    table: common.Table = None,
    force: common.Force = False,
    json: common.Json = False,
) -> None:
    """Learn grammars from data, many runs at once.

    A bundled name brings its published protocol as the default settings.
    """
    plasticities = common.numbers("--plasticity", plasticity)
    noises = common.numbers("--noise", noise)
    if plasticities and noises and len({len(plasticities), len(noises)} - {1}) > 1:
        raise InputError(
            f"--plasticity has {len(plasticities)} stages, but --noise has {len(noises)}."
        )
    outputs = common.Outputs(json, force, plot, report, table, out)
    loaded = source.open(a_priori, lexicon)
    from otjax.analysis.ercs import ercs
    from otjax.run import runner, storage

    if out:
        storage.check_folder(out, force)
    if plot:
        loaded.require_one_language()
    if core:
        loaded = ercs(loaded).core().to_data()
    result = runner.learn(
        loaded,
        learner,
        runs=runs,
        steps=steps,
        seed=seed,
        trajectories=trajectories or bool(plot or report),
        diagnostics=(diagnostics or bool(report)) and len(loaded.languages) == 1,
        stop_when_learned=stop_when_learned,
        model=model,
        parser=parser,
        plasticity=plasticities,
        noise=noises,
        initial=common.by_constraint("--initial", initial),
        gap=gap,
        phonotactic=phonotactic,
        known_inputs=known_inputs,
        samples=samples,
        rate=common.numbers("--rate", rate),
    )
    if diagnostics:
        diagnosis = result.diagnose()
        outputs.deliver(result, [diagnosis], {"diagnosis": diagnosis.to_json()})
    else:
        outputs.deliver(result)

"""otjax against its peers, one core against one core, in one run."""

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import otjax
from experiments import praat
from experiments import suite as real_suite
from experiments.commands import whole_commands
from experiments.common import Experiment, command
from experiments.timing import cores, in_new_process, machine, python, seconds, warm

# The Hidden Structure Suite is in no package registry. Where no copy is given, Praat serves as its
# clock: its steps were measured to take at least as long as this many RIP data.
SUITE_IN_RIP_DATA = {"spo-batch": 5000, "spo-online": 1000}
LANGUAGES = ["1", "32", "63", "94"]


def run(
    experiment: Experiment,
    vesik: str | None = None,
    suite: str | None = None,
    hungarian: str | None = None,
    only: str | None = None,
) -> None:
    """Ratios against Praat, the Hidden Structure Suite and SciPy. Needs Linux and Praat."""
    print(machine())
    if only != "steps":
        with cores(1):
            experiment.table("whole_commands", whole_commands(experiment, vesik))
    if only != "commands":
        single_steps(experiment, suite, hungarian)


def single_steps(experiment: Experiment, suite: str | None, hungarian: str | None) -> None:
    scale, rows = experiment.size(1, 0.02), []

    def row(work: str, peer: str, theirs: float, ours: float, least: float | None) -> None:
        rows.append(
            {
                "work": work,
                "peer": peer,
                "peer µs": theirs * 1e6,
                "otjax µs": ours * 1e6,
                "ratio": theirs / ours,
                "required": least,
            }
        )

    with cores(1):
        for name in experiment.size(["ilokano", "finnish"], ["ilokano"]):
            steps = int(21_000 * scale)
            theirs = praat.learn(otjax.load(name), 40, steps, 0.1)[1] / (40 * steps)
            row(
                f"GLA on {name}, a datum",
                "Praat",
                theirs,
                in_new_process(step, name, "gla", 1024, steps, {"plasticity": 0.1, "noise": 2}),
                8,
            )
        if not experiment.quick:
            source, clock = f"metrical:{','.join(LANGUAGES)}", {}
            for parser in praat.LEARN_HIDDEN:
                times = [
                    praat.learn_metrical(language, parser, 1, 10_000)[1] for language in LANGUAGES
                ]
                clock[parser] = sum(times) / (10_000 * len(times))
                row(
                    f"{parser.upper()} on metrical, a datum",
                    "Praat",
                    clock[parser],
                    in_new_process(step, source, "gla", 256, 10_000, {"parser": parser}),
                    300,
                )
            # EIP redraws most while errors are common, so it is also timed over a longer run.
            theirs = sum(
                praat.learn_metrical(language, "eip", 1, 50_000)[1] for language in LANGUAGES
            )
            ours = in_new_process(step, source, "gla", 64, 50_000, {"parser": "eip"})
            row(
                "EIP over 50,000 data, a datum",
                "Praat",
                theirs / 50_000 / len(LANGUAGES),
                ours,
                300,
            )
            for model in ("noisy-hg", "maxent"):
                times = [
                    praat.learn_metrical(language, "rip", 1, 5000, model)[1]
                    for language in LANGUAGES
                ]
                ours = in_new_process(step, source, "gla", 64, 5000, {"model": model})
                row(f"RIP with {model}, a datum", "Praat", np.mean(times) / 5000, ours, None)
            for learner, steps, least in [("spo-batch", 100, 100), ("spo-online", 250, 50)]:
                work = f"{learner} on metrical, a step"
                ours = in_new_process(step, source, learner, 4, steps, {})
                row(work, "Suite, by Praat", SUITE_IN_RIP_DATA[learner] * clock["rip"], ours, least)
                if suite:
                    each = [otjax.load(f"metrical:{language}") for language in LANGUAGES]
                    times = [real_suite.step(suite, data, learner, steps // 4) for data in each]
                    row(work, "Suite", sum(times) / len(times), ours, least)
            data = otjax.load("metrical:1")
            row(
                "all metrical probabilities",
                "Praat",
                praat.distribution(data, spread_grammar())[1],
                in_new_process(exact),
                100,
            )
            row("1,000 bootstrap MaxEnt refits", "SciPy", *in_new_process(bootstrap, hungarian), 5)
            row("sweep of 100 plasticities", "one setting", *in_new_process(sweep), 1 / 1.2)
    if not experiment.quick:
        times = []
        for count in (1, 2):
            with cores(count):
                times.append(in_new_process(step, "ilokano", "gla", 4096, 21_000, {}))
        row("GLA on two cores, a datum", "one core", times[0], times[1], 1.7)
        cold_start(experiment)
    experiment.table("ratios", pd.DataFrame(rows))


def step(source: str, learner: str, runs: int, steps: int, options: dict[str, Any]) -> float:
    data = otjax.load(source)
    count = runs * len(data.languages) * steps
    return warm(lambda: otjax.learn(data, learner, runs=runs, steps=steps, **options)) / count


def spread_grammar() -> otjax.StochasticOT:
    return otjax.StochasticOT(np.random.default_rng(0).normal(100, 4, 12))


def exact() -> float:
    data = otjax.load("metrical:1")
    return warm(lambda: otjax.predict(spread_grammar(), data))


def sweep() -> tuple[float, float]:
    data, grid = otjax.load("ilokano"), {"plasticity": np.geomspace(0.01, 2, 100).tolist()}
    return warm(lambda: otjax.sweep(data, runs=1000, plasticity=0.1)), warm(
        lambda: otjax.sweep(data, grid=grid, runs=10)
    )


def bootstrap(file: str | None) -> tuple[float, float]:
    """Both sides resample tokens and start from the full fit."""
    from scipy.optimize import minimize

    data = otjax.load(file) if file else wug_test()
    fitted, random = otjax.fit(data, prior_sd=10), np.random.default_rng(0)
    violations = data.tableaux.violations
    inputs = data.tableaux.candidate_input
    start = np.array([*fitted.values.values()])

    def loss(weights: np.ndarray, counts: np.ndarray) -> tuple[float, np.ndarray]:
        harmony = -violations @ weights
        logs = harmony - np.log(np.bincount(inputs, np.exp(harmony)))[inputs]
        expected = np.exp(logs) * np.bincount(inputs, counts)[inputs]
        slope = weights / 100 + (counts - expected) @ violations
        return weights @ weights / 200 - counts @ logs, slope

    def loop() -> None:
        for counts in random.multinomial(
            round(fitted.tokens), data.frequencies[0] / fitted.tokens, 1000
        ):
            minimize(
                loss,
                start,
                (counts.astype(float),),
                "L-BFGS-B",
                True,
                bounds=[(0, None)] * len(start),
            )

    return seconds(loop), warm(lambda: fitted.bootstrap(1000))


def wug_test() -> otjax.Data:
    """Single responses to 1,703 items of 40 kinds."""
    random = np.random.default_rng(0)
    violations = (random.random((40, 2, 10)) < 0.25)[random.integers(40, size=1703)]
    margins = (violations[:, 1] * 1.0 - violations[:, 0]) @ random.uniform(0, 3, 10)
    first = margins > random.logistic(size=1703)
    return otjax.Data.from_arrays(
        [f"C{k}" for k in range(10)],
        [f"word {at // 2}" for at in range(2 * 1703)],
        ["a", "b"] * 1703,
        np.column_stack([first, ~first]).ravel(),
        violations.reshape(-1, 10),
    )


def cold_start(experiment: Experiment) -> None:
    """Whole commands, where start-up counts and a peer can win."""
    data, learn = otjax.load("ilokano"), ["-m", "otjax", "learn", "ilokano", "--learner", "gla"]
    with tempfile.TemporaryDirectory() as cache:
        first = python(*learn, cache=cache)[0]
        commands: dict[str, Callable[[], Any]] = {
            "import jax": lambda: python("-c", "import jax"),
            "otjax --help": lambda: python("-m", "otjax", "--help"),
            "otjax, 100 Ilokano runs, cached": lambda: python(*learn, cache=cache),
            "otjax, 1 Ilokano run, cached": lambda: python(*learn, "--runs", "1", cache=cache),
            "otjax, 1,000 Ilokano runs, cached": lambda: python(
                *learn, "--runs", "1000", cache=cache
            ),
            "Praat, 1 Ilokano run, not tested": lambda: praat.learn(data, 1, 21_000, 0.1),
            "Praat, 100 Ilokano runs, not tested": lambda: praat.learn(data, 100, 21_000, 0.1),
        }
        times = {name: warm(work) for name, work in commands.items()} | {
            "otjax, 100 Ilokano runs, first time": first
        }
    experiment.table("commands", pd.DataFrame(times.items(), columns=["command", "seconds"]))


if __name__ == "__main__":
    command(
        "speed",
        run,
        vesik="Vesik's OTSoft file with 57 constraints, for one more row",
        suite="the Hidden Structure Suite's console.jar, or its Java class path",
        hungarian="maxent.ot's sample_hu_wug.txt, in place of generated data",
        only="'commands' for the whole commands alone, or 'steps' for the rest",
    )

"""Every learner, model, analysis and reader on small and large inputs: time and peak memory."""

import resource
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import otjax
from experiments.common import Experiment, command, even_tableaux
from experiments.timing import in_new_process, machine, python, seconds

# Tableaux, candidates in each, and constraints.
SHAPES = {
    "small": (10, 4, 8),
    "200 constraints": (50, 10, 200),
    "10,000 tableaux": (10_000, 4, 20),
    "10,000 candidates": (1, 10_000, 20),
    "30 constraints": (50, 6, 30),
    "60 constraints": (50, 6, 60),
    "100,000 rows": (10_000, 10, 10),
    "1,000,000 rows": (100_000, 10, 10),
}
WIDE = list(SHAPES)[:4]
Work = Callable[[otjax.Data], Any]


def _learning(learner: str, runs: int, steps: int, **options: Any) -> Work:
    return lambda data: repr(otjax.learn(data, learner, runs=runs, steps=steps, **options))


def _fitting(model: str) -> Work:
    return lambda data: repr(otjax.fit(data, model, prior_sd=10))


def _predicting(data: otjax.Data) -> Any:
    return otjax.predict(otjax.StochasticOT(np.linspace(80, 120, len(data.constraints))), data)


SMALL, FOR_SPO = ["small"], ["small", "30 constraints", "60 constraints", *WIDE[2:]]
# Learning includes the test of every run's final grammar.
JOBS: dict[str, tuple[Work, list[str]]] = {
    "learn gla, 1 run of 21,000": (_learning("gla", 1, 21_000), ["ilokano"]),
    "learn gla, 100,000 runs of 21,000": (_learning("gla", 100_000, 21_000), ["ilokano"]),
    "learn gla, 10 runs of 10,000": (_learning("gla", 10, 10_000), WIDE),
    "learn mingla, edcd and cedra, likewise": (_learning("mingla,edcd,cedra", 10, 10_000), SMALL),
    "learn noisy-hg, likewise": (_learning("gla", 10, 10_000, model="noisy-hg"), WIDE),
    "learn maxent, likewise": (_learning("gla", 10, 10_000, model="maxent"), WIDE),
    "learn spo-batch, 2 runs of 5": (_learning("spo-batch", 2, 5), FOR_SPO),
    "learn spo-online, likewise": (_learning("spo-online", 2, 5), FOR_SPO),
    "learn spo-joint, likewise": (_learning("spo-joint", 2, 5), FOR_SPO),
    "predict stochastic-ot": (_predicting, WIDE),
    "fit maxent": (_fitting("maxent"), WIDE),
    "fit plackett-luce": (_fitting("plackett-luce"), ["small", "30 constraints"]),
    "fit stochastic-ot": (_fitting("stochastic-ot"), ["small", "30 constraints"]),
    "fit noisy-hg": (_fitting("noisy-hg"), ["small", "30 constraints"]),
    "analyze": (lambda data: repr(otjax.analyze(data)), WIDE),
    "ercs": (lambda data: repr(otjax.ercs(data)), WIDE),
    "typology": (otjax.typology, ["small", "metrical"]),
    "typology, 10,000 sampled": (lambda data: otjax.typology(data, sample=10_000), WIDE[:2]),
}
COMMANDS = {
    "learn {} --runs 10 --steps 10000": ["small", "10,000 tableaux"],
    "learn {} --learner spo-batch --steps 100": ["small"],
    "predict {} --values 100": ["small"],
    "fit {} --prior-sd 10": ["small", "10,000 tableaux"],
    "compare {}": ["small"],
    "analyze {}": ["small", "10,000 tableaux"],
    "typology {}": ["small", "metrical"],
    "show {}": ["small", "1,000,000 rows"],
}
FORMATS = {"otsoft": "txt", "maxent-ot": "csv", "praat": "Collection"}


def run(experiment: Experiment, only: str | None = None) -> None:
    """A wide benchmark. Each job has a fresh process, so its first call includes compilation."""
    print(machine())
    rows, only = [], only or experiment.size("", "analyze")

    def wanted(name: str, shapes: list[str]) -> list[str]:
        return [
            shape for shape in shapes[: experiment.size(None, 1)] if only in f"{name} on {shape}"
        ]

    def row(name: str, shape: str, first: float, again: float, megabytes: float) -> None:
        rows.append(
            {
                "job": name,
                "input": shape,
                "first s": first,
                "again s": again,
                "peak MB": round(megabytes),
            }
        )
        print(
            f"{name} on {shape}: {first:.2f} s, then {again:.2f} s, {megabytes:,.0f} MB", flush=True
        )

    for name, (_, shapes) in JOBS.items():
        for shape in wanted(name, shapes):
            row(name, shape, *in_new_process(measure, name, shape))
    with tempfile.TemporaryDirectory() as folder:
        for kind, ending in FORMATS.items():
            for shape in wanted(f"read {kind}", list(SHAPES)[-2:]):
                file = in_new_process(written, shape, folder, ending)
                row(f"read {kind}", shape, *in_new_process(measure, "", file))
        for line, shapes in COMMANDS.items():
            for shape in wanted(f"otjax {line}", shapes):
                file = in_new_process(written, shape, folder, "txt") if shape in SHAPES else shape
                words = ["-m", "otjax", *(word.format(file) for word in line.split())]
                cache = tempfile.mkdtemp(dir=folder)
                (first, peak), (again, _) = python(*words, cache=cache), python(*words, cache=cache)
                row(f"otjax {line.format('DATA')}", shape, first, again, peak)
    experiment.table("scale", pd.DataFrame(rows))


def generated(shape: str) -> otjax.Data:
    """Random violations, with the winners of the ranking in which the constraints are listed."""
    if shape not in SHAPES:
        return otjax.load(shape)
    (inputs, size, count), random = SHAPES[shape], np.random.default_rng(1)
    violations = random.poisson(2.0 if size > 1000 else min(0.5, 4 / count), (inputs * size, count))
    tableaux = even_tableaux(violations, size)
    return otjax.Data.from_rankings(tableaux, {"1": tableaux.constraints}, shape)


def written(shape: str, folder: str, ending: str) -> str:
    file = Path(folder, f"{shape}.{ending}")
    return str(file if file.exists() else otjax.save(generated(shape), file)[0])


def measure(name: str, source: str) -> tuple[float, float, float]:
    """A job's first time, its second if that is worth waiting for, and its peak megabytes."""
    data = generated(source) if name else None

    def work() -> Any:
        return JOBS[name][0](data) if data else otjax.load(source)

    first = seconds(work)
    return (
        first,
        seconds(work) if first < 10 else np.nan,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )


if __name__ == "__main__":
    command("scale", run, only="run just the jobs whose name contains this")

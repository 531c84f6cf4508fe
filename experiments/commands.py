"""Whole `otjax learn` commands, to the last printed line, against Praat's learning time alone."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import otjax
from experiments import praat
from experiments.common import Experiment, even_tableaux
from experiments.timing import python

REPEATS = 3


class Job(NamedTuple):
    """`praat(runs, steps)` gives the final values and the seconds of a few of the runs."""

    name: str
    arguments: list[str]
    runs: int
    steps: int
    praat: Callable[[int, int], tuple[np.ndarray, float]]
    required: float | None


def whole_commands(experiment: Experiment, vesik: str | None) -> pd.DataFrame:
    """The two sides take turns, since a machine's speed drifts. Each figure is a median."""
    rows, seed = [], int(np.random.default_rng().integers(10**6))
    print(f"The random systems and the language have seed {seed}.")
    with tempfile.TemporaryDirectory() as folder:
        for job in list(jobs(folder, seed, vesik))[experiment.size(slice(None), slice(1, 2))]:
            runs, steps = experiment.size((job.runs, job.steps), (2, 400))
            words = [*job.arguments, "--runs", str(runs), "--steps", str(steps)]
            command = functools.partial(python, "-m", "otjax", "learn", *words, cache=folder)
            first = command()[0]
            few = min(runs, int(np.ceil(1 / job.praat(1, steps)[1])))
            times = [
                (job.praat(few, steps)[1] * runs / few, command()[0])
                for _ in range(experiment.size(REPEATS, 1))
            ]
            theirs, ours = np.median(times, axis=0)
            rows.append([job.name, runs, steps, theirs, ours, first, theirs / ours, job.required])
            print(f"{job.name}: {theirs / ours:.1f}", flush=True)
    names = ["work", "runs", "steps", "Praat s", "otjax s", "first s", "ratio", "required"]
    return pd.DataFrame(rows, columns=names)


def jobs(folder: str, seed: int, vesik: str | None) -> Iterator[Job]:
    def gla(name: str, source: str, runs: int, steps: int, required: float | None) -> Job:
        data, stages = otjax.load(source), 3 if source == "ilokano" else 4
        learn = functools.partial(praat.learn, data, plasticity=2, stages=stages)
        return Job(name, [source], runs, steps, learn, required)

    random = np.random.default_rng(seed)
    yield gla("Ilokano", "ilokano", 10_000, 21_000, 10)
    for shape, runs, steps, least in [
        ((30, 5, 20), 2000, 40_000, 8),
        ((100, 8, 40), 500, 10**5, 6),
    ]:
        for varies in (False, True):
            name = f"Random, {shape[0]} tableaux" + ", with variation" * varies
            file = otjax.save(random_system(random, *shape, varies), Path(folder, f"{name}.txt"))[0]
            yield gla(name, str(file), runs, steps, least)
    if vesik:
        yield gla("Vesik", vesik, 500, 100_000, 10)
    language = str(random.integers(1, 125))
    for parser, model, runs, steps, least in [
        *((parser, "stochastic-ot", 1024, 10_000, 80) for parser in praat.LEARN_HIDDEN),
        *(("rip", model, 256, 20_000, 20) for model in ("noisy-hg", "maxent")),
    ]:
        arguments = [f"metrical:{language}", "--parser", parser, "--model", model]
        learn = functools.partial(praat.learn_metrical, language, parser, model=model)
        yield Job(f"Metrical {language}, {parser}, {model}", arguments, runs, steps, learn, least)


def random_system(
    random: np.random.Generator, inputs: int, size: int, count: int, varies: bool
) -> otjax.Data:
    """Poisson violations, with the winners of a ranking or 100 tokens from a stochastic grammar."""
    tableaux = even_tableaux(random.poisson(0.7, (inputs * size, count)), size)
    ranking = random.permutation(tableaux.constraints).tolist()
    data = otjax.Data.from_rankings(tableaux, {"1": ranking}, "random")
    if not varies:
        return data
    grammar = otjax.StochasticOT(random.normal(100, 5, count))
    return data.with_frequencies((100 * otjax.predict(grammar, data)["predicted"]).round())

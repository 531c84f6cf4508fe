"""RIP beside real Praat, on a sample of the metrical languages."""

import numpy as np
import pandas as pd
from scipy.stats import poisson_binom

import otjax
from experiments import praat
from experiments.common import Experiment, command
from experiments.success import right_without_noise


def run(experiment: Experiment) -> None:
    """The GLA with RIP in both programs, counting a run as right if its bare ranking is."""
    data = otjax.load(experiment.size("metrical", "metrical:1,52"))
    sample = data.select(
        *np.random.default_rng(0).permutation(data.languages)[: experiment.size(30, 2)]
    )
    steps, repeats = experiment.size((50_000, 200), (100, 4))
    ours = otjax.learn(sample, runs=repeats, steps=steps)["gla"]
    rates = (
        right_without_noise(sample, ours.language, ours.values).reshape(-1, repeats).mean(axis=1)
    )
    values = np.concatenate(
        [praat.learn_metrical(language, "rip", 1, steps)[0] for language in sample.languages]
    )
    theirs = right_without_noise(sample, np.arange(len(values)), values)
    experiment.table(
        "praat_languages",
        pd.DataFrame({"language": sample.languages, "otjax": rates, "praat": theirs}),
    )
    low, high = poisson_binom(rates).interval(0.95)
    summary = {
        "languages": len(rates),
        "praat solves": theirs.sum(),
        "otjax expects": rates.sum(),
        "2.5%": low,
        "97.5%": high,
    }
    experiment.table("praat", pd.DataFrame([summary]))


if __name__ == "__main__":
    command("parsers", run)

"""Magri and Storme's closing question: how do the rules cope with variation among three forms?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import otjax
from experiments.common import Experiment, command

CONSTRAINTS, INPUTS, CANDIDATES = 5, 3, 4
# A form counts as a variant from the first probability on; below the second it counts as absent.
VARIANT, ABSENT = 0.1, 0.01
FAR = 0.05


def run(experiment: Experiment) -> None:
    """Each rule's distance from the maximum-likelihood grammar, on generated systems."""
    random, rows = np.random.default_rng(0), []
    rules = experiment.size(["gla", "mingla", "edcd", "cedra"], ["gla"])
    for number, data in zip(
        range(experiment.size(12, 1)), systems(random, experiment.size(10, 1)), strict=False
    ):
        result = otjax.learn(
            data, rules, runs=experiment.size(20, 2), steps=experiment.size(100_000, 1000)
        )
        for at, language in enumerate(data.languages):
            fitted = otjax.fit(data.select(language), experiment.size("stochastic-ot", "maxent"))
            best = fitted.predictions["predicted"]
            for rule, runs in result.items():
                mine = runs.language == at
                rows.append({
                    "tableaux": number,
                    "variants": int(language[0]),
                    "rule": rule,
                    "distance": np.abs(runs.predictions[mine].mean(axis=0) - best).max(),
                    "run_distance": np.abs(runs.predictions[mine] - best).max(axis=1).mean(),
                    "best_from_truth": np.abs(best - data.observed[at]).max(),
                    "furthest_value": np.abs(runs.values[mine].mean(axis=0) - 100).max(),
                })  # fmt: skip
    table = pd.DataFrame(rows)
    experiment.table("systems", table, show=False)
    summary = (
        table.assign(far=table["distance"] > FAR)
        .groupby(["variants", "rule"], sort=False)
        .agg(
            systems=("distance", "size"),
            median_distance=("distance", "median"),
            largest_distance=("distance", "max"),
            share_beyond_005=("far", "mean"),
            median_run_distance=("run_distance", "median"),
            median_furthest_value=("furthest_value", "median"),
            best_from_truth=("best_from_truth", "max"),
        )
    )
    experiment.table("summary", summary.reset_index())
    experiment.figure("distances", figure(table))


def systems(random: np.random.Generator, each: int) -> Iterator[otjax.Data]:
    """Random tableaux, with `each` languages of at most two variants an input and `each` of three.

    A language is what a random stochastic OT grammar predicts, so the model can represent it.
    """
    names = [f"C{k}" for k in range(CONSTRAINTS)]
    labels = [f"c{c}" for c in range(INPUTS * CANDIDATES)]
    while True:
        violations = random.choice(3, (len(labels), CONSTRAINTS), p=[0.5, 0.4, 0.1])
        by_input = violations.reshape(INPUTS, CANDIDATES, CONSTRAINTS)
        if any(len(np.unique(tableau, axis=0)) < CANDIDATES for tableau in by_input):
            continue
        tableaux = otjax.Tableaux(
            names, [f"i{i}" for i in range(INPUTS)], [CANDIDATES] * INPUTS, labels, violations
        )
        empty, found = otjax.Data(tableaux, np.zeros(len(labels))), {2: list[np.ndarray](), 3: []}
        for values in random.normal(100, 3, (600, CONSTRAINTS)):
            predicted = otjax.predict(otjax.StochasticOT(values), empty)["predicted"].to_numpy()
            clear, faint = (
                (predicted.reshape(INPUTS, -1) > bar).sum(axis=1).max() for bar in (VARIANT, ABSENT)
            )
            if clear == faint and clear in found:
                found[clear].append(1000 * predicted)
        if min(map(len, found.values())) >= each:
            languages = [f"{variants}-way {at}" for variants in found for at in range(each)]
            yield otjax.Data(tableaux, found[2][:each] + found[3][:each], "generated", languages)


def figure(table: pd.DataFrame) -> Figure:
    drawn = Figure(figsize=(8, 3.2), layout="constrained")
    for axes, (variants, of_variants) in zip(
        drawn.subplots(1, 2, sharey=True), table.groupby("variants"), strict=True
    ):
        for rule, rows in of_variants.groupby("rule", sort=False):
            axes.ecdf(rows["distance"], label=rule)
        axes.set(
            title=f"{variants} variants",
            xscale="log",
            xlabel="largest difference from the best grammar",
            ylabel="share of systems",
        )
    axes.legend(frameon=False)
    return drawn


if __name__ == "__main__":
    command("three_way", run)

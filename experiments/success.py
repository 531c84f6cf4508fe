"""Tables and figures of how often learners succeed, shared by the hidden-structure studies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import otjax


def success_table(study: otjax.Study) -> pd.DataFrame:
    """Success with its interval, and the mean data and rankings that a run consumed."""
    runs = study.to_frame("runs")
    # An error-driven learner sees one datum a step.
    runs["data_seen"] = runs.get("data_seen", runs["steps_taken"]).fillna(runs["steps_taken"])
    counts = runs.columns.intersection(["data_seen", "rankings", "skipped"])
    spent = runs.groupby("learner", sort=False)[counts].mean()
    columns = ["learner", "runs", "success", "success_low", "success_high"]
    return study.to_frame()[columns].join(spent, on="learner")


def right_without_noise(
    data: otjax.Data, language: np.ndarray, values: np.ndarray, ranked: bool = True
) -> np.ndarray:
    """The older criterion: whether a run's bare ranking or weights get every word right.

    Constraints with equal values are ranked at random.
    """
    tableaux, observed = data.tableaux, data.frequencies[language] > 0
    if ranked:
        orders = np.lexsort([np.random.default_rng(0).random(values.shape), -values])
        rankings = {
            str(at): [data.constraints[k] for k in order] for at, order in enumerate(orders)
        }
        produced = otjax.Data.from_rankings(tableaux, rankings).frequencies > 0
        return (produced == observed).all(axis=1)
    penalties = values @ tableaux.violations.T
    least = np.minimum.reduceat(penalties, tableaux.offsets[:-1], axis=1)
    wins = penalties == least[:, tableaux.candidate_input]
    return (wins <= observed[:, tableaux.candidate_form]).all(axis=1)


def success_figure(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 1.2 + 0.26 * len(table)), layout="constrained")
    rate, data = figure.subplots(1, 2, sharey=True)
    places = -np.arange(len(table))
    rate.hlines(places, 100 * table["success_low"], 100 * table["success_high"])
    rate.plot(100 * table["success"], places, "o", markersize=4)
    rate.set(xlabel="success (%), with 95% interval", yticks=places, yticklabels=table["learner"])
    data.plot(table["data_seen"], places, "o", markersize=4, label="data")
    if "rankings" in table:
        data.plot(table["rankings"], places, "s", markersize=4, label="rankings sampled")
    data.set(xscale="log", xlabel="mean consumed by a run")
    data.legend()
    for axes in (rate, data):
        axes.grid(color="0.92")
    return figure


def failure_map(study: otjax.Study) -> Figure:
    """The share of failed runs for each learner and language."""
    table = study.to_frame("languages")
    learners, languages = table["learner"].unique(), table["language"].unique()
    success = table.pivot(index="learner", columns="language", values="success")
    failed = 1 - success.loc[learners, languages]
    figure = Figure(
        figsize=(4.5 + 0.09 * len(languages), 1.4 + 0.22 * len(learners)), layout="constrained"
    )
    axes = figure.add_subplot()
    image = axes.imshow(failed, cmap="Reds", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_yticks(range(len(learners)), learners, size=8)
    axes.set_xticks(range(len(languages)), languages, size=5.5, rotation=90)
    axes.set_xlabel("language")
    figure.colorbar(image, label="share of runs that fail", pad=0.01)
    return figure

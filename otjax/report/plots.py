"""Figures of what was learned."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from otjax.data.data import Data
from otjax.errors import InputError, counted
from otjax.report.figures import add_legend, new_figure
from otjax.run.results import Result
from otjax.run.tables import curve_targets

# Beyond this many constraints, only those that move most get a colour and a name.
_NAMED = 20
_PALETTE = [colormaps["tab20"](k) for k in (*range(0, 20, 2), *range(1, 20, 2))]


def trajectories(
    result: Result, run: int | None = None, language: str | int | None = None
) -> Figure:
    if language is None:
        result.data.require_one_language()
    paths = {}
    for label, runs in result.items():
        if runs.trajectories is None:
            raise InputError("There are no trajectories to plot. Learn with trajectories=True.")
        row = runs.row(run or 0, language)
        paths[label] = runs.trajectories[
            [row] if run is not None else runs.language == runs.language[row]
        ]
    names, first = result.data.constraints, next(iter(paths.values()))
    moving = np.argsort(-np.ptp(first.mean(axis=0), axis=0), kind="stable")[:_NAMED]
    named = sorted(moving, key=lambda k: -first[:, -1, k].mean())
    colours = dict(zip(sorted(named), _PALETTE, strict=False))
    columns = min(2, len(paths))
    rows = -(-len(paths) // columns)
    with new_figure(4.2 * columns + 2, max(3.1 * rows, 0.2 * len(named) + 0.6)) as figure:
        for place, (label, path) in enumerate(paths.items(), 1):
            axes, steps = figure.add_subplot(rows, columns, place), result[label].recorded
            low, middle, high = np.percentile(path, [5, 50, 95], axis=0)
            lines = axes.plot(steps, middle, color="0.8", linewidth=0.8)
            for k, colour in colours.items():
                lines[k].set(color=colour, linewidth=1.4, zorder=3)
                axes.fill_between(
                    steps, low[:, k], high[:, k], color=colour, alpha=0.18, linewidth=0
                )
            title = (
                f"{label}: median and middle 90% of {len(path):,} runs" if len(path) > 1 else label
            )
            measure = "ranking value" if result[label].ranked else "weight"
            axes.set(
                title=title,
                xlabel="step",
                ylabel="Σ P(A ≫ B)" if "pairwise" in result[label].parameters else measure,
            )
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        add_legend(figure, {names[k]: lines[k] for k in named})
    return figure


def curves(result: Result) -> Figure:
    """The forms are named in the order of their acquisition, or some evenly from that order."""
    data = result.data
    data.require_one_language()
    means = {
        label: runs.curves.mean(axis=0) for label, runs in result.items() if runs.curves is not None
    }
    if not means:
        raise InputError("There are no learning curves to plot. Learn with curves=True.")
    (observed,), (held_out,) = curve_targets(data)
    forms = np.flatnonzero(observed)
    forms = forms[np.argsort(np.abs(next(iter(means.values())) - observed).mean(axis=0)[forms])]
    named = np.unique(np.linspace(0, len(forms) - 1, _NAMED).round().astype(int))
    columns = min(2, len(means))
    rows = -(-len(means) // columns)
    with new_figure(4.2 * columns + 2.6, max(3.1 * rows, 0.2 * len(named) + 0.6)) as figure:
        for place, (label, mean) in enumerate(means.items(), 1):
            axes, steps = figure.add_subplot(rows, columns, place), result[label].tested
            lines = axes.plot(steps, mean[:, forms], color="0.8", linewidth=0.8)
            for line, form in zip(lines, forms, strict=True):
                line.set_linestyle("--" if held_out[form] else "-")
            for at, colour in zip(named, _PALETTE, strict=False):
                lines[at].set(color=colour, linewidth=1.4, zorder=3)
            axes.set_xscale(
                "symlog", linthresh=max(1, steps[steps > 0].min(initial=steps.max())), linscale=0.3
            )
            title = f"{label}: mean of {counted(len(result[label]), 'run')}"
            axes.set(title=title, xlabel="step", ylabel="P(form | input)", ylim=(-0.02, 1.02))
            axes.set_xlim(left=steps[0])
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        add_legend(figure, {data.tableaux.describe_form(int(forms[at])): lines[at] for at in named})
    return figure


def pairwise(probabilities: np.ndarray, names: Sequence[str], title: str = "") -> Figure:
    """A heat map of P(row ≫ column), the highest constraints first."""
    order = np.argsort(-probabilities.sum(axis=1), kind="stable")
    table = np.where(np.eye(len(order), dtype=bool), np.nan, probabilities[np.ix_(order, order)])
    side = min(14, 2.2 + 0.36 * len(order))
    with new_figure(side + 1, side) as figure:
        axes = figure.add_subplot()
        figure.colorbar(
            axes.imshow(table, cmap="RdBu", vmin=0, vmax=1), label="P(row ≫ column)", shrink=0.8
        )
        labels = [names[k] for k in order]
        axes.set_xticks(range(len(order)), labels, rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(order)), labels)
        axes.set_title(title)
        if len(order) <= _NAMED:
            _annotate(axes, table)
    return figure


def _annotate(axes: Axes, table: np.ndarray) -> None:
    for (row, column), p in np.ndenumerate(table):
        if row != column:
            colour = "white" if abs(p - 0.5) > 0.3 else "black"
            axes.text(column, row, f"{p:.2f}", ha="center", va="center", size=7, color=colour)


def observed_against_predicted(data: Data, predicted: Mapping[str, np.ndarray]) -> Figure:
    """A point for each form of the inputs with tokens. `predicted` has shape (languages, forms)."""
    inputs = data.tableaux.form_input
    tokens = np.stack([np.bincount(inputs, counts)[inputs] for counts in data.frequencies])
    columns = min(4, len(predicted))
    rows = -(-len(predicted) // columns)
    with new_figure(
        max(4, 2.7 * columns), max(3.8, 2.9 * rows) if columns == 1 else 2.9 * rows
    ) as figure:
        for place, (label, shares) in enumerate(predicted.items(), 1):
            shares = np.reshape(shares, tokens.shape)
            shown = (tokens > 0) & ((data.observed > 0) | (shares > 0.001))
            area = 8 + 50 * np.sqrt(tokens[shown] / tokens.max())
            axes = figure.add_subplot(rows, columns, place)
            axes.plot([0, 1], [0, 1], color="0.7", linewidth=0.8)
            axes.scatter(
                shares[shown],
                data.observed[shown],
                area,
                alpha=0.5,
                linewidths=0,
                rasterized=shown.sum() > 2000,
            )
            axes.set(title=label, xlabel="predicted", ylabel="observed", aspect="equal")
    return figure

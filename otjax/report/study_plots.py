"""A study's summary as a figure, and as a web page."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from otjax.report.figures import add_legend, new_figure
from otjax.report.page import Page
from otjax.report.reports import Picture, Report, Settings
from otjax.report.studies import label_of, study_page
from otjax.studies.study import Study


def study_plot(study: Study) -> Figure:
    """A panel for each data set. The setting with the most values runs along the x axis."""
    summary = study.to_frame()
    x = max(study.varied, key=lambda name: summary[name].nunique(), default="learner")
    others = [name for name in ("learner", *study.varied) if name != x]

    def series(row: dict[str, Any]) -> str:
        shown = {name: label_of(row[name]) for name in others if label_of(row[name])}
        return " ".join(
            value if name == "learner" else f"{name}={value}" for name, value in shown.items()
        )

    summary["series"] = list(map(series, summary.to_dict("records")))
    columns, lines = min(3, len(study.data)), dict[str, Any]()
    rows = -(-len(study.data) // columns)
    with new_figure(4.2 * columns + 1.8, 3.3 * rows) as figure:
        for place, (label, table) in enumerate(summary.groupby("data", sort=False), 1):
            axes = figure.add_subplot(rows, columns, place, title=label, xlabel=x)
            lines |= _panel(axes, table, x, list(summary["series"].unique()))
        if others:
            add_legend(figure, lines)
    return figure


def _panel(axes: Axes, table: pd.DataFrame, x: str, series: list[str]) -> dict[str, Any]:
    """A line for each series, or points if `x` is not a number. One without `x` is level."""
    y = "success" if table["success"].notna().all() else "error"
    numeric, ticks, lines = table[x].dtype.kind in "iuf", list(table[x].map(label_of).unique()), {}
    for name, line in table.groupby("series", sort=False):
        number, line = series.index(name), line.sort_values(x) if numeric else line
        middle, low, high = (line[y + end].to_numpy() for end in ("", "_low", "_high"))
        colour = f"C{number % 10}"
        if not numeric:
            at = line[x].map(label_of).map(ticks.index) + (number + 0.5) / len(series) / 2 - 0.25
            axes.vlines(at, low, high, color=colour)
            (lines[name],) = axes.plot(at, middle, "o", color=colour)
        elif line[x].isna().all():
            axes.axhspan(low[0], high[0], color=colour, alpha=0.2, linewidth=0)
            lines[name] = axes.axhline(middle[0], color=colour, linestyle="--")
        else:
            axes.fill_between(line[x], low, high, color=colour, alpha=0.2, linewidth=0)
            (lines[name],) = axes.plot(line[x], middle, ".-", color=colour)
    if not numeric:
        axes.set_xticks(range(len(ticks)), ticks, rotation=30, ha="right")
    elif 0 < 30 * table[x].min() <= table[x].max():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    axes.set_ylabel("share of runs that succeed" if y == "success" else "mean summed error")
    return lines


def study_report(study: Study) -> Report:
    summary = Page(Picture(study_plot(study), "Summary of the study"), study_page(study))
    return Report(
        f"Study of {', '.join(study.data)}",
        {"Summary": summary, "Settings": Settings(study.settings)},
    )

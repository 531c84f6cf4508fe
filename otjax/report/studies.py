"""A study's summary, as a table and as a figure."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.errors import counted
from otjax.report.page import Page, Table, setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from otjax.studies.study import Study


def study_page(study: Study) -> Page:
    summary, labels = study.to_frame(), ["data", "learner", *study.varied]
    rows = [
        [
            *(_label(row[name]) for name in labels),
            f"{row['runs']:,}",
            "–"
            if np.isnan(row["success"])
            else "{success:.1%} ({success_low:.1%} to {success_high:.1%})".format(**row),
            "{error:.3f}".format(**row)
            + " ({error_low:.3f} to {error_high:.3f})".format(**row) * (row["runs"] > 1),
            f"{row['median_steps']:,.0f}",
        ]
        for row in summary.to_dict("records")
    ]
    header = [*labels, "runs", "success", "mean summed error", "median steps"]
    title = f"{counted(summary['runs'].sum(), 'run')}, with 95% intervals"
    return Page(Table(title, header, rows, labels=len(labels)))


def _label(value: Any) -> str:
    return "" if value is None or value != value else setting(value)


def study_plot(study: Study) -> Figure:
    """A panel for each data set. The setting with the most values runs along the x axis."""
    from otjax.report.figures import add_legend, new_figure

    summary = study.to_frame()
    x = max(study.varied, key=lambda name: summary[name].nunique(), default="learner")
    others = [name for name in ("learner", *study.varied) if name != x]
    numeric = summary[x].dtype.kind in "iuf"
    names = [
        " ".join(
            _label(row[n]) if n == "learner" else f"{n}={_label(row[n])}"
            for n in others
            if _label(row[n])
        )
        for _, row in summary.iterrows()
    ]
    summary["series"], series = names, list(dict.fromkeys(names))
    columns = min(3, len(study.data))
    rows, lines = -(-len(study.data) // columns), {}
    with new_figure(4.2 * columns + 1.8, 3.3 * rows) as figure:
        for place, (label, own) in enumerate(summary.groupby("data", sort=False), 1):
            axes = figure.add_subplot(rows, columns, place)
            y = "success" if own["success"].notna().all() else "error"
            ticks = list(dict.fromkeys(own[x].map(_label)))
            for name, line in own.groupby("series", sort=False):
                colour = f"C{series.index(name) % 10}"
                line = line.sort_values(x) if numeric else line
                middle, low, high = (line[y + end].to_numpy() for end in ("", "_low", "_high"))
                if not numeric:
                    at = (
                        line[x].map(_label).map(ticks.index)
                        + 0.5 * (series.index(name) + 0.5) / len(series)
                        - 0.25
                    )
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
            elif 0 < 30 * own[x].min() <= own[x].max():
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:g}")
            axes.set(
                title=label,
                xlabel=x,
                ylabel="share of runs that succeed" if y == "success" else "mean summed error",
            )
        if others:
            add_legend(figure, lines)
    return figure

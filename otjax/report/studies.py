"""A study's summary, as a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from otjax.errors import counted
from otjax.numbers import setting
from otjax.report.page import Page, Table
from otjax.studies.study import Study


def study_page(study: Study) -> Page:
    summary, labels = study.to_frame(), ["data", "learner", *study.varied]
    rows = []
    for row in summary.to_dict("records"):
        success = "{success:.1%} ({success_low:.1%} to {success_high:.1%})".format(**row)
        error = "{error:.3f} ({error_low:.3f} to {error_high:.3f})".format(**row)
        cells = ["–" if np.isnan(row["success"]) else success, error.replace(" (nan to nan)", "")]
        about = [label_of(row[name]) for name in labels]
        rows.append([*about, f"{row['runs']:,}", *cells, f"{row['median_steps']:,.0f}"])
    header = [*labels, "runs", "success", "mean summed error", "median steps"]
    title = f"{counted(summary['runs'].sum(), 'run')}, with 95% intervals"
    return Page(Table(title, header, rows, labels=len(labels)))


def label_of(value: Any) -> str:
    return "" if value is None or value != value else setting(value)

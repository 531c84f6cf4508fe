"""Self-contained web pages about results."""

from __future__ import annotations

import base64
import html
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from otjax.formats.files import write_files
from otjax.report import analysis as logic
from otjax.report import fitting
from otjax.report.document import document
from otjax.report.figures import figure_bytes
from otjax.report.page import Page, Part, Text
from otjax.report.tableaux import draw
from otjax.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from otjax.analysis.ranking import Analysis
    from otjax.fitting.result import Fit
    from otjax.run.result import Result
    from otjax.studies.study import Study

_SHORT: dict[str, Any] = {"most_inputs": 70, "most_candidates": 12}


class Report(NamedTuple):
    title: str
    sections: dict[str, Part | None]


@dataclass(frozen=True)
class Picture:
    figure: Figure
    description: str

    def text(self) -> str:
        return ""

    def html(self) -> str:
        source = base64.b64encode(figure_bytes(self.figure, "svg")).decode()
        return (
            f'<p><img alt="{html.escape(self.description)}" src="data:image/svg+xml;'
            f'base64,{source}"></p>'
        )


@dataclass(frozen=True)
class Settings:
    """Every setting, folded away."""

    settings: dict[str, Any]

    def text(self) -> str:
        return "\n".join(
            f"{name}: {json.dumps(value, ensure_ascii=False)}"
            for name, value in self.settings.items()
        )

    def html(self) -> str:
        return (
            "<details><summary>All settings and versions</summary><pre>"
            f"{html.escape(self.text())}</pre></details>"
        )


def write_report(report: Report, file: Path, force: bool) -> None:
    sections = [Page(Text(name, "h2"), part) for name, part in report.sections.items() if part]
    write_files({file: document(report.title, Page(*sections)).encode()}, force)


def learning_report(result: Result) -> Report:
    from otjax.report import learning, plots

    data, single = result.data, len(result.data.languages) == 1
    means = {
        label: np.stack(
            [
                runs.predictions[runs.language == at].mean(axis=0)
                for at in range(len(data.languages))
            ]
        )
        for label, runs in result.items()
    }
    scatter = Picture(
        plots.observed_against_predicted(data, means), "Observed against predicted probabilities"
    )
    first = data.select(data.languages[0])
    label, runs = next(iter(result.items()))
    grammar = None if isinstance(runs.grammars, dict) else runs.grammar_at(0)
    where = "" if single else f" on language {first.languages[0]}"
    heat = [
        Picture(
            plots.pairwise(own.grammars.pairwise[0], data.constraints, f"{name}, run 0{where}"),
            "Pairwise probabilities",
        )
        for name, own in result.items()
        if hasattr(own.grammars, "pairwise")
    ]
    moving = runs.trajectories is not None
    return Report(
        f"Learning {Path(data.name).name}",
        {
            "Settings": Page(*learning.opening(result), Settings(result.settings)),
            "Outcome": learning.outcome(result),
            "Grammar": Page(learning.grammars(result) if single else None, *heat)
            if single or heat
            else None,
            "Observed and predicted": Page(
                scatter, learning.mean_predictions(result) if single else None
            ),
            f"Trajectories{where}": Picture(
                result.plot(language=first.languages[0]), "Values as learning goes on"
            )
            if moving
            else None,
            "Diagnosis": result.diagnose().page(),
            f"Tableaux, under run 0 of {label}{where}": None
            if data.morphology
            else draw(first, grammar, **_SHORT),
        },
    )


def fit_report(fit: Fit, more: Sequence[Page]) -> Report:
    return Report(
        f"{fit.model} fitted to {Path(fit.data.name).name}",
        {
            "Settings": Page(repr(fit.data), fitting.fit_settings(fit), Settings(fit.settings)),
            "Grammar": Page(fitting.fitted_values(fit), *more),
            "Diagnosis": fitting.fit_statistics(fit),
            "Observed and predicted": Page(
                Picture(fit.plot(), "Observed against predicted probabilities"),
                fitting.fit_predictions(fit),
            ),
            "Tableaux": draw(fit.data, fit.grammar, **_SHORT),
        },
    )


def analysis_report(analysis: Analysis) -> Report:
    data = analysis.data
    settings = {
        "data": data.name,
        "fingerprint": data.fingerprint(),
        "a_priori": data.a_priori,
        "faithfulness": analysis.faithfulness,
        "otjax": __version__,
    }
    note = (
        "A line means that the upper constraint dominates in every ranking that generates the data."
    )
    return Report(
        f"Analysis of {Path(data.name).name}",
        {
            "Rankings": Page(analysis.page(), Settings(settings)),
            "Hasse diagram": Page(note, Picture(analysis.plot(), "Necessary rankings"))
            if analysis.consistent
            else None,
            "ERCs": logic.ercs_page(analysis.ercs, 200) if analysis.ercs else None,
            "Tableaux": draw(data, analysis.strata, **_SHORT),
        },
    )


def study_report(study: Study) -> Report:
    summary = Page(Picture(study.plot(), "Summary of the study"), study.page())
    return Report(
        f"Study of {', '.join(study.data)}",
        {"Summary": summary, "Settings": Settings(study.settings)},
    )

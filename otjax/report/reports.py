"""Self-contained web pages about results."""

from __future__ import annotations

import base64
import html
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from otjax.formats.files import write_files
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

_SCATTER = "Observed against predicted probabilities"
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
        description = html.escape(self.description)
        return f'<p><img alt="{description}" src="data:image/svg+xml;base64,{source}"></p>'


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

    data, (label, first) = result.data, next(iter(result.items()))
    language, single = data.languages[0], len(data.languages) == 1
    where = "" if single else f" on language {language}"
    grammars: list[Part] = [learning.grammars(result)] if single else []
    means = {}
    for name, runs in result.items():
        by_language = runs.predictions.reshape(len(data.languages), -1, len(data.tableaux.forms))
        means[name] = by_language.mean(axis=1)
        if hasattr(runs.grammars, "pairwise"):
            heat = plots.pairwise(
                runs.grammars.pairwise[0], data.constraints, f"{name}, run 0{where}"
            )
            grammars.append(Picture(heat, "Pairwise probabilities"))
    scatter = Picture(plots.observed_against_predicted(data, means), _SCATTER)
    sections: dict[str, Part | None] = {
        "Settings": Page(*learning.opening(result), Settings(result.settings)),
        "Outcome": learning.outcome(result),
        "Grammar": Page(*grammars) if grammars else None,
        "Observed and predicted": Page(
            scatter, learning.mean_predictions(result) if single else None
        ),
    }
    if first.trajectories is not None:
        sections[f"Trajectories{where}"] = Picture(result.plot(language=language), "Values by step")
    sections["Diagnosis"] = result.diagnose().page()
    if not data.morphology and not isinstance(first.grammars, dict):
        tableaux = draw(data.select(language), first.grammar_at(0), **_SHORT)
        sections[f"Tableaux, under run 0 of {label}{where}"] = tableaux
    return Report(f"Learning {Path(data.name).name}", sections)


def fit_report(fit: Fit, more: Sequence[Page]) -> Report:
    return Report(
        f"{fit.model} fitted to {Path(fit.data.name).name}",
        {
            "Settings": Page(repr(fit.data), fitting.fit_settings(fit), Settings(fit.settings)),
            "Grammar": Page(fitting.fitted_values(fit), *more),
            "Diagnosis": fitting.fit_statistics(fit),
            "Observed and predicted": Page(
                Picture(fit.plot(), _SCATTER), fitting.fit_predictions(fit)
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
    sections: dict[str, Part | None] = {"Rankings": Page(analysis.page(), Settings(settings))}
    if analysis.consistent:
        note = "The upper constraint of a line dominates in every ranking that generates the data."
        sections["Hasse diagram"] = Page(note, Picture(analysis.plot(), "Necessary rankings"))
    sections["ERCs"] = analysis.ercs.page(200) if analysis.ercs else None
    sections["Tableaux"] = draw(data, analysis.strata, **_SHORT)
    return Report(f"Analysis of {Path(data.name).name}", sections)


def study_report(study: Study) -> Report:
    summary = Page(Picture(study.plot(), "Summary of the study"), study.page())
    return Report(
        f"Study of {', '.join(study.data)}",
        {"Summary": summary, "Settings": Settings(study.settings)},
    )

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
from otjax.report import fitting
from otjax.report.document import document
from otjax.report.figures import figure_bytes
from otjax.report.page import Page, Part, Text
from otjax.report.tableaux import draw
from otjax.tableaux.data import Data
from otjax.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from otjax.analysis.ranking import Analysis
    from otjax.fitting.result import Fit
    from otjax.run.result import Result
    from otjax.studies.study import Study

_SCATTER = "Observed against predicted probabilities"
_SHORT: dict[str, Any] = {"most_inputs": 70, "most_candidates": 12}
# A page has this many languages in full.
_LANGUAGES = 8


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
    from otjax.report import learning

    languages = result.data.languages
    sections: dict[str, Part | None] = {
        "Settings": Page(*learning.opening(result), Settings(result.settings)),
        "Outcome": learning.outcome(result),
    }
    if len(languages) == 1:
        return Report(f"Learning {_title(result.data)}", sections | _one_language(result))
    shown = _languages_in_full(result)
    note = (
        f"Below are {len(shown)} of the {len(languages)} languages in full, those with the "
        f"greatest error: {', '.join(shown)}. For another, learn it alone, with the same seed."
    )
    sections |= {
        "Outcome": Page(learning.outcome(result), learning.outcome_by_language(result)),
        "Grammars by language": learning.grammars_by_language(result),
        "Diagnosis": Page(result.diagnose().page(), note if len(shown) < len(languages) else None),
    }
    for name in shown:
        parts = _one_language(result.select(name)).items()
        sections[f"Language {name}"] = Page(
            *(Page(Text(h, "h3"), part) for h, part in parts if part)
        )
    return Report(f"Learning {_title(result.data)}", sections)


def _languages_in_full(result: Result) -> list[str]:
    errors = sum(np.bincount(runs.language, runs.error) for runs in result.values())
    worst = np.sort(np.argsort(-np.asarray(errors), kind="stable")[:_LANGUAGES])
    return [result.data.languages[at] for at in worst]


def _one_language(result: Result) -> dict[str, Part | None]:
    from otjax.report import diagnosis, learning, plots

    data, (label, first) = result.data, next(iter(result.items()))
    heat_maps = [
        Picture(
            plots.pairwise(runs.grammars.pairwise[0], data.constraints, f"{name}, run 0"),
            "Pairwise probabilities",
        )
        for name, runs in result.items()
        if hasattr(runs.grammars, "pairwise")
    ]
    means = {name: runs.predictions.mean(axis=0) for name, runs in result.items()}
    scatter = Picture(plots.observed_against_predicted(data, means), _SCATTER)
    sections: dict[str, Part | None] = {
        "Grammar": Page(learning.grammars(result), *heat_maps),
        "Observed and predicted": Page(scatter, learning.mean_predictions(result)),
    }
    if first.trajectories is not None:
        sections["Trajectories"] = Picture(result.plot(), "Values by step")
    sections["Diagnosis"] = result.diagnose().page()
    if isinstance(first.grammars, dict):
        return sections
    if data.tableaux.hidden:
        parses = diagnosis.parse_table(result.inspect(0, label))
        sections[f"Parses, under run 0 of {label}"] = parses
    if not data.morphology:
        sections[f"Tableaux, under run 0 of {label}"] = draw(data, first.grammar_at(0), **_SHORT)
    return sections


def _title(data: Data) -> str:
    return Path(data.name).name + data.title.removeprefix(data.name)


def fit_report(fit: Fit, more: Sequence[Page]) -> Report:
    return Report(
        f"{fit.model} fitted to {_title(fit.data)}",
        {
            "Settings": Page(
                fitting.not_converged(fit),
                repr(fit.data),
                fitting.fit_settings(fit),
                Settings(fit.settings),
            ),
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
        "selection": list(data.selection.values()),
        "languages": data.languages,
        "fingerprint": data.fingerprint(),
        "a_priori": data.a_priori,
        "faithfulness": analysis.faithfulness,
        "otjax": __version__,
    }
    sections: dict[str, Part | None] = {"Rankings": Page(analysis.page(), Settings(settings))}
    if analysis.consistent:
        note = "The upper constraint of a line dominates in every ranking that generates the data."
        sections["Hasse diagram"] = Page(note, Picture(analysis.plot(), "Necessary rankings"))
    sections["ERCs"] = analysis.ercs.page(200, "`otjax ercs --table`") if analysis.ercs else None
    sections["Tableaux"] = draw(data, analysis.strata, **_SHORT)
    return Report(f"Analysis of {_title(data)}", sections)


def study_report(study: Study) -> Report:
    summary = Page(Picture(study.plot(), "Summary of the study"), study.page())
    return Report(
        f"Study of {', '.join(study.data)}",
        {"Summary": summary, "Settings": Settings(study.settings)},
    )

"""The web page about a learning result."""

import numpy as np

from otjax.analysis.diagnosis import diagnose
from otjax.analysis.inspection import Inspection
from otjax.report import diagnosis, learning, plots
from otjax.report.page import Page, Part, Text
from otjax.report.reports import SCATTER, SHORT, Picture, Report, Settings, title_of
from otjax.report.tableaux import draw
from otjax.run.results import Result

# A page has this many languages in full.
_LANGUAGES = 8


def learning_report(result: Result) -> Report:
    languages = result.data.languages
    sections: dict[str, Part | None] = {
        "Settings": Page(*learning.opening(result), Settings(result.settings)),
        "Outcome": learning.outcome(result),
    }
    if len(languages) == 1:
        return Report(f"Learning {title_of(result.data)}", sections | _one_language(result))
    shown = _languages_in_full(result)
    note = (
        f"Below are {len(shown)} of the {len(languages)} languages in full, those with the "
        f"greatest error: {', '.join(shown)}. For another, learn it alone, with the same seed."
    )
    sections |= {
        "Outcome": Page(learning.outcome(result), learning.outcome_by_language(result)),
        "Grammars by language": learning.grammars_by_language(result),
        "Diagnosis": Page(
            diagnosis.diagnosis_page(diagnose(result)),
            note if len(shown) < len(languages) else None,
        ),
    }
    for name in shown:
        parts = _one_language(result.select(name)).items()
        sections[f"Language {name}"] = Page(
            *(Page(Text(h, "h3"), part) for h, part in parts if part)
        )
    return Report(f"Learning {title_of(result.data)}", sections)


def _languages_in_full(result: Result) -> list[str]:
    errors = sum(np.bincount(runs.language, runs.error) for runs in result.values())
    worst = np.sort(np.argsort(-np.asarray(errors), kind="stable")[:_LANGUAGES])
    return [result.data.languages[at] for at in worst]


def _one_language(result: Result) -> dict[str, Part | None]:
    data, (label, first) = result.data, next(iter(result.items()))
    heat_maps = [
        Picture(
            plots.pairwise(runs.parameters["pairwise"][0], data.constraints, f"{name}, run 0"),
            "Pairwise probabilities",
        )
        for name, runs in result.items()
        if "pairwise" in runs.parameters
    ]
    means = {name: runs.predictions.mean(axis=0) for name, runs in result.items()}
    scatter = Picture(plots.observed_against_predicted(data, means), SCATTER)
    sections: dict[str, Part | None] = {
        "Grammar": Page(learning.grammars(result), *heat_maps),
        "Observed and predicted": Page(scatter, learning.mean_predictions(result)),
    }
    if first.trajectories is not None:
        sections["Trajectories"] = Picture(plots.trajectories(result), "Values by step")
    if first.curves is not None:
        sections["Learning curves"] = Page(
            Picture(plots.curves(result), "Probabilities by step"), learning.acquisition(result)
        )
    sections["Diagnosis"] = diagnosis.diagnosis_page(diagnose(result))
    if first.is_opaque:
        return sections
    if data.tableaux.hidden:
        parses = diagnosis.parse_table(Inspection(first.grammar_at(0), data))
        sections[f"Parses, under run 0 of {label}"] = parses
    if not data.morphology:
        sections[f"Tableaux, under run 0 of {label}"] = draw(data, first.grammar_at(0), **SHORT)
    return sections

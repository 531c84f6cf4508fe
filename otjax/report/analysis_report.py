"""The web page about an analysis."""

from otjax.analysis.ranking import Analysis
from otjax.report.analysis import analysis_page
from otjax.report.ercs import ercs_page
from otjax.report.hasse import hasse
from otjax.report.page import Page, Part
from otjax.report.reports import SHORT, Picture, Report, Settings, title_of
from otjax.report.tableaux import draw
from otjax.version import __version__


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
    sections: dict[str, Part | None] = {
        "Rankings": Page(analysis_page(analysis), Settings(settings))
    }
    if analysis.consistent:
        note = "The upper constraint of a line dominates in every ranking that generates the data."
        sections["Hasse diagram"] = Page(
            note, Picture(hasse(data.constraints, analysis.necessary), "Necessary rankings")
        )
    sections["ERCs"] = (
        ercs_page(analysis.ercs, 200, "`otjax ercs --table`") if analysis.ercs else None
    )
    sections["Tableaux"] = draw(data, analysis.strata, **SHORT)
    return Report(f"Analysis of {title_of(data)}", sections)

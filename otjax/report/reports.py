"""What the self-contained web pages are made of."""

import base64
import html
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from otjax.data.data import Data
from otjax.files import write_files
from otjax.report.document import document
from otjax.report.figures import figure_bytes
from otjax.report.page import Page, Part, Text

SCATTER = "Observed against predicted probabilities"
SHORT: dict[str, Any] = {"most_inputs": 70, "most_candidates": 12}


class Report(NamedTuple):
    title: str
    sections: dict[str, Part | None]

    def write(self, file: Path, force: bool) -> None:
        sections = [Page(Text(name, "h2"), part) for name, part in self.sections.items() if part]
        write_files({file: document(self.title, Page(*sections)).encode()}, force)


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


def title_of(data: Data) -> str:
    return Path(data.name).name + data.title.removeprefix(data.name)

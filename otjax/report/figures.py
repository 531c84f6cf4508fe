"""Making and exporting figures, in which users' labels stay text."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from otjax.errors import InputError

FORMATS = ("png", "pdf", "svg")


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png")


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Text that is added inside the block is never read as mathematics."""
    style = {
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "font.size": 9,
    }
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        yield Plot(figsize=(width, height), layout="constrained")


def add_legend(figure: Figure, lines: Mapping[str, Any]) -> None:
    # A legend drops labels that start with an underscore, so they are set afterwards.
    legend = figure.legend(
        lines.values(), ["."] * len(lines), loc="outside right upper", frameon=False
    )
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set_text(label)


def figure_format(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"Cannot draw {path}: the name must end in .png, .pdf or .svg.")
    return kind


def figure_bytes(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    # SVG keeps its labels as text, so the browser finds a font for any script.
    style = {"svg.fonttype": "none", "svg.hashsalt": "otjax", "pdf.fonttype": 42}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(
            file, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None
        )
    return file.getvalue()

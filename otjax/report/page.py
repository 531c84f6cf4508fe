"""Headings, paragraphs and tables that render as plain text and as HTML."""

import html
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rich.cells import cell_len

from otjax.errors import counted

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Part(Protocol):
    def text(self) -> str: ...

    def html(self) -> str: ...


def printable(label: str) -> str:
    """A label that cannot move the cursor."""
    return _CONTROL.sub(" ", label)


def padded(label: str, width: int, right: bool = False) -> str:
    """Pad by terminal cells, in which a combining diacritic takes no room."""
    space = " " * (width - cell_len(label))
    return space + label if right else label + space


@dataclass(frozen=True)
class Text:
    """`tag` is the HTML element."""

    words: str
    tag: str = "p"

    def text(self) -> str:
        return printable(self.words)

    def html(self) -> str:
        return f"<{self.tag}>{html.escape(self.words)}</{self.tag}>"


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are set left, and the numbers after them right."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1

    def __bool__(self) -> bool:
        """A page leaves out a table without rows."""
        return bool(self.rows)

    def text(self) -> str:
        grid = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["─" * width for width in widths])
        lines = [
            "  ".join(padded(cell, widths[at], at >= self.labels) for at, cell in enumerate(row))
            for row in grid
        ]
        return "\n".join(
            [printable(self.title)] * bool(self.title) + [line.rstrip() for line in lines]
        )

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ["left"] * self.labels + ["right"] * len(cells)
            return "<tr>{}</tr>".format(
                "".join(
                    f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
                    for cell, side in zip(cells, sides, strict=False)
                )
            )

        body = "".join(line(row, "td") for row in self.rows)
        return (
            f'<div class="scroll"><table><caption>{html.escape(self.title)}</caption>'
            f"<thead>{line(self.header, 'th')}</thead><tbody>{body}</tbody></table></div>"
        )


class Page:
    """Parts one below another. It shows itself in a terminal and in a notebook."""

    def __init__(self, *parts: Part | str | None) -> None:
        self.parts = [Text(part) if isinstance(part, str) else part for part in parts if part]

    def text(self) -> str:
        lines = ""
        for before, part in zip([None, *self.parts], self.parts, strict=False):
            running = isinstance(before, Text) and isinstance(part, Text) and part.tag == "p"
            if words := part.text():
                lines += ("\n" if running else "\n\n") + words
        return lines.strip("\n")

    def html(self) -> str:
        parts = "\n".join(part.html() for part in self.parts)
        return f'<div class="tex2jax_ignore mathjax_ignore">{parts}</div>'

    __repr__ = text
    _repr_html_ = html


def fixed(value: float, places: int = 3) -> str:
    return "–" if value != value else f"{round(value, places) + 0.0:.{places}f}".replace("inf", "∞")


def and_more(count: int, noun: str, rest: str = "--json") -> str | None:
    return f"… and {counted(count, f'more {noun}')}; {rest} has them all." if count > 0 else None


def large(count: int) -> str:
    """A number of rankings, which may have thousands of digits."""
    if count < 10**21:
        return f"{count:,}"
    power, rest = divmod(math.log10(count), 1)
    return f"about {10**rest:.2f}e{power:.0f}"

"""A marked tableau in text, HTML and LaTeX."""

import html
from dataclasses import dataclass

from rich.cells import cell_len

from otjax.data.labelled import HAND
from otjax.report import latex
from otjax.report.page import Page, padded, printable


@dataclass(frozen=True)
class Row:
    """`shaded` is the first column that no longer matters for this candidate."""

    label: str
    hand: str
    cells: list[str]
    shaded: int
    extras: list[str]


@dataclass(frozen=True)
class Tableau:
    """`dashed[k]` says that columns k and k + 1 are not ranked. `extras` head the last columns."""

    input: str
    constraints: list[str]
    weights: list[str] | None
    dashed: list[bool]
    extras: list[str]
    rows: list[Row]

    def _grid(self) -> list[list[str]]:
        head = [[self.input, *self.constraints, *self.extras]]
        if self.weights:
            head.append(["", *self.weights, *[""] * len(self.extras)])
        width = max(1, *(len(row.hand) for row in self.rows))
        hands = [row.hand.ljust(width + 1) for row in self.rows]
        return head + [
            [h + r.label, *r.cells, *r.extras] for h, r in zip(hands, self.rows, strict=True)
        ]

    def _shading(self) -> list[range]:
        """For each line of the grid, its shaded columns."""
        body = [range(row.shaded + 1, len(self.constraints) + 1) for row in self.rows]
        return [range(0)] * (1 + bool(self.weights)) + body

    def _rules(self, solid: str, dashed: str, double: str) -> list[str]:
        """What stands to the left of each column after the first."""
        between = [dashed if unranked else solid for unranked in self.dashed]
        return [double, *between, *([double] + [solid] * len(self.extras))[: len(self.extras)]]

    def text(self) -> str:
        grid = [[printable(cell) for cell in line] for line in self._grid()]
        widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
        lines = []
        for cells, shaded in zip(grid, self._shading(), strict=True):
            line = padded(cells[0], widths[0]) + " "
            for at, rule in enumerate(self._rules("│", "┊", "║"), 1):
                fill, room = "░" if at in shaded else " ", widths[at] + 2 - cell_len(cells[at])
                line += rule + fill * (room // 2) + cells[at] + fill * (room - room // 2)
            lines.append(line.rstrip())
        crossings = zip(self._rules("┼", "┼", "╫"), widths[1:], strict=True)
        under = "─" * (widths[0] + 1) + "".join(c + "─" * (width + 2) for c, width in crossings)
        lines.insert(1 + bool(self.weights), under)
        return "\n".join(lines)

    def html(self) -> str:
        borders = ["1px solid", *self._rules("1px solid", "1px dashed", "3px double")]
        lines = []
        for number_, (cells, shaded) in enumerate(zip(self._grid(), self._shading(), strict=True)):
            tag = "th" if number_ <= bool(self.weights) else "td"
            line = ""
            for at, cell in enumerate(cells):
                style = (
                    f"border-left:{borders[at]};border-top:1px solid;padding:2px 8px;"
                    "white-space:pre;"
                )
                style += f"text-align:{'center' if at else 'left'};"
                style += "background:rgba(128,128,128,.25)" if at in shaded else ""
                cell = "\u2003 " + cell[2:] if tag == "td" and not at and cell[0] == " " else cell
                line += f'<{tag} style="{style}">{html.escape(cell)}</{tag}>'
            lines.append(f"<tr>{line}</tr>")
        style = "border-collapse:collapse;border:solid;border-width:0 1px 1px 0;margin:1em 0"
        return (
            f'<div class="scroll"><table class="tableau" style="{style}">{"".join(lines)}</table>'
            "</div>"
        )

    def latex(self) -> str:
        columns = "|l" + "".join(rule + "c" for rule in self._rules("|", ":", "||")) + "|"
        grid = [[latex.escape(cell) for cell in line] for line in self._grid()]
        top = len(grid) - len(self.rows)
        for line, row in zip(grid[top:], self.rows, strict=True):
            widest = max(HAND, *(other.hand for other in self.rows), key=len)
            hand = (row.hand or rf"\phantom{{{widest}}}").replace(HAND, r"\ding{43}")
            line[0] = f"{hand} {latex.escape(row.label)}"
        lines = [rf"\begin{{tabular}}{{{columns}}}\hline"]
        for at, (cells, shaded) in enumerate(zip(grid, self._shading(), strict=True), 1):
            marked = [
                r"\cellcolor{lightgray}" * (k in shaded) + "{" + c + "}"
                for k, c in enumerate(cells)
            ]
            lines.append(" & ".join(marked) + r" \\" + r"\hline" * (2 if at == top else at > top))
        return "\n".join([*lines, r"\end{tabular}"])


class Drawing(Page):
    """Tableaux that print in a terminal and show in a notebook."""

    def latex(self, standalone: bool = False) -> str:
        """A `tabular` for each tableau, or with `standalone` a document for XeLaTeX or LuaLaTeX."""
        tables = [part.latex() for part in self.parts if isinstance(part, Tableau)]
        return latex.document(tables) if standalone else "\n\n".join(tables)

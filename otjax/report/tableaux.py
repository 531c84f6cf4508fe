"""Tableaux as linguists draw them, in text, HTML and LaTeX."""

from __future__ import annotations

import dataclasses
import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from otjax.errors import InputError, unknown
from otjax.formats.numbers import HAND
from otjax.report import latex
from otjax.report.page import Page, Text, number, padded, printable
from otjax.tableaux.data import Data
from otjax.tableaux.rankings import parse_strata

if TYPE_CHECKING:
    from otjax.grammars import Grammar

# More violations than this are written as a number.
_MOST_STARS = 5


@dataclass(frozen=True)
class Row:
    """`shaded` is the first column that no longer matters for this candidate."""

    label: str
    winner: bool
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
        hands = [f"{HAND} " if row.winner else "  " for row in self.rows]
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
            line[0] = (r"\ding{43} " if row.winner else r"\phantom{\ding{43}} ") + latex.escape(
                row.label
            )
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


def draw(
    data: Data,
    grammar: Grammar | Sequence[Sequence[str]] | None = None,
    *,
    inputs: Sequence[str] | None = None,
    most_inputs: int | None = None,
    most_candidates: int | None = None,
) -> Drawing:
    """Draw tableaux under a grammar, or under strata: "A, B >> C", or lists of names from the top.

    With neither, the observed forms get the hand. Under a ranking, the optimal candidates do, and
    each loser's fatal violation is marked; constraints in one stratum pool their violations. A
    weighted grammar adds harmonies. Past `most_candidates`, the observed and the best are kept.
    """
    tableaux, frequencies = data.tableaux, data.candidate_frequencies()
    for name in inputs or ():
        if name not in tableaux.inputs:
            raise unknown("input", name, tableaux.inputs)
    chosen = [at for at, name in enumerate(tableaux.inputs) if inputs is None or name in inputs]
    strata: list[list[int]] | None = None
    weights = predicted = None
    if grammar is not None and not isinstance(grammar, Sequence):
        from otjax.run.prediction import checked, predictions

        grammar = checked(grammar, data)
        values, predicted = (
            np.asarray(grammar.positions()),
            predictions(grammar, data, 10_000).columns["predicted"],
        )
        strata = [np.flatnonzero(values == level).tolist() for level in np.unique(values)[::-1]]
        weights = None if grammar.ranked else values.astype(float)
    elif grammar is not None:
        grammar = parse_strata(grammar, tableaux) if isinstance(grammar, str) else grammar
        strata = [
            [tableaux.constraint_index(n) for n in ([s] if isinstance(s, str) else s)]
            for s in grammar
        ]
        rest = sorted(set(range(len(data.constraints))).difference(*strata))
        if len(rest) + sum(map(len, strata)) > len(data.constraints):
            raise InputError("A constraint stands more than once in the ranking.")
        strata += [rest] * bool(rest)
    order = (
        [k for stratum in strata for k in stratum] if strata else list(range(len(data.constraints)))
    )
    dashed = [
        bool(place) and weights is None
        for stratum in strata or [order]
        for place in range(len(stratum))
    ][1:]

    parts: list[Tableau | Text] = []
    for input in chosen[:most_inputs]:
        candidates = tableaux.candidates(input)
        violations, forms = tableaux.violations[candidates], tableaux.candidate_form[candidates]
        observed = data.frequencies[0, forms] > 0
        extras = (
            {"freq.": [number(count) if count else "" for count in frequencies[candidates]]}
            if frequencies.any()
            else {}
        )
        if weights is not None:
            penalty = violations @ weights
            rows = _unranked(
                violations[:, order], np.isclose(penalty, penalty.min(), rtol=1e-7), stars=False
            )
            extras["H"], merit = [f"{0.0 - own:.2f}" for own in penalty], -penalty
        elif strata:
            rows, merit = _ranked(violations, strata)
        else:
            rows, merit = _unranked(violations, observed, stars=True), np.zeros(len(candidates))
        if predicted is not None:
            extras["p(overt)" if tableaux.hidden else "p"] = [f"{p:.3f}" for p in predicted[forms]]
        winners = np.array([row.winner for row in rows])
        kept = np.sort(np.lexsort((-merit, ~observed, ~winners))[:most_candidates])
        labels = [_label(tableaux.outputs[c], tableaux.overts[c]) for c in candidates[kept]]
        shown = [
            dataclasses.replace(
                rows[at], label=label, extras=[column[at] for column in extras.values()]
            )
            for at, label in zip(kept, labels, strict=True)
        ]
        names = [data.constraints[k] for k in order]
        top = None if weights is None else [f"{weights[k]:.2f}" for k in order]
        parts.append(Tableau(tableaux.inputs[input], names, top, dashed, list(extras), shown))
        if len(kept) < len(candidates):
            parts.append(Text(f"… and {len(candidates) - len(kept):,} more candidates"))
    if len(chosen[:most_inputs]) < len(chosen):
        parts.append(Text(f"… and {len(chosen) - len(chosen[:most_inputs]):,} more tableaux"))
    return Drawing(*parts)


def _label(output: str, overt: str) -> str:
    return output if output == overt else f"{overt}  {output}"


def _marks(count: float, fatal_at: float | None = None) -> str:
    """Stars, with ! after the first one that is too many."""
    if (
        count != int(count)
        or not 0 <= count <= _MOST_STARS
        or (fatal_at or 0) % 1
        or (fatal_at or 0) < 0
    ):
        return number(count) * bool(count or fatal_at is not None) + "!" * (fatal_at is not None)
    stars = "*" * int(count)
    return (
        stars if fatal_at is None else stars[: int(fatal_at) + 1] + "!" + stars[int(fatal_at) + 1 :]
    )


def _unranked(violations: np.ndarray, winners: np.ndarray, stars: bool) -> list[Row]:
    return [
        Row(
            "", bool(wins), [_marks(c) if stars else number(c) * bool(c) for c in own], len(own), []
        )
        for own, wins in zip(violations.tolist(), winners, strict=True)
    ]


def _ranked(violations: np.ndarray, strata: list[list[int]]) -> tuple[list[Row], np.ndarray]:
    """The rows, and how many columns each candidate lasts."""
    table = violations[:, [k for stratum in strata for k in stratum]]
    cells = [[_marks(count) for count in own] for own in table.tolist()]
    alive, lasts, end = np.ones(len(table), bool), np.full(len(table), table.shape[1]), 0
    for stratum in strata:
        start, end = end, end + len(stratum)
        pooled = table[:, start:end].sum(axis=1)
        best = np.flatnonzero(alive)[pooled[alive].argmin()]
        for loser in np.flatnonzero(alive & (pooled > pooled[best])):
            column = start + np.argmax(table[loser, start:end] > table[best, start:end])
            cells[loser][column] = _marks(table[loser, column], table[best, column])
            alive[loser], lasts[loser] = False, end
    lasts[alive] = lasts[~alive].max(initial=0) if alive.sum() == 1 else table.shape[1]
    return [
        Row("", bool(a), own, int(n), []) for a, own, n in zip(alive, cells, lasts, strict=True)
    ], lasts

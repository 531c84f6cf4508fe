"""Hasse diagrams."""

import itertools
from collections.abc import Hashable, Sequence
from graphlib import TopologicalSorter

import numpy as np
from matplotlib.figure import Figure

from otjax.report.figures import new_figure

# In inches.
_LETTER, _GAP, _ROW = 0.075, 0.3, 0.75
_UNRANKED_WIDTH = 7.0


def hasse(names: Sequence[str], edges: Sequence[tuple[str, str]]) -> Figure:
    """Ranked constraints in layers, and below them in grey those that no edge touches."""
    layers, links = _layers(edges)
    ranked = {name for edge in edges for name in edge}
    loose: list[list[Hashable]] = []
    for name in (name for name in names if name not in ranked):
        if not loose or sum(map(_width, loose[-1])) > _UNRANKED_WIDTH:
            loose.append([])
        loose[-1].append(name)
    heights = [*range(len(layers)), *(len(layers) + at / 2 for at in range(len(loose)))]
    place: dict[Hashable, tuple[float, float]] = {}
    for height, layer in zip(heights, layers + loose, strict=True):
        widths = np.array([_width(node) for node in layer])
        centres = np.cumsum(widths) - widths / 2 - widths.sum() / 2
        place |= {node: (x, -height * _ROW) for node, x in zip(layer, centres, strict=True)}
    width = max(sum(map(_width, layer)) for layer in layers + loose) + _GAP
    height = (heights[-1] + 1) * _ROW
    with new_figure(width, height) as figure:
        axes = figure.add_axes(
            (0, 0, 1, 1), xlim=(-width / 2, width / 2), ylim=(_ROW / 2 - height, _ROW / 2)
        )
        figure.set_layout_engine("none")
        axes.set_axis_off()
        for upper, lower in links:
            (x1, y1), (x2, y2) = place[upper], place[lower]
            ends = [y1 - 0.12 * isinstance(upper, str), y2 + 0.12 * isinstance(lower, str)]
            axes.plot([x1, x2], ends, color="0.3", linewidth=0.9)
        for name in names:
            colour = "black" if name in ranked else "0.5"
            axes.text(
                *place[name],
                name,
                ha="center",
                va="center",
                color=colour,
                bbox={"boxstyle": "round", "fc": "white", "ec": colour},
            )
    return figure


def _width(node: Hashable) -> float:
    return _GAP + _LETTER * len(node) if isinstance(node, str) else _GAP / 2


def _layers(
    edges: Sequence[tuple[str, str]],
) -> tuple[list[list[Hashable]], list[tuple[Hashable, Hashable]]]:
    """An edge that passes a layer gets a bend of its own there, so it never crosses a name."""
    above: dict[str, list[str]] = {}
    for higher, lower in edges:
        above.setdefault(lower, []).append(higher)
    level: dict[Hashable, int] = {}
    for name in TopologicalSorter(above).static_order():
        level[name] = max((level[higher] + 1 for higher in above.get(name, ())), default=0)
    for top in [name for name in level if name not in above]:
        level[top] = min(level[lower] for higher, lower in edges if higher == top) - 1
    links: list[tuple[Hashable, Hashable]] = []
    for higher, lower in edges:
        bends: dict[Hashable, int] = {
            (higher, lower, at): at for at in range(level[higher] + 1, level[lower])
        }
        level |= bends
        links += itertools.pairwise([higher, *bends, lower])
    layers = [
        [node for node in level if level[node] == at]
        for at in range(max(level.values(), default=-1) + 1)
    ]
    neighbours: dict[Hashable, list[Hashable]] = {node: [] for node in level}
    for upper, under in links:
        neighbours[upper].append(under)
        neighbours[under].append(upper)
    x = {node: (at + 0.5) / len(layer) for layer in layers for at, node in enumerate(layer)}
    for layer in (layers + layers[::-1]) * 4:
        layer.sort(key=lambda node: np.mean([x[other] for other in neighbours[node]]))
        x |= {node: (at + 0.5) / len(layer) for at, node in enumerate(layer)}
    return layers, links

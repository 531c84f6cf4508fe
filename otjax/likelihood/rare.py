"""Probabilities under noisy HG that are too small to be found by counting wins."""

import numpy as np

from otjax.cones import shortest
from otjax.grammars import NoisyHG
from otjax.tableaux.structure import Structure

_DRAWS = 8192
# Parses this far behind the likeliest, in log-density, add nothing.
_BEHIND = 10.0


def rare_form(
    grammar: NoisyHG, structure: Structure, form: int, random: np.random.Generator
) -> tuple[float, float]:
    """A form's log-probability and its relative standard error. It is NaN if nothing is found.

    This is importance sampling, around the least noise that lets each of its parses win.
    """
    weights, noise = np.asarray(grammar.values, float), float(np.asarray(grammar.noise))
    centres = {}
    for parse in structure.tableaux.parses(form).tolist():
        if grammar.clipped or structure.can_win_by_weights(parse):
            rows = structure.margins(parse)
            rows = np.vstack([rows, np.eye(len(weights))]) if grammar.clipped else rows
            if (centre := shortest(rows, -rows @ weights / noise)) is not None:
                centres[parse] = centre
    if not centres:
        return -np.inf, 0.0
    nearest = min(centre @ centre for centre in centres.values()) / 2
    draws, terms = random.standard_normal((_DRAWS, len(weights))), np.zeros(_DRAWS)
    for parse, centre in centres.items():
        if centre @ centre / 2 < nearest + _BEHIND:
            noisy = weights + noise * (centre + draws)
            ahead = (noisy.clip(0) if grammar.clipped else noisy) @ structure.margins(parse).T
            wins = (ahead >= 0).all(axis=1)
            density = nearest - draws[wins] @ centre - centre @ centre / 2
            terms[wins] += np.exp(density) / (ahead[wins] == 0).sum(axis=1)
    if not terms.any():
        return np.nan, np.nan
    return np.log(terms.mean()) - nearest, terms.std() / terms.mean() / _DRAWS**0.5

"""Probabilities under noisy HG that are too small to be found by counting wins."""

import numpy as np

from otjax.cones import shortest
from otjax.data.structure import Structure

_DRAWS = 8192
# Parses this far behind the likeliest, in log-density, add nothing.
_BEHIND = 10.0


def rare_form(
    weights: np.ndarray,
    noise: float,
    clipped: bool,
    structure: Structure,
    parses: list[int],
    seed: int,
) -> tuple[float, float] | None:
    """A form's log-probability and its relative standard error. None if nothing is found.

    This is importance sampling, around the least noise that lets each of its parses win.
    """
    random = np.random.default_rng(seed)
    centres = {}
    for parse in parses:
        if clipped or structure.can_win_by_weights(parse):
            rows = structure.margins(parse)
            rows = np.vstack([rows, np.eye(len(weights))]) if clipped else rows
            if (centre := shortest(rows, -rows @ weights / noise)) is not None:
                centres[parse] = centre
    if not centres:
        return -np.inf, 0.0
    nearest = min(centre @ centre for centre in centres.values()) / 2
    draws, terms = random.standard_normal((_DRAWS, len(weights))), np.zeros(_DRAWS)
    for parse, centre in centres.items():
        if centre @ centre / 2 < nearest + _BEHIND:
            noisy = weights + noise * (centre + draws)
            ahead = (noisy.clip(0) if clipped else noisy) @ structure.margins(parse).T
            wins = (ahead >= 0).all(axis=1)
            density = nearest - draws[wins] @ centre - centre @ centre / 2
            terms[wins] += np.exp(density) / (ahead[wins] == 0).sum(axis=1)
    if not terms.any():
        return None
    return np.log(terms.mean()) - nearest, terms.std() / terms.mean() / _DRAWS**0.5

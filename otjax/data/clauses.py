"""Comparisons of candidates as *clauses*: "this L is below one of these Ws"."""

import numpy as np

# Kept clauses against which a new one is checked for redundancy; this bounds the set-up time.
_COMPARED = 64


def bit_sets(marks: np.ndarray) -> list[int]:
    """Each row of a Boolean matrix as a set in the bits of an int."""
    packed = np.packbits(marks, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def members(bits: int) -> list[int]:
    return [at for at, digit in enumerate(reversed(f"{bits:b}")) if digit == "1"]


def clauses_of(differences: np.ndarray) -> list[tuple[int, int]]:
    """(L, set of Ws) pairs, without those that a clause with fewer Ws already implies."""
    winners = bit_sets(differences > 0)
    clauses: list[tuple[int, int]] = []
    for loser in np.flatnonzero((differences < 0).any(axis=0)).tolist():
        kept: list[int] = []
        rivals = np.flatnonzero(differences[:, loser] < 0).tolist()
        for wanted in sorted({winners[rival] for rival in rivals}, key=int.bit_count):
            if all(stricter & ~wanted for stricter in kept[:_COMPARED]):
                kept.append(wanted)
        clauses += [(loser, wanted) for wanted in kept]
    return clauses

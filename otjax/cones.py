"""Two questions about systems of linear inequalities."""

from typing import Any

import numpy as np


def shortest(rows: np.ndarray, least: np.ndarray) -> np.ndarray | None:
    """The shortest x with rows @ x ≥ least, or None. This is Lawson and Hanson's reduction."""
    from scipy.optimize import nnls

    lengths = np.linalg.norm(rows, axis=1)
    lengths[lengths == 0] = 1
    if (size := (least / lengths).max(initial=0)) == 0:
        return np.zeros(rows.shape[1])
    system = np.vstack([rows.T, least / size]) / lengths
    target = np.eye(1, len(system), len(system) - 1)[0]
    residual = system @ nnls(system, target, maxiter=20 * max(system.shape))[0] - target
    return -size * residual[:-1] / residual[-1] if residual[-1] < -1e-13 else None


def can_be_positive(rows: Any, normals: np.ndarray, tolerance: float) -> np.ndarray:
    """Marks the rows that some x makes positive, while none is negative and normals @ x is 0.

    A row that stays below `tolerance` times the size of x counts as 0.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    (count, size), reach = rows.shape, min(1 / tolerance, 1e5)
    found = linprog(
        np.repeat([0, -1], [size, count]),
        sparse.hstack([-sparse.csr_array(rows), sparse.eye_array(count)]),
        np.zeros(count),
        sparse.hstack([sparse.csr_array(normals), sparse.csr_array((len(normals), count))]),
        np.zeros(len(normals)),
        np.repeat([[-reach, reach], [0, 1]], [size, count], axis=0),
    )
    return found.x[size:] > 0.5

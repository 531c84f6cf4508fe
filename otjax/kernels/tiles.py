"""Large sets of candidates cut into dense tiles, in which weighted sums fill the vector units."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.kernels.arrays import take

# Candidates that are compared at a time. XLA vectorises narrower rows far worse.
TILE = 128


class Tiles(eqx.Module):
    """Set i has the tiles from `first[i]` on, the last padded with repeats.

    `violations` has shape (tiles, constraints, TILE), and `members` (tiles, TILE).
    """

    violations: np.ndarray
    members: np.ndarray
    first: np.ndarray

    @classmethod
    def of(cls, violations: np.ndarray, members: np.ndarray, sizes: np.ndarray) -> "Tiles | None":
        """None where sets are so small that tiles would be mostly padding."""
        count, ends = -(-sizes // TILE), np.cumsum(sizes)
        if sizes.max() < TILE // 8 or count.sum() * TILE > max(4 * len(members), 2**20):
            return None
        first, owner = np.cumsum(count) - count, np.repeat(np.arange(len(sizes)), count)
        starts = (ends - sizes)[owner] + (np.arange(len(owner)) - first[owner]) * TILE
        tiled = members[np.minimum(starts[:, None] + np.arange(TILE), ends[owner, None] - 1)]
        small = violations.max() < 256 and not (violations % 1).any()
        table = violations.astype(np.uint8 if small else np.float32)[tiled].swapaxes(1, 2).copy()
        return cls(table, tiled.astype(np.int32), first.astype(np.int32))

    def penalties(self, weights: Array, tiles: Array) -> Array:
        """The weighted sums in some tiles, shape (tiles, TILE). The look-ups fuse into the sum."""
        rows, count = self.violations.reshape(-1, TILE), len(weights)
        terms = (take(rows, tiles * count + k) * weights[k, :, None] for k in range(count))
        return sum(terms, jnp.float32(0))

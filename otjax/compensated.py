"""Numbers held as the sum of two floats, so that a small step is not lost on a large value."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike


class Compensated(NamedTuple):
    """Changes gather in `low`, which must be `carried` into `high` before it grows large."""

    high: Any
    low: Any

    @classmethod
    def of(cls, values: np.ndarray | float) -> "Compensated":
        high = np.asarray(values, np.float32)
        return cls(high, np.asarray(values - high.astype(float), np.float32))

    @property
    def total(self) -> Array:
        return self.high + self.low

    def plus(self, change: ArrayLike) -> "Compensated":
        return Compensated(self.high, self.low + change)

    def carried(self) -> "Compensated":
        """The same numbers, by Knuth's exact sum: `low` keeps only what `high` cannot hold."""
        taken = self.total - self.high
        return Compensated(self.total, (self.high - (self.total - taken)) + (self.low - taken))

    def shifted(self, other: "Compensated") -> "Compensated":
        """The sum with a number that may be far larger."""
        return Compensated(self.high, other.high).carried().plus(self.low + other.low).carried()

    def at_least(self, floor: ArrayLike) -> "Compensated":
        return Compensated(self.high, jnp.maximum(self.low, floor - self.high))

    def minus(self, other: "Compensated") -> Array:
        return (self.high - other.high) + (self.low - other.low)

"""Numbers held as the sum of two floats, so that a small step is not lost on a large value."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike


class Compensated(NamedTuple):
    """`high` is the nearest float32, and `low` what that leaves out: 14 digits between them."""

    high: Any
    low: Any

    @classmethod
    def of(cls, values: np.ndarray | float) -> "Compensated":
        high = np.asarray(values, np.float32)
        return cls(high, np.asarray(values - high.astype(float), np.float32))

    def plus(self, change: ArrayLike) -> "Compensated":
        """Knuth's sum without rounding, of `high` and all the rest."""
        rest = self.low + change
        high = self.high + rest
        taken = high - self.high
        return Compensated(high, (self.high - (high - taken)) + (rest - taken))

    def shifted(self, other: "Compensated") -> "Compensated":
        """The sum with a number that may be far larger."""
        return Compensated(self.high, 0.0).plus(other.high).plus(self.low + other.low)

    def at_least(self, floor: ArrayLike) -> "Compensated":
        return Compensated(jnp.maximum(self.high, floor), jnp.where(self.high < floor, 0, self.low))

    def minus(self, other: "Compensated") -> Array:
        return (self.high - other.high) + (self.low - other.low)

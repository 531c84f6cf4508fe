"""Counter-based random numbers that cost about a nanosecond each on a CPU.

Random numbers are most of the work of error-driven learning, and `jax.random` is several times
too slow for it. A stream is a 64-bit state; its i-th number is a hash of the state and i, so a
lane's numbers do not depend on which other lanes run beside it.
"""

from typing import NamedTuple, Union

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from otjax.lanes import leading, once

Key = Union[Array, "Stream"]

_GOLDEN = np.uint32(0x9E3779B9)
# Least-squares fit of Φ⁻¹((1 + x) / 2) / x in sqrt(-log(1 - x²)) / 2 - 1; within 3e-5 of Φ⁻¹.
_QUANTILE = (
    -0.0339819995, 0.0316241653, 0.192988093, -0.133767215, -0.460473502, 0.279976004, 0.627671916,
    -0.42689181, -0.549344315, 0.556097626, 0.297800633, -0.802110715, 0.638433232, 2.58356173,
    2.62870915,
)  # fmt: skip


class Stream(NamedTuple):
    """One stream a lane. An `index` broadcasts against the lanes."""

    first: Array
    second: Array

    def word(self, index: ArrayLike) -> Array:
        """32 random bits."""
        return _mix(_mix(self.first + _stride(index)) ^ self.second)

    def uniform(self, index: ArrayLike) -> Array:
        """Uniform on the open interval from 0 to 1."""
        return ((self.word(index) >> 9).astype(jnp.float32) + 0.5) * 2.0**-23

    def normals(self, count: int) -> Array:
        """Standard normal numbers of shape (count, *lanes)."""
        return normal_quantile(once(self.word(leading(jnp.arange(count), self.first.ndim))))

    def child(self, index: ArrayLike) -> "Stream":
        """A stream independent of this one and of its other children."""
        return _scrambled(self.first + _stride(index), self.second)


def stream(key: Key) -> Stream:
    """The stream of a JAX key, or the streams of an array of keys."""
    if isinstance(key, Stream):
        return key
    words = jax.random.key_data(key)
    return _scrambled(words[..., 0], words[..., -1])


def step_key(words: Array, step: Array) -> Array:
    """The JAX key for one step of each run, given the runs' seed words of shape (2, *lanes)."""
    return jax.random.wrap_key_data(
        jnp.stack([words[0] + _stride(step), words[1]], axis=-1), impl="threefry2x32"
    )


def normal_quantile(word: Array) -> Array:
    """The normal quantile of a word's top 24 bits, read as a uniform number."""
    x = ((lax.bitcast_convert_type(word, jnp.int32) >> 8).astype(jnp.float32) + 0.5) * 2.0**-23
    t = jnp.sqrt(jnp.abs(jnp.log((1 - x) * (1 + x)))) * 0.5 - 1
    ratio = jnp.float32(_QUANTILE[0])
    for coefficient in _QUANTILE[1:]:
        ratio = ratio * t + coefficient
    return ratio * x


def _stride(index: ArrayLike) -> Array:
    return jnp.asarray(index).astype(jnp.uint32) * _GOLDEN


def _scrambled(first: Array, second: Array) -> Stream:
    """Two Feistel rounds: one-to-one, and neighbouring states end up unrelated."""
    second = second ^ _mix(first + np.uint32(0x243F6A88))
    first = first ^ _mix(second + np.uint32(0x85A308D3))
    return once(Stream(first, second))


def _mix(x: Array) -> Array:
    """A 32-bit xorshift-multiply hash, with constants from Wellons's hash prospector."""
    x = (x ^ (x >> 16)) * np.uint32(0x21F0AAAD)
    x = (x ^ (x >> 15)) * np.uint32(0x735A2D97)
    return x ^ (x >> 15)

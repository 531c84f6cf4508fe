"""Counter-based random numbers that cost about a nanosecond each on a CPU.

Random numbers are most of the work of error-driven learning, and Threefry is several times too
slow for it. A stream is a 64-bit state, and its i-th number a hash of the state and i. The state
is also a kind of JAX key, so that `jax.random` uses the same hash.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.random import define_prng_impl
from jax.typing import ArrayLike

from otjax.kernels.arrays import indices
from otjax.kernels.seam import Batch, Kernel, once

_GOLDEN = np.uint32(0x9E3779B9)
# Least-squares fit of Φ⁻¹((1 + x) / 2) / x in sqrt(-log(1 - x²)) / 2 - 1; within 3e-5 of Φ⁻¹.
_QUANTILE = (
    -0.0339819995, 0.0316241653, 0.192988093, -0.133767215, -0.460473502, 0.279976004, 0.627671916,
    -0.42689181, -0.549344315, 0.556097626, 0.297800633, -0.802110715, 0.638433232, 2.58356173,
    2.62870915,
)  # fmt: skip
# Likewise of log(1 + x) / x, between 0 and 1.
_LOG = (-0.0193217728, 0.0883093644, -0.196614691, 0.319016412, -0.498170235, 0.999923974)


class Stream(NamedTuple):
    """One stream, or a batch of them, against which an `index` broadcasts."""

    first: Array
    second: Array

    def word(self, index: ArrayLike) -> Array:
        """32 random bits."""
        return _mix(_mix(self.first + _stride(index)) ^ self.second)

    def uniform(self, index: ArrayLike) -> Array:
        return unit_interval(self.word(index))

    def child(self, index: ArrayLike) -> "Stream":
        """A stream independent of this one and of its other children."""
        return _scrambled(self.first + _stride(index), self.second)

    def words(self) -> Array:
        # XLA would store a stack of the two, where it fuses this choice away.
        return jnp.where(np.array([True, False]), self.first[..., None], self.second[..., None])

    def key(self) -> Array:
        return jax.random.wrap_key_data(self.words(), impl=KEYS)


def stream(key: Array) -> Stream:
    """The stream of any JAX key, or the streams of an array of keys, stored for several uses."""
    return once(words_of(key))


def words_of(key: Array) -> Stream:
    words = jax.random.key_data(key)
    given = Stream(words[..., 0], words[..., -1])
    return given if is_fast(key) else _scrambled(*given)


def is_fast(key: Array) -> bool:
    return str(key.dtype) == "key<otjax>"


def _seeded(seed: Array) -> Array:
    high = seed >> 32 if seed.dtype.itemsize > 4 else jnp.zeros_like(seed)
    return _scrambled(high.astype(jnp.uint32), seed.astype(jnp.uint32)).words()


def _counter(shape: tuple[int, ...]) -> Array:
    return indices(math.prod(shape)).reshape(shape)


def _bits(words: Array, width: int, shape: tuple[int, ...]) -> Array:
    random, counter = Stream(*words), _counter(shape)
    if width <= 32:
        return (random.word(counter) >> 32 - width).astype(f"uint{width}")
    high, low = (random.word(2 * counter + half).astype(jnp.uint64) for half in (0, 1))
    return high << 32 | low


KEYS = define_prng_impl(
    key_shape=(2,),
    seed=_seeded,
    split=lambda words, shape: Stream(*words).child(_counter(shape)).words(),
    random_bits=_bits,
    fold_in=lambda words, number: Stream(*words).child(number).words(),
    name="otjax",
    tag="otjax",
)


def random_numbers(transform: Callable[[Array], Array], random: Stream, count: int) -> Array:
    """`transform` of each of a stream's first words."""
    return _numbers(transform, count)(random)


@functools.cache
def _numbers(transform: Callable[[Array], Array], count: int) -> Kernel:
    def fast(batch: Batch, random: Stream) -> Array:
        return transform(once(random.word(indices(count, len(batch)))))

    return Kernel(lambda random: transform(random.word(indices(count))), fast)


def unit_interval(word: Array) -> Array:
    """A word's top 23 bits as a number strictly between 0 and 1."""
    return ((word >> 9).astype(jnp.float32) + 0.5) * 2.0**-23


def gumbel_quantile(word: Array) -> Array:
    return -jnp.log(-jnp.log(unit_interval(word)))


def normal_quantile(word: Array) -> Array:
    """The normal quantile of a word's top 24 bits, read as a uniform number."""
    x = ((lax.bitcast_convert_type(word, jnp.int32) >> 8).astype(jnp.float32) + 0.5) * 2.0**-23
    return _polynomial(_QUANTILE, jnp.sqrt(jnp.abs(_log((1 - x) * (1 + x)))) * 0.5 - 1) * x


def binomial(random: Stream, tries: int, chance: Array) -> Array:
    """A number of successes: exact up to a mean of 12, and past that a rounded normal number."""
    chance, word = jnp.minimum(chance, 1 - 1e-6), random.word(0)
    mean, left = tries * chance, unit_interval(word)
    # The rarer outcome is counted.
    rarer = jnp.minimum(chance, 1 - chance)
    term, few = jnp.exp(tries * jnp.log1p(-rarer)), jnp.int32(0)
    for count in range(min(tries, 32)):
        left -= term
        few += left > 0
        term *= rarer / (1 - rarer) * ((tries - count) / (count + 1))
    many = jnp.rint(mean + jnp.sqrt(mean * (1 - chance)) * normal_quantile(word)).astype(jnp.int32)
    few = jnp.where(chance > 0.5, tries - few, few)
    return once(jnp.where(tries * rarer <= 12, few, jnp.clip(many, 0, tries)))


def _log(x: Array) -> Array:
    """Within 5e-6, for ordinary positive numbers. XLA's also allows for all others, at a price."""
    bits = lax.bitcast_convert_type(x, jnp.int32)
    rest = lax.bitcast_convert_type(bits & 2**23 - 1 | 127 << 23, jnp.float32) - 1
    return ((bits >> 23) - 127).astype(jnp.float32) * math.log(2) + _polynomial(_LOG, rest) * rest


def _polynomial(coefficients: tuple[float, ...], x: Array) -> Array:
    """By Estrin's scheme, whose products need not wait for each other as Horner's do."""
    terms: list = [np.float32(coefficient) for coefficient in reversed(coefficients)]
    while len(terms) > 1:
        pairs = [low + high * x for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, x = pairs + terms[2 * len(pairs) :], x * x
    return terms[0]


def _stride(index: ArrayLike) -> Array:
    return jnp.asarray(index).astype(jnp.uint32) * _GOLDEN


def _scrambled(first: Array, second: Array) -> Stream:
    """Two Feistel rounds: one-to-one, and neighbouring states end up unrelated."""
    second = second ^ _mix(first + np.uint32(0x243F6A88))
    first = first ^ _mix(second + np.uint32(0x85A308D3))
    return Stream(first, second)


def _mix(x: Array) -> Array:
    """A 32-bit xorshift-multiply hash, with constants from Wellons's hash prospector."""
    x = (x ^ (x >> 16)) * np.uint32(0x21F0AAAD)
    x = (x ^ (x >> 15)) * np.uint32(0x735A2D97)
    return x ^ (x >> 15)

"""Drawing a datum by its frequency."""

from collections.abc import Sequence
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.kernels.arrays import first_above, indices, take
from otjax.kernels.seam import once
from otjax.kernels.streams import Stream, random_numbers


class Observations(eqx.Module):
    """Each language's data, shape (languages, data), padded with data of weight 0.

    `keep` and `alias` are Walker's alias tables, and `mask` is their length less one. Frequencies
    that are made under `jit` have running totals as `cumulative` in their place.
    """

    form: Any
    weight: Any
    keep: Any = None
    alias: Any = None
    mask: Any = None
    cumulative: Any = None

    @classmethod
    def of(cls, frequencies: Sequence[np.ndarray], width: int) -> "Observations":
        """From each language's frequency of every form, with room for at least `width` data."""
        forms = [np.flatnonzero(counts) for counts in frequencies]
        width = max(width, *map(len, forms))
        form, weight = np.zeros((len(forms), width), np.int32), np.zeros((len(forms), width))
        # Powers of two let random bits pick a column without bias.
        lengths = [1 << (len(seen) - 1).bit_length() for seen in forms]
        keep = np.zeros((len(forms), 1 << (width - 1).bit_length()), np.uint32)
        alias = np.zeros(keep.shape, np.int32)
        for language, (seen, length) in enumerate(zip(forms, lengths, strict=True)):
            counts = frequencies[language][seen]
            form[language] = np.pad(seen, (0, width - len(seen)), mode="edge")
            weight[language, : len(seen)] = shares = counts / counts.sum()
            keep[language, :length], alias[language, :length] = _alias_table(shares, length)
        return cls(form, weight.astype(np.float32), keep, alias, np.array(lengths, np.uint32) - 1)

    @classmethod
    def traced(cls, frequencies: Array) -> "Observations":
        """One language, in which every form is a datum."""
        shares = (frequencies / frequencies.sum()).astype(jnp.float32)
        # Whole numbers add up exactly, so a form without tokens is never drawn.
        cumulative = jnp.cumsum(jnp.ceil(shares * 2.0**30).astype(jnp.int32), dtype=jnp.int32)
        return cls(indices(len(shares))[None], shares[None], cumulative=cumulative)

    def draw(self, language: Array, random: Stream) -> Array:
        if self.cumulative is not None:
            point = (random.word(0) >> 2).astype(jnp.int32)
            return first_above(self.cumulative, jnp.minimum(point, self.cumulative[-1] - 1))
        for_column, for_alias = random_numbers(jnp.asarray, random, 2)
        column = (for_column & take(self.mask, language)).astype(jnp.int32)
        cell = language * self.keep.shape[1] + column
        kept = for_alias < take(self.keep.ravel(), cell)
        return jnp.where(kept, column, take(self.alias.ravel(), cell))

    def form_of(self, language: Array, datum: Array) -> Array:
        return once(take(self.form.ravel(), language * self.form.shape[1] + datum))


def _alias_table(shares: np.ndarray, length: int) -> tuple[np.ndarray, list[int]]:
    mass = (np.pad(shares, (0, length - len(shares))) * length).tolist()
    alias = list(range(length))
    light = [column for column in range(length) if mass[column] < 1]
    heavy = [column for column in range(length) if mass[column] >= 1]
    while light and heavy:
        column, alias[column] = light.pop(), heavy[-1]
        mass[heavy[-1]] -= 1 - mass[column]
        if mass[heavy[-1]] < 1:
            light.append(heavy.pop())
    return np.minimum(np.array(mass) * 2**32, 2**32 - 1).astype(np.uint32), alias

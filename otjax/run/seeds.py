"""Each run's language and seed."""

import hashlib

import numpy as np

from otjax.data.data import Data
from otjax.errors import checked_seed
from otjax.grammars import Grammar
from otjax.run.blocks import Block


def seeded_runs(
    data: Data, runs: int, seed: int, start: Grammar | None = None
) -> tuple[Block, np.ndarray]:
    """Runs language by language, with any `start`s as states; and their numbers in a language.

    A run's seed words are its place in a sequence of its own for each seed and language name.
    """
    seed, sequences = checked_seed(seed), []
    for name in data.languages:
        digest = int.from_bytes(hashlib.sha256(name.encode()).digest()[:16])
        sequences.append(np.random.PCG64([digest, seed]).random_raw(runs))
    words = np.column_stack(np.divmod(np.concatenate(sequences), 2**32)).astype(np.uint32)
    language, run = np.divmod(np.arange(len(words)), runs)
    return Block(start, language.astype(np.int32), words, {}), run

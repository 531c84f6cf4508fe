"""otjax's random numbers under the Dieharder battery."""

import itertools
import subprocess
import tempfile
from contextlib import suppress

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

import otjax
from experiments.common import Experiment, command

RUNS, PARTS, WORDS, STEPS = 4, 4, 16, 4096


@otjax.jit
def words(first: jax.Array) -> jax.Array:
    """As learning draws them: step by step, for runs with neighbouring seeds, from split keys."""

    def of_step(step: jax.Array, seed: jax.Array) -> jax.Array:
        keys = jax.random.split(jax.random.fold_in(otjax.random.key(seed), step), PARTS)
        return jax.vmap(lambda key: jax.random.bits(key, (WORDS,)))(keys)

    of_runs = jax.vmap(of_step, (None, 0))
    return jax.vmap(of_runs, (0, None))(first + jnp.arange(STEPS), jnp.arange(RUNS))


def run(experiment: Experiment) -> None:
    """Every test of the battery, with weak results retried until they resolve. Needs dieharder."""
    tests = experiment.size(["-a", "-Y", "1", "-k", "2"], ["-d", "0"])
    with tempfile.TemporaryFile("w+") as report:
        battery = subprocess.Popen(
            ["dieharder", "-g", "200", *tests], stdin=subprocess.PIPE, stdout=report, bufsize=0
        )
        with suppress(BrokenPipeError), battery:
            for first in itertools.count(0, STEPS):
                battery.stdin.write(np.asarray(words(first)).tobytes())  # type: ignore[union-attr]
        report.seek(0)
        rows = [[cell.strip() for cell in line.split("|")] for line in report]
    columns = ["test", "tuple", "samples", "p_samples", "p", "verdict"]
    table = pd.DataFrame(
        [row for row in rows if row[-1].isupper() and len(row) == 6], None, columns
    )
    experiment.table("results", table)
    experiment.table("verdicts", table["verdict"].value_counts().reset_index())


if __name__ == "__main__":
    command("battery", run)

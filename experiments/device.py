"""The correctness checks and the two headline workloads, on whatever device JAX finds."""

import subprocess
import sys
from pathlib import Path

import jax
import pandas as pd

import otjax
from experiments.common import Experiment, command
from experiments.timing import machine, seconds

CHECKS = ["winners", "random", "spo", "exact", "error_driven", "runner", "fitting", "own_learners"]


def run(experiment: Experiment) -> None:
    """Check the kernels against independent answers, then time the GLA and the batch SPO study."""
    if not experiment.quick:
        tests = Path(__file__).parents[1] / "tests"
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", *(tests / f"test_{name}.py" for name in CHECKS)],
            check=True,
        )
    print(machine(), jax.devices())
    ilokano, metrical = otjax.load("ilokano"), otjax.load(experiment.size("metrical", "metrical:1"))
    runs = experiment.size(4096 if jax.default_backend() == "cpu" else 2**20, 100)
    learning = [seconds(lambda: otjax.learn(ilokano, runs=runs)) for _ in range(2)]
    study = seconds(
        lambda: (
            otjax.learn(
                metrical, "spo-batch", steps=experiment.size(1000, 2), stop_when_learned=True
            )["spo-batch"].success
        )
    )
    figures = {
        "GLA data a second": runs * 21_000 / learning[1],
        "GLA compilation, s": learning[0] - learning[1],
        "batch SPO study with compilation, s": study,
    }
    experiment.table("device", pd.DataFrame(figures.items(), columns=["measure", "value"]))


if __name__ == "__main__":
    command("device", run)

"""How many independent sets of samples a batch SPO step needs."""

import otjax
from experiments.common import Experiment, command
from experiments.success import success_table
from otjax.learners import BatchSPO

# Not the seed of the metrical study, whose figure must not depend on this choice.
SEED = 102


def run(experiment: Experiment) -> None:
    """Batch SPO with 1 to 22 sets, on six languages where some runs succeed and others stall."""
    learners = {
        f"{sets} sets": type(f"Sets{sets}", (BatchSPO,), {"sets": sets})()
        for sets in experiment.size([1, 6, 11, 22], [6])
    }
    runs, steps = experiment.size((60, 500), (1, 2))
    data = otjax.load(experiment.size("metrical:33,41,44,45,119,121", "metrical:33"))
    study = otjax.sweep(data, learners, runs=runs, steps=steps, seed=SEED, stop_when_learned=True)
    experiment.table("success", success_table(study))


if __name__ == "__main__":
    command("shared_samples", run)

"""Timing the Hidden Structure Suite, of which the user has a built copy."""

import subprocess
import tempfile
from pathlib import Path

import otjax
from experiments.timing import seconds

_NEVER = 10**9


def step(built: str, data: otjax.Data, learner: str, steps: int) -> float:
    """The seconds of one step of "spo-batch" or "spo-online", with 50 samples and no testing.

    `built` is the Suite's console.jar, or a Java class path. A shorter run is taken off a longer,
    which leaves out reading the files and warming Java up.
    """
    with tempfile.TemporaryDirectory() as folder:
        grammar, forms = otjax.save(data, Path(folder, "data.txt"), to="suite")

        def run(iterations: int) -> None:
            settings = {
                "GRAMMAR_FILE": grammar,
                "DIST_FILE": forms,
                "ITERATIONS": iterations,
                "LEARNER": learner.removeprefix("spo-"),
                "SAMPLE_SIZE": 50,
                "FINAL_EVAL_SAMPLE": 1,
                "PRINT_INPUT": "false",
                "MINI_EVAL_FREQ": _NEVER,
                "QUIT_EARLY_FREQ": _NEVER,
            }
            file = Path(folder, "settings.txt")
            file.write_text("".join(f'"{name}"\t:\t{x}\n' for name, x in settings.items()), "utf-8")
            command = ["java", "-cp", built, "learner.learn", "EDL", str(file)]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

        return (seconds(lambda: run(steps + steps // 4)) - seconds(lambda: run(steps // 4))) / steps

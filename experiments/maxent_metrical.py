"""MaxEnt fitted to each of the 124 metrical languages, beside Prickett's published 115."""

import pandas as pd

import otjax
from experiments.common import Experiment, command

PRICKETT_FAILURES = "41 44 45 52 56 79 118 119 121"


def run(experiment: Experiment) -> None:
    """One start from weights of 1, as Prickett has it, and the best of otjax's default 32."""
    data = otjax.load(experiment.size("metrical", "metrical:1,52"))
    rows = [("Prickett, as published", 115, PRICKETT_FAILURES)]
    for name, restarts in {"one start, from 1": 1, "best of 32 starts": 32}.items():
        fits = {
            language: otjax.fit(data.select(language), "maxent", initial=1, restarts=restarts)
            for language in data.languages
        }
        failed = [language for language, fitted in fits.items() if not fitted.success]
        rows.append((name, len(fits) - len(failed), " ".join(failed)))
    experiment.table("solved", pd.DataFrame(rows, columns=["fit", "solved", "failures"]))


if __name__ == "__main__":
    command("maxent_metrical", run)

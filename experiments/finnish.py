"""Finnish genitive plurals: the GLA against four fitted models, and Magri and Storme's footnote."""

import numpy as np
import pandas as pd

import otjax
from experiments.common import Experiment, command

# The footnote's *LAPSE, *Ó, *Á and *ĭ: an acute marks stress, and a breve its absence.
PRUNED = ["*Lapse", "*StressMid", "*StressLow", "*UnstressHigh"]
DROPPED = ["luettelo", "korjaamo"]


def run(experiment: Experiment) -> None:
    """Likelihoods on Finnish, with all constraints and forms and with some left out."""
    data, runs, steps = otjax.load("finnish"), *experiment.size((1000, 400_000), (100, 4000))
    models = experiment.size(["stochastic-ot", "plackett-luce", "maxent", "noisy-hg"], ["maxent"])
    comparison = otjax.compare(
        [otjax.fit(data, model) for model in models], folds=experiment.size(5, 2)
    )
    experiment.table("models", comparison.to_frame())
    experiment.figure("models", comparison.plot())

    pruned = data.without(constraints=PRUNED)
    versions = {
        "all": data,
        "7 constraints": pruned,
        "7 constraints, 2 forms fewer": pruned.without(DROPPED),
    }
    rows = []
    for name, version in list(versions.items())[: experiment.size(3, 1)]:
        best = (fitted := otjax.fit(version, models[0])).predictions["predicted"]
        rows.append(
            {"data": name, "grammar": f"best {models[0]}", **scores(version, best[None], best)}
        )
        result = otjax.learn(
            version, runs=runs, steps=steps, trajectories=True, diagnostics=True, exact=True
        )
        verdict = result.diagnose().verdicts[0]
        rows.append(
            {
                "data": name,
                "grammar": "gla",
                **scores(version, result["gla"].predictions, best),
                "falling": " ".join(verdict.falling),
                "rising": " ".join(verdict.rising),
            }
        )
        experiment.figure(f"gla on {name}".replace(",", "").replace(" ", "_"), result.plot())
        if version is data:
            values = fitted.to_frame()[["constraint", "value", "standard_error"]]
            experiment.table(
                "values",
                values.assign(
                    gla=result["gla"].values.mean(axis=0), gla_sd=result["gla"].values.std(axis=0)
                ),
            )
    experiment.table("gla", pd.DataFrame(rows))


def scores(data: otjax.Data, predictions: np.ndarray, best: np.ndarray) -> dict[str, object]:
    """Medians over the grammars. An error is the probability that an input gives to wrong forms.

    The likelihood leaves out any form that no ranking produces.
    """
    counts, inputs = data.frequencies[0], data.tableaux.form_input
    seen, tokens = (counts > 0) & (best > 0), np.bincount(inputs, counts)
    with np.errstate(divide="ignore"):
        likelihoods = np.log(predictions[:, seen].astype(float)) @ counts[seen]
    short = np.maximum(data.observed[0] - predictions, 0)
    typical = np.median(predictions, axis=0)
    far = int((np.abs(typical - best) * seen).argmax())
    name = data.tableaux.form_overts[far]
    return {
        "log_likelihood": np.median(likelihoods),
        "error_by_type": np.median(short.sum(axis=1)) / np.count_nonzero(tokens),
        "error_by_token": np.median(short @ tokens[inputs]) / tokens.sum(),
        "furthest_from_best": f"{name} {typical[far]:.2f}, not {best[far]:.2f}",
    }


if __name__ == "__main__":
    command("finnish", run)

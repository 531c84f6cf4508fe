"""Magri and Storme's Tables 4 to 9, and their three propositions."""

import numpy as np
import pandas as pd

import otjax
from experiments.common import Experiment, command

RULES = ["gla", "mingla", "edcd", "cedra"]
# The paper's single runs, in the order of RULES.
TABLE_4 = {
    "Onset": (138.0, 144.0, 100.0, 113.0),
    "Max-IO(V)": (140.0, 148.0, 100.0, 111.0),
    "*LowGlide": (138.0, 146.0, 100.0, 108.6),
    "Ident-IO(low)": (142.0, 144.0, 100.0, 111.3),
    "*[?C": (114.0, 118.0, 100.0, 103.0),
    "Max-OO(?)": (110.0, 116.0, 100.0, 100.0),
    "Dep-IO(?)": (98.0, 106.0, 50.0, 64.0),
    "Ident-IO(syllabic)": (24.0, 64.0, 10.0, 22.0),
    "Linearity": (67.0, 76.1, -898.0, -304.5),
    "*?]": (66.9, 75.8, -897.9, -304.3),
    "Max-IO(?)": (24.0, 34.0, -900.8, -309.1),
}
# Every other candidate has 0 there.
TABLE_5 = {
    "pa.lak": (1.0, 1.0, 0.7558, 0.9128),
    "pa?.lak": (0.0, 0.0, 0.1201, 0.0372),
    "pal.?ak": (0.0, 0.0, 0.1241, 0.05),
    "?aj.wen": (1.0, 1.0, 1.0, 1.0),
    "ba.sa.?en": (1.0, 1.0, 1.0, 1.0),
    "ta?.wen": (0.4958, 0.5464, 0.4929, 0.4547),
    "taw.?en": (0.5042, 0.4536, 0.5071, 0.5453),
}
ERC = ["input", "winner", "loser"]


def run(experiment: Experiment) -> None:
    """The four rules on Ilokano metathesis, beside the published values."""
    data, runs = otjax.load("ilokano"), experiment.size(1000, 100)
    result = otjax.learn(data, RULES, runs=runs, trajectories=True)
    experiment.table("table4", beside_published(result, "values", data.constraints, TABLE_4))
    experiment.table(
        "table5", beside_published(result, "predictions", data.tableaux.form_overts, TABLE_5)
    )
    experiment.figure("table4", result.plot())

    ercs = otjax.ercs(data)
    for letter, matrix in zip("abc", [ercs, *ercs.rounds()], strict=True):
        experiment.table(f"table6{letter}", matrix.to_frame())

    core = ercs.core().to_data()
    for number, rule in experiment.size([(7, "gla"), (8, "edcd"), (9, "cedra")], [(8, "edcd")]):
        whole = otjax.learn(core, rule, runs=runs, trajectories=True, diagnostics=True)
        experiment.table(
            f"table{number}_values",
            whole.to_frame()
            .groupby("constraint", sort=False)["value"]
            .agg(["mean", "std"])
            .reset_index(),
        )
        experiment.table(
            f"table{number}_updates",
            whole.to_frame("ercs")
            .groupby(ERC, sort=False)[["updates", "last_update", "last_iteration"]]
            .median()
            .reset_index(),
        )
        experiment.figure(f"table{number}_dynamics", whole.plot())
        experiment.figure(f"table{number}_one_run", whole.plot(run=0))
        print(f"\n{rule}: {whole.diagnose().verdicts[0].words}")
        for name, input in experiment.size(
            {"variable": "ta?o-en", "invariant": "pa?lak"}.items(), ()
        ):
            alone = otjax.learn(core.only(input), rule, runs=runs, trajectories=True)
            experiment.figure(f"table{number}_{name}_input_alone", alone.plot())

    rules = experiment.size(RULES, ["edcd"])
    lengths = experiment.size((21_000, 210_000, 2_100_000), (2100, 21_000))
    experiment.table("propositions", propositions(ercs, rules, lengths, experiment.size(250, 100)))


def beside_published(
    result: otjax.Result, what: str, names: tuple[str, ...], published: dict
) -> pd.DataFrame:
    table: dict[str, object] = {"": names}
    for at, rule in enumerate(RULES):
        by_run = getattr(result[rule], what).astype(float)
        table |= {rule: by_run.mean(axis=0).round(4), f"{rule} sd": by_run.std(axis=0).round(4)}
        table[f"{rule} paper"] = [published.get(name, [0.0] * 4)[at] for name in names]
    return pd.DataFrame(table)


def propositions(
    ercs: otjax.ERCs, rules: list[str], lengths: tuple[int, ...], runs: int
) -> pd.DataFrame:
    """Mean updates by the busiest ERC of each kind, as training grows."""
    kinds = np.array(["core", "I: dropped in round 1", "II: dropped in round 2"])[ercs.discarded()]
    core = ercs.core()
    core_kinds = [
        "III: core, invariant" if label[0] == "pa?lak" else "core, variable"
        for label in core.labels
    ]
    rows = []
    for data, matrix, labels, learners in [
        (ercs.data, ercs, kinds, rules),
        (core.to_data(), core, core_kinds, ["gla"]),
    ]:
        kind = dict(zip(matrix.labels, labels, strict=True))
        for steps in lengths:
            counts = otjax.learn(data, learners, runs=runs, steps=steps, diagnostics=True).to_frame(
                "ercs"
            )
            means = counts.groupby(["learner", *ERC], sort=False)["updates"].mean()
            rows += [(kind[tuple(erc)], rule, steps, mean) for (rule, *erc), mean in means.items()]
    table = pd.DataFrame(rows, columns=["ERCs", "rule", "steps", "updates"])
    return table.pivot_table("updates", ["ERCs", "rule"], "steps", "max").reset_index()


if __name__ == "__main__":
    command("ilokano", run)

"""Each experiment's quick mode writes its tables."""

import importlib

import pandas as pd
import pytest

from experiments.common import Experiment

PRAAT = pytest.mark.needs("praat")


@pytest.mark.parametrize(
    ("name", "table", "column"),
    [
        ("ilokano", "table4", "gla paper"),
        ("metrical", "success", "success_low"),
        ("paka", "languages", "batch"),
        ("finnish", "gla", "log_likelihood"),
        ("three_way", "summary", "median_distance"),
        ("maxent_metrical", "solved", "solved"),
        ("scale", "scale", "peak MB"),
        ("device", "device", "value"),
        pytest.param("parsers", "praat", "otjax expects", marks=PRAAT),
        pytest.param("speed", "ratios", "ratio", marks=PRAAT),
    ],
)
def test_quick_mode(name, table, column, tmp_path):
    importlib.import_module(f"experiments.{name}").run(Experiment(tmp_path, quick=True))
    numbers = pd.read_csv(tmp_path / f"{table}.csv")[column]
    assert len(numbers) and numbers.notna().all()

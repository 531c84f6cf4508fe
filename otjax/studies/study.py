"""The record of a sweep, which reads runs from its folder as needed."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from otjax.data.data import Data
from otjax.errors import InputError, listed, unknown, warn
from otjax.files import csv_bytes, write_files
from otjax.intervals import mean_interval, wilson
from otjax.numbers import setting
from otjax.run import storage
from otjax.run.results import Result
from otjax.studies.parts import TABLES, Contents, PartStore
from otjax.studies.plan import missing

if TYPE_CHECKING:
    import pandas as pd


class Study:
    def __init__(
        self, settings: dict[str, Any], data: list[Data], store: PartStore, models: list
    ) -> None:
        self.settings, self._store, self._models = settings, store, models
        self.data = {
            about["label"]: one for about, one in zip(settings["data sets"], data, strict=True)
        }
        points = (cell["point"] for group in settings["groups"] for cell in group["cells"])
        self.varied = list(dict.fromkeys(name for point in points for name in point))

    @property
    def unsaved(self) -> int:
        """How many runs could not be written to the study's folder."""
        return sum(part.stop - part.start for part in self._store.held) if self._store.folder else 0

    def to_frame(self, table: str = "summary") -> pd.DataFrame:
        """A table with 95% intervals: the "summary", the same by "languages", or all "runs"."""
        import pandas as pd

        if table not in TABLES:
            raise unknown("table", table, TABLES)
        if table == "runs":
            return self._runs.drop(columns="cell")
        labels = ["data", "learner", *self.varied, *["language"] * (table == "languages")]
        rows = []
        for _, runs in self._runs.groupby(["cell", *labels[2 + len(self.varied) :]], sort=False):
            wins, trials = int(runs["success"].sum()), int(runs["success"].count())
            numbers = (
                len(runs),
                wins / trials if trials else np.nan,
                *wilson(wins, trials),
                *mean_interval(runs["error"].to_numpy()),
                runs["steps_taken"].median(),
            )
            rows.append([*runs.iloc[0][labels], *numbers])
        names = [
            "runs",
            "success",
            "success_low",
            "success_high",
            "error",
            "error_low",
            "error_high",
            "median_steps",
        ]
        summary = pd.DataFrame(rows, columns=[*labels, *names])
        return summary.assign(error_low=summary["error_low"].clip(lower=0))

    def to_json(self) -> dict[str, Any]:
        return {"settings": self.settings, "summary": self.to_frame().to_dict("records")}

    def result(self, data: str | None = None) -> Result:
        """All the runs on one data set, as `learn` returns them, labelled as in "gla noise=2"."""
        if data is None and len(self.data) > 1:
            raise InputError(f"Say which data set of the study: {listed(list(self.data))}.")
        label = data or next(iter(self.data))
        if label not in self.data:
            raise unknown("data set", label, self.data)
        results, runs = {}, 0
        for number, group in enumerate(self.settings["groups"]):
            if list(self.data)[group["data"]] != label:
                continue
            kind, arrays = self._assembled(number, lambda _: True)
            runs, each = group["runs"], group["runs"] * len(self.data[label].languages)
            for at, cell in enumerate(group["cells"]):
                name = " ".join(
                    [
                        cell["learner"],
                        *(f"{key}={setting(value)}" for key, value in cell["point"].items()),
                    ]
                )
                of_cell = {
                    key: a if key in storage.COMMON else a[at * each : (at + 1) * each]
                    for key, a in arrays.items()
                }
                results[name] = storage.runs_from(
                    self.data[label],
                    {**kind, "label": name, "settings": cell["settings"]},
                    of_cell,
                    self._models,
                )
        names = ("seed", "stop_when_learned", "exact", "versions")
        shared = {name: self.settings[name] for name in names if name in self.settings}
        return Result(self.data[label], results, {"runs": runs, **shared})

    def write_tables(self) -> None:
        """Put the tables in the study's folder as CSV. Those already there are left alone."""
        if (folder := self._store.folder) and not self.unsaved:
            absent = [table for table in TABLES if not (folder / f"{table}.csv").exists()]
            try:
                write_files(
                    {folder / f"{table}.csv": csv_bytes(self.to_frame(table)) for table in absent}
                )
            except InputError as error:
                warn(
                    f"{error} The runs are saved, and the tables will be once the study is run "
                    "again."
                )

    @cached_property
    def _runs(self) -> pd.DataFrame:
        import pandas as pd

        frames, before = [], 0
        light = ("language", "run", "steps", "success", "error")
        for number, group in enumerate(self.settings["groups"]):
            _, arrays = self._assembled(
                number, lambda name: name in light or name.startswith("counts.")
            )
            label, cells = list(self.data)[group["data"]], group["cells"]
            cell = np.arange(len(arrays["run"])) * len(cells) // len(arrays["run"])
            points = [
                {name: _scalar(entry["point"].get(name)) for name in self.varied} for entry in cells
            ]
            about = pd.DataFrame(
                [
                    {"data": label, "learner": entry["learner"], **point}
                    for entry, point in zip(cells, points, strict=True)
                ]
            )
            # "steps" and "data" are the names of settings here.
            renamed = {"steps": "steps_taken", "counts.data": "data_seen"}
            columns = {
                renamed.get(name, name.removeprefix("counts.")): arrays[name]
                for name in (*light, *arrays)
            }
            columns["language"] = np.array(self.data[label].languages)[columns["language"]]
            columns["success"] = pd.arrays.BooleanArray(
                columns["success"] > 0, columns["success"] < 0
            )
            about = about.iloc[cell].reset_index(drop=True)
            frames.append(about.assign(**columns, cell=before + cell))
            before += len(cells)
        return pd.concat(frames, ignore_index=True)

    def _assembled(self, number: int, wanted: Callable[[str], bool]) -> Contents:
        """The arrays of a whole group."""
        group, parts = self.settings["groups"][number], self._store.parts(number)
        size = (
            len(group["cells"])
            * group["runs"]
            * len(self.settings["data sets"][group["data"]]["languages"])
        )
        if any(missing(size, [part[1:] for part in parts], size)):
            raise InputError(
                f"The study in {self._store.folder} is not finished. Run it again to resume it."
            )
        whole: storage.Arrays = {}
        for part in parts:
            kind, arrays = self._store.get(part)
            for name in filter(wanted, arrays):
                if name in storage.COMMON:
                    whole[name] = arrays[name]
                    continue
                if name not in whole:
                    whole[name] = np.zeros((size, *arrays[name].shape[1:]), arrays[name].dtype)
                whole[name][part.start : part.stop] = arrays[name]
        return kind, whole


def _scalar(value: Any) -> Any:
    return setting(value) if isinstance(value, list | dict) else value

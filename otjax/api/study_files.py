"""A study described in a TOML file."""

import dataclasses
import tomllib
from pathlib import Path
from typing import Any

from otjax.api.settings import preset
from otjax.data.data import Data
from otjax.datasets import BUNDLED, load
from otjax.errors import InputError
from otjax.formats.text import read_text
from otjax.learners import Learner

_DATA_KEYS = ("file", "data", "a_priori", "lexicon")
_COLUMN_KEYS = ("covariates", "ignore", "as_constraints")
_RENAMED = {
    "learners": "learner",
    "stop-when-learned": "stop_when_learned",
    "known-inputs": "known_inputs",
}


def read_study(path: Path) -> dict[str, Any]:
    """The arguments of `sweep`. Files are found beside the study's own."""
    try:
        study = {
            _RENAMED.get(key, key): value for key, value in tomllib.loads(read_text(path)).items()
        }
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    for key, kind in {
        "grid": dict,
        "stop_when_learned": bool,
        "known_inputs": bool,
        "exact": bool,
        "out": str,
        "memory": int | float,
    }.items():
        if key in study and not isinstance(study[key], kind):  # type: ignore[arg-type]
            raise InputError(f"{path}: {key} cannot be {study[key]!r}.")
    if "data" not in study:
        raise InputError(f'{path} names no data. Add a line such as: data = ["ilokano"]')
    if misplaced := {"client", "progress"} & study.keys():
        raise InputError(f"{path}: '{misplaced.pop()}' is not a setting of a study.")
    sources = study["data"] if isinstance(study["data"], list | dict) else [study["data"]]
    entries = (
        sources.items()
        if isinstance(sources, dict)
        else [(str(source), source) for source in sources]
    )
    study["data"] = {label: _data(path, source) for label, source in entries}
    if isinstance(study.get("learner"), dict):
        study["learner"] = {
            label: _learner(path, label, entry) for label, entry in study["learner"].items()
        }
    if "out" in study:
        study["out"] = path.parent / Path(study["out"]).expanduser()
    return study


def _data(path: Path, entry: Any) -> Data:
    files = dict(entry) if isinstance(entry, dict) else {"file": entry}
    columns = {key: files.pop(key) for key in _COLUMN_KEYS if key in files}
    if (
        "file" not in files
        or files.keys() - set(_DATA_KEYS)
        or not all(isinstance(file, str) for file in files.values())
    ):
        raise InputError(
            f"{path}: a data set is a name, or a table of file names under "
            f"{', '.join(_DATA_KEYS)}, with any lists of columns under {', '.join(_COLUMN_KEYS)}."
        )
    beside: dict[str, Any] = {
        key: path.parent / Path(name).expanduser() for key, name in files.items()
    }
    source = beside.pop("file")
    bundled = files["file"].partition(":")[0] in BUNDLED and not source.is_file()
    return load(files["file"] if bundled else source, **beside, **columns)


def _learner(path: Path, label: str, entry: Any) -> Learner:
    settings = dict(entry) if isinstance(entry, dict) else {"learner": entry}
    learner = preset(settings.pop("learner", label))
    if stray := settings.keys() - (
        {field.name for field in dataclasses.fields(learner) if field.repr} - {"rule"}
    ):
        raise InputError(f"{path}: '{stray.pop()}' is not a setting of the learner {label}.")
    return dataclasses.replace(learner, **settings)

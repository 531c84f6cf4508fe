"""Saved results: a NumPy archive without pickle, described in docs/results.md."""

import dataclasses
import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from otjax.errors import InputError
from otjax.formats.files import check_free, csv_bytes, write_files
from otjax.grammars import GRAMMARS
from otjax.run import tables
from otjax.run.result import Result, Runs
from otjax.tableaux.data import Data
from otjax.tableaux.labelled import Tableaux

FORMAT_VERSION = 1
ARCHIVE = "result.npz"
FILES = (ARCHIVE, "settings.json", *(f"{table}.csv" for table in tables.TABLES))
_RUN_ARRAYS = ("language", "run", "seed", "steps", "values", "recorded", "trajectories")
_TESTS = ("predictions", "exact")
_LABELS = ("constraints", "abbreviations", "inputs", "outputs", "overts")


def check_folder(folder: Path, force: bool) -> None:
    for name in FILES:
        check_free(folder / name, force)


def save_result(result: Result, folder: Path, force: bool) -> None:
    check_folder(folder, force)
    settings = json.dumps(result.settings, indent=2, ensure_ascii=False)
    contents = {folder / ARCHIVE: archive(result), folder / "settings.json": settings.encode()}
    for table in tables.TABLES:
        if (frame := tables.frame_if_any(result, table)) is not None:
            contents[folder / f"{table}.csv"] = csv_bytes(frame)
    write_files(contents, force)
    # Tables of the result that was replaced must not pass for this one's.
    for stale in {folder / name for name in FILES} - contents.keys():
        stale.unlink(missing_ok=True)


def archive(result: Result) -> bytes:
    data, tableaux = result.data, result.data.tableaux
    arrays = {"sizes": tableaux.sizes, "violations": tableaux.violations, "frequencies": data.frequencies}
    learners = []
    for number, runs in enumerate(result.values()):
        own = {name: getattr(runs, name) for name in (*_RUN_ARRAYS, *_TESTS)}
        own |= {f"counts.{name}": count for name, count in runs.counts.items()}
        model, fixed = None, {}
        if type(runs.grammars) in GRAMMARS.values():
            model = runs.grammars.model
            for field in dataclasses.fields(runs.grammars):
                value = getattr(runs.grammars, field.name)
                if isinstance(value, np.ndarray):
                    own[f"grammar.{field.name}"] = value
                else:
                    fixed[field.name] = value
        arrays |= {f"{number}.{name}": value for name, value in own.items() if value is not None}
        learners.append({"label": runs.label, "settings": runs.settings, "model": model, "grammar": fixed})
    header = {
        "format_version": FORMAT_VERSION,
        "data": {
            **{name: getattr(tableaux, name) for name in _LABELS},
            **{name: getattr(data, name) for name in ("name", "languages", "protocol", "a_priori")},
        },
        "learners": learners,
        "shared": result.shared,
    }
    file = io.BytesIO()
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def load_result(path: str | os.PathLike[str]) -> Result:
    """Open a saved result, given its folder or its archive."""
    file = Path(path) / ARCHIVE if Path(path).is_dir() else Path(path)
    try:
        with np.load(file, allow_pickle=False) as stored:
            header = json.loads(stored["header"].tobytes())
            version = header["format_version"]
            result = _rebuilt(header, dict(stored)) if version == FORMAT_VERSION else None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{file} is damaged, or is not a result that otjax saved.") from None
    if result is None:
        raise InputError(f"{file} has format version {version}. Upgrade otjax to open it.")
    return result


def _rebuilt(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Result:
    def under(prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}

    about = header["data"]
    labels = {name: about[name] for name in _LABELS}
    tableaux = Tableaux(**labels, sizes=arrays["sizes"], violations=arrays["violations"])
    data = Data(tableaux, arrays["frequencies"], about["name"], about["languages"], about["protocol"])
    data = data.with_a_priori(map(tuple, about["a_priori"]))
    results = {}
    for number, learner in enumerate(header["learners"]):
        own, kind = under(f"{number}."), GRAMMARS.get(learner["model"])
        runs = results[learner["label"]] = Runs(
            data,
            learner["label"],
            learner["settings"],
            counts=under(f"{number}.counts."),
            grammars=kind and kind(**under(f"{number}.grammar."), **learner["grammar"]),
            **{name: own.get(name) if name == "trajectories" else own[name] for name in _RUN_ARRAYS},
        )
        vars(runs).update({name: own[name] for name in _TESTS})
    return Result(data, results, header["shared"])

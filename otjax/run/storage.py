"""Saved results: a NumPy archive without pickle, described in docs/results.md."""

import dataclasses
import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

from otjax.errors import InputError
from otjax.formats.files import check_free, csv_bytes, write_files
from otjax.grammars import GRAMMARS, Lexicon
from otjax.run import tables
from otjax.run.result import Result, Runs
from otjax.run.testing import Tester
from otjax.tableaux.data import Data
from otjax.tableaux.labelled import Tableaux
from otjax.tableaux.morphology import Morpheme, Morphology
from otjax.tableaux.structure import Structure

T = TypeVar("T")
Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 1
ARCHIVE = "result.npz"
FILES = (ARCHIVE, "settings.json", *(f"{table}.csv" for table in tables.TABLES))
# These two of a learner's arrays have no row for each run.
COMMON = ("recorded", "exact")
_FIELDS = ("language", "run", "seed", "steps", "values", "recorded", "trajectories")
_TESTS = ("predictions", "exact")
_LABELS = ("constraints", "abbreviations", "inputs", "outputs", "overts")


class Damaged(InputError):
    """An archive that was read, but cannot be opened."""


def check_folder(folder: Path, force: bool) -> None:
    for name in FILES:
        check_free(folder / name, force)


def save_result(result: Result, folder: Path, force: bool) -> None:
    check_folder(folder, force)
    settings = json.dumps(result.settings, indent=2, ensure_ascii=False)
    contents = {folder / ARCHIVE: result_bytes(result), folder / "settings.json": settings.encode()}
    for table in tables.TABLES:
        if (frame := tables.frame_if_any(result, table)) is not None:
            contents[folder / f"{table}.csv"] = csv_bytes(frame)
    stale = [folder / f"{table}.csv" for table in _saved_tables(folder)]
    write_files(contents, force)
    # Tables of the result that was replaced must not pass for this one's.
    for path in set(stale) - contents.keys():
        path.unlink(missing_ok=True)


def _saved_tables(folder: Path) -> list[str]:
    try:
        old = load_result(folder)
    except InputError:
        return []
    return [name for name, table in tables.TABLES.items() if any(map(table, old.values()))]


def load_result(path: str | os.PathLike[str]) -> Result:
    """Open a saved result, given its folder or its archive."""
    return read_archive(Path(path) / ARCHIVE if Path(path).is_dir() else Path(path), _result_from)


def archive_bytes(header: dict[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps({"format_version": FORMAT_VERSION, **header})
    file = io.BytesIO()
    np.savez_compressed(
        file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays
    )
    return file.getvalue()


def read_archive(file: Path, rebuild: Callable[[dict[str, Any], Arrays], T]) -> T:
    try:
        with file.open("rb") as opened, np.load(opened, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop("header").tobytes())
        if (version := header["format_version"]) == FORMAT_VERSION:
            return rebuild(header, arrays)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise Damaged(f"{file} is damaged, or is not a result that otjax saved.") from None
    raise InputError(f"{file} has format version {version}. Upgrade otjax to open it.")


def result_bytes(result: Result) -> bytes:
    about, arrays = flat_data(result.data)
    learners = []
    for number, runs in enumerate(result.values()):
        kind, own = flat_runs(runs)
        arrays |= {f"{number}.{name}": array for name, array in own.items()}
        learners.append({"label": runs.label, "settings": runs.settings, **kind})
    return archive_bytes({"data": about, "learners": learners, "shared": result.shared}, arrays)


def _result_from(header: dict[str, Any], arrays: Arrays) -> Result:
    data = data_from(header["data"], arrays)
    results = {
        about["label"]: runs_from(data, about, _under(f"{number}.", arrays))
        for number, about in enumerate(header["learners"])
    }
    return Result(data, results, header["shared"])


def flat_runs(runs: Runs) -> tuple[dict[str, Any], Arrays]:
    """The kind of the grammars, and every array by name."""
    arrays = {name: getattr(runs, name) for name in (*_FIELDS, *_TESTS)}
    arrays |= {f"counts.{name}": count for name, count in runs.counts.items()}
    arrays |= {f"records.{name}": record for name, record in runs.records.items()}
    for path, leaf in jax.tree.leaves_with_path(runs.grammars):
        arrays["grammar." + jax.tree_util.keystr(path, simple=True, separator=".")] = leaf
    kind: dict[str, Any] = {"model": None, "grammar": {}}
    if type(runs.grammars) in GRAMMARS.values():
        fixed = [
            field.name
            for field in dataclasses.fields(runs.grammars)
            if field.metadata.get("static")
        ]
        kind = {
            "model": runs.grammars.model,
            "grammar": {name: getattr(runs.grammars, name) for name in fixed},
        }
    return kind, {name: array for name, array in arrays.items() if array is not None}


def runs_from(data: Data, about: dict[str, Any], arrays: Arrays) -> Runs:
    """Grammars of a class that otjax does not know come back as a dict of their arrays."""
    grammars = _under("grammar.", arrays)
    if about["model"]:
        if "lexicon.probabilities" in grammars:
            grammars["lexicon"] = Lexicon(grammars.pop("lexicon.probabilities"))
        grammars = GRAMMARS[about["model"]](**grammars, **about["grammar"])  # type: ignore[assignment]
    stored: dict[str, Any] = {"trajectories": None, **arrays}
    runs = Runs(
        data,
        about["label"],
        about["settings"],
        counts=_under("counts.", arrays),
        records=_under("records.", arrays),
        grammars=grammars,
        _tester=Tester(data),
        **{name: stored[name] for name in _FIELDS},
    )
    vars(runs).update({name: arrays[name] for name in _TESTS})
    return runs


def flat_data(data: Data) -> tuple[dict[str, Any], Arrays]:
    tableaux = data.tableaux
    about = {name: getattr(tableaux, name) for name in _LABELS}
    about |= {name: getattr(data, name) for name in ("name", "languages", "protocol", "a_priori")}
    about |= {"covariates": tableaux.covariates, "selection": data.selection}
    if data.morphology:
        contests = data.structure.tableaux
        about["morphology"] = dataclasses.asdict(data.morphology)
        about["underlying"] = {"inputs": contests.inputs, "sizes": contests.sizes.tolist()}
    return about, {
        "sizes": tableaux.sizes,
        "violations": tableaux.violations,
        "frequencies": data.frequencies,
    }


def data_from(about: dict[str, Any], arrays: Arrays) -> Data:
    parts: dict[str, Any] = {name: about[name] for name in _LABELS} | {
        name: arrays[name] for name in ("sizes", "violations")
    }
    data = Data(
        Tableaux(**parts, covariates=about.get("covariates")),
        arrays["frequencies"],
        about["name"],
        about["languages"],
        about["protocol"],
    )
    data.selection = about.get("selection", {})
    if morphology := about.get("morphology"):
        morphemes = {name: Morpheme(**own) for name, own in morphology["morphemes"].items()}
        data.morphology = Morphology(morphemes, list(map(tuple, morphology["words"])))
        data.structure = Structure(Tableaux(**parts | about["underlying"]))
    return data.with_a_priori(map(tuple, about["a_priori"]))


def _under(prefix: str, arrays: Arrays) -> dict[str, Any]:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}

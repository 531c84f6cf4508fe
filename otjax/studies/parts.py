"""Where a study's finished parts are kept: in a folder, or else in memory."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from otjax.data.data import Data
from otjax.errors import InputError, warn
from otjax.files import PARTIAL, check_free, write_files
from otjax.run import storage

PLAN = "study.json"
TABLES = ("summary", "languages", "runs")
_PART = re.compile(r"(\d+)-(\d+)-(\d+)\.npz")

Contents = tuple[dict[str, Any], storage.Arrays]


class Part(NamedTuple):
    """The runs of a group from `start` up to `stop`."""

    group: int
    start: int
    stop: int


class PartStore:
    """`held` has the parts that are not on disk."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.held: dict[Part, Contents] = {}

    def parts(self, group: int) -> list[Part]:
        names = [] if self.folder is None else (self.folder / "parts").glob(f"{group}-*.npz")
        saved = {
            Part(*map(int, found.groups()))
            for name in names
            if (found := _PART.fullmatch(name.name))
        }
        return sorted(saved | {part for part in self.held if part.group == group})

    def get(self, part: Part) -> Contents:
        return self.held.get(part) or storage.read_archive(
            self._file(part), lambda *contents: contents
        )

    def put(self, part: Part, contents: Contents) -> None:
        """If the disk is full, the part stays in memory, and is tried again with the next."""
        self.held[part] = contents
        try:
            for waiting in list(self.held) if self.folder else ():
                write_files(
                    {self._file(waiting): storage.archive_bytes(*self.held[waiting])}, force=True
                )
                del self.held[waiting]
        except InputError as error:
            if len(self.held) == 1:
                warn(f"{error} Finished runs stay in memory, and are saved once there is room.")

    def _file(self, part: Part) -> Path:
        return Path(self.folder or "") / "parts" / "{}-{}-{}.npz".format(*part)


def claim(folder: Path, plan: dict[str, Any], data: Sequence[Data]) -> dict[str, Any]:
    """Start a study in a folder, or check that it is the one there. Returns the stored plan."""
    if not (folder / PLAN).exists():
        for name in (PLAN, *(f"{table}.csv" for table in TABLES)):
            if (folder / name).exists():
                raise InputError(f"{folder / name} already exists. Choose another folder.")
            check_free(folder / name, force=False)
        if any(folder.glob("parts/[0-9]*.npz")):
            raise InputError(
                f"{folder} has parts of a study, but no {PLAN}. Choose another folder."
            )
        files = {
            _data_file(folder, at): storage.archive_bytes(*storage.flat_data(one))
            for at, one in enumerate(data)
        }
        write_files(
            {**files, folder / PLAN: json.dumps(plan, indent=1, ensure_ascii=False).encode()},
            force=True,
        )
    stored = read_plan(folder)
    if place := _difference({**stored, "versions": None}, {**plan, "versions": None}, ""):
        raise InputError(
            f"{folder} holds a study with other settings ({place}). Choose another folder."
        )
    for draft in [*folder.glob(f"parts/.*{PARTIAL}"), *folder.glob(f".*{PARTIAL}")]:
        draft.unlink(missing_ok=True)
    _mend(folder, data)
    return stored


def _mend(folder: Path, data: Sequence[Data]) -> None:
    """Write damaged data afresh, and set damaged runs aside so that they are made again."""

    def is_damaged(file: Path) -> bool:
        try:
            return storage.read_archive(file, lambda *_: False)
        except storage.Damaged:
            return True

    for at, one in enumerate(data):
        if not (file := _data_file(folder, at)).exists() or is_damaged(file):
            write_files({file: storage.archive_bytes(*storage.flat_data(one))}, force=True)
    for file in sorted(folder.glob("parts/*.npz")):
        if _PART.fullmatch(file.name) and is_damaged(file):
            file.replace(file.with_suffix(".damaged"))
            warn(f"{file} is damaged, so its runs are made again.")


def read_plan(folder: Path) -> dict[str, Any]:
    try:
        plan = json.loads((folder / PLAN).read_bytes())
        version = plan["format_version"]
    except OSError as error:
        raise InputError(f"Cannot read {folder / PLAN}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder / PLAN} is damaged, or is not a study that otjax saved."
        ) from None
    if version != storage.FORMAT_VERSION:
        raise InputError(f"{folder} has format version {version}. Upgrade otjax to open it.")
    return plan


def read_data(folder: Path, number: int) -> Data:
    return storage.read_archive(_data_file(folder, number), storage.data_from)


def _data_file(folder: Path, number: int) -> Path:
    return folder / "parts" / f"data-{number}.npz"


def _difference(old: Any, new: Any, name: str) -> str | None:
    """The first setting in which two plans differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        found = (_difference(old.get(key), new.get(key), key) for key in {**old, **new})
    elif isinstance(old, list) and isinstance(new, list) and any(isinstance(x, dict) for x in old):
        if len(old) != len(new):
            return f"{len(old)} {name} there, {len(new)} here"
        found = (_difference(a, b, name) for a, b in zip(old, new, strict=True))
    else:
        return None if old == new else f"{name} is {old!s:.60} there, {new!s:.60} here"
    return next(filter(None, found), None)

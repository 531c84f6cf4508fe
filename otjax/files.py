"""Writing files so that nothing is overwritten by accident or left half-written."""

import csv
import io
import json
import math
import os
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from otjax.errors import InputError

PARTIAL = ".partial"
# A spreadsheet would take these for formulas. An apostrophe in front keeps them text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def check_free(path: Path, force: bool) -> None:
    """Fail now, and not after the work, if `path` cannot be written."""
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if os.path.exists(path) and not force:
        raise InputError(f"{path} already exists. Choose another name, or replace it with --force.")
    nearest = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}: {nearest} is not a folder that you can write to.")


def write_files(contents: Mapping[Path, bytes], force: bool = False) -> None:
    """Write every file in full beside its place, and only then move them all into place."""
    for path in contents:
        check_free(path, force)
    drafts = {p: p.with_name(f".{p.name[:40]}.{secrets.token_hex(4)}{PARTIAL}") for p in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            if os.path.exists(draft):
                draft.unlink()


def as_text(cell: Any) -> Any:
    """A label guarded against being read as a formula. `unguarded` undoes this."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(label: str) -> str:
    return label[1:] if label.startswith("'") and _FORMULA.match(label) else label


def delimited(rows: Iterable[Sequence[Any]], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([as_text(cell) for cell in row] for row in rows)
    return text.getvalue()


def csv_bytes(frame: Any) -> bytes:
    """A data frame as CSV. The byte-order mark makes Excel read the IPA."""
    safe = frame.rename(columns=as_text)
    for place, kind in enumerate(safe.dtypes):
        if kind.kind in "OUT":
            safe.isetitem(place, safe.iloc[:, place].map(as_text))
    return safe.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def json_text(content: Any) -> str:
    try:
        return json.dumps(content, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return json.dumps(_finite(content), ensure_ascii=False)


def _finite(content: Any) -> Any:
    """JSON has no infinities, so they become null."""
    if isinstance(content, dict):
        return {key: _finite(value) for key, value in content.items()}
    if isinstance(content, list):
        return [_finite(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content

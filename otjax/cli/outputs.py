"""What a command prints, and the files that it writes beside that."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from otjax.errors import InputError
from otjax.formats.files import check_free, csv_bytes, write_files


@dataclass(frozen=True)
class Outputs:
    """Files that cannot be written are refused at once, before any work is done."""

    as_json: bool
    force: bool = False
    plot: Path | None = None
    report: Path | None = None
    table: Path | None = None

    def __post_init__(self) -> None:
        if self.plot:
            from otjax.report.figures import figure_format

            figure_format(self.plot)
        for path, endings in [(self.report, (".html", ".htm")), (self.table, (".csv",))]:
            if path and path.suffix.lower() not in endings:
                raise InputError(f"Cannot write {path}: the name must end in {endings[0]}.")
        for path in filter(None, (self.plot, self.report, self.table)):
            check_free(path, self.force)

    def deliver(
        self,
        result: Any,
        pages: Sequence[Any] = (),
        more: Mapping[str, Any] | None = None,
        frame: Any = None,
    ) -> None:
        """Print first: a full disk must not cost the user the result."""
        self.show(result, pages, more)
        self.save(result, frame)

    def show(
        self, result: Any, pages: Sequence[Any] = (), more: Mapping[str, Any] | None = None
    ) -> None:
        """`pages` follow the result in text, and `more` adds to its JSON."""
        if self.as_json:
            print_json({**result.to_json(), **(more or {})})
        else:
            print(result, *pages, sep="\n\n")

    def save(self, result: Any, frame: Any = None) -> None:
        if self.table:
            write_files(
                {self.table: csv_bytes(result.to_frame() if frame is None else frame)}, self.force
            )
        if self.report:
            result.report(self.report, self.force)
        if self.plot:
            from otjax.report.figures import figure_bytes, figure_format

            write_files(
                {self.plot: figure_bytes(result.plot(), figure_format(self.plot))}, self.force
            )


def print_json(content: Any) -> None:
    try:
        print(json.dumps(content, ensure_ascii=False, allow_nan=False))
    except ValueError:
        print(json.dumps(_finite(content), ensure_ascii=False))


def _finite(content: Any) -> Any:
    """JSON has no infinities, so they become null."""
    if isinstance(content, dict):
        return {key: _finite(value) for key, value in content.items()}
    if isinstance(content, list):
        return [_finite(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content

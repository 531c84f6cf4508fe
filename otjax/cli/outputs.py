"""What a command prints, and the files that it writes beside that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from otjax.errors import InputError
from otjax.files import check_free, csv_bytes, json_text, write_files
from otjax.report.page import Page


@dataclass(frozen=True)
class Outputs:
    """Files that cannot be written are refused at once, before any work is done."""

    as_json: bool
    force: bool = False
    plot: Path | None = None
    report: Path | None = None
    table: Path | None = None
    out: Path | None = None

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
        figure: Callable[[], Any] | None = None,
    ) -> None:
        """`pages` follow the result in text, `more` adds to its JSON, and `frame`
        and `figure` replace its table and plot.

        Printing comes first, so that neither a full disk nor a closed pipe costs the other.
        """
        try:
            if self.as_json:
                print(json_text({**result.to_json(), **(more or {})}))
            else:
                print(result, *pages, sep="\n\n")
        finally:
            self._save(result, pages, frame, figure)

    def _save(self, result: Any, pages: Sequence[Any], frame: Any, figure: Any) -> None:
        if self.out:
            result.save(self.out, self.force)
        if self.table:
            write_files(
                {self.table: csv_bytes(result.to_frame() if frame is None else frame)}, self.force
            )
        if self.report:
            result.report(
                self.report, self.force, *(page for page in pages if isinstance(page, Page))
            )
        if self.plot:
            from otjax.report.figures import figure_bytes, figure_format

            write_files(
                {self.plot: figure_bytes((figure or result.plot)(), figure_format(self.plot))},
                self.force,
            )

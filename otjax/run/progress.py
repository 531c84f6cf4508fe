"""A progress bar on standard error that appears only if the work takes a while."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 1.0


@contextmanager
def progress_bar(label: str, total: int, wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the amount just done. None: show in terminals and notebooks."""
    if wanted is None:
        wanted = sys.stderr.isatty() or "ipykernel" in sys.modules
    shown_from = time.monotonic() + _PATIENCE_SECONDS
    lock, done, bar = threading.Lock(), 0, None

    def tick(amount: int) -> None:
        nonlocal done, bar
        with lock:
            done += amount
            if bar is None and wanted and time.monotonic() >= shown_from:
                from rich.console import Console
                from rich.markup import escape
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(escape(label), total=total)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield tick

"""A study's parts on the workers of a Dask cluster."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from otjax.errors import warn
from otjax.run.blocks import WAIT_SECONDS
from otjax.studies.parts import Contents, Part
from otjax.studies.plan import Group


def on_cluster(
    client: Any, groups: list[Group], parts: list[Part]
) -> Iterator[tuple[Part, Contents]]:
    from distributed import wait

    # Unlike scattered data, the result of a task can be made again if its worker dies.
    sent = {
        number: client.submit(_same, groups[number], pure=False)
        for number in {part.group for part in parts}
    }
    futures = {
        client.submit(Group.train, sent[p.group], p.start, p.stop, pure=False): p for p in parts
    }
    had_workers = True
    try:
        while futures:
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                warn("The Dask cluster has no workers. The study waits for one to join.")
            had_workers = has_workers
            with suppress(TimeoutError):
                wait(list(futures), WAIT_SECONDS, "FIRST_COMPLETED")
            for future in [future for future in futures if future.done()]:
                yield futures.pop(future), future.result()
                future.release()
    finally:
        client.cancel(list(futures))


def _same(group: Group) -> Group:
    return group

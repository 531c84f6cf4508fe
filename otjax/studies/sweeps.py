"""`sweep`: a whole study in one call."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from otjax.datasets import load
from otjax.errors import InputError, checked_seed, warn
from otjax.options import require, typed
from otjax.run import runner
from otjax.run.blocks import WAIT_SECONDS
from otjax.run.progress import progress_bar
from otjax.run.records import versions
from otjax.run.storage import FORMAT_VERSION
from otjax.studies.plan import Group, alike, cells_of, missing
from otjax.studies.shelf import Contents, Part, Shelf, claim
from otjax.studies.study import Study
from otjax.tableaux.data import Data

Source = Data | str | os.PathLike[str]


@typed
def sweep(
    data: Source | Sequence[Source] | Mapping[str, Source],
    learner: runner.Learners = "gla",
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    runs: int | None = None,
    seed: int = 0,
    stop_when_learned: bool = False,
    out: str | os.PathLike[str] | None = None,
    client: Any = None,
    memory: float = 1e9,
    progress: bool | None = None,
    **options: Any,
) -> Study:
    """Run every learner on every data set at every point of a grid of settings.

    `grid` lists values for any options of `learn`, `steps` included, and `options` fixes others.
    Each run is the one that `learn` would make. With `out`, runs are saved to that folder as they
    finish, and the same call resumes the study. With a Dask `client`, its workers do the runs.
    Runs are made in parts that hold at most `memory` bytes.
    """
    options = {name: value for name, value in options.items() if value is not None}
    known_inputs = require("known_inputs", options.pop("known_inputs", False), "bool")
    grid = _checked_grid(grid or {}, options)
    if not memory > 0:
        raise InputError(f"The memory budget must be above 0, not {memory}.")
    seed, sets = checked_seed(seed), _labelled(data)
    groups, described = [], []
    for number, label in enumerate(sets):
        sets[label], learners = runner.resolve(sets[label], learner, known_inputs)
        own, cells = sets[label], cells_of(sets[label], learners, grid, options)
        count = runner.checked_runs(runs, own, list(learners.values()))
        runner.warn_of_data(own, [cell.learner for cell in cells], stop_when_learned)
        for members in alike(cells):
            groups.append(Group(own, members, count, seed, stop_when_learned))
            listing = [
                {
                    "learner": c.name,
                    "point": c.point,
                    "settings": runner.settings_of(c.learner, c.steps),
                }
                for c in members
            ]
            described.append({"data": number, "runs": count, "cells": listing})
    plan: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "seed": seed,
        "stop_when_learned": stop_when_learned,
        "data sets": [
            {
                "label": label,
                "languages": own.languages,
                "constraints": own.constraints,
                "a_priori": own.a_priori,
                "fingerprint": own.fingerprint(),
            }
            for label, own in sets.items()
        ],
        "groups": described,
        "versions": versions(),
    }
    plan = json.loads(json.dumps(plan))
    shelf = Shelf(None if out is None else Path(out).expanduser())
    if shelf.folder:
        plan = claim(shelf.folder, plan, list(sets.values()))

    # Several parts for each worker keep a cluster busy to the end.
    share = (
        sum(group.size for group in groups) // (4 * max(1, len(client.nthreads()))) + 1
        if client
        else 2**62
    )
    parts = [
        Part(number, *rows)
        for number, group in enumerate(groups)
        for rows in missing(
            group.size,
            [part[1:] for part in shelf.parts(number)],
            min(share, group.part_size(memory)),
        )
    ]
    changed = [
        f"{name} {then}, now {now}"
        for name, now in versions().items()
        if (then := plan["versions"].get(name, now)) != now
    ]
    if parts and changed:
        warn(
            f"The study in {shelf.folder} was begun with {'; '.join(changed)}. Its runs are valid, "
            "but a fresh study with the same seed may not repeat them."
        )
    work = {part: (part.stop - part.start) * groups[part.group].cells[0].steps for part in parts}
    with progress_bar("study", sum(work.values()), progress) as tick:
        if client is None:
            for part in parts:
                shelf.put(part, groups[part.group].train(part.start, part.stop, tick))
        else:
            for part, contents in _on_cluster(client, groups, parts):
                shelf.put(part, contents)
                tick(work[part])
    study = Study(plan, list(sets.values()), shelf)
    study.write_tables()
    return study


def _on_cluster(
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


def _labelled(data: Source | Sequence[Source] | Mapping[str, Source]) -> dict[str, Data]:
    def opened(source: Source) -> Data:
        return source if isinstance(source, Data) else load(source)

    if isinstance(data, Mapping):
        sets = {str(label): opened(source) for label, source in data.items()}
    else:
        sources = [data] if isinstance(data, Data | str | os.PathLike) else list(data)
        sets = {(own.name if isinstance(own, Data) else str(own)): opened(own) for own in sources}
        if len(sets) < len(sources):
            raise InputError(
                "Two data sets have the same name. Give them as a dict, each with its own label."
            )
    if not sets:
        raise InputError("A study needs at least one data set.")
    return sets


def _checked_grid(grid: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping):
        raise InputError("The grid must be a dict, with a list of values for each setting.")
    for name, values in grid.items():
        if name in options:
            raise InputError(f"'{name}' is both fixed and in the grid. Keep one of the two.")
        if isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"The grid needs a list of values for '{name}', not {values!r}.")
    return {name: list(values) for name, values in grid.items()}

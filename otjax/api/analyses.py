"""`analyze`, `ercs` and `typology`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from otjax.analysis import ercs as matrices
from otjax.analysis import factorial, ranking, search
from otjax.api.shown import Shown, promoted
from otjax.data.data import Data
from otjax.data.rankings import parse_names
from otjax.errors import InputError
from otjax.formats.classes import read_faithfulness
from otjax.options import typed
from otjax.report.analysis import analysis_page
from otjax.report.ercs import ercs_page
from otjax.report.page import Page
from otjax.report.typology import typology_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Faithfulness = str | os.PathLike[str] | Iterable[str]


class ERCs(Shown, matrices.ERCs):
    """A matrix of ERCs, which can be indexed by row.

    Attributes:
        data: The data that they come from.
        winners: Each ERC's winner, as the number of a candidate.
        losers: Likewise, its loser.
    """

    def page(self, most: int = 60, rest: str = "--json") -> Page:
        return ercs_page(self, most, rest)


class Analysis(Shown, ranking.Analysis):
    """What `analyze` returns. Each answer is worked out when it is first asked for.

    A ranking *generates* the data if every observed form is optimal under it, alone or in a tie.
    All answers respect the a priori rankings.
    """

    @cached_property
    def ercs(self) -> ERCs | None:
        """With hidden structure, those of one generating ranking's parses, or None."""
        return None if (found := super().ercs) is None else promoted(ERCs, found)

    def plot(self) -> Figure:
        """The Hasse diagram of the necessary rankings."""
        from otjax.report.hasse import hasse

        if not self.consistent:
            raise InputError(
                f"No ranking generates {self.data.name}, so there is no Hasse diagram."
            )
        return hasse(self.data.constraints, self.necessary)

    @typed
    def report(self, file: str | os.PathLike[str], force: bool = False) -> None:
        """Write one self-contained web page. Only with `force` is a file replaced."""
        from otjax.report.analysis_report import analysis_report

        analysis_report(self).write(Path(file), force)

    def page(self) -> Page:
        return analysis_page(self)


class Typology(Shown, factorial.Typology):
    """The languages that the constraints generate, from the commonest.

    Attributes:
        outputs: Language l gives input i the form `outputs[l][i]`.
        rankings: How many total rankings generate each language.
        examples: One of those.
        sampled: If set, the counts are out of this many random rankings, and rare languages may be
            missing.
    """

    def page(self) -> Page:
        return typology_page(self)


@typed
def analyze(
    data: Data, faithfulness: Faithfulness = (), limit: float = ranking.COUNT_LIMIT
) -> Analysis:
    """The ranking logic of one language.

    Args:
        data: One language.
        faithfulness: The faithfulness constraints, for the two biased algorithms: names, in which
            "Ident*" stands for all that begin so, or a file that marks each constraint F or M.
        limit: Bounds the work of counting rankings.

    Returns:
        An `Analysis`.
    """
    matrices.require_analysable(data)
    columns = set(map(data.tableaux.constraint_index, faithful(data, faithfulness)))
    return Analysis(data, sorted(columns), search.checked_limit(limit))


def faithful(data: Data, faithfulness: Faithfulness) -> list[str]:
    if isinstance(faithfulness, Mapping) or not isinstance(faithfulness, Iterable | os.PathLike):
        raise InputError(f"faithfulness takes a list of names, or a file, not {faithfulness!r}.")
    tableaux, names = data.tableaux, list[str]()
    entries = [faithfulness] if isinstance(faithfulness, str | os.PathLike) else faithfulness
    for entry in map(str, entries):
        is_file = not tableaux.matching(entry) and os.path.isfile(entry)
        names += (
            read_faithfulness(Path(entry), tableaux) if is_file else parse_names(entry, tableaux)
        )
    return names


def ercs(data: Data) -> ERCs:
    """Each observed form against every other candidate of its input, except those that tie with it.

    Args:
        data: One language. With hidden structure, the winners are the parses of one ranking that
            generates it.

    Returns:
        The `ERCs`.
    """
    return promoted(ERCs, matrices.ercs_of(data))


@typed
def typology(
    data: Data, *, sample: int | None = None, seed: int = 0, limit: float = search.LIMIT
) -> Typology:
    """Every language of overt forms, with its exact number of rankings.

    Args:
        data: Their a priori rankings are respected, and their frequencies play no part.
        sample: Try this many random rankings. By default all are searched.
        seed: For those rankings.
        limit: The search is refused once it has visited this many cells of joint states.

    Returns:
        A `Typology`.
    """
    return promoted(Typology, factorial.typology_of(data, sample, seed, limit))

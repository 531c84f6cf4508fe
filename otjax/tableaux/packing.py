"""From labelled data to their array form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from otjax.data.labelled import Tableaux
from otjax.data.morphology import Morphology
from otjax.data.rankings import chain_lengths
from otjax.data.structure import Structure
from otjax.kernels.bits import BitTable
from otjax.kernels.conditions import build_conditions
from otjax.kernels.contests import Contest, Groups
from otjax.kernels.flow import build_flow, build_flows_by_input
from otjax.kernels.observations import Observations
from otjax.kernels.tiles import Tiles
from otjax.kernels.walks import Walk
from otjax.parts import replaced
from otjax.tableaux.corpus import Corpus, Words

# Up to this many forms, all have room as data, so that other frequencies compile nothing anew.
_ROOM = 4096


class Wanted(NamedTuple):
    """The arguments of `Data.pack`."""

    ranked: bool
    weighted: bool
    conditions: bool
    exact: bool
    parsing: bool
    every_form: bool


def pack(
    tableaux: Tableaux,
    structure: Structure,
    frequencies: np.ndarray,
    morphology: Morphology | None,
    a_priori: Sequence[tuple[str, str]],
    violation_sizes: np.ndarray,
    wanted: Wanted,
) -> Corpus:
    # Data without tokens still serve for prediction; a stand-in keeps the arrays non-empty.
    counts = [row if row.any() else np.eye(1, len(row))[0] for row in frequencies]
    true, table = tableaux.violations, structure.relative_violations
    tables = BitTable.of(table), None if np.array_equal(true, table) else BitTable.of(true)
    production = Contest(*tables, Groups.of(structure.tableaux.candidate_input))
    parsing = Contest(*tables, Groups.of(tableaux.candidate_form))
    if wanted.ranked:
        production = _for_rankings(production, structure)
    if wanted.weighted:
        production = _for_weights(production, table)
    if wanted.parsing and tableaux.hidden and not morphology:
        parsing = _for_parsing_rankings(parsing, structure) if wanted.ranked else parsing
        parsing = _for_weights(parsing, table) if wanted.weighted else parsing
    automaton = structure.automaton if wanted.ranked and wanted.exact and not morphology else None
    conditions, room = None, min(len(tableaux.forms), _ROOM) * (len(counts) == 1)
    if wanted.conditions:
        forms, room = [np.flatnonzero(row) for row in counts], 0
        settings = morphology.settings() if morphology else None
        conditions = build_conditions(tableaux, forms, structure, settings, wanted.every_form)
    flow = flows = None
    if automaton is not None:
        flow = build_flow(automaton, structure.ties)
        flows = build_flows_by_input(automaton, structure.ties) if wanted.every_form else None
    return Corpus(
        production=production,
        parsing=parsing,
        candidate_form=tableaux.candidate_form.astype(np.int32),
        form_input=tableaux.form_input.astype(np.int32),
        observations=Observations.of(counts, room),
        conditions=conditions,
        flow=flow,
        flows_by_input=flows,
        words=_words(morphology) if morphology else None,
        a_priori=chain_lengths(tableaux, a_priori) if a_priori else None,
        violation_sizes=violation_sizes.astype(np.float32),
        language=np.zeros((), np.int32),
    )


def _for_rankings(contest: Contest, structure: Structure) -> Contest:
    if structure.automaton is None:
        return contest
    tied = (structure.ties != np.arange(len(structure.ties))) & structure.possible_winners
    ties = Groups.of(structure.ties) if tied.any() else None
    return replaced(contest, automaton=Walk.of(structure.automaton), ties=ties)


def _for_parsing_rankings(contest: Contest, structure: Structure) -> Contest:
    """Ties need no breaking, since tied parses make the same update."""
    automaton = structure.parse_automaton
    return replaced(contest, automaton=automaton and Walk.of(automaton))


def _for_weights(contest: Contest, violations: np.ndarray) -> Contest:
    return replaced(contest, tiles=Tiles.of(violations, contest.sets.members, contest.sets.size))


def _words(morphology: Morphology) -> Words:
    by_word = [morphology.features_of(word) for word in morphology.words]
    features = np.zeros((max(map(len, by_word)), len(by_word)), np.int32)
    stride = np.zeros_like(features)
    for word, listed in enumerate(by_word):
        features[: len(listed), word] = listed
        stride[: len(listed), word] = 1 << np.arange(len(listed))
    sizes = stride.sum(axis=0) + 1
    return Words(
        (np.cumsum(sizes) - sizes).astype(np.int32), features, stride, len(morphology.features)
    )

"""From labelled data to their array form."""

import dataclasses

import numpy as np

from otjax.tableaux.automaton import build_automaton
from otjax.tableaux.bits import BitTable
from otjax.tableaux.conditions import build_conditions
from otjax.tableaux.corpus import Corpus, Observations, Words
from otjax.tableaux.data import Data
from otjax.tableaux.flow import build_flow
from otjax.tableaux.labelled import Tableaux
from otjax.tableaux.morphology import Morphology
from otjax.tableaux.packed import Contest, Groups
from otjax.tableaux.rankings import chain_lengths
from otjax.tableaux.structure import Structure
from otjax.tableaux.tiles import Tiles
from otjax.tableaux.walks import fastest_walk


def pack(data: Data, ranked: bool, conditions: bool, exact: bool) -> Corpus:
    # Data without tokens still serve for prediction; a stand-in keeps the arrays non-empty.
    counts = [own if own.any() else np.eye(1, len(own))[0] for own in data.frequencies]
    forms = [np.flatnonzero(own) for own in counts]
    tableaux, contests, morphology = data.tableaux, data.structure, data.morphology
    table = BitTable.of(contests.relative_violations)
    automaton = contests.automaton if ranked and exact and not morphology else None
    parsed = np.unique(np.concatenate(forms)) if ranked and not morphology else np.zeros(0, int)
    settings = morphology.settings() if morphology else None
    production, parsing = _production(contests, table, ranked), _parsing(tableaux, table, parsed)
    return Corpus(
        production=production if ranked else _tiled(production, contests),
        parsing=parsing if ranked else _tiled(parsing, contests),
        candidate_form=tableaux.candidate_form.astype(np.int32),
        form_input=tableaux.form_input.astype(np.int32),
        observations=Observations.of(forms, [own[own > 0] for own in counts]),
        conditions=build_conditions(tableaux, forms, contests, settings) if conditions else None,
        flow=build_flow(automaton, contests.ties) if automaton else None,
        words=_words(morphology) if morphology else None,
        a_priori=chain_lengths(tableaux, data.a_priori) if data.a_priori else None,
        language=np.zeros((), np.int32),
    )


def _production(contests: Structure, table: BitTable, ranked: bool) -> Contest:
    """The contest among each input's candidates. Only ranked grammars use an automaton."""
    sets = Groups.of(contests.tableaux.candidate_input)
    if not ranked or contests.automaton is None:
        return Contest(table, sets, None, None)
    tied = (contests.ties != np.arange(len(contests.ties))) & contests.possible_winners
    automaton = fastest_walk(contests.automaton, contests.automaton.roots)
    return Contest(table, sets, automaton, Groups.of(contests.ties) if tied.any() else None)


def _parsing(tableaux: Tableaux, table: BitTable, forms: np.ndarray) -> Contest:
    """The contest among each form's parses, with an automaton for `forms`.

    Ties need no breaking, since tied parses make the same update.
    """
    packed = None
    if tableaux.hidden and len(forms):
        parses = [tableaux.parses(form) for form in forms]
        if automaton := build_automaton(tableaux.violations, parses):
            roots = np.zeros(len(tableaux.forms), int)
            roots[forms] = automaton.roots
            packed = fastest_walk(automaton, roots)
    return Contest(table, Groups.of(tableaux.candidate_form), packed, None)


def _tiled(contest: Contest, contests: Structure) -> Contest:
    tiles = Tiles.of(contests.relative_violations, contest.sets.members, contest.sets.size)
    return dataclasses.replace(contest, tiles=tiles)


def _words(morphology: Morphology) -> Words:
    own = [morphology.features_of(word) for word in morphology.words]
    features = np.zeros((max(map(len, own)), len(own)), np.int32)
    stride = np.zeros_like(features)
    for word, listed in enumerate(own):
        features[: len(listed), word] = listed
        stride[: len(listed), word] = 1 << np.arange(len(listed))
    sizes = stride.sum(axis=0) + 1
    return Words(
        (np.cumsum(sizes) - sizes).astype(np.int32), features, stride, len(morphology.features)
    )

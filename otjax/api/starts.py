"""A grammar for each run to start from."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from otjax.data.data import Data
from otjax.errors import InputError, counted, listed
from otjax.grammars.base import Grammar, require_grammar
from otjax.run.results import Result, Runs


class Starts:
    """What `start=` gives: for each of the data's languages, one grammar or one for each run."""

    def __init__(self, start: Any, data: Data, label: str) -> None:
        if isinstance(start, Result):
            start = start.runs(label if label in start else None)
        if isinstance(start, Runs):
            self._grammars = _by_language(start, data)
        else:
            self._grammars = [list(start) if isinstance(start, Sequence) and start else [start]]
            self._grammars *= len(data.languages)
        suited: dict[int, Grammar] = {}
        for grammar in (grammar for some in self._grammars for grammar in some):
            require_grammar(grammar, "start takes a result, a list of grammars or")
            if id(grammar) not in suited:
                suited[id(grammar)] = grammar.suited_to(data)
        self._grammars = [[suited[id(grammar)] for grammar in some] for some in self._grammars]
        self.runs = len(self._grammars[0]) if len(self._grammars[0]) > 1 else None

    def stacked(self, runs: int) -> Grammar:
        """With a row for each run, language by language."""
        if self.runs and runs > self.runs:
            raise InputError(
                f"start has {counted(self.runs, 'grammar')}, too few for {runs:,} runs."
            )
        grammars = [grammar for some in self._grammars for grammar in some[:runs]]
        if len({jax.tree.structure(grammar) for grammar in grammars}) > 1:
            raise InputError("The grammars in start must all be of one kind.")
        stack = jax.tree.map(lambda *x: np.repeat(x, 1 if self.runs else runs, axis=0), *grammars)
        return stack.compensated()


def _by_language(runs: Runs, data: Data) -> list[list[Grammar]]:
    """Each language goes on from its namesake, or all from the only one."""
    if runs.is_opaque:
        raise InputError(f"To start from these runs, load them with model={runs.model}.")
    by_name: dict[str, list[Grammar]] = {name: [] for name in runs.data.languages}
    for row, name in enumerate(runs.languages):
        by_name[name].append(runs.grammar_at(row).named(runs.data.constraints))
    if len(by_name) == 1:
        return list(by_name.values()) * len(data.languages)
    if absent := [name for name in data.languages if name not in by_name]:
        raise InputError(
            f"start has the languages {listed(list(by_name))}, and not {absent[0]}. Choose one, as "
            "in result.select(language)."
        )
    return [by_name[name] for name in data.languages]

"""Grammars: pytrees that can draw a ranking or weighting, and choose a winner under it."""

import dataclasses
from typing import Any

from otjax.errors import unknown
from otjax.grammars.base import Grammar, ValuedGrammar
from otjax.grammars.lexicon import Lexicon
from otjax.grammars.plackett_luce import PlackettLuce
from otjax.grammars.spo import SPO
from otjax.grammars.stochastic_ot import StochasticOT
from otjax.grammars.weighted import MaxEnt, NoisyHG
from otjax.tableaux.labelled import Named

MODELS: dict[str, type[ValuedGrammar]] = {
    kind.model: kind for kind in (StochasticOT, PlackettLuce, NoisyHG, MaxEnt)
}
GRAMMARS: dict[str, type[Grammar]] = {**MODELS, SPO.model: SPO}

__all__ = [
    "GRAMMARS",
    "MODELS",
    "SPO",
    "Grammar",
    "Lexicon",
    "MaxEnt",
    "NoisyHG",
    "PlackettLuce",
    "StochasticOT",
    "ValuedGrammar",
    "valued_grammar",
]


def valued_grammar(
    model: str, values: Any, noise: float | None, clipped: bool = False
) -> ValuedGrammar:
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    grammar = MODELS[model](values) if noise is None else MODELS[model](values, noise)  # type: ignore[call-arg]
    return (
        dataclasses.replace(grammar, clipped=clipped) if isinstance(grammar, NoisyHG) else grammar
    )


def with_names(grammar: Any, constraints: tuple[str, ...]) -> Any:
    """The same grammar, which `predict` and the like now match to other data by name."""
    if isinstance(grammar, SPO):
        return dataclasses.replace(grammar, pairwise=Named.of(grammar.pairwise, constraints))
    if isinstance(grammar, ValuedGrammar):
        return dataclasses.replace(grammar, values=Named.of(grammar.values, constraints))
    return grammar

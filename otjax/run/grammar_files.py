"""One grammar out of a file: a saved result or study, a command's JSON, or a Praat OTGrammar."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from otjax.errors import InputError, at_line, listed, unknown, warn
from otjax.formats.praat_text import is_praat_text
from otjax.formats.reading import read_data
from otjax.formats.text import read_text
from otjax.grammars import MODELS, SPO, Grammar, Lexicon, valued_grammar, with_names
from otjax.options import typed
from otjax.run.prediction import checked
from otjax.run.storage import load_result
from otjax.run.tables import grammar_record
from otjax.tableaux.data import Data

Record = dict[str, Any]


class Language(NamedTuple):
    """A language that runs were stored for. `label` is its data set's in a study."""

    label: str
    data: str
    name: str


@typed
def load_grammar(
    file: str | os.PathLike[str],
    data: Data,
    *,
    learner: str | None = None,
    language: str | None = None,
    run: int = 0,
    model: str | None = None,
    noise: float | None = None,
) -> Grammar:
    """A stored grammar, its constraints matched to the data's by name.

    `learner`, `language` and `run` choose among several; in a study, `language` may also name a
    data set. `model` and `noise` replace those that the file gives.
    """
    path = Path(file).expanduser()
    try:
        stored = path.is_dir() or path.suffix == ".npz"
        record = (_saved if stored else _written)(path, data, learner, language, run)
        return from_record(record, data, model, noise)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path} does not hold a grammar that otjax knows.") from None


def _saved(path: Path, data: Data, learner: str | None, language: str | None, run: int) -> Record:
    from otjax.studies.shelf import PLAN
    from otjax.studies.study import load_study

    if (path / PLAN).exists():
        study = load_study(path)
        chosen = _choose(
            [
                Language(label, own.name, name)
                for label, own in study.data.items()
                for name in own.languages
            ],
            data,
            language,
        )
        result = study.result(chosen.label)
    else:
        result = load_result(path)
        chosen = _choose(
            [Language("", result.data.name, name) for name in result.data.languages], data, language
        )
    runs = result.runs(learner)
    row = runs.row(run, chosen.name)
    return grammar_record(runs.data, runs.grammar_at(row), runs.values[row])


def _written(path: Path, data: Data, learner: str | None, language: str | None, run: int) -> Record:
    text = read_text(path)
    if is_praat_text(text):
        return own_record(read_data(path), None)
    if not text.lstrip().startswith("{"):
        raise InputError(
            f"{path} is not a grammar. Give what --out saved, the JSON of learn or fit, or a Praat "
            "OTGrammar."
        )
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise at_line(str(path), error.lineno, f"this is not valid JSON ({error.msg}).") from None
    if "runs" not in content:
        return content if content.keys() & {"values", "pairwise"} else {"values": content}
    settings, learners = content["settings"], list(content["settings"]["learners"])
    chosen = _choose(
        [Language("", settings["data"], name) for name in settings["languages"]], data, language
    )
    if learner is None and len(learners) > 1:
        raise InputError(f"Say which learner: {listed(learners)}.")
    wanted = (learner or learners[0], chosen.name, run)
    for one in content["runs"]:
        if (one["learner"], one["language"], one["run"]) == wanted:
            return one
    raise InputError("There is no run {2} of {0} on language {1}.".format(*wanted))


def _choose(stored: list[Language], data: Data, wanted: str | None) -> Language:
    """The one that is asked for, the only one, or the one that these very data are."""
    names = [f"{own.label}:{own.name}".removeprefix(":") for own in stored]
    if wanted is not None:
        fitting = [
            own
            for own, name in zip(stored, names, strict=True)
            if wanted in (name, own.label, own.name)
        ]
        if not fitting:
            raise unknown("language", wanted, names)
    else:
        fitting = [
            own
            for own in stored
            if len(stored) == 1 or (own.data, (own.name,)) == (data.name, data.languages)
        ]
    if len(fitting) != 1:
        raise InputError(f"Say which language's grammar, with --language: {listed(names)}.")
    return fitting[0]


def own_record(data: Data, values: Any) -> Record:
    """The grammar that a Praat file holds beside its tableaux, perhaps with other values."""
    if values is None and "initial" not in data.protocol:
        raise InputError(
            f"{data.name} has no constraint values. Give them with --values or --grammar."
        )
    if values is None:
        values = dict(zip(data.constraints, data.protocol["initial"], strict=True))
    return {name: own for name, own in data.protocol.items() if name != "noise"} | {
        "values": values
    }


def from_record(record: Record, data: Data, model: str | None, noise: float | None) -> Grammar:
    if "pairwise" in record:
        if model or noise is not None:
            raise InputError("This grammar is an SPO, which has neither another model nor noise.")
        table = [
            [0 if a == b else row[b] for b in record["pairwise"]]
            for a, row in record["pairwise"].items()
        ]
        grammar = SPO(table, _lexicon(record["lexicon"], data) if "lexicon" in record else None)
        return checked(with_names(grammar, tuple(record["pairwise"])), data)
    if "refused" in record and not model:
        raise InputError(
            f"This grammar asks for {record['refused']}, which otjax does not have. "
            "Name a model (--model) to use its values without that."
        )
    stored = record.get("model")
    if stored and model in MODELS.keys() - {stored} and "initial" not in record:
        warn(f"These values belong to a {stored} grammar, and are now read as {model}.")
    if noise is None and model in (None, stored):
        noise = record.get("noise")
    return checked(
        valued_grammar(
            model or stored or "stochastic-ot",
            record["values"],
            noise,
            record.get("clipped", False),
        ),
        data,
    )


def _lexicon(record: dict[str, dict[str, float]], data: Data) -> Lexicon | None:
    """Data with known inputs have no use for it."""
    if (morphology := (data.words or data).morphology) is None:
        return None
    is_set = np.array([record[morpheme][feature] for morpheme, feature in morphology.features])
    probabilities: Any = np.column_stack([1 - is_set, is_set]).astype(np.float32)
    return Lexicon(probabilities)

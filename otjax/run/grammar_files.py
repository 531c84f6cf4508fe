"""One grammar out of a file: a saved result, a command's JSON, or a Praat OTGrammar."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from otjax.errors import InputError, at_line, listed
from otjax.formats.reading import read_data
from otjax.formats.text import read_text
from otjax.grammars import SPO, Grammar, Lexicon, valued_grammar
from otjax.run.result import Result
from otjax.run.storage import load_result
from otjax.run.tables import grammar_record
from otjax.tableaux.data import Data


def read_grammar(
    path: Path,
    data: Data,
    learner: str | None = None,
    run: int = 0,
    model: str | None = None,
    noise: float | None = None,
) -> Grammar:
    """The stored grammar, its constraints matched to the data's by name.

    `model` and `noise` replace those that the file gives.
    """
    try:
        return from_record(_record(path, data, learner, run), data, model, noise)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path} does not hold a grammar that otjax knows.") from None


def _record(path: Path, data: Data, learner: str | None, run: int) -> dict[str, Any]:
    if path.is_dir() or path.suffix == ".npz":
        runs = _stored(path, data).runs(learner)
        row = runs.row(run, data.languages[0] if len(runs.data.languages) > 1 else None)
        return grammar_record(runs.data, runs.grammar_at(row), runs.values[row])
    text = read_text(path)
    if not text.lstrip().startswith("{"):
        return own_record(read_data(path))
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise at_line(str(path), error.lineno, f"this is not valid JSON ({error.msg}).") from None
    if "runs" in content:
        return _one_run(content["runs"], data, learner, run)
    return content if content.keys() & {"values", "pairwise"} else {"values": content}


def _stored(path: Path, data: Data) -> Result:
    from otjax.studies.shelf import PLAN
    from otjax.studies.study import load_study

    if not (path / PLAN).exists():
        return load_result(path)
    study = load_study(path)
    return study.result(
        next(
            (label for label, own in study.data.items() if own.constraints == data.constraints),
            None,
        )
    )


def own_record(data: Data) -> dict[str, Any]:
    """The grammar that a Praat file holds beside its tableaux."""
    if "initial" not in data.protocol:
        raise InputError(
            f"{data.name} has no constraint values. Give them with --values or --grammar."
        )
    values = dict(zip(data.constraints, data.protocol["initial"], strict=True))
    return {"values": values, **data.protocol}


def _one_run(runs: list[dict], data: Data, learner: str | None, run: int) -> dict[str, Any]:
    learners = list(dict.fromkeys(one["learner"] for one in runs))
    if learner is None and len(learners) > 1:
        raise InputError(f"Say which learner, with --learner: {listed(learners)}.")
    languages = {one["language"] for one in runs}
    wanted = (
        learner or learners[0],
        languages.pop() if len(languages) == 1 else data.languages[0],
        run,
    )
    for one in runs:
        if (one["learner"], one["language"], one["run"]) == wanted:
            return one
    raise InputError("There is no run {2} of {0} on language {1}.".format(*wanted))


def from_record(
    record: dict[str, Any], data: Data, model: str | None, noise: float | None
) -> Grammar:
    if "pairwise" in record:
        if model or noise is not None:
            raise InputError("This grammar is an SPO, which has neither another model nor noise.")
        rows = {
            a: data.tableaux.per_constraint({**row, a: 0}) for a, row in record["pairwise"].items()
        }
        order = data.tableaux.per_constraint({a: at for at, a in enumerate(rows)}).astype(int)
        pairwise: Any = np.array(list(rows.values()))[order]
        return SPO(pairwise, _lexicon(record["lexicon"], data) if "lexicon" in record else None)
    if "refused" in record and not model:
        raise InputError(
            f"This grammar asks for {record['refused']}, which otjax does not have. "
            "Name a model (--model) to use its values without that."
        )
    stored = record.get("model", "stochastic-ot")
    if noise is None and model in (None, stored):
        noise = record.get("noise")
    return valued_grammar(model or stored, record["values"], noise, record.get("clipped", False))


def _lexicon(record: dict[str, dict[str, float]], data: Data) -> Lexicon | None:
    """Data with known inputs have no use for it."""
    if (morphology := (data.words or data).morphology) is None:
        return None
    is_set = np.array([record[morpheme][feature] for morpheme, feature in morphology.features])
    probabilities: Any = np.column_stack([1 - is_set, is_set]).astype(np.float32)
    return Lexicon(probabilities)

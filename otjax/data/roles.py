"""What a column means: the roles, and the headings that programs and people give them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from otjax.data.table import Table
from otjax.errors import InputError, unknown

Names = str | Iterable[str]

# Headings are compared in lower case, with dots, dashes and underscores as spaces. Where a table
# has several for one role, the first in the list gets it.
HEADINGS = {
    role: names.split(", ")
    for role, names in {
        "input": "input, inputs, ur",
        "candidate": "output, outputs, candidate, candidates, sr, surface",
        "frequency": "frequency, freq, count, counts, tokens, responses, observed frequency, "
        "obs freq, observed, probability, obs prob, observed probability, prob, proportion, "
        "opt, winner",
        "tableau frequency": "tab prob, tableau frequency, input frequency",
        "overt": "overt, overt form, surface",
        "hidden": "hidden, hr, full form",
        "computed": "predicted, pred prob, predicted probability, predicted frequency, expected, "
        "eharmony, maxent value, log likelihood, sq err, sq error, squared error, residual",
        "ignored": "note, notes, comment, comments, remark, remarks, gloss, lexeme, cand#",
    }.items()
}
# Constraints have these names too, so the numbers decide.
PERHAPS_COMPUTED = {
    *("h", "harmony", "score", "penalty", "total", "sum", "z", "p", "pred", "ln p", "log p"),
    *("e", "eh", "e h", "e^h", "e^ h", "exp", "exp(h)", "exp( h)", "error"),
}
PERHAPS_COVARIATES = {"speaker", "subject", "participant", "item", "trial", "id"}
ROW_NUMBERS = {"index", "level 0", "row", "row number", "id", "no", "#", "x"}
OTHER_FREQUENCY = re.compile(r"([^ *]+ )?(freq|frequency|count|tokens) ?\d*")
# These head frequencies only straight after the candidates.
_FREQUENCY = re.compile(r"^[np%#]$|^obs$|^[^*]*(freq|\bcounts?\b|token|\bprob|\bobserv|winner)")
# pandas' name for a column without a heading, such as the row names that R writes.
_UNNAMED = re.compile(r"unnamed: \d+")


def plain(heading: str) -> str:
    return " ".join(re.split(r"[\s._-]+", heading.lower())).strip()


def heads_frequencies(heading: str) -> bool:
    """Whether a heading that follows those of the inputs and candidates is the frequencies'."""
    return plain(heading) in HEADINGS["frequency"] or bool(_FREQUENCY.search(plain(heading)))


def find(role: str, headings: Sequence[str], among: Iterable[int]) -> int | None:
    """The column whose heading suits a role best."""
    names = HEADINGS[role]
    suited = [
        (names.index(plain(headings[at])), at) for at in among if plain(headings[at]) in names
    ]
    return min(suited)[1] if suited else None


@dataclass(frozen=True)
class Declared:
    """The columns whose roles the user has given, each as a list of headings or a comma list."""

    covariates: Names = ()
    ignore: Names = ()
    as_constraints: Names = ()

    def __bool__(self) -> bool:
        return any(len(_entries(names)) for names in vars(self).values())

    def columns(self, table: Table) -> dict[int, str]:
        """The option that names each column."""
        numbers: dict[str, list[int]] = {}
        for at, heading in enumerate(table.headings):
            numbers.setdefault(heading, []).append(at)
        found: dict[int, str] = {}
        for option, entries in vars(self).items():
            for entry in _entries(entries):
                for name in [entry] if entry in numbers else map(str.strip, entry.split(",")):
                    alike = (heading for heading in numbers if plain(heading) == plain(name))
                    name = name if name in numbers else next(alike, name)
                    if not name or name not in numbers:
                        known = list(filter(None, numbers))
                        raise table.error(None, str(unknown("column", name, known)))
                    if any(found.setdefault(at, option) != option for at in numbers[name]):
                        raise InputError(f"The column '{name}' is given two roles.")
        return found


def _entries(names: Any) -> list[str]:
    entries = [names] if isinstance(names, str) else names
    if not isinstance(entries, Iterable) or isinstance(entries, Mapping):
        raise InputError(f"Name columns by their headings, in a list, not as {names!r}.")
    return [str(entry) for entry in entries]


@dataclass
class Roles:
    """`single` has the column of each role that only one can have.

    The `constraints` that are not `certain` may yet prove to be computed from the others.
    """

    single: dict[str, int]
    covariates: list[int] = field(default_factory=list)
    constraints: list[int] = field(default_factory=list)
    certain: list[int] = field(default_factory=list)
    # A column that marks the winners, beside the frequencies.
    winners: int | None = None


def assign_roles(table: Table, declared: Declared, placed: Mapping[str, int]) -> Roles:
    """The role of every column. `placed` has those that the layout gives by position."""
    headings, given, single = table.headings, declared.columns(table), dict(placed)
    for at in given.keys() & single.values():
        if given[at] != "as_constraints":
            raise table.error(None, f"the column '{headings[at]}' cannot be given another role.")
        del given[at]

    def free() -> list[int]:
        taken = {*given, *single.values()}
        return [at for at, heading in enumerate(headings) if heading and at not in taken]

    def holds_labels(at: int) -> bool:
        """A constraint may be called Hidden or HR, but then it has counts."""
        if plain(headings[at]) in ("overt", "hidden") and {at - 1, at + 1} & {*single.values()}:
            return True
        labels = set(filter(None, table.labels(at)))
        return bool(labels) and all(label.strip("0123456789.,*!") for label in labels)

    for role in ("input", "candidate", "frequency", "tableau frequency", "overt", "hidden"):
        best = None if role in single else find(role, headings, free())
        if best is not None and (role not in ("overt", "hidden") or holds_labels(best)):
            single[role] = best
        if role in ("input", "candidate") and role not in single:
            raise table.error(None, f"no column is headed '{HEADINGS[role][0]}'.")
    if "frequency" not in single:
        after = next((at for at in free() if at > single["candidate"]), None)
        if after is not None and heads_frequencies(headings[after]):
            single["frequency"] = after

    left_out = {*HEADINGS["computed"], *HEADINGS["ignored"], "opt", "winner"}
    unread = [
        at
        for at in free()
        if plain(headings[at]) in left_out or _UNNAMED.fullmatch(plain(headings[at]))
    ]
    certain = [at for at, option in given.items() if option == "as_constraints"]
    return Roles(
        single,
        sorted(at for at, option in given.items() if option == "covariates"),
        sorted({*free(), *certain}.difference(unread)),
        certain,
        next((at for at in unread if plain(headings[at]) in ("opt", "winner")), None),
    )

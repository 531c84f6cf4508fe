"""Praat's text layout: strings, each followed by numbers, among words that mean nothing."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from otjax.errors import InputError, at_line

_STRING_OR_COMMENT = re.compile(r'"((?:[^"]++|"")*+)"|![^\n]*|(")')
_NUMBER = re.compile(r"(?<!\S)[-+]?\.?\d\S*")
_ENUM = re.compile(r"<(\w+)>")
_CLASS = re.compile(r"(OTGrammar|PairDistribution|Distributions|Collection)(?: (\d))?")


class Record(NamedTuple):
    """A string, and the text from it to the next string, without comments."""

    label: str
    rest: str
    position: int


@dataclass(frozen=True)
class PraatObject:
    """`records[0]` holds the numbers that come before the object's first string.

    A grammar that is not `valued` has stand-ins for its constraints' values.
    """

    kind: str
    version: int
    records: list[Record]
    source: str
    text: str
    valued: bool = True

    def line(self, record: Record) -> int:
        return self.text.count("\n", 0, record.position) + 1

    def error(self, record: Record, cause: str) -> InputError:
        return at_line(self.source, self.line(record), cause)

    def numbers(self, record: Record) -> list[float]:
        words = _NUMBER.findall(record.rest)
        try:
            numbers = list(map(float, words))
        except ValueError:
            numbers = list(map(_real, words))
        if not math.isfinite(sum(numbers)):
            word = next(
                (w for w, n in zip(words, numbers, strict=True) if not math.isfinite(n)), words[0]
            )
            raise self.error(record, f"'{word[:40]}' is not a usable number.")
        return numbers

    def enum(self, record: Record) -> str | None:
        found = _ENUM.search(record.rest)
        return found and found[1]

    def check_count(self, record: Record, declared: float, held: int, what: str) -> None:
        if declared != held:
            raise self.error(record, f"the file declares {declared:.12g} {what}, but holds {held}.")


def _real(word: str) -> float:
    """Praat also takes 1/3 and 25%."""
    top, _, bottom = word.removesuffix("%").partition("/")
    try:
        return float(top) / float(bottom or 1) / (100 if word.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def is_praat_text(text: str) -> bool:
    return "ooTextFile" in text.lstrip()[:80]


def read_objects(text: str, source: str) -> list[PraatObject]:
    """The object in a file, or the objects of its Collection."""
    records = list(_records(text, source))
    named = _CLASS.fullmatch(records[1].label) if len(records) > 1 else None
    if not named:
        found = f"a Praat {records[1].label[:40]}" if len(records) > 1 else "no Praat object"
        raise InputError(
            f"{source} holds {found}. otjax reads OTGrammar, PairDistribution and Distributions."
        )
    whole = PraatObject(named[1], int(named[2] or 0), records[1:], source, text)
    if whole.kind != "Collection":
        return [whole]
    starts = [
        (at, item)
        for at, record in enumerate(records[:-1])
        if at > 1 and (item := _CLASS.fullmatch(record.label)) and not whole.numbers(record)
    ]
    declared = (whole.numbers(records[1]) or [0])[0]
    whole.check_count(records[1], declared, len(starts), "objects of classes that otjax reads")
    ends = [at for at, _ in starts[1:]] + [len(records)]
    return [
        PraatObject(item[1], int(item[2] or 0), records[at + 1 : end], source, text)
        for (at, item), end in zip(starts, ends, strict=False)
        if at + 1 < end
    ]


def _records(text: str, source: str) -> Iterator[Record]:
    label, position, rest, end = None, 0, [], 0
    for match in _STRING_OR_COMMENT.finditer(text):
        rest.append(text[end : match.start()])
        end = match.end()
        if match[2]:
            raise at_line(source, text.count("\n", 0, end) + 1, "a quotation mark is never closed.")
        if match[1] is not None:
            if label is not None:
                yield Record(label, " ".join(rest), position)
            label, position, rest = match[1].replace('""', '"'), match.start(), []
    if label is not None:
        yield Record(label, " ".join([*rest, text[end:]]), position)

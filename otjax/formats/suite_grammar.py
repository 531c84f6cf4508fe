"""The Hidden Structure Suite's grammar file without Praat's header, which is read line by line."""

import re

from otjax.errors import at_line
from otjax.formats.praat_text import PraatObject, Record

_OPENING = re.compile(r"^\s*\d+\s+constraints\b.*\n\s*constraint\s*\[", re.MULTILINE)
_COUNT = re.compile(r"\s*(\d+)\s+(constraints|tableaus|tableaux|fixed rankings)\b")
_ENTRY = re.compile(r'\s*(constraint|input|candidate)\s*\[\d+\]:\s*(?:"(.*)"|(\S+))(.*)')


def is_suite_grammar(text: str) -> bool:
    return bool(_OPENING.search(text, 0, 5000))


def read_suite_grammar(text: str, source: str) -> PraatObject:
    """The same grammar as Praat would hold it. The Suite's layout has no values."""
    constraints, tableaux = list[Record](), list[Record]()
    counts: dict[str, Record] = {}
    position = 0
    for number, line in enumerate(text.split("\n"), 1):
        if count := _COUNT.match(line):
            counts[count[2].replace("tableaux", "tableaus")] = Record("", count[1], position)
            if count[2] == "fixed rankings" and int(count[1]):
                raise at_line(source, number, "fixed rankings need Praat's header, or --a-priori.")
        elif entry := _ENTRY.fullmatch(line):
            record = Record(entry[3] or entry[2], entry[4].partition("!")[0], position)
            if entry[1] == "constraint":
                constraints.append(record._replace(rest="0 0"))
            else:
                tableaux.append(record)
        position += len(line) + 1
    if "tableaus" not in counts or not constraints:
        raise at_line(source, 1, "expected constraints, and then a line such as '9 tableaus'.")
    last = constraints.pop()._replace(
        rest=f"0 0 0 {counts['tableaus'].rest}", position=counts["tableaus"].position
    )
    records = [counts["constraints"], *constraints, last, *tableaux]
    return PraatObject("OTGrammar", 0, records, source, text, valued=False)

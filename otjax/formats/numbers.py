"""Numbers as phonologists and their spreadsheets write them."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from otjax.data.labelled import HAND
from otjax.formats.sheets import Sheet

_SIGNS = {HAND: "1", "✓": "0", "✔": "0"}
_MARKS = re.compile(r"[*∗✱!\s]*[*∗✱][*∗✱!\s]*")
_GROUPED_BY_SPACE = re.compile(r"[-+]?\d{1,3}([\s'’]\d{3})+([.,]\d+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NOTATIONS = {
    point: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?",
        re.ASCII,
    )
    for point, group in (".,", ",.")
}


def read_numbers(
    sheet: Sheet,
    rows: Sequence[int],
    columns: Sequence[int],
    names: Sequence[str],
    advice: str = "",
) -> np.ndarray:
    """Some cells of a sheet as an array. Blanks are 0, and `**!` is 2."""
    codes = _Codes()
    width, low = max(columns) + 1, min(columns)
    blanks = [""] * width
    padded = ((sheet.rows[row] + blanks)[low:width] for row in rows)
    if list(columns) != list(range(low, width)):
        padded = ([cells[column - low] for column in columns] for cells in padded)
    cells = map(codes.__getitem__, itertools.chain.from_iterable(padded))
    coded = np.fromiter(cells, np.int32, len(rows) * len(columns)).reshape(len(rows), -1)
    texts = [_tidy(text) for text in codes]
    point = _decimal_point([text for text in texts if text not in sheet.numbers], sheet.delimiter)
    values = np.empty(len(texts))
    for code, text in enumerate(texts):
        try:
            values[code] = (
                float(text) if text in sheet.numbers else _number(text, point, sheet.delimiter)
            )
        except ValueError as problem:
            row, column = np.argwhere(coded == code)[0]
            shown = list(codes)[code].strip()[:40]
            cause = f"'{shown}' under {names[column]} {problem}."
            raise sheet.error(rows[row], cause + advice * (not is_number(text))) from None
    return values[coded]


def written(numbers: np.ndarray) -> list:
    """Nested lists of the same numbers, the whole ones without a decimal point."""

    def form(number: float) -> int | float:
        return int(number) if number.is_integer() else number

    distinct, places = np.unique(numbers, return_inverse=True)
    return (
        np.array([form(number) for number in distinct.tolist()], object)[places]
        .reshape(numbers.shape)
        .tolist()
    )


def is_number(text: str) -> bool:
    return any(notation.fullmatch(text) for notation in _NOTATIONS.values())


class _Codes(dict[str, int]):
    """Numbers the distinct cells, so that each is interpreted only once."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]


def _tidy(text: str) -> str:
    text = text.strip().replace("−", "-")
    text = _SIGNS.get(text, text)
    if _MARKS.fullmatch(text):
        return str(len(re.sub(r"[!\s]", "", text)))
    text = re.sub(r"(?<=\d)\s*!$", "", text)
    return re.sub(r"[\s'’]", "", text) if _GROUPED_BY_SPACE.fullmatch(text) else text


def _decimal_point(texts: list[str], delimiter: str) -> str:
    """The decimal point that the cells show the file to use, or "" if they do not."""
    shown = set()
    for text in texts:
        fits = [p for p, notation in _NOTATIONS.items() if notation.fullmatch(text.rstrip("% "))]
        if len(fits) == 1:
            shown.add(fits[0])
    return shown.pop() if len(shown) == 1 else "." if delimiter == "," else ""


def _number(text: str, point: str, delimiter: str) -> float:
    if text in ("", "NA"):
        return 0.0
    if text.endswith("%"):
        return _number(text[:-1].strip() or "?", point, delimiter) / 100
    if not _EITHER_WAY.fullmatch(text):
        point = next((p for p, notation in _NOTATIONS.items() if notation.fullmatch(text)), "")
        if not point:
            raise ValueError("is not a number")
    elif not point:
        # Semicolons separate the cells where the comma is the decimal point.
        point = "," if delimiter == ";" else "."
        if point not in text:
            raise ValueError("could be a decimal or thousands; write it without a thousands mark")
    value = float(text.replace("," if point == "." else ".", "").replace(point, "."))
    if not math.isfinite(value):
        raise ValueError("is too large")
    return value

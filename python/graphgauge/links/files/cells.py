"""What the cells of a column mean: true labels, and numbers with thousands separators."""

from __future__ import annotations

import re

import numpy as np

from graphgauge._types import Floats
from graphgauge.errors import InputError
from graphgauge.links.files.sheet import Sheet, is_number, simplified

_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "pos", "positive", "edge"], True),
    **dict.fromkeys(["false", "f", "no", "n", "neg", "negative", "nonedge"], False),
}


def as_float(number: str) -> float:
    return float(number.replace(",", ".").replace("−", "-"))


def truth(label: object) -> bool | None:
    """Whether a label marks an edge or a negative, if it does either."""
    text = str(label)
    if is_number(text):
        return {1.0: True, 0.0: False, -1.0: False}.get(as_float(text))
    return _TRUTHS.get(simplified(text))


def distinct(sheet: Sheet, column: int, *, ragged: bool = False) -> list[str]:
    """Every value of a column, once."""
    return list(sheet.read([[column]], ragged=ragged, text=True)[0][0][1].tolist())


def refuse_thousands(sheet: Sheet, column: int, values: Floats, remedy: str) -> None:
    """Refuse a column, read as ``values``, in which every decimal mark could separate thousands."""
    delimiter = chr(sheet.dialect[0])
    # Where semicolons separate the columns, a point may separate thousands too.
    marks = ",." if delimiter == ";" else ","
    for sample in (values[:1000], values):
        small = abs(sample[abs(sample) < 1000])
        if ((small > 0) & (small < 1)).any() or (small != small.round(3)).any():
            return
    if not any(sign.encode() in sheet.data for sign in ('"' if delimiter == "," else marks)):
        return
    grouped = re.compile(rf"[-+−]?[1-9]\d{{0,2}}[{marks}]\d{{3}}").fullmatch
    marked = [text for text in distinct(sheet, column, ragged=True) if set(text) & set(marks)]
    if marked and all(map(grouped, marked)):
        raise InputError(
            f"{marked[0]!r} in column {column + 1} could have a decimal mark or a thousands "
            f"separator; {remedy}"
        )


def read_numbers(sheet: Sheet, column: int, decimal: str) -> Floats:
    """A column with the mark ``decimal``, in which the other mark separates thousands."""
    other = "," if decimal == "." else "."
    grouped = re.compile(rf"[-+−]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{decimal}]\d*)?").fullmatch
    ((codes, texts),), _ = sheet.read([[column]], text=True)
    numbers = []
    for text in texts.tolist():
        plain = text.replace(other, "") if grouped(text) else text
        if other in plain or not is_number(plain):
            raise InputError(
                f"{text[:40]!r} in column {column + 1} is not a number with decimal={decimal!r}"
            )
        numbers.append(as_float(plain))
    values: Floats = np.array(numbers)[codes[:, 0]]
    return values

"""Files of scores and true labels."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from graphgauge._types import Bools, Floats, Ints, PathLike
from graphgauge.errors import InputError, choice
from graphgauge.links.files.cells import read_numbers, refuse_thousands, truth
from graphgauge.links.files.columns import (
    COUNT_NAMES,
    END_NAMES,
    EXTRA_NAMES,
    KNOWN_NAMES,
    LABEL_NAMES,
    PAIR_NAMES,
    SCORE_NAMES,
)
from graphgauge.links.files.sheet import (
    Column,
    Sheet,
    is_number,
    load,
    naming,
    open_sheet,
    simplified,
)

#: A score that went missing or was saved in a wrapping: nan, #N/A, tensor(0.9), [0.9] or 90%.
_SPOILED = re.compile(
    r"(?i)[-+]?nan|<?n/?a>?|none|null|#[a-z].*[!?a]|[\w.]*[(\[]+ *[-+]?(\.?\d|nan|inf).*"
    r"|[-+−<>]? ?[\d.,]+ ?%|[-+−]?\d{1,3}([., \xa0\u202f']\d{3})+([.,]\d+)?"
)
_REMARKS = {"note", "notes", "comment", "comments"}
_CHOOSE = "choose the columns of scores with scores= (--score)"


def read_scores(
    path: PathLike,
    *,
    label: Column | None = None,
    scores: Column | Sequence[Column] | None = None,
    group: Column | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    comments: str | None = None,
    encoding: str | None = None,
) -> dict[str, tuple[Floats, Floats]]:
    """The positive and the negative scores in each score column of a table, by the column's name.

    Each row is a pair, and its ``label`` is 1 for an edge and 0 for a negative. Rows that share a
    value in the ``group`` column are one positive and its own negatives. Columns are names, or
    positions from 0. ``decimal``, a point or a comma, names the decimal mark, and lets the other
    one separate thousands. The other options are those of `read_network`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "scores.csv")
    ...     _ = path.write_text("source,target,label,gcn\\na,b,1,0.9\\na,c,0,0.2\\n")
    ...     read_scores(path)
    {'gcn': (array([0.9]), array([0.2]))}
    """
    wanted = [scores] if isinstance(scores, (str, int)) else list(scores or ())
    chosen = [simplified(name) for name in (label, group, *wanted) if isinstance(name, str)]
    if decimal is not None:
        choice("decimal", decimal, [".", ","])
    with naming(path):
        data, known = load(path, encoding), KNOWN_NAMES.union(chosen)
        sheet = open_sheet(data, known, delimiter=delimiter, header=header, comments=comments)
        if not sheet.rows:
            raise InputError("it has a header but no rows of data")
        columns = [sheet.column(column, "scores") for column in wanted]
        grouping = [] if group is None else [sheet.column(group, "group")]
        labels = _label_column(sheet, columns) if label is None else sheet.column(label, "label")
        columns = columns or _score_columns(sheet, [labels, *grouping])
        names = [sheet.header[c] if sheet.header else f"column {c + 1}" for c in columns]
        if len(set(names)) < len(names):
            raise InputError(f"two score columns have the same name: {sheet.listing()}")
        groups = [[column] for column in (labels, *grouping)]
        coded, values = sheet.read(groups, [] if decimal else columns)
        for column, numbers in zip(columns, values):
            remedy = "name the decimal mark with decimal='.' or decimal=',' (--decimal)"
            refuse_thousands(sheet, column, numbers, remedy)
        if decimal:
            values = [read_numbers(sheet, column, decimal) for column in columns]
        is_edge = _truths(coded[0][1].tolist())[coded[0][0][:, 0]]
        if is_edge.all() or not is_edge.any():
            raise InputError("it needs at least one row with the label 1, and one with 0")
        positives, negatives = np.flatnonzero(is_edge), np.flatnonzero(~is_edge)
        if grouping:
            positives, negatives = _grouped(coded[1][0][:, 0], positives, negatives)
        return {name: (side[positives], side[negatives]) for name, side in zip(names, values)}


def _truths(labels: list[object]) -> Bools:
    for label in labels:
        if truth(label) is None:
            raise InputError(f"the label {label!r} must be 1 or 0, or true or false")
    if {"-1", "0"} <= {str(label).removesuffix(".0") for label in labels}:
        raise InputError("the labels include both 0 and -1; use one of them for every negative")
    return np.array(list(map(truth, labels)), bool)


def _label_column(sheet: Sheet, scores: list[int]) -> int:
    found = [c for c, name in enumerate(sheet.header) if simplified(name) in LABEL_NAMES]
    if not found:
        ends = _end_columns(sheet)
        free = [c for c in sheet.filled_columns() if c not in scores and c not in ends]
        found = [c for c in free if all(truth(value) is not None for value in sheet.values(c))]
        names = sheet.names()
        found = [c for c in found if not names or (names[c] and names[c] not in SCORE_NAMES)]
    if len(found) != 1:
        raise InputError(
            f"{'several columns' if found else 'no column'} could hold the true labels, 1 or 0; "
            "choose one with label= (--label)"
        )
    return found[0]


def _end_columns(sheet: Sheet) -> list[int]:
    names = list(map(simplified, sheet.header))
    return [names.index(end) for ends in END_NAMES if set(ends) <= set(names) for end in ends]


def _score_columns(sheet: Sheet, taken: list[int]) -> list[int]:
    """Every column that is meant to hold a method's scores."""
    names, ends = dict(enumerate(sheet.names())), _end_columns(sheet)
    free = [c for c in names if names[c] and names[c] not in EXTRA_NAMES | _REMARKS]
    free = [c for c in (free if names else sheet.filled_columns()) if c not in taken + ends]
    named = [c for c in free if any(word in names.get(c, "") for word in SCORE_NAMES)]
    numeric = [c for c in free if c in named or any(map(is_number, sheet.values(c)))]
    for column in sorted(set(free) - set(numeric)):
        values = list(filter(None, sheet.values(column)))
        if all(map(_SPOILED.fullmatch, values)):
            content = (
                f"holds {values[0][:40]!r}, which is not a number" if values else "begins empty"
            )
            name = sheet.header[column] if names else column + 1
            raise InputError(f"column {name!r} {content}; correct it, or {_CHOOSE}")
    whole = [c for c in numeric if c not in named and all(map(str.isdigit, sheet.values(c)))]
    whole = [c for c in whole if names.get(c) not in COUNT_NAMES]
    if len(whole) > 1 and not ends:
        pair = whole[:2]
        is_pair = tuple(names[c] for c in pair) in PAIR_NAMES if names else whole == [0, 1]
        if not is_pair:
            listing = " and ".join(repr(sheet.header[c] if names else c + 1) for c in pair)
            raise InputError(f"the columns {listing} could hold node ids or scores; {_CHOOSE}")
        numeric, whole = [c for c in numeric if c not in pair], whole[2:]
    if len(numeric) == 1 or (numeric and (sheet.header or not whole)):
        return numeric
    raise InputError(f"it is not clear which columns hold scores; {_CHOOSE}")


def _grouped(groups: Ints, positives: Ints, negatives: Ints) -> tuple[Ints, Ints]:
    """The row of each group's positive, and the rows of its negatives."""
    count = int(groups.max()) + 1
    ones, sizes = (np.bincount(groups[rows], minlength=count) for rows in (positives, negatives))
    if (ones != 1).any() or (sizes != sizes[0]).any():
        raise InputError(
            f"each group needs one positive and equally many negatives, but groups have "
            f"{ones.min()} to {ones.max()} positives and {sizes.min()} to {sizes.max()} negatives"
        )
    first, second = (
        rows[np.argsort(groups[rows], kind="stable")] for rows in (positives, negatives)
    )
    return first, second.reshape(count, -1)

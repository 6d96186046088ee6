"""The layout of a text table: its delimiter, comments, title and header."""

from __future__ import annotations

import codecs
import os
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Union

from graphgauge import progress
from graphgauge._core import links as core
from graphgauge._types import Floats, Ints, PathLike
from graphgauge.errors import InputError, whole
from graphgauge.links.labels import Labels, as_labels

#: A column's name in the header, or its position from 0.
Column = Union[str, int]
Row = list[str]

_SAMPLE_ROWS = 24
_MOST_EXPANSION = 200
_NUMBER = r"(?ai)[-+−]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity)"


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except OSError as cause:
        raise InputError(f"cannot read {os.fspath(path)}: {cause.strerror or cause}") from None
    except InputError as cause:
        joint = ", " if str(cause).startswith("line ") else ": "
        raise InputError(f"{os.fspath(path)}{joint}{cause}") from None


def load(path: PathLike, encoding: str | None = None) -> bytes:
    """The text of a file, which may be compressed with gzip, as UTF-8."""
    if not isinstance(path, (str, os.PathLike)):
        raise InputError(f"the path must be text or a Path, not {type(path).__name__}")
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(b"\x1f\x8b"):
        data = _unzip(data)
    if encoding is not None:
        try:
            data = data.decode(encoding).encode()
        except (LookupError, UnicodeError) as cause:
            raise InputError(f"it cannot be read as {encoding}: {cause}") from None
    if b"\0" in data[:4096]:
        raise InputError(
            "it is not UTF-8 text; save it as CSV in UTF-8, or name its encoding, as in "
            "encoding='utf-16' (--encoding utf-16)"
        )
    return data.removeprefix(codecs.BOM_UTF8)


def _unzip(packed: bytes) -> bytes:
    import gzip
    import io

    room, pieces = _MOST_EXPANSION * len(packed) + (1 << 24), []
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            while room >= 0 and (piece := file.read(1 << 22)):
                pieces.append(piece)
                room -= len(piece)
    except (OSError, EOFError, zlib.error) as cause:
        raise InputError(f"its gzip data is truncated or damaged: {cause}") from None
    if room < 0:
        raise InputError(f"it expands more than {_MOST_EXPANSION} times; unpack it first")
    return b"".join(pieces)


def is_number(text: str) -> bool:
    return (text.isdigit() and text.isascii()) or re.fullmatch(_NUMBER, text) is not None


def simplified(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


@dataclass
class Sheet:
    """A table whose layout is known, with its first rows."""

    data: bytes
    #: The offset of the header or the first row.
    start: int
    dialect: tuple[int, str, bool, bool]
    width: int
    header: Row
    rows: list[Row]
    notes: list[str]

    def column(self, column: Column, option: str) -> int:
        """The position of the column that the user chose through ``option``."""
        if not isinstance(column, str):
            return whole(f"the position of the {option} column", column, 0, self.width - 1)
        for spelling in (str, simplified):
            found = [i for i, name in enumerate(self.header) if spelling(name) == spelling(column)]
            if len(found) == 1:
                return found[0]
        have = f"the columns are {self.listing()}" if self.header else "the file has no header"
        raise InputError(f"{option}={column!r} does not name exactly one column; {have}")

    def names(self) -> list[str]:
        """The simplified header, in which the index that pandas wrote has no name."""
        return [re.sub(r"^(unnamed|level)\d+$", "", simplified(name)) for name in self.header]

    def listing(self) -> str:
        return ", ".join(map(repr, self.header[:20])) + ", ..." * (self.width > 20)

    def values(self, column: int) -> list[str]:
        """A column's first values."""
        return [row[column] if column < len(row) else "" for row in self.rows]

    def filled_columns(self) -> list[int]:
        return [column for column in range(self.width) if any(self.values(column))]

    def read(
        self,
        names: Sequence[Sequence[int]],
        numbers: Sequence[int] = (),
        *,
        ragged: bool = False,
        text: bool = False,
    ) -> tuple[list[tuple[Ints, Labels]], list[Floats]]:
        """Each group of ``names`` columns as (rows, columns) codes with labels, and ``numbers``."""
        layout = self.data, self.start, self.dialect, self.width, ragged, self.header
        with progress.stage("Reading", len(self.data) - self.start):
            coded, values = core.read_columns(*layout, list(map(list, names)), list(numbers), text)
        groups = zip(coded, names)
        return [(c.reshape(-1, len(group)), as_labels(ids)) for (c, ids), group in groups], values


def open_sheet(
    data: bytes,
    known: Collection[str],
    *,
    delimiter: str | None = None,
    header: bool | None = None,
    comments: str | None = None,
) -> Sheet:
    """Work out whatever is not given. ``known`` holds simplified names that mark a header."""
    marks = "#%" if comments is None else comments
    if not isinstance(marks, str) or not marks.isascii():
        raise InputError(f"comments must list the characters that begin one, not {comments!r}")
    start = 0
    if hint := re.match(rb'"?sep=([,;|\t])"?[,;]*(?=[\r\n])', data):
        start, delimiter = hint.end(), delimiter or hint[1].decode()
    delimiter = _detect_delimiter(data, start, marks) if delimiter is None else _checked(delimiter)
    if delimiter == " " and b"\t" in data:
        data = data.replace(b"\t", b" ")
    sample = core.first_rows(data, start, (ord(delimiter), marks, False, False), _SAMPLE_ROWS)
    if not sample:
        hint_text = "; if names begin with # or %, pass comments=''" * bool(data.strip())
        raise InputError(f"it has no rows of data{hint_text}")
    rows = [row for _, row in sample]
    if not rows[-1]:
        line = core.line_number(data, sample[-1][0])
        raise InputError(f"line {line}: a quote is never closed; close it or remove it")
    width = Counter(sorted(map(len, rows[-_SAMPLE_ROWS // 2 :]), reverse=True)).most_common(1)[0][0]
    titles = _count_titles(rows, known, width, spaced=delimiter == " ")
    notes = [
        f"Passed over the title {' '.join(filter(None, row))[:60]!r}." for row in rows[:titles]
    ]
    first = rows[titles]
    names = []
    if header is None and _is_header(data, sample[titles:], known):
        names = first
        if _known_names(first, known) < 2:
            notes.append(f"Took {', '.join(first)[:60]!r} for the header.")
    elif header is not False:
        commented = _commented_header(data[start : sample[0][0]], delimiter, marks)
        if len(commented[1]) == width and _known_names(commented[1], known):
            start, names = start + commented[0], commented[1]
        elif header:
            names = first
    skipped = titles + (names is first)
    # Reading starts at the header, which is passed over, so that no doubtful comment is missed.
    # Above numbers in a file with no commas, a line such as "#Random graph" can only be a comment.
    if skipped or (delimiter in " \t" and first[0].isdigit()):
        start = sample[titles][0]
    dialect = ord(delimiter), marks, comments is None, False
    return Sheet(data, start, dialect, len(names) or width, names, rows[skipped:], notes)


def _checked(delimiter: str) -> str:
    spelled = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter, delimiter)
    if (
        not (isinstance(spelled, str) and len(spelled) == 1 and spelled.isascii())
        or spelled in '"\r\n'
    ):
        raise InputError(f"delimiter must be one character, 'tab' or 'space', not {delimiter!r}")
    return spelled


def _detect_delimiter(data: bytes, start: int, marks: str) -> str:
    def split_by(delimiter: str) -> list[tuple[int, Row]]:
        return core.first_rows(data, start, (ord(delimiter), marks, False, False), _SAMPLE_ROWS)

    first = core.first_rows(data, start, (ord(","), marks, False, False), 1)
    head = data[first[0][0] : first[0][0] + 2048] if first else b""
    if not head.translate(None, b"0123456789 \t\r\n"):
        return " " if b" " in head or data.find(b" ", first[0][0] if first else 0) >= 0 else "\t"
    fits = {}
    for delimiter in "\t,;|":
        if delimiter.encode() in head:
            rows = [row or [""] for _, row in split_by(delimiter)]
            if 2 * sum(len(row) > 1 for row in rows) >= len(rows) or len(rows[-1]) > 1:
                fits[delimiter] = rows
    if "\t" in fits and not all(row[0].endswith((",", ";")) for row in fits["\t"][-2:]):
        return "\t"
    fits.pop("\t", None)
    # Spaces may come first: "1 2 0,5", or networkx's "a b {'weight': 1, 'sign': 1}".
    spaced = rb" *(\d+ +\d+ |[^\s,;]+ [^\s,;]+ \{)"
    if not fits or all(re.match(spaced, data[at : at + 400]) for at, _ in split_by(" ")[-8:]):
        return " "
    tests = (
        lambda rows: all(len(row) > 1 for row in rows),
        lambda rows: all(is_number(f) for row in rows for f in row if "," in f or ";" in f),
        lambda rows: len(set(map(len, rows))) == 1,
    )
    for test in tests:
        fits = {d: rows for d, rows in fits.items() if test(rows)} or fits  # type: ignore[no-untyped-call]
    if len(fits) > 1:
        raise InputError(
            f"its columns could be separated by {' or '.join(map(repr, fits))}; "
            "say which with delimiter= (--delimiter)"
        )
    return next(iter(fits))


def _known_names(row: Row, known: Collection[str]) -> int:
    return sum(simplified(field) in known for field in row if not field.isdigit())


def _count_titles(rows: list[Row], known: Collection[str], width: int, spaced: bool) -> int:
    """The number of rows above the header or the data."""
    numeric = is_number(rows[-1][0])
    prose = 0
    for index, row in enumerate(rows[:-1]):
        filled = list(filter(None, row))
        if len(filled) > 1 and all(map(is_number, filled[:2])):
            break
        if (
            _known_names(row, known) >= 2
            and len(row) >= width
            and not (spaced and len(row) > width)
        ):
            return index
        lone = len(filled) == 1 and (numeric or " " in filled[0] or row == filled)
        if (
            prose == index
            and not is_number(filled[0])
            and (lone or ((numeric and len(row) > width) and spaced))
        ):
            prose += 1
        elif len(row) == width and index > prose:
            break
    return prose


def _commented_header(preamble: bytes, delimiter: str, marks: str) -> tuple[int, Row]:
    """The end and the fields of the last comment, where SNAP, STRING and NumPy put the header."""
    text = preamble.rstrip()
    line = text[max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 :].lstrip(f" {marks}".encode())
    fields = core.first_rows(line, 0, (ord(delimiter), "", False, False), 1)
    return len(text), fields[0][1] if fields else []


def _is_header(data: bytes, sample: list[tuple[int, Row]], known: Collection[str]) -> bool:
    (start, first), body = sample[0], [row for _, row in sample[1:]]
    if body and not first[0] and all(row[0].isdigit() for row in body):
        return True  # pandas leaves its index column unnamed
    names = [name for name in first if name]
    if body and len(first) > 1 and first == list(map(str, range(len(first)))):
        # This is also how pandas names columns that have no names.
        unlike = [not any(name.lstrip("-").isdigit() for name in column) for column in zip(*body)]
        if any(unlike) and not all(unlike):
            raise _ask_for_header(data, start, first)
        return any(unlike)
    if any(map(is_number, names)):
        return False
    columns = [[row[i] for row in body if i < len(row)] for i, name in enumerate(first) if name]
    long_names = [name for name in names if len(name) > 1]
    if _known_names(long_names, known) >= 2:
        return True
    if not body or any(_recurs(data, name, sample[1][0]) for name in names):
        return False
    if _known_names(names, known) >= 2 or any(
        values and all(map(is_number, values)) for values in columns
    ):
        return True
    shapes = [_shape(name) for name in names]
    patterned = any("0" in shape or len(name) == 1 for shape, name in zip(shapes, names))
    alike = all(s in map(_shape, values) for s, values in zip(shapes, columns))
    if patterned and alike and not _known_names(long_names, known):
        return False
    raise _ask_for_header(data, start, first)


def _ask_for_header(data: bytes, start: int, first: Row) -> InputError:
    return InputError(
        f"line {core.line_number(data, start)}: {', '.join(first)[:60]!r} could be a header or "
        "data; say which with header=True or header=False (--header, --no-header)"
    )


def _recurs(data: bytes, name: str, start: int) -> bool:
    """Whether ``name`` is a whole field from ``start`` on."""
    text = re.escape(name.encode())
    around = rb'[\s,;|"]'
    return bool(re.compile(b"%s(?<=%s%s)(%s|$)" % (text, around, text, around)).search(data, start))


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]", "a", name))

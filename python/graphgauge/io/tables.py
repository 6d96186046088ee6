"""One kind of table, whether it comes from text, a Parquet file, a frame or an array."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Union

import numpy as np

from graphgauge._base import progress
from graphgauge._base.errors import InputError, check_int, import_extra
from graphgauge._base.interrupts import interruptible
from graphgauge._base.types import Floats
from graphgauge._core import links as core
from graphgauge._core.runtime import check_memory
from graphgauge.io.ids import Coded, Labels, as_labels, number_ids, whole_ids
from graphgauge.io.names import as_float, is_number, simplified

if TYPE_CHECKING:
    from narwhals import Series
    from narwhals.typing import IntoSeries
    from typing_extensions import TypeIs

#: A column's name in the header, or its position from 0.
Column = Union[str, int]
Row = list[str]
#: The delimiter, the marks of comments, whether to ask about ``#a,b``, and whether to keep spaces.
Dialect = tuple[int, str, bool, bool]
Groups = Sequence[Sequence[int]]
Columns = tuple[list[Coded], list[Floats]]

SAMPLE_ROWS = 24


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    @property
    def columns(self) -> object: ...


@dataclass
class Table:
    """A table whose layout is known, with its first rows as text."""

    #: What it was read as, such as "a frame".
    description: str
    width: int
    header: Row
    rows: list[Row]
    notes: list[str]

    def read(
        self,
        groups: Groups,
        numbers: Sequence[int] = (),
        *,
        decimal: str | None = None,
        ragged: bool = False,
        text: bool = False,
    ) -> Columns:
        """Each group of columns with its values numbered together, and columns of ``numbers``.

        ``ragged`` allows rows of any length, and ``text`` keeps whole numbers as text.
        """
        coded, values = self._read(groups, () if decimal else numbers, ragged, text)
        return coded, [self._text_as_numbers(c, decimal) for c in numbers] if decimal else values

    def _read(self, groups: Groups, numbers: Sequence[int], ragged: bool, text: bool) -> Columns:
        raise NotImplementedError

    def column(self, column: Column, option: str) -> int:
        """The position of the column that the user chose through ``option``."""
        if not isinstance(column, str):
            widest = max([self.width, *map(len, self.rows)])
            return check_int(f"the position of the {option} column", column, 0, widest - 1)
        for spelling in (str, simplified):
            found = [i for i, name in enumerate(self.header) if spelling(name) == spelling(column)]
            if len(found) == 1:
                return found[0]
        have = f"the columns are {self.listing()}" if self.header else "there is no header"
        raise InputError(f"{option}={column!r} does not name exactly one column; {have}")

    def names(self) -> list[str]:
        """The simplified header, in which the index that pandas wrote has no name."""
        index = re.compile(r"^(unnamed|level|indexlevel)\d+$")
        return [index.sub("", simplified(name)) for name in self.header]

    def name(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else f"column {column + 1}"

    def listing(self, columns: Sequence[int] | None = None) -> str:
        chosen = range(self.width) if columns is None else columns
        names = [repr(self.name(c)) if self.header else self.name(c) for c in chosen[:12]]
        return ", ".join(names if len(chosen) <= 12 else [*names, "..."])

    def values(self, column: int) -> list[str]:
        """A column's first values."""
        return [row[column] if column < len(row) else "" for row in self.rows]

    def filled_columns(self) -> list[int]:
        return [column for column in range(self.width) if any(self.values(column))]

    def how_read(self, roles: Mapping[str, Sequence[int]]) -> list[str]:
        """The notes of a reading in which the columns have these ``roles``."""
        used = {column for columns in roles.values() for column in columns}
        roles = {**roles, "ignored": [c for c in self.filled_columns() if c not in used]}
        said = [f"{role}: {self.listing(columns)}" for role, columns in roles.items() if columns]
        return [*self.notes, f"Read {self.description}; {'; '.join(said)}."]

    def _text_as_numbers(self, column: int, decimal: str) -> Floats:
        """A column with the mark ``decimal``, in which the other mark separates thousands."""
        other = "," if decimal == "." else "."
        grouped = re.compile(rf"[-+−]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{decimal}]\d*)?")
        codes, texts = self.read([[column]], text=True)[0][0]
        numbers = []
        for text in texts.tolist():
            plain = text.replace(other, "") if grouped.fullmatch(text) else text
            if other in plain or not is_number(plain):
                raise InputError(
                    f"{text[:40]!r} in column {column + 1} is not a number with decimal={decimal!r}"
                )
            numbers.append(as_float(plain))
        values: Floats = np.array(numbers)[codes[:, 0]]
        return values


@dataclass
class TextTable(Table):
    data: bytes
    #: The offset of the header or the first row.
    start: int
    dialect: Dialect

    def _read(self, groups: Groups, numbers: Sequence[int], ragged: bool, text: bool) -> Columns:
        layout = self.data, self.start, self.dialect, self.width, ragged, self.header
        with progress.stage("Reading", len(self.data) - self.start):
            found, values = core.read_columns(*layout, list(map(list, groups)), list(numbers), text)
        for column, column_values in zip(numbers, values):
            self._refuse_thousands(column, column_values)
        coded = zip(found, map(len, groups))
        return [Coded(codes.reshape(-1, n), as_labels(ids)) for (codes, ids), n in coded], values

    def line_of(self, value: str) -> int:
        """The number of the first line of data with a cell that holds ``value``."""
        first = core.first_rows(self.data, self.start, (*self.dialect[:2], False, False), 1)[0][0]
        return core.line_number(self.data, max(find_field(self.data, value, first), first))

    def _refuse_thousands(self, column: int, values: Floats) -> None:
        """Refuse a column in which every decimal mark could separate thousands."""
        delimiter = chr(self.dialect[0])
        # Where semicolons separate the columns, a point may separate thousands too.
        marks = ",." if delimiter == ";" else ","
        for sample in (values[:1000], values):
            small = abs(sample[abs(sample) < 1000])
            if ((small > 0) & (small < 1)).any() or (small != small.round(3)).any():
                return
        if not any(sign.encode() in self.data for sign in ('"' if delimiter == "," else marks)):
            return
        grouped = re.compile(rf"[-+−]?[1-9]\d{{0,2}}[{marks}]\d{{3}}").fullmatch
        texts = self.read([[column]], ragged=True, text=True)[0][0].values.tolist()
        marked = [text for text in texts if set(text) & set(marks)]
        if marked and all(map(grouped, marked)):
            raise InputError(
                f"{marked[0]!r} in column {column + 1} could have a decimal mark or a thousands "
                "separator; name the decimal mark with decimal='.' or decimal=',' (--decimal)"
            )


def find_field(data: bytes, value: str, start: int) -> int:
    """The offset at which ``value`` is a whole field, from ``start`` on, or -1."""
    text, around = re.escape(value.encode()), rb'\s,;|"'
    # With the text first, the search skips ahead to it.
    found = re.compile(rb"%s(?<![^%s]%s)(?![^%s])" % (text, around, text, around)).search(
        data, start
    )
    return found.start() if found else -1


@dataclass
class ColumnTable(Table):
    columns: Sequence[Labels | Series[IntoSeries]]

    @classmethod
    def of(
        cls, description: str, header: Row, columns: Sequence[Labels | Series[IntoSeries]]
    ) -> ColumnTable:
        if header == list(map(str, range(len(header)))):
            header = []  # as pandas names the columns that have no names
        cells = [map(_as_text, _as_array(column[:SAMPLE_ROWS])) for column in columns]
        return cls(description, len(columns), header, list(map(list, zip(*cells))), [], columns)

    def _read(self, groups: Groups, numbers: Sequence[int], ragged: bool, text: bool) -> Columns:
        values = []
        for column in numbers:
            array = self.array(column)
            if array.dtype.kind in "biuf":
                values.append(array.astype(np.float64))
            else:
                values.append(self._text_as_numbers(column, "."))
        return [self._coded(group, text) for group in groups], values

    def _coded(self, group: Sequence[int], text: bool) -> Coded:
        arrays = list(map(self.array, group))
        if not text and all(map(_holds_integers, arrays)):
            return number_ids(np.stack([array.astype(np.int64, copy=False) for array in arrays], 1))
        # Only the distinct values are spelled out, as a text file would have them.
        codes, spelled = [], list[str]()
        for array in arrays:
            if array.dtype == object:
                coded = number_ids(array)
            else:
                coded = Coded(*np.unique(array, return_inverse=True)[::-1])
            codes.append(coded.codes + len(spelled))
            spelled += map(_as_text, coded.values)
        if "" in spelled:
            raise InputError(f"{self.listing(group)} has an empty cell; fill it or drop the row")
        numbers, ids = number_ids(np.array(spelled, object))
        coded = Coded(numbers[np.stack(codes, 1)], ids)
        return coded if text else whole_ids(coded)

    def array(self, column: int) -> Labels:
        """A column in which no value is missing."""
        series = self.columns[column]
        array = _as_array(series)
        missing = array != array if array.dtype.kind in "fM" else np.zeros(0, bool)
        if not isinstance(series, np.ndarray) and series.null_count():
            missing = series.is_null().to_numpy()
        if missing.any():
            raise InputError(
                f"row {np.argmax(missing)}, counting from 0, has no value in "
                f"{self.listing([column])}; fill it or drop the row"
            )
        return array


def _as_array(column: Labels | Series[IntoSeries]) -> Labels:
    return column if isinstance(column, np.ndarray) else column.to_numpy()


def _as_text(value: object) -> str:
    return str(value).strip() if value is not None else ""


def _holds_integers(array: Labels) -> bool:
    if array.dtype.kind == "f":
        return bool(((abs(array) < 2**53) & (array == np.floor(array))).all())
    return array.dtype.kind == "i" or (array.dtype.kind == "u" and array.max(initial=0) < 2**63)


def is_frame(value: object) -> TypeIs[Frame]:
    """No library is imported to find out."""
    return hasattr(type(value), "columns")


def frame_table(frame: object, description: str = "a frame") -> ColumnTable:
    import narwhals

    try:
        wrapped = narwhals.from_native(frame)  # type: ignore[call-overload]
    except (TypeError, ValueError) as cause:
        raise InputError(f"this is no pandas, Polars or Arrow frame to read: {cause}") from None
    eager = wrapped.collect() if isinstance(wrapped, narwhals.LazyFrame) else wrapped
    return ColumnTable.of(description, list(map(str, eager.columns)), list(eager.iter_columns()))


def parquet_table(data: bytes) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    file = parquet.ParquetFile(io.BytesIO(data))
    # A run of equal values takes no room in the file. Text becomes Python's strings.
    row = sum(64 if column.physical_type == "BYTE_ARRAY" else 16 for column in file.schema)
    groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
    size = sum(group.total_byte_size + row * group.num_rows for group in groups)
    check_memory(size)
    return frame_table(interruptible(file.read, size // 16), "Parquet")

"""A split's held-out pairs as one file for a model to score."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError, choice
from graphgauge._base.guards import checked
from graphgauge._base.types import PathLike
from graphgauge.io.atomic import atomic_file
from graphgauge.io.ids import Coded, Labels, as_labels, number_ids
from graphgauge.io.times import are_dates
from graphgauge.links.arrays import HELD_OUT
from graphgauge.links.files.join import number_events, pairs_from, part_keys, part_times
from graphgauge.links.splits.inputs import SplitSource, plain_splits
from graphgauge.links.splits.saving import spelling_of

_ROWS_AT_ONCE = 1 << 16


@checked
def write_pairs(
    split: SplitSource, path: PathLike, *, part: str | None = None, overwrite: bool = False
) -> int:
    """Write the pairs that a model must score, with nothing to show which of them are edges.

    Each pair is listed once, in the order of its nodes, as ``source,target`` in their own ids.
    For events it is listed once for each ``time``, the earliest first, and in other splits by time
    once for each ``part``. Add a column of scores, and `read_scores` joins it to the split.

    Args:
        split: A split in any form that `baselines` takes. For several, the file has another
            column, ``run``, which numbers them from 1.
        path: The CSV file to write.
        part: ``val`` or ``test``; by default both, mixed.
        overwrite: Whether to replace a file that exists.

    Returns:
        The number of rows.

    Raises:
        InputError: If the file exists, or the split has no negatives to hide its edges among.

    >>> import pathlib, tempfile
    >>> from graphgauge import links
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_pairs(links.split([(i, i + 1) for i in range(20)]), pathlib.Path(folder, "a.csv"))
    6
    """
    parts = HELD_OUT if part is None else [choice("part", part, HELD_OUT)]
    splits, blocks = plain_splits(split), []
    for number, one in enumerate(splits, 1):
        usable = [name for name in parts if getattr(one, f"{name}_neg").size]
        if not usable:
            raise InputError(
                f"the split has no {' or '.join(parts)} negatives, so every pair would be an "
                "edge; make a split with negatives"
            )
        keys, times, in_part = np.concatenate([part_keys(one, n) for n in usable]), None, None
        if one._has_events:
            every = np.concatenate([part_times(one, name) for name in usable])
            _, keys, times = number_events(keys, every)
        elif one._is_by_time:
            # A model may use the validation edges only for the test pairs.
            each = [number_ids(part_keys(one, name))[1] for name in usable]
            keys, in_part = np.concatenate(each), np.repeat(range(len(each)), list(map(len, each)))
        else:
            keys = number_ids(keys)[1]
        pairs = pairs_from(one.network, keys)
        block = {}
        for side, name in enumerate(("source", "target")):
            codes, nodes = number_ids(pairs[:, side])
            labels = one.network._labels
            block[name] = Coded(codes, labels[-side][nodes] if labels else nodes)
        if times is not None:
            moments, codes = np.unique(times, return_inverse=True)
            spelled = moments.astype(str).astype(object) if are_dates(times) else moments
            block["time"] = Coded(codes, spelled)
        if in_part is not None:
            block["part"] = Coded(in_part, as_labels(usable))
        if len(splits) > 1:
            block["run"] = Coded(np.zeros(len(pairs), np.int64), np.array([number]))
        blocks.append(block)
    write_table(path, blocks, overwrite)
    return sum(len(block["source"].codes) for block in blocks)


def write_table(path: PathLike, blocks: Sequence[Mapping[str, Coded]], overwrite: bool) -> None:
    """Write blocks of rows that have the same columns as one CSV file."""
    check_new(path, overwrite)
    with atomic_file(path) as file:
        file.write(b",".join(_fields(as_labels(list(blocks[0])))) + b"\n")
        for block in blocks:
            columns = [(_fields(column.values), column.codes) for column in block.values()]
            for start in range(0, len(columns[0][1]), _ROWS_AT_ONCE):
                cells = (fields[codes[start : start + _ROWS_AT_ONCE]] for fields, codes in columns)
                file.write(b"\n".join(map(b",".join, zip(*cells))) + b"\n")


def check_new(path: PathLike, overwrite: bool) -> None:
    if os.path.isfile(path) and not overwrite:
        raise InputError(f"{path} exists; pass overwrite=True (--overwrite) to replace it")


def _fields(values: Labels) -> NDArray[np.object_]:
    text, ends = spelling_of(values)
    if text is None:
        fields = [repr(number).encode() for number in values.tolist()]
    else:
        fields = [text[start:end] for start, end in zip(ends.tolist(), ends[1:].tolist())]
    return np.array(fields, object)

"""Files of scores, with true labels or joined to a split."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from graphgauge._base.errors import InputError, choice
from graphgauge._base.guards import guarded
from graphgauge._base.types import Ints, PathLike
from graphgauge.graphs.arrays import as_array
from graphgauge.io.files import naming
from graphgauge.io.ids import number_ids
from graphgauge.io.tables import Column, Frame
from graphgauge.links.arrays import HELD_OUT, nan_error
from graphgauge.links.comparisons import Run, Sides, fitted_scores
from graphgauge.links.files.join import Join, match_splits, node_numbers
from graphgauge.links.files.score_columns import Columns, PairRows, read_pair_rows
from graphgauge.links.measures.paired import Ends
from graphgauge.links.measures.sides import checked_scores
from graphgauge.links.reports.origin import Origin
from graphgauge.links.splits.array_files import load_arrays
from graphgauge.links.splits.inputs import SplitSource, plain_splits
from graphgauge.links.splits.split import Split

_OGB_KEYS = ("y_pred_pos", "y_pred_neg")


@guarded
def read_scores(
    path: PathLike | Frame,
    *,
    split: SplitSource | None = None,
    part: str | None = None,
    label: Column | None = None,
    scores: Column | Sequence[Column] | None = None,
    group: Column | None = None,
    run: Column | Sequence[Column] | None = None,
    source: Column | None = None,
    target: Column | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    comments: str | None = None,
    encoding: str | None = None,
) -> dict[str, Sides] | dict[str, list[Sides]]:
    """The positive and the negative scores in each score column of a table, by the column's name.

    Each row is a pair, or a pair and a method if a column named ``model`` or ``method`` holds
    names. Columns are names, or positions from 0.

    Args:
        path: The table: a text or Parquet file, or a pandas, Polars or Arrow frame. Or a
            ``.npz`` or ``.pt`` file with OGB's arrays ``y_pred_pos`` and ``y_pred_neg``.
        split: The split that was scored, in any form that `baselines` takes. Rows are joined to it
            by their ids, and the scores come back in the order and the shapes of its arrays.
        part: ``val`` or ``test``; by default the test pairs, unless the file has none.
        label: The column with 1 for an edge and 0 for a negative. A split makes it needless.
        scores: The methods' columns.
        group: Without a split, the column that a positive shares with its own negatives.
        run: Columns that tell runs apart, besides any named ``seed``, ``fold`` or ``run``.
        source, target: The columns of the pair's ids.
        decimal: The decimal mark, a point or a comma. The other one may separate thousands.
        delimiter, header, skip, comments, encoding: As in `read_network`.

    Returns:
        ``(positive_scores, negative_scores)`` for each method or, if a column tells runs apart, a
        list of those. Either is what `compare` takes.

    Raises:
        InputError: If the file can be read in two ways, lacks a pair of the split, or has one that
            the split does not hold out.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "scores.csv")
    ...     _ = path.write_text("source,target,label,gcn\\na,b,1,0.9\\na,c,0,0.2\\n")
    ...     read_scores(path)
    {'gcn': (array([0.9]), array([0.2]))}
    """
    layout = delimiter, header, skip, comments, decimal, encoding
    columns = Columns(*layout, label, scores, group, run, source, target)
    runs = read_runs(path, columns, None if split is None else plain_splits(split), part)
    if not runs[0].name:
        return dict(runs[0].scores)
    return {name: [each.scores[name] for each in runs] for name in runs[0].scores}


def read_runs(
    path: PathLike | Frame, columns: Columns, splits: Sequence[Split] | None, part: str | None
) -> list[Run]:
    """A file's runs, in the order of their splits and then of their names."""
    if part is not None:
        choice("part", part, HELD_OUT)
    if isinstance(path, (str, os.PathLike)) and Path(path).suffix.lower() in (".npz", ".pt"):
        return [_of_arrays(path, columns, splits, part or "test")]
    with naming(path):
        timed = any(split._has_events for split in splits or ())
        table = read_pair_rows(path, columns, by_ids=splits is not None, timed=timed)
        listed = table.runs()
        matched = [0] * len(listed) if splits is None else match_splits(splits, table.ends, listed)
        runs = []
        for number in np.argsort(matched, kind="stable"):
            rows = listed[number]
            with _naming_run(table.run_name(rows)):
                if splits is None:
                    runs.append(_labelled(table, rows, part))
                else:
                    runs.append(_joined(table, rows, splits[matched[number]], part))
        if len({run.origin.part for run in runs if run.origin is not None}) > 1:
            raise InputError("some runs have test pairs, and others only validation pairs")
    if splits is not None and columns.scores is None:
        runs = _without_truth(runs)
    return [replace(run, notes=[*table.notes, *run.notes]) for run in runs]


def _of_arrays(path: PathLike, columns: Columns, splits: Sequence[Split] | None, part: str) -> Run:
    """One method's scores, in the order of the split's arrays, as OGB's evaluator takes them."""
    arrays = load_arrays(path)
    with naming(path):
        if not set(_OGB_KEYS) <= set(arrays):
            raise InputError("it needs the arrays y_pred_pos and y_pred_neg")
        if columns != Columns() or (splits is not None and len(splits) > 1):
            raise InputError("it has arrays of one run, so it takes no columns and only one split")
        sides = checked_scores(*(as_array(arrays[key], key) for key in _OGB_KEYS), are_vouched=True)
        if any(np.isnan(side.min()) for side in sides):
            raise nan_error(*sides)
        scores = {Path(path).stem: sides}
        if splits is None:
            return Run(scores)
        return Run(fitted_scores(scores, splits[0], part), origin=Origin(splits[0], part))


@contextmanager
def _naming_run(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as cause:
        raise InputError(f"for {name}, {cause}" if name else str(cause)) from None


def _rows_by_part(table: PairRows, rows: Ints, part: str | None) -> tuple[str, Ints, Ints]:
    """The part to judge and its rows, and the rows that choose thresholds, by a column of parts."""
    test, val = table.of_part(rows, "test"), table.of_part(rows, "val")
    if len(test) and part != "val":
        return "test", test, val
    if len(val) and part != "test":
        return "val", val, val[:0]
    raise InputError(f"it has no rows of the part {part or 'val or test'}")


def _labelled(table: PairRows, rows: Ints, part: str | None) -> Run:
    name, tuning, notes = table.run_name(rows), rows[:0], []
    if table.parts is not None:
        part, rows, tuning = _rows_by_part(table, rows, part)
        notes.append(f"These are the rows of the part {part}.")
    elif part is not None:
        raise InputError("part= (--part) needs a split, or a column named part")

    def scores(sides: tuple[Ints, Ints]) -> dict[str, Sides]:
        return {method: (v[sides[0]], v[sides[1]]) for method, v in table.scores.items()}

    sides, ends = _sides(table, rows), None
    if table.ends:
        _refuse_stacked(table, rows)
        ends = Ends(*(table.pairs(side.ravel()) for side in sides))
    validation = scores(_sides(table, tuning)) if len(tuning) else {}
    return Run(scores(sides), validation, ends=ends, notes=notes, name=name)


def _refuse_stacked(table: PairRows, rows: Ints) -> None:
    """Scoring every pair again, and differently, is the mark of several methods or runs."""
    pairs = table.pairs(rows)
    copies = rows[(pairs == pairs[0]).all(axis=1)]
    if all((values[copies] == values[rows[0]]).all() for values in table.scores.values()):
        return
    if np.unique(pairs, axis=0, return_counts=True)[1].min() > 1:
        raise InputError(
            "it scores every pair more than once; head the column that tells methods apart with "
            "'model', or name the one that tells runs apart with run= (--run)"
        )


def _sides(table: PairRows, rows: Ints) -> tuple[Ints, Ints]:
    assert table.is_edge is not None
    positives, negatives = rows[table.is_edge[rows]], rows[~table.is_edge[rows]]
    if not len(positives) or not len(negatives):
        raise InputError("it needs at least one row with the label 1, and one with 0")
    if table.groups is None:
        return positives, negatives
    return _grouped(table.groups, positives, negatives)


def _joined(table: PairRows, rows: Ints, split: Split, part: str | None) -> Run:
    def join(rows: Ints, *parts: str) -> Join:
        made = Join(split, node_numbers(split.network, table.ends, rows), table.times_of(rows))
        made.refuse_foreign(*parts)
        return made

    def scores(made: Join, rows: Ints, part: str) -> dict[str, Sides]:
        if not getattr(split, part).size or not getattr(split, f"{part}_neg").size:
            raise InputError(f"the split needs both {part} edges and {part} negatives")
        made.refuse_missing(part)
        if table.is_edge is not None:
            made.refuse_labels(part, table.is_edge[rows])
        return {name: made.sides(part, name, v[rows]) for name, v in table.scores.items()}

    name, validation = table.run_name(rows), {}
    if table.parts is None:
        made = join(rows, *HELD_OUT)
        if part is None:
            part = "val" if made.has("val") and not made.has("test") else "test"
        if part == "test" and made.has("val") and split.val_neg.size:
            validation = scores(made, rows, "val")
    else:
        part, rows, tuning = _rows_by_part(table, rows, part)
        made = join(rows, part)
        if len(tuning):
            validation = scores(join(tuning, "val"), tuning, "val")
    return Run(scores(made, rows, part), validation, Origin(split, part), name=name)


def _without_truth(runs: list[Run]) -> list[Run]:
    """A column that repeats the split's labels is no method, whatever its name."""

    def is_truth(name: str) -> bool:
        sides = (run.scores[name] for run in runs)
        return all((p == 1).all() and np.isin(n, (0, -1)).all() for p, n in sides)

    kept = [name for name in runs[0].scores if not is_truth(name)] or list(runs[0].scores)
    notes = [f"Took the column {n!r} for the true labels." for n in runs[0].scores if n not in kept]
    return [replace(run.renamed({name: name for name in kept}), notes=notes) for run in runs]


def _grouped(groups: Ints, positives: Ints, negatives: Ints) -> tuple[Ints, Ints]:
    """The row of each group's positive, and the rows of its negatives."""
    codes, distinct = number_ids(groups[np.concatenate([positives, negatives])])
    sides, count = np.split(codes, [len(positives)]), len(distinct)
    ones, sizes = (np.bincount(side, minlength=count) for side in sides)
    if (ones != 1).any() or (sizes != sizes[0]).any():
        raise InputError(
            f"each group needs one positive and equally many negatives, but groups have "
            f"{ones.min()} to {ones.max()} positives and {sizes.min()} to {sizes.max()} negatives"
        )
    first, second = (
        rows[np.argsort(side, kind="stable")] for rows, side in zip((positives, negatives), sides)
    )
    return first, second.reshape(count, -1)

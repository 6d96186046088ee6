"""Several files of scores as the methods of one comparison."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge.links.comparisons import Run


def merge_files(files: Mapping[str, Sequence[Run]]) -> tuple[list[Run], bool]:
    """Runs with the methods of all files, and whether those are known to score the same pairs."""
    uses = Counter(name for runs in files.values() for name in runs[0].scores)
    longest = max(files, key=lambda path: len(files[path]))
    merged, paired = list(files[longest]), True
    columns = []
    for path, runs in files.items():
        if len(runs) == 1:
            # A heuristic has no seed, and scores the same in every run on one split.
            runs = list(runs) * len(merged)
        if len(runs) != len(merged):
            raise InputError(
                f"runs are paired, but {longest} has {len(merged)} and {path} has {len(runs)}"
            )
        if path != longest and not all(map(_same_pairs, runs, merged)):
            if len(merged) > 1 or runs[0].origin is not None:
                raise InputError(
                    f"{path} and {longest} must score the same part, and list the same pairs in "
                    "the same order unless --split is given"
                )
            paired = False
        names = {name: f"{path}: {name}" if uses[name] > 1 else name for name in runs[0].scores}
        columns.append([run.renamed(names) for run in runs])
    for number, runs in enumerate(zip(*columns)):
        scores = {name: sides for run in runs for name, sides in run.scores.items()}
        validation = {name: sides for run in runs for name, sides in run.validation.items()}
        notes = list(dict.fromkeys(note for run in runs for note in run.notes))
        merged[number] = replace(merged[number], scores=scores, validation=validation, notes=notes)
    if not paired:
        note = "There are no tests, since the files do not list the same ids in the same order."
        notes = [*merged[0].notes, f"{note} With --split they would be joined by their ids."]
        merged = [replace(merged[0], ends=None, notes=notes)]
    return merged, paired


def _same_pairs(ours: Run, theirs: Run) -> bool:
    if ours.origin is not None and theirs.origin is not None:
        return ours.origin.split is theirs.origin.split and ours.origin.part == theirs.origin.part
    if ours.ends is None or theirs.ends is None:
        return False
    return all(map(np.array_equal, ours.ends, theirs.ends))

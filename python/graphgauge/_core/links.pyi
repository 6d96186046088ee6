from typing import Any, final

import numpy as np
from graphgauge._base.types import Bools, EventDraw, Floats, Ints, Space
from numpy.typing import NDArray
from typing_extensions import Self, TypeAlias

__all__ = [
    "Neighbors",
    "best_pairs",
    "block_negatives",
    "corrupt_triples",
    "count_below",
    "count_by_graph",
    "count_hits",
    "count_pairs",
    "degree_negatives",
    "degrees",
    "derive_seed",
    "edge_index",
    "edgebank",
    "event_negatives",
    "first_rows",
    "format_rows",
    "known_answers",
    "line_number",
    "locate",
    "new_targets",
    "number_integers",
    "number_names",
    "pack",
    "permutation",
    "place_answers",
    "place_scores",
    "popularity",
    "present_nodes",
    "read_columns",
    "row_ranks",
    "score_answers",
    "shuffled_edges",
    "sort_scores",
    "steps",
    "summarize",
    "survey",
    "time_order",
    "uniform_negatives",
    "unpack",
    "user_parts",
]

_Packed: TypeAlias = tuple[Space, NDArray[np.uint64]]
# Rising positive and negative scores, and how many negatives come before each score.
_Ranking: TypeAlias = tuple[Floats, Floats, Ints | None]
# The delimiter, the comment marks, and the flags `doubtful_comments` and `exact`.
_Dialect: TypeAlias = tuple[int, str, bool, bool]
# Values, or positions and then either no text and whole numbers, or text and its offsets.
_Cells: TypeAlias = Ints | Floats | tuple[Ints, bytes | None, Ints]
_Scores: TypeAlias = NDArray[np.floating[Any]]
# Rows of scores; a form, the dimensions, and flat queries and targets; or a heuristic.
_Model: TypeAlias = _Scores | tuple[str, int, NDArray[Any], NDArray[Any]] | tuple[Neighbors, str]
_Queries: TypeAlias = tuple[Ints, Ints, NDArray[np.uint32], NDArray[np.uint8]]

@final
class Neighbors:
    def __new__(cls, network: _Packed, sided: bool) -> Self: ...
    def score(self, pairs: Ints, heuristic: str) -> Floats: ...
    def katz_length(self) -> int: ...
    def non_edge_scores(
        self, heuristic: str, cuts: Floats, edge_scores: Floats
    ) -> tuple[Floats, Ints]: ...
    def corrupt(
        self,
        positives: Ints,
        each: int,
        kept: int | None,
        ranking: tuple[Neighbors, list[str], NDArray[np.float32] | None] | None,
        seed: int,
    ) -> Ints: ...

def survey(pairs: Ints) -> tuple[int, int, int]: ...
def count_by_graph(pairs: Ints, sources: Ints, targets: Ints, count: int) -> Ints: ...
def pack(space: Space, pairs: Ints) -> NDArray[np.uint64]: ...
def unpack(network: _Packed) -> Ints: ...
def locate(network: _Packed, pairs: Ints) -> Ints: ...
def degrees(network: _Packed) -> Ints: ...
def edge_index(parts: list[Ints]) -> Ints: ...
def shuffled_edges(network: _Packed, spare: int, seed: int) -> Ints: ...
def user_parts(sizes: Ints, times: Ints | Floats | None, seed: int) -> NDArray[np.uint8]: ...
def permutation(count: int, seed: int) -> Ints: ...
def derive_seed(seed: int, purpose: int) -> int: ...
def uniform_negatives(barred: _Packed, count: int, seed: int) -> Ints: ...
def degree_negatives(
    positives: Ints, barred: _Packed, pair_class: tuple[int, int, int], count: int, seed: int
) -> Ints: ...
def block_negatives(barred: _Packed, blocks: Ints, seed: int) -> Ints: ...
def corrupt_triples(
    barred: tuple[_Packed, _Packed], positives: Ints, each: int, kept: int | None, seed: int
) -> Ints: ...
def new_targets(barred: _Packed, pairs: Ints, seed: int) -> Ints: ...
def time_order(times: Ints, are_floats: bool) -> Ints: ...
def present_nodes(space: Space, pairs: Ints) -> Bools: ...
def event_negatives(draw: EventDraw) -> tuple[Ints, int]: ...
def edgebank(space: Space, events: Ints, pairs: Ints, seen: Ints, since: Ints) -> Floats: ...
def popularity(
    space: Space, events: Ints, clock: Floats, pairs: Ints, seen: Ints, now: Floats, side: int
) -> Floats: ...
def sort_scores(positives: _Scores, negatives: _Scores) -> tuple[Floats, Floats] | None: ...
def summarize(
    ranking: _Ranking, weight: float, tie_share: float
) -> tuple[float, float, float, float, float | None]: ...
def place_scores(scores: Floats, positives: int) -> Floats: ...
def count_below(sorted: Floats, scores: Floats, tie_share: float) -> Floats: ...
def steps(ranking: _Ranking) -> tuple[Floats, Ints, Ints]: ...
def row_ranks(
    positives: _Scores, negatives: _Scores, tie_share: float
) -> tuple[Floats, int] | None: ...
def count_hits(positives: _Scores, negatives: _Scores, k: int) -> int | None: ...
def known_answers(
    keys: Ints, targets: int, parts: list[tuple[Ints, int]]
) -> tuple[Ints, NDArray[np.uint32], NDArray[np.uint8]]: ...
def place_answers(
    model: _Model, queries: _Queries, depth: int, only_top: bool
) -> tuple[Ints, NDArray[np.int32], Floats]: ...
def score_answers(model: _Model, queries: _Queries) -> Floats: ...
def best_pairs(
    model: _Model, queries: _Queries, count: int, floor: float, undirected: bool
) -> tuple[Ints, Floats]: ...
def count_pairs(
    model: _Model, queries: _Queries, cuts: Floats, undirected: bool
) -> tuple[Ints, Floats]: ...
def first_rows(
    data: bytes, start: int, dialect: _Dialect, count: int
) -> list[tuple[int, list[str]]]: ...
def line_number(data: bytes, offset: int) -> int: ...
def read_columns(
    data: bytes,
    start: int,
    dialect: _Dialect,
    width: int,
    ragged: bool,
    header: list[str],
    names: list[list[int]],
    numbers: list[int],
    text: bool,
) -> tuple[list[tuple[Ints, Ints | list[str]]], list[Floats]]: ...
def number_integers(ids: Ints) -> tuple[Ints, Ints]: ...
def number_names(names: bytes) -> tuple[Ints, list[str]]: ...
def format_rows(columns: list[_Cells], rows: int) -> list[bytes]: ...

from collections.abc import Sequence
from typing import Any

import numpy as np
from graphgauge._base.types import Bools, GraphArrays, Ints
from numpy.typing import NDArray
from typing_extensions import TypeAlias

__all__ = [
    "MAX_NODES",
    "count_values",
    "crc32",
    "from_batch",
    "from_lists",
    "from_matrices",
    "from_networkx",
    "from_padded",
    "generate",
    "largest_component",
    "measure_pickle",
    "perturbed",
    "read_digress",
    "read_graph6",
    "read_integers",
    "take",
    "validate",
    "without_isolated_nodes",
]

_Built: TypeAlias = tuple[GraphArrays, Ints]
_Columns: TypeAlias = tuple[Ints, Ints, Ints | None, Ints | None]

MAX_NODES: int

def take(graphs: GraphArrays, indices: Ints) -> GraphArrays: ...
def without_isolated_nodes(graphs: GraphArrays) -> GraphArrays: ...
def largest_component(graphs: GraphArrays) -> GraphArrays: ...
def validate(graphs: GraphArrays) -> None: ...
def from_networkx(
    graphs: Sequence[Any],
    node_key: str | None,
    edge_key: str | None,
    codes: dict[Any, int],
    symmetrize: bool,
    first: int,
) -> _Built: ...
def from_matrices(
    matrices: Sequence[NDArray[Any]],
    threshold: float | None,
    node_labels: Ints | None,
    entries_are_labels: bool,
    first: int,
) -> _Built: ...
def from_padded(
    batch: NDArray[Any],
    node_mask: Bools | None,
    threshold: float | None,
    node_labels: Ints | None,
    entries_are_labels: bool,
    first: int,
) -> _Built: ...
def from_lists(
    columns: _Columns,
    node_starts: Ints,
    edge_starts: Ints,
    weights: NDArray[Any] | None,
    threshold: float | None,
    first: int,
) -> _Built: ...
def from_batch(columns: _Columns, batch: Ints, num_graphs: int | None, base: int) -> _Built: ...
def generate(family: str, parameters: dict[str, Any], count: int, seed: int) -> GraphArrays: ...
def perturbed(
    graphs: GraphArrays, kind: str, level: float, nodes: int, prototypes: int, seed: int
) -> GraphArrays: ...
def read_digress(text: NDArray[np.uint8], node_labels: bool, edge_labels: bool) -> _Built: ...
def read_graph6(text: NDArray[np.uint8]) -> _Built: ...
def read_integers(text: NDArray[np.uint8]) -> tuple[Ints, int]: ...
def measure_pickle(contents: NDArray[np.uint8]) -> tuple[int, int]: ...
def count_values(loaded: object, stub: type, most: int) -> int: ...
def crc32(contents: NDArray[np.uint8]) -> int: ...

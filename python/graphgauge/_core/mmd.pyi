from graphgauge._base.types import (
    Floats,
    GroupedArrays,
    Ints,
    KernelSpec,
    Margins,
    PairArrays,
    RowArrays,
    SampleArrays,
    Side,
    Term,
    WholeTerms,
)

__all__ = [
    "approximation_error",
    "block_terms",
    "column_terms",
    "difference",
    "fill_matrix",
    "group_numbers",
    "group_rows",
    "least_distances",
    "linear_time",
    "margins",
    "matched_values",
    "mmd2",
    "mmd2_grid",
    "neighbor_overlap",
    "neighbor_radii",
    "paired_correction",
    "permutations",
    "permuted_sums",
    "rms_distance",
    "rows_of_matrix",
    "subsamples",
    "take_rows",
    "term_across",
    "term_within",
    "typical_distance",
    "variances",
    "whole_terms",
]

def rows_of_matrix(matrix: Floats) -> RowArrays: ...
def take_rows(rows: RowArrays, indices: Ints) -> RowArrays: ...
def group_rows(rows: RowArrays) -> tuple[Ints, Floats]: ...
def group_numbers(rows: RowArrays) -> Ints: ...
def rms_distance(rows: RowArrays) -> float: ...
def typical_distance(sample: SampleArrays, kernel: KernelSpec) -> float: ...
def fill_matrix(x: RowArrays, y: RowArrays, kernel: KernelSpec, out: Floats) -> None: ...
def matched_values(x: RowArrays, y: RowArrays, kernel: KernelSpec) -> Floats: ...
def least_distances(
    parts: list[tuple[RowArrays, RowArrays, KernelSpec, float]], selves: Ints | None
) -> list[Floats]: ...
def neighbor_radii(sample: SampleArrays, k: int) -> Floats: ...
def neighbor_overlap(
    reference: tuple[SampleArrays, Floats], generated: tuple[SampleArrays, Floats], k: int
) -> list[float]: ...
def margins(pairs: PairArrays, kernel: KernelSpec, weights: tuple[Floats, Floats]) -> Margins: ...
def term_within(margins: Margins, diagonal: Floats, weights: Floats) -> Term: ...
def term_across(margins: Margins, weights: tuple[Floats, Floats]) -> Term: ...
def whole_terms(wanted: list[WholeTerms]) -> list[list[Term]]: ...
def column_terms(
    wanted: list[tuple[GroupedArrays, GroupedArrays, KernelSpec]],
) -> list[list[Term]]: ...
def variances(x: Side, y: Side, across: Term) -> tuple[float, float]: ...
def block_terms(
    x: tuple[RowArrays, Ints], y: tuple[RowArrays, Ints], kernel: KernelSpec, block: int, seed: int
) -> list[Term]: ...
def mmd2(x: Side, y: Side, across: Term, estimator: str) -> tuple[float, float]: ...
def approximation_error(x: Side, y: Side, across: Term) -> float: ...
def difference(x: Side, a: tuple[Side, Term], b: tuple[Side, Term]) -> tuple[float, float]: ...
def paired_correction(across: Term, matched: Floats) -> float: ...
def linear_time(xx: Floats, yy: Floats, xy: Floats, yx: Floats) -> tuple[float, float]: ...
def mmd2_grid(
    x: RowArrays, others: list[RowArrays], kernels: list[KernelSpec], estimator: str
) -> Floats: ...
def permutations(
    pooled: PairArrays,
    first_size: int,
    kernels: list[KernelSpec],
    estimator: str,
    resamples_and_seed: tuple[int, int],
) -> Floats: ...
def permuted_sums(
    matrix: Floats, first_size: int, resamples_and_seed: tuple[int, int]
) -> Floats: ...
def subsamples(
    blocks: tuple[PairArrays, PairArrays, PairArrays],
    totals_and_sizes: list[tuple[int, int]],
    kernel: KernelSpec,
    estimator: str,
    resamples_and_seed: tuple[int, int],
    members: tuple[Ints, Ints] | None,
) -> Floats: ...

from graphgauge._types import GraphArrays, RowArrays

__all__ = ["degree", "motifs", "spectra"]

def degree(graphs: GraphArrays) -> RowArrays: ...
def motifs(
    graphs: GraphArrays, clustering_bins: list[int], with_orbits: bool
) -> list[RowArrays]: ...
def spectra(
    graphs: GraphArrays, bins_and_lows: list[tuple[int, float]], with_wavelet: bool
) -> list[RowArrays]: ...

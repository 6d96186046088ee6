"""Tanimoto neighbours, ChemNet and NSPDK on MOSES's molecules.

GRAPHGAUGE_DATA names a folder with molecules/jtvae_moses.txt and molecules/moses_test.csv.gz.
What RDKit makes of them is kept in the folder for temporary files.
"""

from __future__ import annotations

import gzip
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable

import graphgauge as gg
import networkx as nx
import numpy as np
from graphgauge.descriptors.features import nspdk_mmd
from graphgauge.molecules import chemnet, tanimoto
from harness import case, duration, extra_memory, main, row, timed, verdict
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

GENERATED = 25_000


def smiles() -> list[str]:
    """25,000 generated molecules, and then the 176,074 of the reference."""
    folder = Path(os.environ["GRAPHGAUGE_DATA"], "molecules")
    generated = (folder / "jtvae_moses.txt").read_text().split()[1:]
    reference = gzip.decompress((folder / "moses_test.csv.gz").read_bytes()).decode().split()[1:]
    return generated[:GENERATED] + [line.partition(",")[0] for line in reference]


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = Path(tempfile.gettempdir(), "graphgauge-benches", name)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        partial = path.with_name(f"partial-{name}")
        write(partial)
        partial.replace(path)
    return path


def fingerprints() -> list[np.ndarray]:
    def write(path: Path) -> None:
        morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
        bits = [morgan.GetFingerprintAsNumPy(Chem.MolFromSmiles(each)) for each in smiles()]
        np.save(path, np.packbits(bits, axis=1))

    return np.split(np.load(cached("morgan.npy", write)), [GENERATED])


def graph_of(string: str) -> nx.Graph:
    molecule, graph = Chem.MolFromSmiles(string), nx.Graph()
    for atom in molecule.GetAtoms():
        graph.add_node(atom.GetIdx(), label=atom.GetAtomicNum())
    for bond in molecule.GetBonds():
        order = int(bond.GetBondTypeAsDouble())
        graph.add_edge(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), label=order)
    return graph


def graphs() -> gg.GraphSet:
    def write(path: Path) -> None:
        gg.GraphSet(map(graph_of, smiles()), node_labels="label", edge_labels="label").save(path)

    return gg.read_graphs(cached("moses.graphs", write))


def race_once(
    work: str,
    ours: tuple[float, Any],
    peer_name: str,
    peer: Callable[[], Any],
    target: float,
    tolerance: float,
) -> None:
    """As ``race``, for a peer that is too slow to repeat."""
    seconds, result = timed(peer, budget=0, least=1)
    np.testing.assert_allclose(ours[1], result, rtol=0, atol=tolerance)
    ratio = seconds / ours[0]
    goal = f"{target:g}× {verdict(ratio >= target)}"
    row(work, duration(ours[0]), peer_name, duration(seconds), f"{ratio:,.1f}×", goal)


NEAREST = "nearest Tanimoto, 25,000 against 176,074"


@case
def tanimoto_moses() -> None:
    """MOSES does not import any more, so this takes its steps: torch, in blocks of 5,000."""
    import torch

    def by_products(queries: np.ndarray, references: np.ndarray) -> np.ndarray:
        best = np.zeros(len(queries))
        for stock in torch.from_numpy(references).split(5000):
            stock = stock.float()
            for first in range(0, len(queries), 5000):
                block = torch.from_numpy(queries[first : first + 5000]).float().T
                shared = stock @ block
                found = (shared / (stock.sum(1)[:, None] + block.sum(0) - shared)).numpy()
                found[np.isnan(found)] = 1
                best[first : first + 5000] = np.maximum(best[first : first + 5000], found.max(0))
        return best

    sides = fingerprints()
    bits = [np.unpackbits(side, axis=1) for side in sides]
    ours = timed(lambda: tanimoto.nearest(*sides))
    race_once(NEAREST, ours, "MOSES's matrix product", lambda: by_products(*bits), 100, 1e-6)


@case
def tanimoto_fpsim2() -> None:
    from FPSim2 import FPSim2Engine
    from FPSim2.io import create_db_file

    def write(path: Path) -> None:
        numbered = [[string, index] for index, string in enumerate(smiles()[GENERATED:])]
        create_db_file(numbered, str(path), "smiles", "Morgan", {"radius": 2, "fpSize": 1024})

    sides, engine = fingerprints(), FPSim2Engine(str(cached("moses.h5", write)))
    digits = np.unpackbits(sides[0], axis=1) + ord("0")
    queries = [DataStructs.CreateFromBitString(each.tobytes().decode()) for each in digits]

    def search() -> list[float]:
        with ThreadPoolExecutor(gg.get_num_threads()) as threads:
            return list(threads.map(lambda query: engine.top_k(query, 1, 0.0)["coeff"][0], queries))

    race_once(NEAREST, timed(lambda: tanimoto.nearest(*sides)), "FPSim2", search, 30, 1e-6)


@case
def chemnet_activations() -> None:
    """Both sides take a fixed time for each molecule, so the generated set stands for all."""
    import torch
    from fcd_torch import FCD
    from fcd_torch.utils import SmilesDataset

    strings = list(dict.fromkeys(smiles()))[:GENERATED]
    network, theirs = chemnet.load(), FCD(canonize=False)
    ours = timed(lambda: network.activations(strings), budget=0, least=1)
    seconds, expected = timed(lambda: theirs.get_predictions(strings), budget=0, least=1)
    # A rare molecule magnifies rounding. There both are judged by torch in double precision.
    apart = np.flatnonzero(abs(ours[1] - expected).max(axis=1) > 1e-4)
    for index in apart:
        one_hot = SmilesDataset([strings[index]], canonize=False)[0]
        exact = theirs.model.double()(torch.tensor(one_hot.T[None]).double()).detach().numpy()
        errors = [abs(found[index] - exact).max() for found in (ours[1], expected)]
        assert errors[0] <= max(1e-4, 4 * errors[1]), (strings[index], errors)
    ratio = seconds / ours[0]
    times = duration(ours[0]), "fcd_torch", duration(seconds)
    row("ChemNet, 25,000 distinct molecules", *times, f"{ratio:.1f}×", f"1× {verdict(ratio >= 1)}")


def beside_describing(x: gg.GraphSet, y: gg.GraphSet) -> None:
    """The whole figure from graphs, and then the sums and the standard error from kept rows."""

    def measured(call: Callable[[], Any]) -> tuple[float, int, Any]:
        memory, (seconds, result) = extra_memory(lambda: timed(call, budget=0, least=1))
        return seconds, memory, result

    whole = measured(lambda: nspdk_mmd(x, y))
    describing, _, rows = measured(lambda: [gg.descriptors.NSPDK().rows(side) for side in (x, y)])
    sums = measured(lambda: gg.mmd2(*rows, gg.kernels.Linear(), "biased"))
    np.testing.assert_allclose(whole[2], sums[2], rtol=1e-8)
    for source, (seconds, memory, _) in {"graphs": whole, "kept rows": sums}.items():
        met = verdict(seconds <= 2 * describing and memory < 2e9)
        row(
            f"NSPDK MMD from {source}, {len(x):,} against {len(y):,}",
            f"{duration(seconds)}, {memory / 1e9:.2f} GB",
            "describing",
            duration(describing),
            f"{seconds / describing:.2f}× its time",
            f"2× and 2 GB at most {met}",
        )


@case
def nspdk() -> None:
    both = graphs()
    beside_describing(both[:GENERATED], both[GENERATED:])


@case
def nspdk_equal_sides() -> None:
    both = graphs()
    beside_describing(both[:100_000], both[100_000:200_000])


if __name__ == "__main__":
    main()

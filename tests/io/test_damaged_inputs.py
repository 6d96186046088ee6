"""Whatever is read from a damaged file or folder is refused, or can be used."""

import pickle
import random
import time
from pathlib import Path

import graphgauge as gg
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from chemnet_cases import random_layers
from damage import ROUNDS, damage
from graphgauge import links, molecules
from graphgauge.links.ranking.files import read_embeddings
from graphgauge.molecules import chemnet
from io_cases import EDGES, NETWORK_FILES
from rdkit import Chem

SMILES = ["OCC", "c1ccccc1Cc1ccncc1", "C[C@H](N)C(=O)O", "CC(=O)[O-].[Na+]", "C1CC1C#N"]
FIGURES = ["snn", "frag", "weight", "novel"]
TABLE = pd.DataFrame(EDGES, columns=["source", "target"])
EVENTS = TABLE.assign(time=pd.date_range("2020-01-01", periods=len(TABLE), freq="25h"))
TRIPLES = pd.DataFrame(
    [(f"n{a}", f"r{(a + b) % 2}", f"n{b}") for a, b in EDGES], columns=["head", "relation", "tail"]
)
SPLIT = links.split(links.Network(TABLE), 0.2, 0.2)
ARRAYS = {"train": SPLIT.train, "valid": SPLIT.val, "test": SPLIT.test}
SCORES = pd.DataFrame(
    [
        (a, b, part, int(name == ""), seed, (a * b + seed) / 7)
        for seed in (1, 2)
        for part in ("val", "test")
        for name in ("", "_neg")
        for a, b in getattr(SPLIT, part + name)
    ],
    columns=["source", "target", "part", "label", "seed", "gcn"],
)


def table(frame, name, **options):
    if name.endswith(".parquet"):
        return lambda: frame.to_parquet(name)
    return lambda: frame.to_csv(name, index=False, **options)


def network_file(name):
    return lambda: Path(name).write_bytes(NETWORK_FILES[name])


def write_parts(frame, **options):
    for name, rows in zip(ARRAYS, (frame[:16], frame[16:20], frame[20:])):
        rows.to_csv(f"{name}.txt", index=False, header=False, sep="\t", **options)


def write_lists():
    Path("train.txt").write_text("0 1 2 3\n1 0 2\n2 4 5 1 0\n3 5 2 1\n")
    Path("test.txt").write_text("0 4 5\n1 3\n2 2 3\n3 0\n")


def write_arrays():
    for name, edges in {**ARRAYS, "test_neg": SPLIT.test_neg}.items():
        np.save(name, edges)


def write_ogb(columns):
    for name, edges in ARRAYS.items():
        Path(f"{name}.pt").write_bytes(pickle.dumps(columns(edges)))


def citations(edges):
    others = (edges[:, 1:] + [5, 6]) % 12
    return {"source_node": edges[:, 0], "target_node": edges[:, 1], "target_node_neg": others}


def typed(edges):
    head, tail = edges.T
    return {"head": head, "relation": head % 2, "tail": tail, "tail_neg": (edges + 5) % 12}


def write_embeddings():
    vectors = np.random.default_rng(0).normal(size=(2, 12, 3))
    ids = {"source_ids": np.arange(12), "target_ids": np.arange(12).astype(str)}
    np.savez("a", sources=vectors[0], targets=vectors[1], score="dot", **ids)


def write_sdf():
    blocks = (Chem.MolToMolBlock(Chem.MolFromSmiles(text)) for text in SMILES)
    Path("a.sdf").write_text("".join(f"{block}$$$$\n" for block in blocks))


def network(path, **options):
    return links.split(links.read_network(path, **options), negatives=None).network.notes


def events(path):
    return str(links.split(links.Events(path), 0.2, 0.2))


def split(_):
    return str(links.audit(".")), str(links.load_split("."))


def scores(path, **options):
    return links.compare(links.read_scores(path, **options)).to_dict()


def embeddings(path):
    return links.rank(SPLIT, read_embeddings(path, SPLIT.network, None))


def smiles(path):
    return molecules.Molecules(path).to_graphs()


def write_molecules():
    molecules.prepare(SMILES, "moses", FIGURES).save("a.molecules")


def stored_molecules(path):
    found = molecules.Molecules(path)
    return str(molecules.evaluate(found, SMILES[:3], found, "moses", FIGURES))


#: What writes the files into the current folder, and what uses one of them or the folder.
CASES = {
    "table": (table(TABLE, "a.csv"), network),
    "weights": (
        table(TABLE.assign(weight=TABLE.target / 8), "a.csv", sep=";", decimal=","),
        lambda path: network(path, threshold=0.3),
    ),
    "Parquet": (table(EVENTS, "a.parquet"), lambda path: network(path, time=True)),
    "frame": (table(TRIPLES, "a.parquet"), lambda path: links.Network(frame(path))),
    **{
        name: (network_file(name), network)
        for name in ("a.gml", "a.gexf", "a.net", "a.mtx", "links.json", "lists.json", "a.adjlist")
    },
    **{name: (network_file(name), network) for name in ("sparse.npz", "index.npz", "pairs.npy")},
    "dates": (table(EVENTS, "a.csv"), events),
    "seconds": (table(TABLE.assign(time=1.6e9 + TABLE.index / 4), "a.csv"), events),
    "events in Parquet": (table(EVENTS, "a.parquet"), events),
    "triples": (table(TRIPLES, "a.tsv", sep="\t"), network),
    "saved split": (lambda: SPLIT.save("."), split),
    "saved events": (lambda: links.split(links.Events(EVENTS), 0.2, 0.2).save("."), split),
    "saved triples": (lambda: links.split(links.Network(TRIPLES)).save("."), split),
    "folder of edges": (lambda: write_parts(TABLE), split),
    "folder of triples": (lambda: write_parts(TRIPLES), split),
    "folder of lists": (write_lists, lambda _: str(links.load_split(".", bipartite=True))),
    "folder of arrays": (write_arrays, split),
    "OGB's edges": (lambda: write_ogb(lambda e: {"edge": e, "edge_neg": SPLIT.val_neg}), split),
    "OGB's citations": (lambda: write_ogb(citations), split),
    "OGB's triples": (lambda: write_ogb(typed), split),
    "OGB's scores": (lambda: np.savez("a", y_pred_pos=[3.0, 2], y_pred_neg=np.eye(2)), scores),
    "scores": (table(SCORES, "a.csv"), scores),
    "scores of a split": (table(SCORES, "a.csv"), lambda path: scores(path, split=SPLIT)),
    "scores in Parquet": (table(SCORES, "a.parquet"), lambda path: scores(path, split=SPLIT)),
    "embeddings": (write_embeddings, embeddings),
    "SMILES": (lambda: Path("a.smi").write_text(" name\n".join(SMILES)), smiles),
    "table of SMILES": (table(pd.DataFrame({"id": range(5), "smiles": SMILES}), "a.csv"), smiles),
    "SMILES in Parquet": (table(pd.DataFrame({"smiles": SMILES}), "a.parquet"), smiles),
    "SDF": (write_sdf, smiles),
    "stored molecules": (write_molecules, stored_molecules),
    "ChemNet": (
        lambda: Path("a.pt").write_bytes(pickle.dumps(random_layers(2, (2, 2)))),
        lambda path: chemnet.load(path).activations(SMILES[:1], "fcd"),
    ),
    "stored rows": (
        lambda: gg.describe(gg.datasets.tree(4, nodes=6)).save("a.rows"),
        lambda path: str(gg.evaluate(path, gg.datasets.tree(4, nodes=7))),
    ),
}


def frame(path):
    try:
        return pq.read_table(path)
    except (OSError, ValueError) as cause:
        raise gg.InputError("pyarrow refuses it") from cause


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES)
def test_random_damage(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write, use = CASES[case]
    write()
    intact = {path: path.read_bytes() for path in sorted(Path().iterdir())}
    use(str(min(intact)))
    generator, refused = random.Random(case), 0
    for _ in range(ROUNDS // 3):
        path = generator.choice(list(intact))
        damage(path, generator)
        start = time.process_time()
        try:
            use(str(path))
        except gg.InputError as error:
            refused += 1
            assert "more memory" not in str(error)
        assert time.process_time() - start < 5
        path.write_bytes(intact[path])
    assert refused

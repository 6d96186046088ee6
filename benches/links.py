"""Link prediction beside PyG, ensmallen, scikit-learn, OGB, NetworKit and MLstatkit."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
from graphgauge import links
from harness import case, duration, extra_memory, main, race, row, timed, verdict
from networks import cora_sized, power_law, symmetric_index

NODES, EDGES = 1_000_000, 10_000_000


def our_split(edges, nodes=NODES, **options):
    return links.split(links.Network(edges, nodes), test=0.1, val=0.05, **options)


def write_edges(folder: str, edges: np.ndarray) -> Path:
    links.split(edges, 0, 0, negatives=None).save(Path(folder, "all"))
    return Path(folder, "all", "train.csv")


def read_with_ensmallen(path: Path, numeric: bool):
    from ensmallen import Graph

    return Graph.from_csv(
        directed=False,
        edge_path=str(path),
        edge_list_separator=",",
        edge_list_header=True,
        sources_column_number=0,
        destinations_column_number=1,
        edge_list_numeric_node_ids=numeric,
        number_of_nodes=NODES if numeric else None,
        verbose=False,
    )


def ensmallen_graph(edges: np.ndarray):
    with tempfile.TemporaryDirectory() as folder:
        return read_with_ensmallen(write_edges(folder, edges), numeric=True)


@case
def split_beside_pyg():
    import torch
    from torch_geometric.data import Data
    from torch_geometric.transforms import RandomLinkSplit

    edges = power_law(NODES, EDGES)
    data = Data(edge_index=torch.from_numpy(symmetric_index(edges)), num_nodes=NODES)
    transform = RandomLinkSplit(num_val=0.05, num_test=0.1, is_undirected=True)

    def same_sizes(ours, theirs):
        parts = (ours.train, ours.train_neg), (ours.val, ours.val_neg), (ours.test, ours.test_neg)
        return [len(a) + len(b) for a, b in parts] == [len(part.edge_label) for part in theirs]

    work = "split and 1:1 negatives, 10 M edges"
    race(
        work, lambda: our_split(edges), "PyG", lambda: transform(data), target=20, agree=same_sizes
    )


@case
def split_beside_ensmallen():
    """ensmallen starts from its built graph, and we from the array."""
    edges = power_law(NODES, EDGES)
    graph = ensmallen_graph(edges)

    def their_split():
        rest, test = graph.random_holdout(train_size=0.9, random_state=1, verbose=False)
        train, val = rest.random_holdout(train_size=0.85 / 0.9, random_state=1, verbose=False)
        # It counts both directions of an edge, and samples by degree unless told otherwise.
        negatives = graph.sample_negative_graph(
            2 * EDGES, random_state=1, use_scale_free_distribution=False
        )
        return train, val, test, negatives

    def same_sizes(ours, theirs):
        sizes = [len(ours.train), len(ours.val), len(ours.test), EDGES]
        return np.allclose(sizes, [part.get_number_of_edges() for part in theirs], rtol=0.01)

    work = "split and 1:1 negatives, 10 M edges"
    race(work, lambda: our_split(edges), "ensmallen", their_split, target=10, agree=same_sizes)
    network = links.Network(edges, NODES)
    race(
        "connected split, 10 M edges",
        lambda: links.split(network, 0.15, 0, keep_connected=True, negatives=None),
        "ensmallen",
        lambda: graph.connected_holdout(train_size=0.85, random_state=1, verbose=False),
        target=8,
        agree=lambda ours, theirs: abs(len(ours.test) - theirs[1].get_number_of_edges()) < 100,
    )


def split_alone(nodes: int, count: int) -> None:
    edges = power_law(nodes, count)
    memory = extra_memory(lambda: our_split(edges, nodes))[0] / count
    seconds = timed(lambda: our_split(edges, nodes))[0]
    work = f"split and 1:1 negatives, {count // 10**6} M edges"
    row(
        work, duration(seconds), "", "", f"{memory:.0f} bytes an edge", f"64 {verdict(memory < 64)}"
    )


@case
def split_memory():
    split_alone(NODES, EDGES)


@case
def split_100_million():
    split_alone(10 * NODES, 10 * EDGES)


@case
def uniform_negatives():
    import torch
    from torch_geometric.utils import negative_sampling

    def compare(work, edges, nodes, count):
        index = torch.from_numpy(symmetric_index(edges))
        race(
            work,
            lambda: links.sample_negatives(links.Network(edges, nodes), count),
            "PyG",
            lambda: negative_sampling(index, nodes, count),
            target=20,
            agree=lambda ours, theirs: len(ours) == theirs.size(1) == count,
        )

    compare("10,000 uniform negatives, Cora-sized", cora_sized(), 2708, 10_000)
    compare("10 M uniform negatives, 10 M edges", power_law(NODES, EDGES), NODES, EDGES)


@case
def auc_and_average_precision():
    from sklearn.metrics import average_precision_score, roc_auc_score

    random = np.random.default_rng(0)
    positives, negatives = random.normal(1, 1, EDGES), random.normal(0, 1, EDGES)
    scores, labels = np.concatenate([positives, negatives]), np.repeat([1, 0], EDGES)

    def ours():
        metrics = links.evaluate(positives, negatives)
        return metrics.roc_auc, metrics.average_precision

    race(
        "AUC and average precision, 20 M scores",
        ours,
        "scikit-learn",
        lambda: (roc_auc_score(labels, scores), average_precision_score(labels, scores)),
        target=40,
        agree=lambda a, b: np.allclose(a, b, rtol=0, atol=1e-10),
    )


@case
def paired_delong():
    import pauc
    from MLstatkit import Delong_test

    random, half = np.random.default_rng(0), 500_000
    labels = np.repeat([1, 0], half)
    common = labels + random.standard_normal(2 * half)
    first, second = (common + 0.5 * random.standard_normal(2 * half) for _ in range(2))
    models = {"A": (first[:half], first[half:]), "B": (second[:half], second[half:])}
    peers = {
        "MLstatkit": lambda: Delong_test(labels, first, second)[1],
        "pAUC": lambda: pauc.compare(pauc.ROC(labels, first), pauc.ROC(labels, second)).p_value,
    }
    for name, peer in peers.items():
        race(
            "paired DeLong test, 1 M scores of each of two models",
            lambda: links.compare(models).pairs[0].pvalue,
            name,
            peer,
            target=20,
            agree=lambda ours, theirs: np.isclose(ours, theirs, rtol=1e-6, atol=0),
        )


@case
def mrr():
    import torch
    from ogb.linkproppred import Evaluator

    random = np.random.default_rng(0)
    positives = random.standard_normal(86_596, np.float32) + 2
    negatives = random.standard_normal((86_596, 1000), np.float32)
    scores = {"y_pred_pos": torch.from_numpy(positives), "y_pred_neg": torch.from_numpy(negatives)}
    evaluator = Evaluator("ogbl-citation2")
    race(
        "MRR, 86,596 × 1,000",
        lambda: links.evaluate(positives, negatives).mrr,
        "OGB",
        lambda: float(evaluator.eval(scores)["mrr_list"].mean()),
        target=10,
        agree=lambda a, b: abs(a - b) < 1e-6,
    )


@case
def adamic_adar():
    """Half of the pairs are held-out edges and half are negatives. Both graphs are built first."""
    import networkit

    split = links.split(links.Network(power_law(NODES, EDGES), NODES), 500_000, 0, train_ratio=0)
    pairs, pruned = np.concatenate([split.test, split.test_neg]), split.pruned
    graph = networkit.Graph(NODES)
    graph.addEdges(tuple(links.to_edge_index(pruned.edges)))
    listed = list(map(tuple, pairs.tolist()))
    order = np.lexsort(pairs.T[::-1])
    race(
        "Adamic-Adar, 1 M pairs",
        lambda: links.score(pruned, pairs, "adamic_adar"),
        "NetworKit",
        lambda: networkit.linkprediction.AdamicAdarIndex(graph).runOn(listed),
        target=10,
        agree=lambda ours, theirs: np.allclose(ours[order], [score for _, score in sorted(theirs)]),
    )


@case
def read_file():
    with tempfile.TemporaryDirectory() as folder:
        path = write_edges(folder, power_law(NODES, EDGES))
        named = path.with_name("named.csv")
        named.write_bytes(
            path.read_bytes()
            .replace(b"\n", b"\nn")
            .replace(b",", b",n")[:-1]
            .replace(b"ntarget", b"target", 1)
        )
        for ids, file in (("numbers", path), ("text", named)):
            race(
                f"file to network, 10 M edges, {ids} as ids",
                lambda file=file: links.read_network(file),
                "ensmallen",
                lambda file=file: read_with_ensmallen(file, numeric=file == path),
                target=2,
                agree=lambda ours, theirs: ours.num_edges == theirs.get_number_of_edges(),
            )


if __name__ == "__main__":
    main()

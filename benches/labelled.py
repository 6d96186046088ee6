"""Labelled descriptors, 5-node orbits and the classifier score beside other tools."""

from __future__ import annotations

import graphgauge as gg
import networkx as nx
import numpy as np
from harness import case, main, race


def molecules(count: int, seed: int, atoms: int = 9) -> list[nx.Graph]:
    """Labelled trees with one ring, with about the sizes and label shares of QM9."""
    random = np.random.default_rng(seed)
    graphs = []
    for _ in range(count):
        graph = nx.Graph()
        elements = random.choice([6, 8, 7, 9], atoms, p=[0.72, 0.16, 0.11, 0.01]).tolist()
        graph.add_nodes_from((node, {"label": atom}) for node, atom in enumerate(elements))
        edges = [(node, max(0, node - int(random.integers(1, 4)))) for node in range(1, atoms)]
        edges.append(tuple(random.choice(atoms, 2, replace=False).tolist()))
        bonds = random.choice([1, 2, 3], atoms, p=[0.86, 0.11, 0.03]).tolist()
        graph.add_edges_from((*edge, {"label": bond}) for edge, bond in zip(edges, bonds))
        graphs.append(graph)
    return graphs


def close(ours: object, theirs: object) -> bool:
    return bool(np.allclose(ours, theirs, rtol=1e-6, atol=1e-9))


@case
def orbits_on_five_nodes() -> None:
    import orbit_count

    def theirs(graphs: list[nx.Graph]) -> list[np.ndarray]:
        counts = orbit_count.batched_node_orbit_counts(graphs, graphlet_size=5)
        return [count.mean(axis=0) for count in counts]

    for name, graphs in {
        "16 planar graphs": gg.datasets.planar(16).to_networkx(),
        "1,024 planar graphs": gg.datasets.planar(1024).to_networkx(),
        "64 block models": gg.datasets.sbm(64).to_networkx(),
        "2,000 molecules": molecules(2000, 0),
        "8 dense graphs": [nx.gnp_random_graph(50, 0.6, seed=seed) for seed in range(8)],
        "5,000 nodes with hubs": [nx.barabasi_albert_graph(5000, 3, seed=0)],
    }.items():
        race(
            f"5-node orbits, {name}",
            lambda graphs=graphs: gg.descriptors.Orbit(size=5)(graphs),
            "orbit-count",
            lambda graphs=graphs: theirs(graphs),
            target=4,
            agree=close,
        )


def linear_mmd(descriptor: object, sides: list[list[nx.Graph]], **labels: str) -> float:
    x, y = (descriptor(gg.GraphSet(side, **labels)) for side in sides)
    return gg.mmd2(x, y, gg.kernels.Linear(), estimator="biased")


def from_gram(gram: np.ndarray) -> float:
    half = len(gram) // 2
    return gram[:half, :half].mean() + gram[half:, half:].mean() - 2 * gram[:half, half:].mean()


@case
def weisfeiler_lehman() -> None:
    import grakel
    from polygraph.metrics.base import DescriptorMMD2
    from polygraph.utils.descriptors import WeisfeilerLehmanDescriptor
    from polygraph.utils.kernels import LinearKernel

    def polygraph(x: list[nx.Graph], y: list[nx.Graph]) -> float:
        descriptor = WeisfeilerLehmanDescriptor(use_node_labels=True, node_label_key="label")
        return DescriptorMMD2(x, LinearKernel(descriptor), variant="biased").compute(y)

    def with_grakel(x: list[nx.Graph], y: list[nx.Graph]) -> float:
        graphs = grakel.graph_from_networkx(x + y, node_labels_tag="label")
        return from_gram(grakel.WeisfeilerLehman(n_iter=3).fit_transform(graphs))

    # GraKeL holds a full kernel matrix for each iteration, of 3.2 GB at 10,000 a side.
    runs = [(100, "PolyGraph"), (100, "GraKeL"), (1000, "PolyGraph"), (1000, "GraKeL")]
    for count, name in [*runs, (10_000, "PolyGraph")]:
        sides = [molecules(count, seed) for seed in range(2)]
        peer = polygraph if name == "PolyGraph" else with_grakel
        race(
            f"Weisfeiler-Lehman MMD, {count:,} molecules a side",
            lambda s=sides: linear_mmd(gg.descriptors.WeisfeilerLehman(), s, node_labels="label"),
            name,
            lambda s=sides, peer=peer: peer(*s),
            target=30 if count == 10_000 else None,
            # PolyGraph's 31-bit hashes collide now and then.
            agree=lambda ours, theirs: np.isclose(ours, theirs, rtol=1e-4),
        )


@case
def nspdk() -> None:
    from eden.graph import vectorize

    def eden(graphs: list[nx.Graph]) -> float:
        rows = vectorize(graphs, complexity=4, discrete=True)
        return from_gram((rows @ rows.T).toarray())

    for count, atoms in ((1000, 9), (200, 24)):
        sides = [molecules(count, seed, atoms) for seed in range(2)]
        race(
            f"NSPDK MMD, {count:,} molecules of {atoms} atoms a side",
            lambda s=sides: linear_mmd(
                gg.descriptors.NSPDK(), s, node_labels="label", edge_labels="label"
            ),
            "EDeN",
            lambda s=sides: eden(s[0] + s[1]),
            # EDeN's 16-bit hashes collide often.
            agree=lambda ours, theirs: np.isclose(ours, theirs, rtol=0.03),
        )


@case
def random_gin() -> None:
    from polygraph.utils.descriptors import RandomGIN
    from scipy.spatial.distance import pdist

    def alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
        """The random weights differ, so only the distances between rows can agree."""
        return np.corrcoef(pdist(ours[:200]), pdist(theirs[:200]))[0, 1] > 0.95

    network = RandomGIN(seed=0)
    for name, graphs in {
        "16 planar graphs": gg.datasets.planar(16).to_networkx(),
        "1,024 planar graphs": gg.datasets.planar(1024).to_networkx(),
        "256 block models": gg.datasets.sbm(256).to_networkx(),
    }.items():
        race(
            f"random GIN, {name}, networkx in",
            lambda graphs=graphs: gg.descriptors.RandomGIN()(graphs),
            "PolyGraph",
            lambda graphs=graphs: network(graphs),
            target=20,
            agree=alike,
        )


@case
def classifier_score() -> None:
    from polygraph.metrics.base import PolyGraphDiscrepancy
    from polygraph.utils import descriptors
    from sklearn.linear_model import LogisticRegression

    reference = gg.datasets.planar(512).to_networkx()
    generated = gg.perturb(gg.datasets.planar(512, seed=1), "rewire_edges", 0.01).to_networkx()
    theirs = {"degree": descriptors.SparseDegreeHistogram(), "orbit": descriptors.OrbitCounts()}

    def ours(classifier: object) -> float:
        kinds = gg.descriptors.Degree(), gg.descriptors.Orbit()
        sides = map(gg.GraphSet, (reference, generated))
        rows = [{kind.name: kind(side) for kind in kinds} for side in sides]
        return gg.classifier_score(*rows, classifier=classifier).score

    def polygraph() -> float:
        metric = PolyGraphDiscrepancy(reference, theirs, classifier=LogisticRegression())
        return metric.compute(generated)["pgd"]

    for name, classifier in (("default", None), ("logistic", LogisticRegression())):
        race(
            f"classifier score ({name}), 512 planar graphs a side",
            lambda classifier=classifier: ours(classifier),
            "PolyGraph, logistic",
            polygraph,
            target=2,
            agree=lambda ours, theirs: abs(ours - theirs) < 0.06,
        )


if __name__ == "__main__":
    main()

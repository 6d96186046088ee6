"""Inputs that are awkward for the usual methods: dense, full of hubs, or in many small parts.

The limits are for two cores with ``GRAPHGAUGE_SIMD=avx2``. The whole file takes about two minutes.
"""

from __future__ import annotations

import logging
import tempfile
from functools import partial
from pathlib import Path

import graphgauge as gg
import networkx as nx
import numpy as np
from generators import race_spectral, race_table
from graphgauge import links
from harness import CASES, case, duration, main, race, row, timed, verdict
from networks import power_law
from ranking import ENTITIES, RELATIONS, TESTED, once, report, triples

# Importing the other files has registered their cases.
CASES.clear()


def alone(work: str, call, most: float) -> None:
    """Print the time of a call that has no peer, against a limit in seconds."""
    seconds, _ = timed(call, budget=1.0, least=1)
    row(work, duration(seconds), "", "", "", f"{most:g} s at most {verdict(seconds <= most)}")


@case
def large_spectra() -> None:
    for nodes in (300, 3000):
        expander = gg.GraphSet([nx.random_regular_graph(6, nodes, seed=0)])
        race_spectral(f"spectral, 6-regular expander, {nodes:,} nodes", expander, 2)
    dense = gg.datasets.erdos_renyi(1, nodes=1000, p=0.5)
    race_spectral("spectral, density 0.5, 1,000 nodes", dense, 2)


@case
def small_sbm_table() -> None:
    race_table(gg.datasets.sbm, 40, 30)


@case
def select_on_grids() -> None:
    grids = gg.datasets.grid(100)
    alone("the default `select` on 100 grids", lambda: gg.select(grids), 4)


@case
def page_of_many_models() -> None:
    models = {
        f"model {seed}": gg.perturb(gg.datasets.planar(40, seed=seed), "rewire_edges", seed / 40)
        for seed in range(1, 21)
    }
    comparison = gg.compare(gg.datasets.planar(40), models)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        alone("the page for 20 models of 40 planar graphs", lambda: comparison.save_html(page), 3)


@case
def dense_graphs() -> None:
    import orbit_count

    # On the larger graphs below, orbit-count would take far too long.
    graphs = gg.datasets.erdos_renyi(1, nodes=300, p=0.5).to_networkx()
    race(
        "orbits, 300 nodes, density 0.5, networkx in",
        lambda: gg.descriptors.Orbit()(graphs),
        "orbit-count",
        lambda: orbit_count.batched_node_orbit_counts(graphs, graphlet_size=4),
        target=15,
        agree=lambda a, b: np.allclose(a, [counts.mean(axis=0) for counts in b]),
    )
    for density in (0.05, 0.5, 0.9):
        graph = gg.datasets.erdos_renyi(1, nodes=2000, p=density)
        for name, each in (("orbits", gg.descriptors.Orbit()), ("NSPDK", gg.descriptors.NSPDK())):
            work = f"{name}, 2,000 nodes, density {density}"
            alone(work, lambda each=each, graph=graph: each.rows(graph), 1)


def star(leaves: int) -> links.Network:
    return links.Network(np.stack([np.zeros(leaves, int), np.arange(1, leaves + 1)], axis=1))


def mixed_hubs(nodes: int) -> links.Network:
    """Each node is linked to about 10 of 60 hubs, chosen at random."""
    spokes = np.arange(60, 60 + nodes).repeat(10)
    hubs = np.random.default_rng(0).integers(60, size=len(spokes))
    return links.Network(np.stack([spokes, hubs], axis=1))


@case
def hard_negatives() -> None:
    """A quadratic method would take 100 times as long as on a tenth of the nodes."""

    def seconds(network: links.Network) -> float:
        return timed(lambda: links.split(network, negatives="hard", ratio=10), budget=0.5)[0]

    for work, make, size in (
        ("a star of 1 M edges", star, 1_000_000),
        ("20,000 nodes with 10 of 60 hubs each", mixed_hubs, 20_000),
        ("200,000 nodes with 10 of 60 hubs each", mixed_hubs, 200_000),
    ):
        small, large = seconds(make(size // 10)), seconds(make(size))
        growth = f"{large / small:.0f}× a tenth", f"25× {verdict(large < 25 * small)}"
        row(f"`hard` split, {work}", duration(large), "", "", *growth)


@case
def whole_katz_series() -> None:
    """Each call gets a network of its own, which has not yet solved for its hubs."""
    for edges in (100_000, 1_000_000):
        split = links.split(links.Network(power_law(edges // 10, edges), edges // 10))
        pairs = np.concatenate([split.test, split.test_neg])

        def seconds(name: str, split=split, pairs=pairs) -> float:
            return once(lambda: links.score(split.network.with_edges(split.train), pairs, name))[0]

        whole, cut = seconds("katz"), seconds("katz:length=5")
        work, ratio = f"`katz`, {len(pairs):,} pairs on {edges:,} edges", whole / cut
        goal = f"3× at most {verdict(ratio <= 3)}"
        row(work, duration(whole), "`length=5`", duration(cut), f"{ratio:.1f}× its time", goal)


@case
def rows_of_heuristics() -> None:
    random, shape = np.random.default_rng(0), (15_000, 3000)
    likes = links.Network((shape * random.random((300_000, 2)) ** [1, 3]).astype(int), shape)
    work = "`hard` split by `l3`, 15,000 users × 3,000 items, 300,000 edges"
    alone(work, lambda: links.split(likes, negatives="hard", ratio=10), 1)

    hubs = links.Network(power_law(200_000, 1_000_000), 200_000)
    work = "the best 100 links by Adamic-Adar, 1 M edges"
    alone(work, lambda: links.top_links(hubs, "adamic_adar", 100), 1)

    nodes = np.arange(2_000_000)
    path = links.split(links.Network(np.stack([nodes, nodes + 1], axis=1)), 20_000, 0)
    work = "top-20 metrics of Adamic-Adar for 20,000 edges of a path of 2 M"
    alone(work, lambda: links.rank(path, "adamic_adar", 20).ndcg(20), 1.5)


@case
def heuristics() -> None:
    split = links.split(links.Network(power_law(300_000, 1_000_000, seed=1), 300_000))
    alone("default `baselines`, 1 M edges, 300,000 nodes", lambda: str(links.baselines(split)), 2)

    hub, name = star(1_000_000), "katz:beta=0.0005:length=5"
    pairs = np.random.default_rng(0).integers(1, 1_000_001, (100_000, 2))
    alone("Katz, 100,000 pairs on a star of 1 M edges", lambda: links.score(hub, pairs, name), 1)

    small = links.split(links.Network(power_law(7000, 100_000), 7000))
    for name in ("shortest_path", "katz", "ppr"):
        work = f"whole ranks by `{name}`, 7,000 nodes, 100,000 edges"
        alone(work, lambda name=name: links.rank(small, name).mrr, 2)


@case
def whole_ranks() -> None:
    """PyKEEN's time does not depend on the weights, so these models are not trained."""
    import torch
    from pykeen import models
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.triples import CoreTriplesFactory

    logging.disable(logging.WARNING)
    split, count = triples(), 640
    train, val, test = (torch.tensor(part) for part in (split.train, split.val, split.test))
    factory = CoreTriplesFactory(train, ENTITIES, RELATIONS)
    options = {"use_tqdm": False, "additional_filter_triples": [train, val, test[count:]]}
    sample = links.Split.from_parts(
        train=train, val=torch.cat([val, test[count:]]), test=test[:count], num_nodes=ENTITIES
    )
    for name, target in (("DistMult", 200), ("TransE", 100)):
        model = getattr(models, name)(triples_factory=factory, embedding_dim=200, random_seed=0)
        tables = (*model.entity_representations, *model.relation_representations)
        entities, relations = (table().detach() for table in tables)
        ours = links.Embeddings(entities, None, relations, name.lower())
        evaluate = partial(RankBasedEvaluator().evaluate, model, test[:count], 32, **options)
        seconds, theirs = once(evaluate)
        mean_rank = theirs.get_metric("both.realistic.arithmetic_mean_rank")
        assert abs(links.rank(sample, ours).ranks.mean() - mean_rank) < 0.1
        work = f"{name}, {TESTED:,} triples, {ENTITIES:,} entities, untrained"
        our_time, _ = timed(lambda ours=ours: links.rank(split, ours).mrr)
        report(work, our_time, f"PyKEEN, from {count} triples", seconds * TESTED / count, target)


@case
def long_lists() -> None:
    random, shape = np.random.default_rng(0), (20_000, 10_000)
    network = links.Network(random.integers(shape, size=(200_000, 2)), shape)
    split = links.split(network)
    model = links.Embeddings(*(random.standard_normal((n, 32), "f4") for n in shape))
    size = "20,000 users × 10,000 items"
    alone(f"top-1,000 metrics, {size}", lambda: links.rank(split, model, 1000).ndcg(1000), 1.5)
    alone(f"the best 200,000 links, {size}", lambda: links.top_links(network, model, 200_000), 1)
    alone(f"`exact_metrics`, {size}", lambda: links.exact_metrics(split, model), 1)

    nodes = np.arange(200_000)
    path = links.split(links.Network(np.stack([nodes, nodes + 1], axis=1)))
    work = "top-20 metrics of Adamic-Adar on a path of 200,000 edges"
    alone(work, lambda: links.rank(path, "adamic_adar", 20).ndcg(20), 1.5)


@case
def many_relations() -> None:
    random, nodes, relations = np.random.default_rng(0), 10_000, 20_000
    rows = np.unique(random.integers((nodes, relations, nodes), size=(400_000, 3)), axis=0)
    train, test = np.split(random.permutation(rows), [360_000])
    split = links.Split.from_parts(train=train, test=test, num_nodes=nodes)
    tables = (random.random((n, 8), "f4") for n in (nodes, split.network.num_relations))
    ranking = links.rank(split, links.Embeddings(next(tables), None, next(tables), "distmult"))
    alone("a ranking's breakdown by 20,000 relations", lambda: ranking.breakdown("relation"), 0.5)


if __name__ == "__main__":
    main()

"""Every instruction set gives the same figures. Run as a script, this file saves those of one."""

import os
import subprocess
import sys

import graphgauge as gg
import numpy as np
from chemnet_cases import random_layers
from graphgauge import links
from graphgauge.molecules import chemnet, tanimoto
from link_cases import ARRAYS, large_network
from molecule_cases import druglike, molecules
from ranking_cases import random_split, random_triples

#: Relative and absolute, for the parts whose sums depend on the width of a vector.
TOLERANCES = {"graphs": (1e-7, 1e-12), "tanimoto": (1e-12, 0), "chemnet": (0, 1e-5)}


def graph_figures():
    x, y = gg.datasets.planar(70, nodes=(10, 70)), gg.datasets.erdos_renyi(70, nodes=(10, 70))
    for protocol in ("default", "spectre", "gdss"):
        report = gg.evaluate(x, y, protocol=protocol, resamples=19, extras=["neighbors"])
        for name, score in report.scores.items():
            figures = [score.mmd2, score.stderr, *score.interval, score.neighbors.density]
            yield f"graphs {protocol} {name}", figures
    report = gg.evaluate(molecules(40), molecules(40, 1, "CCNO"), protocol="labelled")
    yield "graphs labelled", [score.mmd2 for score in report.scores.values()]
    yield "graphs five-node orbits", gg.descriptors.Orbit(size=5)(x)
    for sizes, graphs in (("small", y), ("large", gg.datasets.planar(2, nodes=300))):
        found = gg.statistics(graphs)
        yield f"graphs statistics, {sizes}", [found["path_length"], found["squares"]]
    found = gg.diagnose(x[:30], gg.perturb(x[20:50], "rewire_edges", 0.02), x[30:])
    yield "copies", [found.near_copies, found.nearest_train, found.edits]
    yield "graphs outliers", found.distances
    # Enough equal sizes for single precision, sums in bytes and tables of kernel values.
    x, y = (gg.datasets.planar(600, nodes=32, seed=seed) for seed in (1, 2))
    report = gg.evaluate(x, y, protocol="spectre")
    yield "graphs counts", [[score.mmd2, score.stderr] for score in report.scores.values()]
    yield "graphs large spectrum", gg.descriptors.Spectral()(gg.datasets.planar(1, nodes=1500))
    yield "graphs dense orbits", gg.descriptors.Orbit()(gg.datasets.erdos_renyi(1, nodes=300))


def link_figures():
    large = links.split(large_network(), seed=1)
    for name in ARRAYS:
        yield f"links split {name}", getattr(large, name)
    scores = {}
    for name in links.HEURISTICS[:5]:
        scores[name] = [links.score(large.pruned, p, name) for p in (large.test, large.test_neg)]
        yield f"links {name}", np.concatenate(scores[name])
    for name, (positives, negatives) in scores.items():
        own = np.resize(negatives, (len(positives), 37)).astype(np.float32)
        for kind, rivals in (("shared", negatives), ("own", own)):
            found = links.evaluate(positives, rivals)
            figures = [found.roc_auc, found.mrr, found.hits(20), *found.auc_interval()]
            yield f"links metrics of {name}, {kind}", figures
        yield f"links precision of {name}", links.evaluate(positives, negatives).average_precision

    small = links.split(large_network(300, 2000), negatives="hard", seed=2)
    yield "links hard negatives", small.test_neg
    for name in (*links.HEURISTICS[5:], "katz:length=3"):
        yield f"links {name}", links.score(small.pruned, small.test, name)


def ranking_figures():
    random = np.random.default_rng(0)
    split, triples = random_split("bipartite", 100, 1500, 500), random_triples(150, 3, 400)
    users, items = (random.standard_normal((count, 22), np.float32) for count in (100, 1500))
    models = {name: links.Embeddings(users, items, score=name) for name in ("dot", "cosine", "l1")}
    for name, model in {**models, "heuristic": "l3"}.items():
        yield f"ranking {name}", links.rank(split, model).ranks
        yield f"ranking top 20 of {name}", links.rank(split, model, 20).values("ndcg@20")
        yield f"ranking best links of {name}", links.top_links(split.network, model, 30).pairs
        exact = links.exact_metrics(split, model)
        yield f"ranking all non-edges of {name}", [exact.roc_auc, exact.average_precision]
    for name in ("distmult", "transe"):
        model = links.Embeddings(items[:150], None, users[:3], name)
        yield f"ranking {name}", links.rank(triples, model).ranks


def molecule_figures():
    rows = np.packbits(np.random.default_rng(0).random((1400, 1024)) < 0.04, axis=1)
    yield "nearest molecules", tanimoto.nearest(rows[:100], rows[100:])
    yield "nearest other molecules", tanimoto.nearest(rows, rows, skip_self=True)
    yield "tanimoto means", tanimoto.mean_powers(rows)
    network = chemnet.of_tensors([state for _, (state, _, _) in random_layers()])
    yield "chemnet outputs", network.activations(druglike(40))


def test_instruction_sets_agree(tmp_path):
    def figures(simd):
        path = tmp_path / f"{simd}.npz"
        environment = {**os.environ, "GRAPHGAUGE_SIMD": simd}
        subprocess.run([sys.executable, __file__, path], env=environment, check=True)
        with np.load(path) as saved:
            return dict(saved)

    best = figures("best")
    for simd in ("avx2", "scalar"):
        found = figures(simd)
        assert list(found) == list(best)
        for name, expected in best.items():
            relative, absolute = TOLERANCES.get(name.split()[0], (0, 0))
            np.testing.assert_allclose(
                found[name], expected, relative, absolute, False, f"{name}, with {simd}"
            )


if __name__ == "__main__":
    parts = graph_figures, link_figures, ranking_figures, molecule_figures
    np.savez(sys.argv[1], **{name: figures for part in parts for name, figures in part()})

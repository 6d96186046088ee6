"""How often the paired link tests reject a true null, and how far true-prevalence figures are off.

    python benches/link_calibration.py [one_split | wrong_winners | several_runs | true_prevalence]

It uses Cora, USAir and Power from GRAPHGAUGE_DATA if that is set, and a generated network if not.
TRIALS sets the number of trials in each row.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

import networkx as nx
import numpy as np
import scipy.io
import scipy.sparse
import scipy.stats
from graphgauge import InputError, links
from graphgauge.links.measures.measuring import from_counts
from harness import case, main, row, verdict

TRIALS = int(os.environ.get("TRIALS", 1000))
WIDTH = 16
SHARED = ("roc_auc", "average_precision", "mrr", "hits@20", "precision@100")
FOR_EACH = ("roc_auc", "average_precision", "mrr", "hits@10", "precision@100")


def networks() -> dict[str, links.Network]:
    if "GRAPHGAUGE_DATA" not in os.environ:
        return {"generated": links.Network(nx.powerlaw_cluster_graph(800, 4, 0.6, seed=0))}
    folder = Path(os.environ["GRAPHGAUGE_DATA"], "networks")
    found = {"Cora": links.read_network(folder / "cora.cites")}
    for name in ("USAir", "Power"):
        found[name] = links.Network(scipy.io.loadmat(folder / f"{name}.mat")["net"])
    return found


def smoothing(network: links.Network) -> scipy.sparse.csr_matrix:
    """A graph convolution: the normalised adjacency matrix with loops."""
    count = network.num_nodes
    half = scipy.sparse.coo_matrix((np.ones(network.num_edges), network.edges.T), (count, count))
    scale = scipy.sparse.diags((network.degrees + 1.0) ** -0.5)
    return (scale @ (half + half.T + scipy.sparse.identity(count)) @ scale).tocsr()


class Models:
    """Kinds of model, of which any two from the same kind are equally good on average.

    Two ``trained`` models can really differ on a network with hubs, since a hub's errors spread to
    most nodes. Only several runs show that to be chance, so one split has no target for them.

    Each takes a split, and its errors: a row of standard normal numbers for each node.
    """

    KINDS = ("pairs", "nodes", "ties", "alike", "embedding", "trained")

    def __init__(self, network: links.Network, random: np.random.Generator) -> None:
        self.random, self.convolutions = random, {}
        convolve = smoothing(network)
        vectors = convolve @ (convolve @ self.errors(network))
        self.vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def errors(self, network: links.Network) -> np.ndarray:
        return self.random.standard_normal((network.num_nodes, WIDTH))

    def scores(self, kind: str, split: links.Split, errors: np.ndarray) -> list[np.ndarray]:
        vectors = self.vectors
        if kind == "embedding":
            vectors = vectors + 0.2 * errors
        elif kind == "trained":
            # A random projection, convolved over the training edges, as in FastRP.
            if split not in self.convolutions:
                self.convolutions[split] = smoothing(split.pruned)
            convolve = self.convolutions[split]
            vectors = convolve @ (convolve @ errors)
        return [self.score(kind, vectors, errors, p) for p in (split.test, split.test_neg)]

    def auc(self, kind: str, errors: np.ndarray, sides) -> float:
        """On any edges and non-edges, for the kinds that need no training."""
        vectors = self.vectors + 0.2 * errors if kind == "embedding" else self.vectors
        return links.evaluate(*(self.score(kind, vectors, errors, p) for p in sides)).roc_auc

    def score(self, kind, vectors, errors, pairs) -> np.ndarray:
        first, second = pairs[..., 0], pairs[..., 1]
        scores = np.einsum("...i,...i", vectors[first], vectors[second])
        bias = errors[first, 0] + errors[second, 0]
        if kind == "pairs":
            return scores + 0.4 * self.random.standard_normal(scores.shape)
        if kind == "ties":
            return np.round(3 * (scores + 0.3 * bias))
        return scores + {"nodes": 0.3, "alike": 0.01}.get(kind, 0) * bias


def shares(rejected: list) -> list[str]:
    return [f"{share:.1%}" for share in np.mean(rejected, axis=0)]


def outcome(rejected: list) -> str:
    """Whether no share is above 5% by more than the simulation's own error allows."""
    limit = scipy.stats.binom.ppf(0.999, len(rejected), 0.05)
    return f"5% {verdict(bool((np.sum(rejected, axis=0) <= limit).all()))}"


@case
def one_split():
    row("Network", "Negatives", "Errors", "AUC with no split", "AUC", "AP", "MRR", "Hits", "P@100")
    plans = {"uniform": ({}, SHARED), "corrupt": ({"negatives": "corrupt", "ratio": 20}, FOR_EACH)}
    for name, network in networks().items():
        models = Models(network, np.random.default_rng(0))
        for plan, (options, metrics) in plans.items():
            splits = [links.split(network, seed=s, train_ratio=0, **options) for s in range(20)]
            for kind in models.KINDS:
                plain, rejected = [], []
                for trial in range(TRIALS):
                    split = splits[trial % len(splits)]
                    scores = {m: models.scores(kind, split, models.errors(network)) for m in "AB"}
                    plain.append([links.compare(scores).pairs_on("roc_auc")[0].pvalue < 0.05])
                    result = links.compare(scores, split)
                    rejected.append([result.pairs_on(m)[0].pvalue < 0.05 for m in metrics])
                target = "" if kind == "trained" else outcome(rejected)
                row(name, plan, kind, *shares(plain), *shares(rejected), target)


@case
def wrong_winners():
    """Scores alone, beside the true difference between the two models on the whole network."""
    row("Network", "Errors", "Told apart", "The worse one wins", "Off by over 1.96 errors")
    for name, network in networks().items():
        models = Models(network, np.random.default_rng(0))
        splits = [links.split(network, seed=seed, train_ratio=0) for seed in range(200)]
        everything = network.edges, links.sample_negatives(network, 50_000, seed=1000)
        for kind in ("nodes", "ties", "embedding"):
            found = []
            for trial in range(TRIALS):
                errors = {model: models.errors(network) for model in "AB"}
                split = splits[trial % len(splits)]
                (pair,) = links.compare(
                    {m: models.scores(kind, split, errors[m]) for m in "AB"}
                ).pairs
                a, b = (models.auc(kind, errors[model], everything) for model in "AB")
                is_off = abs(pair.difference - (a - b)) > 1.96 * pair.stderr
                found.append([pair.winner is not None, pair.winner == "AB"[a > b], is_off])
            row(name, kind, *shares(found))


@case
def several_runs():
    """Half of a model's errors, by variance, last through all runs. Training starts afresh."""
    row(
        "Network", "Runs", "Errors", "AUC by a t-test", "with no splits", "AUC", "AP", "MRR", "Hits"
    )
    for name, network in networks().items():
        models = Models(network, np.random.default_rng(0))
        seeds = [links.split(network, seed=seed, train_ratio=0) for seed in range(50)]
        plans = {
            "5 splits": [seeds[start::10] for start in range(10)],
            "5 folds": [links.folds(network, 5, seed=seed, train_ratio=0) for seed in range(10)],
            "5 seeds, 1 split": [[split] * 5 for split in seeds[:10]],
        }
        for plan, choices in plans.items():
            for kind in ("pairs", "nodes", "embedding", "trained"):
                plain, rejected = [], []
                for trial in range(TRIALS):
                    splits, scores = choices[trial % len(choices)], {}
                    for model in "AB":
                        lasting = models.errors(network)
                        errors = [models.errors(network) for _ in splits]
                        if kind != "trained":
                            errors = [(lasting + fresh) / 2**0.5 for fresh in errors]
                        scores[model] = [models.scores(kind, *run) for run in zip(splits, errors)]
                    result = links.compare(scores, splits)
                    aucs = [[run.metrics[m].roc_auc for run in result.runs] for m in "AB"]
                    others = scipy.stats.ttest_rel(*aucs), links.compare(scores).pairs[0]
                    plain.append([test.pvalue < 0.05 for test in others])
                    rejected.append([result.pairs_on(m)[0].pvalue < 0.05 for m in SHARED[:4]])
                row(name, plan, kind, *shares(plain), *shares(rejected), outcome(rejected))


@case
def true_prevalence():
    """Every heuristic, on samples of a share of all non-edges, beside the exact figures."""
    row("Network", "Ratio", "AP given", "Worst", "P@100 given", "Worst", "Precisions", "Worst")
    random = np.random.default_rng(0)
    for name, network in networks().items():
        errors = {}
        for seed in range(max(TRIALS // 100, 1)):
            split = links.split(network, seed=seed, negatives=None)
            for heuristic in links.HEURISTICS[:5]:
                exact = links.exact_metrics(split, heuristic)
                for share in (0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99):
                    count = round(share * network.num_non_edges)
                    found = errors.setdefault(round(count / len(split.test)), [[], [], [], []])
                    for _ in range(10):
                        compare_with_exact(exact, count, random, found)
        for ratio, (tried, *found) in errors.items():
            given = [f"{len(each) / len(tried):.0%}" for each in found[:2]] + [f"{len(found[2]):,}"]
            worst = [max(each, default=0) for each in found]
            cells = [cell for both in zip(given, (f"{x:.1%}" for x in worst)) for cell in both]
            row(name, f"{ratio:,}", *cells, f"25% {verdict(max(worst) <= 0.25)}")


def compare_with_exact(exact, count, random, found) -> None:
    """Draw ``count`` of the non-edges that ``exact`` has counted, and note each figure's error."""
    positives, scores, before = exact._sorted
    drawn = random.multivariate_hypergeometric(np.diff(before), count)
    sampled = from_counts(positives, scores[drawn > 0], drawn[drawn > 0])
    true = sampled.at_true_prevalence(exact.num_negatives)
    found[0].append(count)
    with suppress(InputError):
        found[1].append(abs(true.average_precision / exact.average_precision - 1))
    with suppress(InputError):
        value = true.precision_at(100)
        found[2].append(abs(value / exact.precision_at(100) - 1) if value else 0)
    with suppress(InputError):
        ours, theirs = true.pr_curve(), exact.pr_curve()
        right = theirs.precision[np.searchsorted(theirs.thresholds, ours.thresholds)]
        found[3].extend(abs(ours.precision[right > 0] / right[right > 0] - 1))


if __name__ == "__main__":
    main()

"""Rankings of trained models, beside PyG's metrics, implicit's and PyKEEN's."""

import json

import numpy as np
import pytest
import torch
from graphgauge import links
from graphgauge.compat import pykeen as adapter
from graphgauge.compat.implicit import ranking_metrics_at_k
from implicit import als, bpr, evaluation, nearest_neighbours
from pykeen import datasets, models, training
from pykeen.evaluation import RankBasedEvaluator
from scipy import sparse
from torch_geometric import metrics

pytestmark = pytest.mark.filterwarnings("ignore")

SHAPE = 300, 3000


@pytest.fixture(scope="module")
def split():
    random = np.random.default_rng(0)
    users, items = (random.normal(size=(size, 4)) for size in SHAPE)
    liked = np.argwhere(users @ items.T + random.normal(size=SHAPE) > 5)
    return links.split(links.Network(liked, SHAPE), test=0.2, val=0.0, negatives=None)


def matrix(edges):
    return sparse.csr_matrix((np.ones(len(edges), np.float32), tuple(edges.T)), SHAPE)


@pytest.mark.parametrize("k", [1, 20])
def test_pygs_metrics(split, k):
    model = als.AlternatingLeastSquares(16, iterations=3, random_state=0)
    model.fit(matrix(split.train), show_progress=False)
    users, items = (
        torch.tensor(t, requires_grad=True) for t in (model.user_factors, model.item_factors)
    )
    ranking = links.rank(split, links.Embeddings(users, items), k)
    # A user with no training edge has a vector of zeros, and PyG leaves its ties to torch.
    untied = split.pruned.degrees[0][ranking.queries] > 0
    queries = ranking.queries[untied]
    scores = (users @ items.T).detach()
    scores[tuple(split.train.T)] = -torch.inf
    lists = scores[queries].topk(k).indices
    truth = torch.tensor(np.array(matrix(split.test)[queries].nonzero())).long()
    for name, metric in {
        "recall": metrics.LinkPredRecall(k),
        "precision": metrics.LinkPredPrecision(k),
        "ndcg": metrics.LinkPredNDCG(k),
        "map": metrics.LinkPredMAP(k),
        "hit_rate": metrics.LinkPredHitRatio(k),
    }.items():
        metric.update(lists, truth)
        ours = ranking.values(f"{name}@{k}")[untied].mean()
        assert ours == pytest.approx(float(metric.compute()), abs=1e-6) and ours > 0.01
    coverage = metrics.LinkPredCoverage(k, SHAPE[1])
    coverage.update(lists, truth)
    test = split.test[np.isin(split.test[:, 0], queries)]
    warm = links.Split.from_parts(train=split.train, test=test, num_nodes=SHAPE)
    ours = links.rank(warm, lambda sources: users[sources] @ items.T, k).coverage(k)
    assert ours == pytest.approx(float(coverage.compute()))


@pytest.mark.parametrize(
    "make",
    [
        lambda: als.AlternatingLeastSquares(16, iterations=3, random_state=0),
        lambda: bpr.BayesianPersonalizedRanking(
            16, 0.1, iterations=30, random_state=0, num_threads=1
        ),
        lambda: nearest_neighbours.CosineRecommender(),
    ],
)
def test_implicits_metrics(split, make):
    warm = split.test[split.pruned.degrees[0][split.test[:, 0]] > 0]
    # Some test entries repeat training entries, which implicit never recommends.
    train, test = matrix(split.train), matrix(np.concatenate([warm, split.train[:50]]))
    model = make()
    model.fit(train, show_progress=False)
    expected = evaluation.ranking_metrics_at_k(model, train, test, K=10, show_progress=False)
    assert ranking_metrics_at_k(model, train, test, K=10) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "options", "inverse"),
    [
        ("DistMult", {}, False),
        ("TransE", {}, False),
        ("ComplEx", {}, False),
        ("RotatE", {}, False),
        ("TransE", {"scoring_fct_norm": 2}, False),
        ("DistMult", {}, True),
    ],
)
def test_pykeens_metrics(name, options, inverse):
    graph = datasets.Nations(create_inverse_triples=inverse)
    make = getattr(models, name)
    model = make(triples_factory=graph.training, embedding_dim=16, random_seed=0, **options)
    loop = training.SLCWATrainingLoop(model=model, triples_factory=graph.training)
    loop.train(graph.training, num_epochs=5, batch_size=256, use_tqdm=False)
    known = [graph.training.mapped_triples, graph.validation.mapped_triples]
    expected = RankBasedEvaluator().evaluate(
        model, graph.testing.mapped_triples, 64, use_tqdm=False, additional_filter_triples=known
    )
    ranking = adapter.rank(model, graph.training, graph.testing, graph.validation)
    for side, ours in {"both": ranking, **ranking.breakdown("side")}.items():
        for theirs, value in {
            "inverse_harmonic_mean_rank": ours.mrr,
            "arithmetic_mean_rank": ours.mean_rank,
            "adjusted_arithmetic_mean_rank_index": ours.amri,
            "hits_at_3": ours.hits(3),
        }.items():
            assert value == pytest.approx(
                expected.get_metric(f"{side}.realistic.{theirs}"), abs=1e-5
            )


def test_the_command_reads_tensors(split, cli, tmp_path):
    torch.manual_seed(0)
    tables = {name: torch.randn(size, 8) for name, size in zip(("sources", "targets"), SHAPE)}
    torch.save(tables, tmp_path / "model.pt")
    split.save(tmp_path / "split")
    result = cli(
        "links",
        "rank",
        tmp_path / "split",
        "--embeddings",
        tmp_path / "model.pt",
        "--format",
        "json",
    )
    figures = json.loads(result.stdout)["metrics"][str(tmp_path / "model.pt")]
    assert figures["mrr"]["value"] == links.rank(split, links.Embeddings(**tables)).mrr

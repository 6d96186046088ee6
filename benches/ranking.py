"""Ranking against all candidates, beside implicit, torch, faiss and PyKEEN.

The networks are made up, at the sizes of Gowalla and FB15k-237. Trained models are kept in the
folder for temporary files. PyKEEN takes minutes, and so runs once, on the trained model; with
``PEER_SHARE=0.1`` it ranks that share of the triples, and its time is scaled up.
"""

from __future__ import annotations

import logging
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from graphgauge import links
from harness import case, duration, extra_memory, main, row, timed, verdict

USERS, ITEMS, LIKES = 29_858, 40_981, 1_027_370
ENTITIES, RELATIONS, TRIPLES, VALIDATED, TESTED = 14_541, 237, 310_116, 17_535, 20_466
PEER_SHARE = float(os.environ.get("PEER_SHARE", 1))


def cached(name, train):
    path = Path(tempfile.gettempdir(), f"graphgauge-ranking-{name}.npz")
    if not path.exists():
        np.savez(path, *train())
    return list(np.load(path).values())


def skewed(random, size, count, power=2):
    return (size * random.random(count) ** power).astype(np.int64)


def distinct(random, rows, count):
    return random.permutation(np.unique(rows, axis=0))[:count]


def likes():
    """Users mostly like the popular items of their own one of 100 groups. Ids say nothing."""
    random, count = np.random.default_rng(0), 3 * LIKES // 2
    users = skewed(random, USERS, count, 1.5)
    own = skewed(random, ITEMS // 100, count) * 100 + users % 100
    items = np.where(random.random(count) < 0.7, own, skewed(random, ITEMS, count))
    pairs = distinct(random, np.stack([users, random.permutation(ITEMS)[items]], 1), LIKES)
    test, train = np.split(pairs, [LIKES // 5])
    return links.Split.from_parts(train=train, test=test, num_nodes=(USERS, ITEMS))


def matrix(edges):
    from scipy import sparse

    return sparse.csr_matrix((np.ones(len(edges), np.float32), tuple(edges.T)), (USERS, ITEMS))


def factors(split):
    def train():
        from implicit.als import AlternatingLeastSquares

        model = AlternatingLeastSquares(64, alpha=20, iterations=8, random_state=0)
        model.fit(matrix(split.train), show_progress=False)
        return model.user_factors, model.item_factors

    random = np.random.default_rng(1)
    yield "trained", cached("als", train)
    yield "random", [random.standard_normal((n, 64), np.float32) for n in (USERS, ITEMS)]


def once(call):
    return timed(call, budget=0, least=1)


def report(work, ours, peer, theirs, target):
    ratio = theirs / ours
    goal = f"{target:g}× {verdict(ratio >= target)}"
    row(work, duration(ours), peer, duration(theirs), f"{ratio:,.1f}×", goal)


def race_top_20(split, name, users, items):
    import faiss
    import torch
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.evaluation import ranking_metrics_at_k
    from torch_geometric.metrics import LinkPredNDCG

    train, test = matrix(split.train), matrix(split.test)

    def ours():
        ranking = links.rank(split, links.Embeddings(users, items), 20)
        return ranking.recall(20), ranking.precision(20), ranking.map(20), ranking.ndcg(20)

    def with_implicit():
        model = AlternatingLeastSquares(64)
        model.user_factors, model.item_factors = users, items
        return ranking_metrics_at_k(model, train, test, 20, False, num_threads=0)["ndcg"]

    def with_torch():
        metric = LinkPredNDCG(20)
        for start in range(0, USERS, 256):
            batch = slice(start, start + 256)
            scores = torch.from_numpy(users[batch]) @ torch.from_numpy(items).T
            scores[train[batch].nonzero()] = -torch.inf
            metric.update(
                scores.topk(20).indices, torch.tensor(np.array(test[batch].nonzero())).long()
            )
        return float(metric.compute())

    def with_faiss():
        index = faiss.IndexFlatIP(64)
        index.add(items)
        index.search(users, 20)

    work = f"top-20 metrics, {USERS:,} users × {ITEMS:,} items, {name}"
    our_time, (*_, ndcg) = timed(ours)
    for peer, call, target in (
        ("implicit", with_implicit, 6),
        ("torch", with_torch, 6),
        ("faiss, unfiltered", with_faiss, 2),
    ):
        their_time, theirs = timed(call, least=1)
        assert theirs is None or abs(theirs - ndcg) < 1e-5, (peer, theirs, ndcg)
        report(work, our_time, peer, their_time, target)


@case
def top_20():
    split = likes()
    for name, tables in factors(split):
        race_top_20(split, name, *tables)


@case
def function():
    """The function is about the cheapest that there is, one matrix product."""
    import torch

    split = likes()
    for name, tables in factors(split):
        users, items = map(torch.from_numpy, tables)
        for k in (20, None):
            spent = []

            def model(sources, users=users, items=items, spent=spent):
                start = time.perf_counter()
                scores = users[sources] @ items.T
                spent.append(time.perf_counter() - start)
                return scores

            whole, _ = once(lambda k=k: links.rank(split, model, k).ndcg(20))
            extra = whole / sum(spent) - 1
            work = f"a function as the model, {name}, k={k}"
            goal = f"20% at most {verdict(extra <= 0.2)}"
            row(work, duration(whole), "itself", duration(sum(spent)), f"{extra:.0%} more", goal)


def triples():
    """A relation leads to the popular entities of 5 groups of 50, and the head says which."""
    random, count = np.random.default_rng(0), 3 * TRIPLES // 2
    heads, relations = skewed(random, ENTITIES, count, 1.5), skewed(random, RELATIONS, count)
    tails = skewed(random, ENTITIES // 50, count, 3) * 50 + (heads % 5 + relations) % 50
    rows = distinct(random, np.stack([heads, relations, tails], 1), TRIPLES)
    test, val, train = np.split(rows, [TESTED, TESTED + VALIDATED])
    return links.Split.from_parts(train=train, val=val, test=test, num_nodes=ENTITIES)


def race_pykeen(name, rate, target):
    """Returns the triples that PyKEEN ranked, the trained tables, and our time for each row."""
    import torch
    from pykeen import models
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.training import SLCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    logging.disable(logging.WARNING)
    split = triples()
    train, val, test = (torch.tensor(part) for part in (split.train, split.val, split.test))
    factory = CoreTriplesFactory(train, ENTITIES, RELATIONS)
    model = getattr(models, name)(
        triples_factory=factory, embedding_dim=200, regularizer=None, random_seed=0
    )
    weights = [
        next(r[0].parameters())
        for r in (model.entity_representations, model.relation_representations)
    ]

    def fit():
        loop = SLCWATrainingLoop(
            model=model,
            triples_factory=factory,
            optimizer_kwargs={"lr": rate},
        )
        loop.train(factory, num_epochs=5, batch_size=4096, use_tqdm=False)
        return [weight.detach().numpy() for weight in weights]

    def ours(tables):
        return links.rank(split, links.Embeddings(tables[0], None, tables[1], name.lower()))

    trained = cached(name, fit)
    for weight, table in zip(weights, trained):
        weight.data = torch.from_numpy(table)
    tested, others = np.split(test, [round(PEER_SHARE * TESTED)])
    options = {"use_tqdm": False, "additional_filter_triples": [train, val, others]}
    their_time, theirs = once(lambda: RankBasedEvaluator().evaluate(model, tested, 32, **options))
    same = links.Split.from_parts(
        train=train, val=torch.cat([val, others]), test=tested, num_nodes=ENTITIES
    )
    found = links.rank(same, links.Embeddings(trained[0], None, trained[1], name.lower()))
    assert found.amri > 0.2, f"the model has learned too little: AMRI {found.amri}"
    assert abs(found.mrr - theirs.get_metric("both.realistic.inverse_harmonic_mean_rank")) < 1e-4

    peer = "PyKEEN" if PEER_SHARE == 1 else f"PyKEEN, scaled from {PEER_SHARE:.1%}"
    random, times = np.random.default_rng(1), {}
    drawn = [random.standard_normal(table.shape, np.float32) for table in trained]
    for kind, tables in (("trained", trained), ("random", drawn)):
        work = f"{name}, {TESTED:,} triples, {ENTITIES:,} entities, {kind}"
        times[work], _ = timed(lambda tables=tables: ours(tables).mrr)
        report(work, times[work], peer, their_time / PEER_SHARE, target)
    return tested, trained, times


@case
def distmult():
    race_pykeen("DistMult", 0.1, 200)


@case
def transe():
    import torch

    tested, trained, times = race_pykeen("TransE", 0.01, 100)
    entities, relations = map(torch.from_numpy, trained)

    def distances():
        for heads, types, tails in (batch.T for batch in tested.split(512)):
            torch.cdist(entities[heads] + relations[types], entities, p=1)
            torch.cdist(entities[tails] - relations[types], entities, p=1)

    their_time, _ = once(distances)
    peer = "torch.cdist" if PEER_SHARE == 1 else f"torch.cdist, scaled from {PEER_SHARE:.1%}"
    for work, our_time in times.items():
        report(work, our_time, peer, their_time / PEER_SHARE, 15)


def million_items():
    random, shape = np.random.default_rng(0), (100_000, 1_000_000)
    test, train = np.split(random.integers(shape, size=(2_500_000, 2)), [500_000])
    split = links.Split.from_parts(train=train, test=test, num_nodes=shape)
    return split, links.Embeddings(*(random.standard_normal((n, 64), np.float32) for n in shape))


@case
def memory():
    split, model = million_items()
    seconds, (extra, _) = once(lambda: extra_memory(lambda: links.rank(split, model, 20).to_dict()))
    goal = f"500 MB at most {verdict(extra < 500e6)}"
    row("100,000 users × 1,000,000 items", duration(seconds), "", "", f"{extra / 1e6:.0f} MB", goal)


@case
def dask():
    from distributed import Client

    split, model = million_items()
    alone, expected = once(lambda: links.rank(split, model, 20))
    os.environ["GRAPHGAUGE_NUM_THREADS"] = "1"
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        spread, found = once(lambda: links.rank(split, model, 20, executor=client))
    assert np.array_equal(found.ranks, expected.ranks)
    work = "100,000 users × 1,000,000 items, two Dask workers of one thread"
    row(
        work,
        duration(spread),
        "one process",
        duration(alone),
        f"{spread / alone:.2f}× its time",
        "",
    )


if __name__ == "__main__":
    main()

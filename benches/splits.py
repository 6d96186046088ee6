"""Splits of typed edges beside PyKEEN, splits for each user beside pandas, and splits by node."""

from __future__ import annotations

import numpy as np
from graphgauge import links
from harness import case, duration, main, race, row, timed
from networks import power_law

#: The size of FB15k-237.
ENTITIES, RELATIONS, TRIPLES = 14_541, 237, 310_116


def knowledge_graph() -> np.ndarray:
    """Distinct triples with hubs and rare relations. Relation 1 is relation 0 turned round."""
    draws = np.random.default_rng(0).random((TRIPLES, 3)) ** 2 * (ENTITIES, RELATIONS, ENTITIES)
    triples = draws.astype(np.int64)
    inverse = triples[triples[:, 1] == 0][:, ::-1] + (0, 1, 0)
    return np.unique(np.concatenate([triples[triples[:, 1] != 1], inverse]), axis=0)


def factory(triples: np.ndarray):
    import torch
    from pykeen.triples import CoreTriplesFactory

    return CoreTriplesFactory.create(torch.from_numpy(triples), ENTITIES, RELATIONS)


@case
def typed_split():
    """Both keep every entity and relation in training. Ours also keeps inverses together."""
    triples = knowledge_graph()
    theirs = factory(triples)
    race(
        "split of 310,000 triples",
        lambda: links.split(links.Network(triples, relation=1), 0.1, 0.1, negatives=None),
        "PyKEEN",
        lambda: theirs.split([0.8, 0.1, 0.1], random_state=0),
        agree=lambda split, parts: abs(len(split.test) - parts[1].num_triples) <= 2,
    )


@case
def typed_negatives():
    """PyKEEN marks the draws that are edges, and leaves them in; ours draws none."""
    from pykeen.sampling import BasicNegativeSampler

    triples = knowledge_graph()
    ours = links.NegativeSampler(links.Network(triples, relation=1), "corrupt")
    mapped = factory(triples).mapped_triples
    theirs = BasicNegativeSampler(mapped_triples=mapped, num_negs_per_pos=100, filtered=True)
    race(
        "100 filtered corruptions for each of 20,000 triples",
        lambda: ours(100, positives=triples[::15][:20_000]),
        "PyKEEN",
        lambda: theirs.sample(mapped[::15][:20_000])[0],
        agree=lambda a, b: a.shape == b.shape,
    )


@case
def typed_audit():
    """PyKEEN only finds the relations. Ours also finds the leaks, and makes every other check."""
    from pykeen.triples.leakage import get_candidate_pairs, triples_factory_to_sparse_matrices

    triples = np.random.default_rng(0).permutation(knowledge_graph())
    theirs = factory(triples)

    def with_pykeen():
        forward, backward = triples_factory_to_sparse_matrices(theirs)
        duplicates = get_candidate_pairs(a=forward, threshold=0.97)
        return duplicates, get_candidate_pairs(a=forward, b=backward, threshold=0.97)

    race(
        "inverse relations among 310,000 triples",
        lambda: links.audit(train=triples[30_000:], test=triples[:30_000]),
        "PyKEEN",
        with_pykeen,
        agree=lambda audit, found: (
            audit.inverse_relations == 1 and found == (set(), {(0, 1), (1, 0)})
        ),
    )


@case
def each_users_latest():
    import pandas as pd

    edges = links.Network(power_law(1_000_000, 10_000_000), (1_000_000, 1_000_000)).edges
    times = np.random.default_rng(0).permutation(len(edges))
    network = links.Network(edges, (1_000_000, 1_000_000), times=times)
    frame = pd.DataFrame({"user": edges[:, 0], "item": edges[:, 1], "time": times})

    def with_pandas():
        users = frame.sort_values("time").groupby("user")
        is_test = (users.cumcount(ascending=False) == 0) & (users.cumcount() > 0)
        is_test = is_test.sort_index()
        return frame[~is_test], frame[is_test]

    race(
        "each user's latest of 10 M edges",
        lambda: links.split(network, 1, 0, negatives=None, per_user=True, by_time=True),
        "pandas",
        with_pandas,
        agree=lambda split, parts: split.test.sum() == parts[1][["user", "item"]].sum().sum(),
    )


@case
def split_by_node():
    network = links.Network(power_law(1_000_000, 10_000_000), 1_000_000)
    seconds = timed(lambda: links.split(network, by_node=True))[0]
    row("split by node and 1:1 negatives, 10 M edges", duration(seconds), "", "", "", "")


if __name__ == "__main__":
    main()

"""Small streams of events for the tests of splits by time."""

import numpy as np
from graphgauge import links
from hypothesis import strategies as st
from link_cases import KINDS, PARTS


def random_events(kind="directed", count=300, nodes=30, moments=60, seed=0):
    """Nodes arrive over time, pairs repeat, times tie, and the rows are in no order."""
    random = np.random.default_rng(seed)
    times = random.integers(0, moments, count)
    arrived = nodes * (0.6 + 0.4 * times / moments)
    pairs = (random.random((count, 2)) ** [2, 1] * arrived[:, None]).astype(int)
    return links.Events(pairs, times, directed=kind != "undirected", bipartite=kind == "bipartite")


streams = st.builds(
    random_events,
    st.sampled_from(KINDS),
    st.integers(100, 300),
    st.integers(25, 50),
    st.sampled_from([20, 60, 10_000]),
    st.integers(0, 999),
)


def rows_of(split, *parts):
    """(source, target, time) tuples."""
    return [
        (*pair, time)
        for part in parts or PARTS
        for pair, time in zip(
            getattr(split, part).tolist(), getattr(split, f"{part}_times").tolist()
        )
    ]


def arcs_of(split, *parts):
    """The same, and also turned round if direction means nothing."""
    rows = rows_of(split, *parts)
    if split.network.kind == "undirected":
        rows += [(target, source, time) for source, target, time in rows]
    return rows


def existing(split, part):
    """The sources and the targets that exist by the end of `part`."""
    pairs = np.concatenate([getattr(split, name) for name in PARTS[: PARTS.index(part) + 1]])
    if split.network.bipartite:
        return set(pairs[:, 0].tolist()), set(pairs[:, 1].tolist())
    return (set(pairs.ravel().tolist()),) * 2

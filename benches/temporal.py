"""Events in time: negatives beside py-tgb, and a split with EdgeBank beside a sort."""

from __future__ import annotations

import os
import tempfile

import numpy as np
from graphgauge import links
from harness import case, duration, extra_memory, main, row, timed, verdict

os.environ["TQDM_DISABLE"] = "1"


def stream(count: int, sources: int, targets: int) -> tuple[np.ndarray, np.ndarray]:
    """Skewed activity on both sides, half of it repeats, with the times in order."""
    random = np.random.default_rng(0)
    pairs = (random.random((count, 2)) ** 2 * [sources, targets]).astype(np.int64)
    again = random.random(count) < 0.5
    pairs[again] = pairs[(random.random(count) * np.arange(count)).astype(np.int64)[again]]
    return pairs, np.cumsum(random.integers(0, 20, count))


def historical_negatives(targets: int, trained: int) -> None:
    """999 for each of 5,000 events, from `split`, and through the drop-in to a file."""
    import torch
    from graphgauge.compat import tgb
    from tgb.linkproppred.negative_generator import NegativeEdgeGenerator
    from torch_geometric.data import TemporalData

    pairs, _ = stream(trained + 5000, 10_000, targets)
    pairs[:targets, 1] = np.arange(targets)
    times = np.arange(len(pairs))
    src, dst, t = map(torch.tensor, (pairs[:, 0], pairs[:, 1], times))
    data = TemporalData(src=src, dst=dst, t=t)
    train, test = data[:trained], data[trained:]

    def to_file(generator):
        with tempfile.TemporaryDirectory() as folder:
            made = generator("set", 0, targets - 1, 999, "hist_rnd", historical_data=train)
            made.generate_negative_samples(test, "test", folder)

    def native():
        events = links.Events(pairs, times, bipartite=True)
        return links.split(events, 5000, 0, negatives="historical", ratio=999, train_ratio=0)

    peer = timed(lambda: to_file(NegativeEdgeGenerator), least=1)[0]
    calls = {"split": native, "drop-in": lambda: to_file(tgb.NegativeEdgeGenerator)}
    for name, call in calls.items():
        ours = timed(call)[0]
        work = f"historical negatives, 5,000 × 999 among {targets:,} targets, {name}"
        goal = f"50× {verdict(peer >= 50 * ours)}"
        row(work, duration(ours), "py-tgb", duration(peer), f"{peer / ours:,.1f}×", goal)


@case
def among_few_targets():
    """The size of tgbl-wiki, where an event gets nearly every target."""
    historical_negatives(1000, 110_000)


@case
def among_many_targets():
    historical_negatives(300_000, 1_000_000)


@case
def split_and_edgebank():
    """From rows in random order to EdgeBank's AUC, with a negative for each event."""
    count = 10_000_000
    pairs, times = stream(count, 1_000_000, 1_000_000)
    order = np.random.default_rng(1).permutation(count)
    pairs, times = pairs[order], times[order]

    def sort():
        order = np.argsort(times)
        return np.take(pairs, order, axis=0), np.take(times, order)

    def ours():
        split = links.split(links.Events(pairs, times), 0.15, 0.15)
        return links.baselines(split, ["edgebank"]).metrics["edgebank"].roc_auc

    each = extra_memory(ours)[0] / count
    seconds, sorting = timed(ours)[0], timed(sort)[0]
    work, goal = "split and EdgeBank, 10 M events", f"5× at most {verdict(seconds <= 5 * sorting)}"
    ratio = f"{seconds / sorting:.1f}× its time"
    row(work, duration(seconds), "sorting them", duration(sorting), ratio, goal)
    row(
        "the same, peak memory",
        f"{each:.0f} B an event",
        "",
        "",
        "",
        f"100 B {verdict(each < 100)}",
    )


if __name__ == "__main__":
    main()

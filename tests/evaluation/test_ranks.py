"""Pooling over ranks, with threads in place of torch's processes."""

import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import graphgauge as gg
import networkx as nx
import pytest

REFERENCE, TRAIN = gg.datasets.tree(12, seed=0), gg.datasets.tree(12, seed=1)
FRESH = gg.datasets.tree(6, seed=2)


class Job:
    """The part of torch.distributed that pooling uses."""

    backend = "gloo"

    def __init__(self, size):
        self.sent, self.local = [None] * size, threading.local()
        self.barrier = threading.Barrier(size, timeout=20)
        self.lock, self.counts = threading.Lock(), Counter()
        self.distributed_c10d = SimpleNamespace(_get_default_store=lambda: self)

    def add(self, key, amount):
        with self.lock:
            self.counts[key] += amount
            return self.counts[key]

    def get_backend(self):
        return self.backend

    def is_available(self):
        return True

    def is_initialized(self):
        return True

    def get_world_size(self):
        return len(self.sent)

    def all_gather_object(self, received, message):
        self.sent[self.local.rank] = message
        self.barrier.wait()
        received[:] = self.sent


@pytest.fixture
def compute(monkeypatch):
    def on_all_ranks(*evaluators):
        job = Job(len(evaluators))
        monkeypatch.setitem(sys.modules, "torch.distributed", job)

        def run(rank):
            job.local.rank = rank
            try:
                return evaluators[rank].compute()
            except gg.InputError as error:
                return str(error)

        with ThreadPoolExecutor(len(evaluators)) as threads:
            return list(threads.map(run, range(len(evaluators))))

    return on_all_ranks


def given(*batches, reference=REFERENCE, **options):
    evaluator = gg.Evaluator(reference, **options)
    for batch in batches:
        evaluator.update(batch)
    return evaluator


def test_every_rank_gets_the_report_of_one_process(compute):
    options = {"train": TRAIN, "validity": "tree", "protocol": "gran"}
    batches = FRESH[:4], FRESH[2:], TRAIN[:2]
    expected = given(*batches, **options).compute()
    assert (expected.unique, expected.novel) == (8 / 10, 8 / 10)
    ranks = [given(*own, **options) for own in ([], batches[:1], [[]], batches[1:])]
    for _ in range(2):
        assert [each.to_dict() for each in compute(*ranks)] == [expected.to_dict()] * 4
    assert ranks[1].compute(pool=False).sizes["generated"] == 4
    assert ranks[1](FRESH).sizes["generated"] == 6


def test_a_users_function_need_not_pickle(compute):
    options = {"descriptors": [gg.descriptors.PerGraph(lambda graph: [nx.diameter(graph)])]}
    expected = given(FRESH, **options).compute().to_flat_dict()
    reports = compute(given(FRESH[:1], **options), given(FRESH[1:], **options))
    assert [report.to_flat_dict() for report in reports] == [expected] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "the generated set is empty"),
        ({"reference": TRAIN}, "differ in the reference or training set"),
        ({"train": TRAIN}, "differ in the reference or training set"),
        ({"protocol": "gran"}, "differ in the protocol"),
        ({"validity": "tree"}, "differ in validity"),
        ({"seed": 1}, "differ in the seed"),
    ],
)
def test_all_ranks_refuse_together(compute, options, message):
    first, second = compute(given(), given(**options))
    assert first == second
    assert message in first


def test_a_failure_on_one_rank_reaches_all(compute, monkeypatch):
    def fail():
        raise MemoryError("no room")

    broken = given(FRESH)
    monkeypatch.setattr(broken._collected, "result", fail)
    expected = "rank 1 could not send its graphs: MemoryError: no room"
    assert compute(given(FRESH), broken) == [expected] * 2


def test_a_rank_that_calls_alone_is_told_so_and_leaves_no_trace(monkeypatch):
    job = Job(3)
    monkeypatch.setitem(sys.modules, "torch.distributed", job)
    with pytest.raises(gg.InputError, match=r"2 did not call it within 0\.05 s.*pool=False"):
        given(FRESH).compute(timeout=0.05)
    assert not any([*job.sent, *job.counts.values()])


def test_an_mpi_job_is_pooled_without_its_store(compute, monkeypatch):
    monkeypatch.setattr(Job, "backend", "mpi")
    monkeypatch.delattr(Job, "add")
    first, second = compute(given(FRESH), given(FRESH))
    assert first.sizes["generated"] == second.sizes["generated"] == 2 * len(FRESH)


def test_torch_is_not_imported():
    code = (
        "import sys, graphgauge as gg; e = gg.Evaluator(gg.datasets.tree(4));"
        "e.update(gg.datasets.tree(4)); e.compute(); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

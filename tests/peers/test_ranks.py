"""Two processes pool their graphs over gloo. Run as a script, this file is one of them."""

import os
import subprocess
import sys
from datetime import timedelta

import graphgauge as gg
import networkx as nx
import pytest
import torch.distributed as job


def molecules(seeds):
    graphs = [nx.gnp_random_graph(12, 0.3, seed=seed) for seed in seeds]
    for seed, graph in zip(seeds, graphs):
        nx.set_node_attributes(graph, {n: "CNO"[(n + seed) % 3] for n in graph}, "label")
    return gg.GraphSet(graphs, node_labels=True)


def one_rank(rank, store):
    evaluator = gg.Evaluator(molecules(range(20)), train=molecules(range(20, 40)))
    batches = [molecules(range(38, 46)), molecules(range(43, 55))]
    expected = evaluator(gg.GraphSet.concat(batches))
    assert (expected.unique, expected.novel) == (17 / 20, 18 / 20)
    job.init_process_group("gloo", store, timedelta(seconds=60), world_size=2, rank=rank)

    with pytest.raises(gg.InputError, match="is empty"):
        evaluator.compute()
    if rank == 0:
        evaluator.update(batches[0])
        assert evaluator.compute(pool=False).sizes["generated"] == 8
    else:
        with pytest.raises(gg.InputError):
            evaluator.update([object()])
    if rank == 0:
        with pytest.raises(gg.InputError, match="1 did not call it"):
            evaluator.compute(timeout=0.2)
    job.barrier()
    assert evaluator.compute().to_dict() == evaluator(batches[0]).to_dict()
    if rank == 1:
        evaluator.update(batches[1])
    assert evaluator.compute().to_dict() == expected.to_dict()
    with pytest.raises(gg.InputError, match="differ in the reference"):
        gg.Evaluator(batches[rank]).compute()
    job.destroy_process_group()


def test_two_processes_give_the_report_of_one(tmp_path):
    loopback = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    store = (tmp_path / "store").as_uri()
    ranks = [subprocess.Popen([sys.executable, __file__, n, store], env=loopback) for n in "01"]
    try:
        assert [rank.wait(120) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()


if __name__ == "__main__":
    one_rank(int(sys.argv[1]), sys.argv[2])

"""Work that does not fit in memory raises MemoryError, and the interpreter goes on."""

import gzip
import struct
import sys
import time
import zlib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import graphgauge as gg
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from graphgauge import datasets, descriptors, kernels, links
from graphgauge._base.guards import checked
from graphgauge.evaluation.copies import find_copies
from graphgauge.rows import as_rows
from graphs.samples import archive, written
from large_inputs import in_child, normal_rows, outcome, random_edges, star, wide_rows
from scipy.sparse import coo_matrix, identity

multiarray = (np._core if np.__version__ >= "2" else np.core).multiarray
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")


def nothing():
    return None


def tree(nodes, count=1):
    return lambda: datasets.tree(count, nodes=nodes)


def large_star():
    return star(3_000_000)


def few_edges():
    return links.Network(random_edges(100, 500), num_nodes=4_000_000)


#: What makes a modest input, and a call that needs hundreds of megabytes or more.
CASES = {
    "one random graph": (nothing, lambda _: datasets.erdos_renyi(1, nodes=9000, p=0.9)),
    "many random graphs": (nothing, lambda _: datasets.tree(10**7, nodes=20)),
    "grids": (nothing, lambda _: datasets.grid(100, rows=1000, columns=1000)),
    "added edges": (tree(9000), lambda graphs: gg.perturb(graphs, "add_edges", 0.9)),
    "added nodes": (tree(5, 9), lambda g: gg.perturb(g, "add_nodes", 0, nodes=9_000_000)),
    "repeated graphs": (tree(100_000), lambda graphs: graphs[np.zeros(10_000, int)]),
    "a full matrix": (lambda: np.ones((1, 6000, 6000), bool), gg.GraphSet),
    "isolated nodes": (lambda: [coo_matrix((9_000_000,) * 2)] * 5, gg.GraphSet),
    "WL": (tree(500_000), descriptors.WeisfeilerLehman(100)),
    "NSPDK": (lambda: star(4000), descriptors.NSPDK().rows),
    "NSPDK's table": (tree(25, 50_000), lambda g: gg.evaluate(g, g[1:], protocol="nspdk")),
    "GIN": (tree(200_000), descriptors.RandomGIN(hidden=256)),
    "orbits": (large_star, descriptors.Orbit()),
    "five-node orbits": (large_star, descriptors.Orbit(size=5)),
    "a dense spectrum": (tree(7000), descriptors.Wavelet()),
    "a sparse spectrum": (large_star, descriptors.Spectral()),
    "isomorphism": (large_star, gg.isomorphism_classes),
    "planarity": (large_star, lambda graphs: gg.is_valid(graphs, "planar")),
    "statistics": (large_star, lambda graphs: gg.statistics(graphs)),
    "near copies": (tree(300_000, 2), lambda graphs: find_copies(graphs[:1], graphs[1:], graphs)),
    "diagnose": (tree(200_000, 4), lambda graphs: gg.diagnose(graphs, graphs, graphs)),
    "wide rows": (lambda: wide_rows(500, 10_000), lambda s: gg.mmd2(*s, kernels.Gaussian())),
    "a kernel matrix": (lambda: normal_rows(20_000, 2), lambda s: kernels.Gaussian()(*s)),
    "the classifier": (
        lambda: [{"rows": rows} for rows in normal_rows(40_000, 2)],
        lambda sides: gg.classifier_score(*sides),
    ),
    "permutations": (
        lambda: normal_rows(100_000, 1),
        lambda sides: gg.mmd_test(*sides, kernels.Gaussian(), resamples=99_999),
    ),
    "negatives": (few_edges, lambda network: links.sample_negatives(network, 10**9)),
    "Katz": (few_edges, lambda network: links.score(network, [[0, 1]], "katz")),
    "top links": (few_edges, lambda network: links.top_links(network, "jaccard", 10**8)),
    "hard negatives": (few_edges, lambda net: links.split(net, negatives="hard", ratio=10**6)),
}


@pytest.mark.parametrize("case", CASES)
def test_too_little_memory_is_an_error(case):
    assert in_child(outcome, *CASES[case], 60).startswith("MemoryError")


@pytest.mark.parametrize(
    "call",
    [
        lambda _: gg.check_kernel(normal_rows(2500)[0], kernels.Linear(), max_rows=2500),
        lambda _: gg.frechet_distance(*[identity(2000)] * 2),
        lambda _: as_rows(identity(9000)).to_numpy(),
        lambda _: as_rows([np.ones(10**5), *np.ones((1000, 1))]),
    ],
)
def test_numpy_is_not_left_to_find_the_limit(call):
    """In a container it would be granted the memory, and the process killed for filling it."""
    assert "GB more at once" in in_child(outcome, nothing, call, 60)


def test_an_array_that_could_not_be_filled_is_refused():
    """Linux grants nearly all that the machine has, however much of that is in use."""
    sizes = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    nearly_all = 1024 * (int(sizes["MemTotal:"]) + int(sizes["SwapTotal:"])) - 10**6
    for allocate in (np.empty, np.zeros):
        with pytest.raises(MemoryError):
            checked(allocate)(nearly_all, bool)
        assert checked(allocate)(10**7, bool).nbytes == 10**7
    assert multiarray.get_handler_name() == "default_allocator"


class Spy:
    """Tells who would allocate its array."""

    ndim = 2

    def __array__(self, *arguments, **options):
        raise LookupError(multiarray.get_handler_name())


@pytest.mark.parametrize(
    "call",
    [
        gg.GraphSet,
        gg.GraphSet.from_adjacency,
        lambda spy: gg.GraphSet.from_edge_index(spy, spy),
        lambda spy: gg.mmd2(spy, spy, kernels.Linear()),
        links.Network,
        links.Embeddings,
        lambda spy: links.Events([(0, 1)], spy),
        lambda spy: links.Split.from_parts(train=spy),
        lambda spy: links.evaluate(spy, spy),
        lambda spy: links.compare({"a": (spy, spy)}),
        lambda spy: links.score([(0, 1)], spy),
        lambda spy: links.sample_negatives([(0, 1)], 1, "degree", positives=spy),
        lambda spy: links.split([(0, 1)], negatives="hard", features=spy),
    ],
)
def test_the_arrays_of_public_calls_are_checked(call):
    with pytest.raises(LookupError, match=r"^graphgauge$"):
        call(Spy())


def large_member():
    size = struct.pack("<I", len(contents := written(np.save, np.eye(9))))
    return archive({"a.npy": contents}).replace(2 * size, size + struct.pack("<I", 10**9))


def large_variable():
    packed = zlib.compress(struct.pack("<II", 14, 10**9))
    return written(scipy.io.savemat, {}) + struct.pack("<II", 15, len(packed)) + packed


#: Small files that expand to hundreds of megabytes, or say that they do.
PACKED = {
    "a.npz": large_member,
    "a.mat": large_variable,
    "a.parquet": lambda: written(
        partial(pq.write_table, pa.table(dict.fromkeys("ab", pa.nulls(10**7))))
    ),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_file_is_not_expanded_past_the_memory(name, tmp_path):
    def read(path):
        with pytest.raises(gg.InputError, match=f"{name}: it needs more memory") as caught:
            links.read_network(path)
        raise caught.value.__context__

    (tmp_path / name).write_bytes(PACKED[name]())
    assert "GB more at once" in in_child(outcome, lambda: tmp_path / name, read, 60)


def test_a_stream_asks_for_room_as_it_expands(tmp_path, monkeypatch):
    def check_memory(size):
        if size > 4_000_000:
            raise MemoryError

    monkeypatch.setattr("graphgauge.io.files.check_memory", check_memory)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"\x93NUMPY") + gzip.compress(bytes(10**6)) * 99)
    with pytest.raises(gg.InputError, match=r"a\.gz: it needs more memory"):
        gg.read_graphs(tmp_path / "a.gz")


def test_a_parser_is_stopped_when_the_memory_runs_out(tmp_path, monkeypatch):
    def parse(*arguments, **options):
        assert multiarray.get_handler_name() == "graphgauge"
        for _ in range(6000):
            time.sleep(0.01)

    watch = SimpleNamespace(is_running_out=partial(next, iter([True]), False))
    monkeypatch.setattr("graphgauge._base.interrupts.MemoryWatch", lambda: watch)
    monkeypatch.setattr("json.loads", parse)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"[[" + b"0," * 10**6 + b"0]]"))
    with pytest.raises(gg.InputError, match=r"a\.gz: it needs more memory"):
        gg.read_graphs(tmp_path / "a.gz")

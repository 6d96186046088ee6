"""Damaged and hostile files give an InputError, quickly and in little memory."""

import gzip
import pickle
import random
import subprocess
import sys

import graphgauge as gg
import numpy as np
import pytest
import scipy.sparse as sp
from damage import ROUNDS, damaged, damaged_member
from graphgauge.io import container, files
from graphs import samples
from graphs.helpers import structure, structure_of_networkx
from graphs.samples import FILES, written
from io_cases import NETWORK_FILES


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_random_damage(name, tmp_path):
    generator, path, refused = random.Random(name), tmp_path / name, 0
    for round in range(ROUNDS):
        change = damaged_member if FILES[name].startswith(b"PK") and round % 4 else damaged
        path.write_bytes(change(FILES[name], generator))
        try:
            graphs = gg.read_graphs(path)
        except gg.InputError as error:
            refused += 1
            assert name in str(error) and "more memory" not in str(error)
        else:
            gg._core.graphs.validate(graphs.arrays)
    assert refused


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NETWORK_FILES)
def test_random_damage_to_a_network(name, tmp_path):
    generator, path, refused = random.Random(name), tmp_path / name, 0
    for _ in range(ROUNDS):
        path.write_bytes(damaged(NETWORK_FILES[name], generator))
        try:
            generator.choice([gg.links.read_network, gg.read_graphs])(path)
        except gg.InputError as error:
            refused += 1
            assert name in str(error) and "more memory" not in str(error)
    assert refused


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_never_gives_other_graphs(name, tmp_path):
    path, contents = tmp_path / name, FILES[name]
    expected = structure_of_networkx(samples.GRAPHS)
    for length in range(2, len(contents), 1 + len(contents) // 40):
        path.write_bytes(contents[:length])
        try:
            found = structure(gg.read_graphs(path))
        except gg.InputError:
            continue
        # Formats with one record for each graph can be cut between two, and sparse6 anywhere.
        assert name in ("appended.pkl", "samples.txt", "plain.g6", "headers.txt")
        assert name == "headers.txt" or found == expected[: len(found)]


def npy_claiming(shape):
    header = {"descr": "|b1", "fortran_order": False, "shape": shape}
    return written(np.lib.format.write_array_header_1_0, header)


HUGE = 10**12
CLAIMS = {
    "digress.txt": b"N=%d\nX:\n0\nE:\n0\n" % HUGE,
    "digress_below_the_limit.txt": b"N=9999999\nX:\n0\nE:\n0\n",
    "dense.g6": b"~~~~~~~~",
    "dense_below_the_limit.g6": b"~~??_???",
    "sparse.s6": b":~~~~~~~~",
    "many.s6": b":~~??_???\n" * 1000,
    "matrix.npy": npy_claiming((HUGE, HUGE)),
    "empty_matrices.npy": npy_claiming((HUGE, 0, 0)),
    "matrix.npz": samples.archive({"arr_0.npy": npy_claiming((HUGE, HUGE))}),
    "sparse.npz": written(sp.save_npz, sp.coo_matrix((HUGE, HUGE))),
    "sparse.pkl": pickle.dumps([sp.coo_matrix((HUGE, HUGE))]),
    "many.pkl": pickle.dumps([sp.coo_matrix((10**7, 10**7))] * 1000),
    "entries.mtx": b"%%%%MatrixMarket matrix coordinate real general\n3 3 %d\n1 2 1\n" % HUGE,
    "dense.mtx": b"%%MatrixMarket matrix array real general\n1000000 1000000\n1\n",
    "bytes.pkl": b"\x80\x04\x8e" + HUGE.to_bytes(8, "little") + b".",
    "memo.pkl": b"\x80\x04]r\xff\xff\xff\x7f.",
    "zeros.pkl": b"cbuiltins\nbytes\n(I%d\ntR." % HUGE,
    "tu.zip": samples.archive({"S_A.txt": "1, 1", "S_graph_indicator.txt": str(HUGE)}),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_huge_claims_are_refused_under_a_memory_cap(tmp_path):
    for name, contents in CLAIMS.items():
        (tmp_path / name).write_bytes(contents)
    container.write_arrays(
        tmp_path / "own.graphs", "graphs", {}, {"node_starts": np.array([0, HUGE])}
    )
    script = """
import graphgauge as gg, pathlib, resource, scipy.io, sys
gg.set_num_threads(1)
gg.datasets.tree(1)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 200_000_000,) * 2)
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        gg.read_graphs(path)
    except gg.InputError as error:
        print(error)
"""
    messages = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path], text=True, timeout=60
    )
    assert len(messages.splitlines()) == len(CLAIMS) + 1
    assert "more memory" not in messages


def test_expansion_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_EXPANDED", 1000)
    bombs = {
        "a.gz": gzip.compress(written(np.save, np.eye(20))),
        "a.npz": written(np.savez_compressed, np.eye(20)),
        "a.mat": NETWORK_FILES["dense.mat"],
    }
    for name, contents in bombs.items():
        (tmp_path / name).write_bytes(contents)
        with pytest.raises(gg.InputError, match="expands past the limit"):
            gg.read_graphs(tmp_path / name)

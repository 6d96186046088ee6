import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from graphgauge.io import container
from graphs.helpers import molecule

FIXTURE = Path(__file__).parents[1] / "fixtures" / "molecules-v1.graphs"


def test_the_first_version_of_the_format_opens():
    graphs = gg.read_graphs(FIXTURE)
    assert graphs == gg.GraphSet([molecule(), nx.Graph()], node_labels="atom", edge_labels="bond")
    assert set(graphs.label_names.values()) == {"C", "O", 1.5}
    assert graphs.dropped == {"self_loops": 1, "repeated_edges": 0}


@pytest.mark.parametrize("count", [0, 3, 3000])
def test_round_trip(count, tmp_path):
    graphs, path = gg.datasets.planar(count), tmp_path / "set.graphs"
    graphs.save(path)
    loaded = gg.read_graphs(path)
    graphs[:1].save(path)
    assert loaded == graphs and gg.read_graphs(path) == graphs[:1]


def test_the_container(tmp_path):
    path = tmp_path / "rows"
    arrays = {
        "a": np.arange(6.0).reshape(2, 3).T,
        "b": np.zeros((0, 3), bool),
        "c": np.arange(3, dtype=">i2"),
    }
    container.write_arrays(path, "rows", {"name": "é"}, arrays)
    header, loaded = container.read_arrays(path, "rows")
    assert header == {"name": "é"} and container.stored_kind(path) == "rows"
    assert all(np.array_equal(loaded[name], array) for name, array in arrays.items())
    assert container.stored_kind(tmp_path) is container.stored_kind(__file__) is None
    with pytest.raises(gg.InputError, match="holds rows, not graphs"):
        gg.read_graphs(path)
    path.write_bytes(container.MAGIC + struct.pack("<I", 2) + path.read_bytes()[12:])
    with pytest.raises(gg.InputError, match=r"version 2.*upgrade"):
        container.read_arrays(path, "rows")


def test_any_changed_byte_is_noticed_or_is_padding(tmp_path):
    path, contents, graphs = tmp_path / "set.graphs", FIXTURE.read_bytes(), gg.read_graphs(FIXTURE)
    noticed = 0
    for position, byte in enumerate(contents):
        path.write_bytes(contents[:position] + bytes([byte ^ 1]) + contents[position + 1 :])
        try:
            assert gg.read_graphs(path) == graphs and byte == 0
        except gg.InputError:
            noticed += 1
    assert noticed > len(contents) / 2


def test_arrays_with_right_checksums_are_still_checked(tmp_path):
    header, arrays = container.read_arrays(FIXTURE, "graphs")
    for name in ("node_starts", "arc_starts", "neighbors", "edge_labels"):
        changes = [
            arrays[name][1:],
            arrays[name][:0],
            arrays[name].astype(float),
            arrays[name][None],
        ]
        for position in range(len(arrays[name])):
            for wrong in (-1, 2**31):
                changes.append(arrays[name].copy())
                changes[-1][position] = np.array(wrong).astype(arrays[name].dtype)
        changes.append(np.roll(arrays[name], 1) if name != "edge_labels" else np.sort(arrays[name]))
        for changed in changes:
            container.write_arrays(tmp_path / "set", "graphs", header, {**arrays, name: changed})
            with pytest.raises(gg.InputError):
                gg.read_graphs(tmp_path / "set")


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize("on_full_disk", ["SIG_IGN", "SIG_DFL"], ids=["error", "killed"])
def test_a_failed_write_leaves_the_old_file(on_full_disk, tmp_path):
    path, old = tmp_path / "set.graphs", gg.datasets.tree(2)
    old.save(path)
    script = f"""
import graphgauge as gg, resource, signal, sys
signal.signal(signal.SIGXFSZ, signal.{on_full_disk})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
gg.datasets.planar(100).save(sys.argv[1])
"""
    run = subprocess.run([sys.executable, "-B", "-c", script, path], capture_output=True, text=True)
    assert gg.read_graphs(path) == gg.read_graphs(tmp_path) == old
    if on_full_disk == "SIG_DFL":
        assert run.returncode == -signal.SIGXFSZ
    else:
        assert "InputError: cannot write" in run.stderr and list(tmp_path.iterdir()) == [path]

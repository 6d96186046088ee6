"""Inputs that take a call seconds or much memory, and a child process to spend those in."""

import multiprocessing
import warnings
from pathlib import Path

import graphgauge as gg
import numpy as np
from graphgauge._base.types import RowArrays
from graphgauge.rows import Rows


def in_child(function, *arguments):
    """The result of a call in a forked process, which takes its leftover threads with it."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=lambda: theirs.send(function(*arguments)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork")
        child.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(300) else "it never ended"
    except EOFError:
        child.join()
        return f"it died with the status {child.exitcode}"
    finally:
        child.kill()
        child.join()


def outcome(make, call, megabytes):
    """The error of a call for which so many ``megabytes`` are left."""
    import resource

    gg.set_num_threads(2)
    data, limits = make(), resource.getrlimit(resource.RLIMIT_AS)
    small = gg.datasets.tree(100)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + megabytes * 10**6, limits[1]))
    try:
        call(data)
        message = "it fits"
    except MemoryError as error:
        message = f"MemoryError: {error}"
    except gg.InputError as error:
        message = str(error)
    resource.setrlimit(resource.RLIMIT_AS, limits)
    assert gg.datasets.tree(100) == small
    return message


def normal_rows(count, width=30):
    return np.random.default_rng(0).normal(size=(2, count, width))


def wide_rows(count, entries):
    """Two sets of sparse rows, which share few columns."""
    gaps = np.random.default_rng(0).integers(1, 2**40, (count, entries))
    columns = gaps.cumsum(axis=1, out=gaps).ravel()
    rows = Rows(RowArrays(np.arange(count + 1) * entries, columns, np.full(len(columns), 0.1)))
    return rows[1:], rows[:-1]


def random_edges(nodes, edges):
    return np.random.default_rng(0).integers(nodes, size=(edges, 2))


def random_network(nodes, edges):
    return gg.links.Network(random_edges(nodes, edges), num_nodes=nodes)


def star(nodes):
    edges = np.stack([np.arange(1, nodes), np.zeros(nodes - 1, int)])
    return gg.GraphSet.from_edge_index(edges, np.zeros(nodes, int))


def star_with_embeddings(nodes=300_000):
    edges = np.stack([np.arange(1, nodes), np.zeros(nodes - 1, int)], axis=1)
    vectors = np.random.default_rng(0).standard_normal((nodes, 32), np.float32)
    split = gg.links.Split.from_parts(train=edges[:1], test=edges[1:], directed=True)
    return split, gg.links.Embeddings(vectors)

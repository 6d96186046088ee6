"""One small set of graphs, written in each format by other libraries or by hand."""

import io
import pickle
import struct
import sys
import types
import zipfile
from unittest import mock

import networkx as nx
import numpy as np
import scipy.sparse as sp

GRAPHS = [nx.cycle_graph(5), nx.star_graph(4), nx.gnm_random_graph(5, 3, seed=1)]
MATRICES = [nx.to_numpy_array(graph, dtype=np.int64) for graph in GRAPHS]


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        for name, contents in members.items():
            zipped.writestr(zipfile.ZipInfo(name), contents)
    return file.getvalue()


def digress(matrices):
    def line(numbers):
        return "".join(f"{number} " for number in numbers) + "\n"

    return "".join(
        f"N={len(m)}\nX: \n{line(range(len(m)))}E: \n{''.join(map(line, m))}\n" for m in matrices
    ).encode()


def tu_files(graphs):
    union = nx.disjoint_union_all(graphs).to_directed()
    return {
        "S_A.txt": "".join(f"{a + 1}, {b + 1}\n" for a, b in union.edges),
        "S_graph_indicator.txt": "".join(f"{n}\n" * len(g) for n, g in enumerate(graphs, 1)),
        "S_node_labels.txt": "".join(f"{node % 2 - 1}\n" for node in union),
        "S_edge_labels.txt": "".join(f"{a + b}\n" for a, b in union.edges),
    }


def torch_file(matrices, legacy=False, offset=0):
    """What torch.save makes of a list of tensors. tests/peers checks files from torch itself."""
    torch = types.ModuleType("torch")
    utils = types.ModuleType("torch._utils")
    torch.LongStorage = type("LongStorage", (), {"__module__": "torch"})
    utils._rebuild_tensor_v2 = type("_rebuild_tensor_v2", (), {"__module__": "torch._utils"})

    class Pickler(pickle.Pickler):
        def persistent_id(self, item):
            return (
                ("storage", torch.LongStorage, str(item[0]), "cuda:0", 25)
                if type(item) is range
                else None
            )

        def reducer_override(self, item):
            if not isinstance(item, np.ndarray):
                return NotImplemented
            key = next(index for index, matrix in enumerate(matrices) if matrix is item)
            return utils._rebuild_tensor_v2, (
                range(key, key + 1),
                offset,
                item.shape,
                (len(item), 1),
                False,
                {},
            )

    with mock.patch.dict(sys.modules, {"torch": torch, "torch._utils": utils}):
        main = written(lambda file: Pickler(file, 2).dump(matrices))
    storages = {str(key): matrix.tobytes() for key, matrix in enumerate(matrices)}
    if not legacy:
        return archive({"set/data.pkl": main, **{f"set/data/{k}": v for k, v in storages.items()}})
    before = b"".join(pickle.dumps(item, 2) for item in (0x1950A86A20F9469CFC6C, 1001, {}))
    after = b"".join(struct.pack("<q", len(data) // 8) + data for data in storages.values())
    return before + main + pickle.dumps(list(storages), 2) + after


def graphml(graphs):
    writer = nx.readwrite.graphml.GraphMLWriter()
    writer.add_graphs(graphs)
    return written(writer.dump)


class Call:
    def __init__(self, *reduction):
        self.reduction = reduction

    def __reduce__(self):
        return self.reduction


def ragged(items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


FILES = {
    **{f"networkx{p}.pkl": pickle.dumps(GRAPHS, p) for p in (0, 2, 5)},
    **{f"dense{p}.pickle": pickle.dumps(MATRICES, p) for p in (1, 2, 4, 5)},
    "fortran.pkl": pickle.dumps([np.asfortranarray(np.triu(m), ">f4") for m in MATRICES]),
    "stack.pkl": pickle.dumps(np.stack(MATRICES)),
    "pairs.pkl": pickle.dumps([[np.arange(5), matrix] for matrix in MATRICES]),
    "csr.pkl": pickle.dumps(list(map(sp.csr_matrix, MATRICES))),
    "coo.pkl": pickle.dumps(list(map(sp.coo_array, MATRICES))),
    "views.pkl": pickle.dumps(
        [nx.disjoint_union_all(GRAPHS).subgraph(range(n, n + 5)) for n in (0, 5, 10)]
    ),
    "by_name.pkl": pickle.dumps(dict(zip("abc", GRAPHS))),
    "one_split.pkl": pickle.dumps({"samples": GRAPHS}),
    "appended.pkl": b"".join(map(pickle.dumps, GRAPHS)),
    "spectre.pkl": pickle.dumps([MATRICES, [np.ones(5)] * 3, MATRICES[::-1], [5] * 3, 2.0, False]),
    "stack.npy": written(np.save, np.stack(MATRICES).astype(bool)),
    "ragged.npy": written(np.save, ragged(MATRICES)),
    "objects.npy": written(np.save, ragged(GRAPHS)),
    "separate.npz": written(np.savez, *MATRICES),
    "stack.npz": written(np.savez_compressed, adjacency=np.stack(MATRICES)),
    "masked.npz": written(
        np.savez,
        adjacency=np.pad(MATRICES, [(0, 0), (0, 1), (0, 1)]),
        node_mask=[[1] * 5 + [0]] * 3,
    ),
    "tensors.pt": torch_file(MATRICES),
    "legacy.pt": torch_file(MATRICES, legacy=True),
    "samples.txt": digress(MATRICES),
    "plain.g6": b"".join(nx.to_graph6_bytes(graph, header=False) for graph in GRAPHS),
    "headers.txt": b"".join(map(nx.to_sparse6_bytes, GRAPHS)),
    "several.graphml": graphml(GRAPHS),
    "tu.zip": archive({f"S/{name}": text for name, text in tu_files(GRAPHS).items()}),
}

"""Whatever another library writes in a format that is read comes back as it was."""

import csv
import json
import pickle
import re
import tempfile
from pathlib import Path

import graphgauge as gg
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse as sp
from graphgauge import links, molecules
from graphgauge.links.ranking.files import read_embeddings
from graphgauge.links.sampling.features import read_features
from graphs import samples
from graphs.helpers import structure, structure_of_networkx
from graphs.samples import written
from hypothesis import given, settings
from hypothesis import strategies as st
from io_cases import by_networkx
from rdkit import Chem

#: Each example tries every writer, so a few go far.
quick = settings(max_examples=settings().max_examples // 5)

#: Drawing every cell through Hypothesis would take most of the time.
randoms = st.integers(0, 2**32 - 1).map(np.random.default_rng)
words = st.text("ab7. ,;|\"'#%<&\\{é猫", min_size=1, max_size=5).map(str.strip)
#: No number, and nothing that starts as a comment does, or as an extension of SMILES.
names = words.filter(lambda word: word.strip("7.") and not re.match(r"[#%]+[ 7]|\|", word))
names |= st.sampled_from(["NA", "null", "007", "x"])
numbers = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 30)
finite = st.floats(allow_nan=False, allow_infinity=False)


def id_lists(kind, least=3):
    return st.lists(kind, min_size=least, max_size=8, unique=True)


ids = id_lists(numbers) | id_lists(names)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    """Write files into a new folder, and give the path of the only one, or else of the folder."""
    root = tmp_path_factory.mktemp("any")

    def write(files):
        folder = Path(tempfile.mkdtemp(dir=root))
        for name, contents in files.items():
            (folder / name).write_bytes(
                contents.encode() if isinstance(contents, str) else contents
            )
        return folder / name if len(files) == 1 else folder

    return write


def pairs_among(nodes, random, count=None):
    """Distinct pairs, with no loop, in which every node occurs."""
    ring = [(at, (at + 1) % len(nodes)) for at in range(len(nodes))]
    more = map(tuple, random.integers(len(nodes), size=(count or random.integers(9), 2)).tolist())
    pairs = list(dict.fromkeys([*ring, *((a, b) for a, b in more if a != b)]))
    return [(nodes[pairs[at][0]], nodes[pairs[at][1]]) for at in random.permutation(len(pairs))]


def rows_of(network, rows=None):
    return list(map(tuple, network.ids_of(network.edges if rows is None else rows).tolist()))


def node_link(graph):
    nodes = [{"id": node, **attributes} for node, attributes in graph.nodes(data=True)]
    edges = [{"source": a, "target": b, **more} for a, b, more in graph.edges(data=True)]
    return {"directed": graph.is_directed(), "multigraph": False, "nodes": nodes, "links": edges}


@st.composite
def tables(draw):
    """What gives the result of a reader for a pandas frame, saved as text and as Parquet."""
    sep, decimal = draw(st.sampled_from([",.", "\t.", ";.", ";,", "|."]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]))
    index, end = draw(st.booleans()), draw(st.sampled_from(["\n", "\r\n"]))
    style = {"sep": sep, "decimal": decimal, "quoting": quoting, "lineterminator": end}

    def read_both(frame, save, read, **options):
        path = save({"a.csv": frame.to_csv(index=index, **style)})
        try:
            from_text = read(path, **options)
        except gg.InputError:
            # A question is allowed, and a wrong guess is not.
            from_text = read(path, delimiter=sep, decimal=decimal, comments="", **options)
        path = save({"a.parquet": written(frame.to_parquet, index=index)})
        return from_text, read(path, **options)

    return read_both


def frames(frame):
    arrow = pa.Table.from_pandas(frame)
    return frame, arrow, pl.from_arrow(arrow)


@quick
@given(sizes=st.lists(st.integers(3, 9), min_size=1, max_size=4), random=randoms, data=st.data())
def test_sets_of_graphs(sizes, random, data, save):
    graphs = [nx.gnm_random_graph(n, random.integers(1, 2 * n), seed=n) for n in sizes]
    matrices = [nx.to_numpy_array(graph, dtype=np.int64) for graph in graphs]
    dtype = data.draw(st.sampled_from(["?", "u1", "<i2", ">i4", "u8", "f2", ">f4", "f8"]))
    typed = [np.array(matrix, dtype, order=random.choice(["C", "F"])) for matrix in matrices]
    sparse = data.draw(st.sampled_from([sp.csr_matrix, sp.csc_array, sp.coo_matrix]))
    protocol, most = data.draw(st.integers(0, 5)), max(sizes)
    padded = np.stack([np.pad(matrix, (0, most - len(matrix))) for matrix in typed])
    mask = np.arange(most) < np.array(sizes)[:, None]
    union, batch = nx.disjoint_union_all(graphs), np.repeat(range(len(sizes)), sizes)
    files = {
        "networkx.pkl": pickle.dumps(graphs, protocol),
        "split.pkl": pickle.dumps({"test": graphs}, protocol),
        "dense.pkl": pickle.dumps(typed, protocol),
        "sparse.pkl": pickle.dumps(list(map(sparse, matrices)), protocol),
        "ragged.npy": written(np.save, samples.ragged(typed)),
        "each.npz": written(np.savez_compressed, *typed),
        "padded.npz": written(np.savez, adjacency=padded, node_mask=mask),
        "batch.npz": written(np.savez, edge_index=np.transpose(union.edges), batch=batch),
        "tensors.pt": samples.torch_file(matrices, legacy=data.draw(st.booleans())),
        "several.graphml": samples.graphml(graphs),
        "several.json": json.dumps(list(map(node_link, graphs))),
        "tu.zip": samples.archive(samples.tu_files(graphs)),
    }
    for name, contents in files.items():
        found = gg.read_graphs(save({name: contents}))
        assert structure(found) == structure_of_networkx(graphs), name


@quick
@given(atoms=id_lists(names, 1) | id_lists(st.integers(0, 2**31 - 1), 1), random=randoms)
def test_labels(atoms, random, save):
    graph = nx.gnm_random_graph(6, 7, seed=int(random.integers(99)))
    for attributes in (*graph.nodes.values(), *graph.edges.values()):
        attributes["kind"] = atoms[random.integers(len(atoms))]
    files = {f"a.{name}": by_networkx(name, graph) for name in ("graphml", "gml", "gexf")}
    files |= {"a.json": json.dumps(node_link(graph)), "a.pkl": pickle.dumps(graph)}
    kinds = {"node_labels": "kind", "edge_labels": "kind"}
    for name, contents in files.items():
        (found,) = gg.read_graphs(save({name: contents}), **kinds).to_networkx(**kinds)
        assert (found.nodes(data=True), found.adj) == (graph.nodes(data=True), graph.adj), name


@quick
@given(nodes=ids, directed=st.booleans(), random=randoms)
def test_networks_with_their_own_ids(nodes, directed, random, save):
    graph = (nx.DiGraph if directed else nx.Graph)()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(pairs_among(nodes[:-1], random))
    files = {f"a.{name}": by_networkx(name, graph) for name in ("graphml", "gml", "gexf")}
    files |= {"a.json": json.dumps(node_link(graph)), "a.pkl": pickle.dumps(graph)}
    lists = {"lists.json": json.dumps(nx.to_dict_of_lists(graph))}
    lists["lists.pkl"] = pickle.dumps(nx.to_dict_of_lists(graph))
    if isinstance(nodes[0], int) or "".join(nodes).isalnum():
        # networkx escapes nothing in these.
        files["a.net"] = by_networkx("pajek", graph)
    if isinstance(nodes[0], int) and min(nodes) >= 0:
        lists["a.adjlist"] = by_networkx("adjlist", graph)
    for name, contents in (files | lists).items():
        told = {"directed": directed, "bipartite": False} if name in lists else {}
        found = links.read_network(save({name: contents}), **told)
        assert (found.directed, sorted(found.labels)) == (directed, sorted(nodes)), name
        assert type(graph)(rows_of(found)).edges == graph.edges, name


@quick
@given(
    shape=st.tuples(st.integers(3, 7), st.integers(3, 7)),
    dtype=st.sampled_from(["i1", "i4", "i8", "f4", "f8"]),
    form=st.sampled_from(["coo", "csr", "csc"]),
    threshold=st.sampled_from([None, 0, 1]),
    is_symmetric=st.booleans(),
    random=randoms,
)
def test_matrices(shape, dtype, form, threshold, is_symmetric, random, save):
    matrix = random.choice([0, 0, 0, 1, 2, -1], shape).astype(dtype)
    if is_symmetric:
        matrix = matrix[: min(shape), : min(shape)]
        matrix = np.maximum(matrix, matrix.T)
    zipped = {"do_compression": bool(random.integers(2))}
    files = {
        "dense.mtx": written(scipy.io.mmwrite, matrix),
        "sparse.mtx": written(scipy.io.mmwrite, sp.coo_matrix(matrix)),
        "dense.mat": written(scipy.io.savemat, {"A": matrix}, **zipped),
        "sparse.mat": written(
            scipy.io.savemat, {"A": sp.csc_matrix(matrix, dtype=float)}, **zipped
        ),
        "a.npy": written(np.save, matrix),
        "a.npz": written(sp.save_npz, sp.coo_matrix(matrix).asformat(form)),
    }
    edges = np.argwhere(matrix != 0 if threshold is None else matrix > threshold).tolist()
    for name, contents in files.items():
        found = links.read_network(save({name: contents}), bipartite=True, threshold=threshold)
        assert (found.num_nodes, found.edges.tolist()) == (matrix.shape, edges), name


@quick
@given(nodes=id_lists(numbers), random=randoms, with_data=st.booleans())
def test_edge_lists_from_networkx(nodes, random, with_data, save):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from((a, b, random.normal()) for a, b in pairs_among(nodes, random))
    write = nx.write_edgelist if with_data else nx.write_weighted_edgelist
    path = save({"a.txt": written(lambda file: write(graph, file))})
    found = links.read_network(path, True, source=0, target=1, header=False, threshold=0)
    assert sorted(rows_of(found)) == sorted(
        (a, b) for a, b, w in graph.edges(data="weight") if w > 0
    )


@quick
@given(nodes=ids, random=randoms, read_both=tables(), threshold=finite)
def test_edge_lists(nodes, random, read_both, threshold, save):
    pairs = pairs_among(nodes, random)
    frame = pd.DataFrame(pairs, columns=["source", "target"])
    frame["weight"] = random.choice([-1e300, 0.1, 1200, threshold, 1e300], len(pairs))
    frame = frame[random.permutation(frame.columns)]
    for source in frames(frame):
        assert sorted(rows_of(links.Network(source, directed=True))) == sorted(pairs)
    kept = sorted(pair for pair, weight in zip(pairs, frame.weight) if weight > threshold)
    for found in read_both(frame, save, links.read_network, directed=True, threshold=threshold):
        assert (found.labels.tolist(), sorted(rows_of(found))) == (sorted(nodes), kept)


@quick
@given(nodes=ids, relations=ids, random=randoms, read_both=tables())
def test_triples(nodes, relations, random, read_both, save):
    pairs = pairs_among(nodes, random, 20)
    triples = sorted((a, relations[at % len(relations)], b) for at, (a, b) in enumerate(pairs))
    frame = pd.DataFrame(triples, columns=["head", "relation", "tail"])
    found = read_both(frame, save, links.read_network)
    for network in (*found, *map(links.Network, frames(frame))):
        assert sorted(rows_of(network)) == triples


clocks = st.one_of(
    st.lists(kind, min_size=1, max_size=5)
    for kind in (
        st.integers(-(2**62), 2**62),
        st.floats(-1e15, 1e15),
        st.datetimes(pd.Timestamp("1700").to_pydatetime(), pd.Timestamp("2200").to_pydatetime()),
    )
)


@quick
@given(nodes=ids, clock=clocks, random=randoms, read_both=tables())
def test_events(nodes, clock, random, read_both, save):
    frame = pd.DataFrame(2 * pairs_among(nodes, random), columns=["source", "target"])
    frame["time"] = [clock[at] for at in random.integers(len(clock), size=len(frame))]
    ordered = frame.sort_values("time", kind="stable")
    found = read_both(frame, save, links.Events)
    for events in (*found, *map(links.Events, frames(frame))):
        assert rows_of(events.network, events.pairs) == list(zip(ordered.source, ordered.target))
        assert (events.times == ordered.time.to_numpy()).all()
        assert events.rows.tolist() == ordered.index.tolist()


scores = st.lists(st.floats(allow_nan=False), min_size=1, max_size=6)


@quick
@given(positive=scores, negative=scores, random=randoms, read_both=tables())
def test_labelled_scores(positive, negative, random, read_both, save):
    frame = pd.DataFrame({"gcn": positive + negative})
    frame["label"] = (frame.index < len(positive)).astype(random.choice([bool, int]))
    arrays = written(np.savez, y_pred_pos=positive, y_pred_neg=negative)
    others = map(links.read_scores, (save({"gcn.npz": arrays}), *frames(frame)))
    for found in (*read_both(frame, save, links.read_scores), *others):
        assert [side.tolist() for side in found["gcn"]] == [positive, negative]


def split_of(nodes, random):
    """With more nodes, so that there are enough edges and non-edges."""
    nodes = sorted(
        {
            *nodes,
            *(number if isinstance(nodes[0], int) else f"n{number}" for number in range(100, 112)),
        }
    )
    return links.split(links.Network.from_ids(pairs_among(nodes, random, 12)), 3, 2)


@quick
@given(nodes=ids, random=randoms, read_both=tables())
def test_scores_joined_to_a_split(nodes, random, read_both, save):
    split = split_of(nodes, random)
    pairs = rows_of(split.network, np.concatenate([split.test, split.test_neg]))
    turned = [pair[:: random.choice([1, -1])] for pair in pairs]
    frame = pd.DataFrame(turned, columns=["source", "target"]).assign(gcn=random.normal(size=6))
    for found in read_both(
        frame.sample(frac=1, random_state=0), save, links.read_scores, split=split
    ):
        assert np.concatenate(found["gcn"]).tolist() == frame.gcn.tolist()


@quick
@given(nodes=ids, random=randoms)
def test_embeddings_and_features(nodes, random, save):
    network = links.Network.from_ids(pairs_among(nodes, random))
    vectors = random.normal(size=(len(nodes), 2)).astype(np.float32)
    expected = [vectors[nodes.index(node)].tolist() for node in network.labels]
    path = save({"a.npz": written(np.savez, sources=vectors, source_ids=nodes)})
    assert read_embeddings(path, network, None).sources.tolist() == expected
    frame = pd.DataFrame(vectors.astype(float), columns=["p", "q"]).assign(id=nodes)
    for files in ({"a.csv": frame.to_csv()}, {"a.parquet": written(frame.to_parquet)}):
        assert read_features(save(files), network).tolist() == expected


@quick
@given(nodes=ids, random=randoms)
def test_folders_of_parts(nodes, random, save):
    split = split_of(nodes, random)
    arrays = {"train": split.train, "valid": split.val, "test": split.test}
    arrays |= {"valid_neg": split.val_neg, "test_neg": split.test_neg}
    rows = {name: rows_of(split.network, array) for name, array in arrays.items()}
    tables = {name: pd.DataFrame(rows[name], columns=["source", "target"]) for name in rows}
    quoted = {"index": False, "quoting": csv.QUOTE_NONNUMERIC}
    folders = [
        {f"{name}.csv": table.to_csv(**quoted) for name, table in tables.items()},
        {f"{name}.parquet": written(table.to_parquet) for name, table in tables.items()},
    ]
    if isinstance(nodes[0], int):
        folders.append({f"{name}.npy": written(np.save, rows[name]) for name in rows})
    for files in folders:
        found = links.load_split(save(files), bipartite=False)
        parts = found.train, found.val, found.test, found.val_neg, found.test_neg
        assert [rows_of(found.network, part) for part in parts] == list(rows.values())


@quick
@given(sizes=st.tuples(*[st.integers(1, 4)] * 3), each=st.integers(1, 3), random=randoms)
def test_ogb_folders(sizes, each, random, save):
    def load(columns):
        files = {f"{name}.pt": pickle.dumps(columns(*part)) for name, part in parts.items()}
        return links.load_split(save(files))

    # Heads, relations, tails and other tails come from ranges of their own, so none is a loop.
    parts = {
        name: (
            *(random.integers([0, 0, 5], [5, 5, 10], (n, 3)).T),
            random.integers(10, 15, (n, each)),
        )
        for name, n in zip(("train", "valid", "test"), sizes)
    }
    heads, relations, tails, others = parts["test"]
    edges = np.stack([heads, tails], axis=1)
    found = load(lambda h, r, t, o: {"edge": np.c_[h, t], "edge_neg": np.c_[h, o[:, 0]]})
    assert (found.test == edges).all() and (found.test_neg == np.c_[heads, others[:, 0]]).all()
    found = load(lambda h, r, t, o: {"source_node": h, "target_node": t, "target_node_neg": o})
    assert found.network.directed and (found.test == edges).all()
    assert (heads == found.test_neg[..., 0].T).all() and (found.test_neg[..., 1] == others).all()
    found = load(lambda h, r, t, o: {"head": h, "relation": r, "tail": t, "tail_neg": o})
    assert (found.test == np.c_[heads, relations, tails]).all()
    assert (found.test_neg[..., 2] == others).all()


@quick
@given(users=st.integers(2, 6), random=randoms)
def test_folders_of_lists(users, random, save):
    liked = [random.permutation(9)[: random.integers(6, 9) - user % 2] for user in range(users)]
    parts = {"train": [items[1:] for items in liked], "test": [items[:1] for items in liked]}
    files = {
        f"{name}.txt": "".join(
            f"{user} {' '.join(map(str, row))}\n" for user, row in enumerate(rows)
        )
        for name, rows in parts.items()
    }
    found = links.load_split(save(files), bipartite=True, lists=True)
    for name, rows in parts.items():
        pairs = [(user, item) for user, row in enumerate(rows) for item in row]
        assert rows_of(found.network, getattr(found, name)) == pairs


@quick
@given(nodes=ids, relations=ids, clock=clocks, random=randoms)
def test_saved_splits_of_triples_and_events(nodes, relations, clock, random, tmp_path_factory):
    pairs = pairs_among(nodes, random)
    triples = [(a, relation, b) for a, b in pairs for relation in relations]
    times = pd.Series(sorted(clock[at % len(clock)] for at in range(len(pairs)))).to_numpy()
    numbered = random.integers([0, 3], [3, 6], (len(pairs), 2))
    typed = links.split(links.Network.from_ids(triples, relation=1), 1, 1, negatives=None)
    timed = links.Split.from_parts(
        train=numbered[:-1], test=numbered[-1:], train_times=times[:-1], test_times=times[-1:]
    )
    found = []
    for split in (typed, timed):
        split.save(folder := tmp_path_factory.mktemp("split"))
        found.append(links.load_split(folder))
        for part in ("train", "val", "test"):
            rows = [rows_of(each.network, getattr(each, part)) for each in (found[-1], split)]
            assert rows[0] == rows[1]
    assert (np.concatenate([found[1].train_times, found[1].test_times]) == times).all()


PIECES = ["C", "N", "O", "S", "c1ccccc1", "C(=O)", "[C@H](F)", "C1CC1", "/C=C/", "[13CH2]", "C#C"]
ENDS = ["C", "Cl", "Br", "[O-]", "[NH3+]", "C#N", "C.[Na+]"]
smiles = st.builds(
    lambda pieces, end: Chem.CanonSmiles("CC" + "C".join(pieces) + "C" + end),
    st.lists(st.sampled_from(PIECES), max_size=3),
    st.sampled_from(ENDS),
)


@quick
@given(
    texts=st.lists(smiles, min_size=1, max_size=4), titles=id_lists(names, 4), read_both=tables()
)
def test_molecules(texts, titles, read_both, save, tmp_path_factory):
    folder = tmp_path_factory.mktemp("molecules")
    writers = Chem.SDWriter(str(folder / "a.sdf")), Chem.SmilesWriter(str(folder / "a.smi"))
    writers += (Chem.SDWriter(str(folder / "b.sdf")),)
    writers[-1].SetForceV3000(True)
    for writer in writers:
        for molecule, title in zip(map(Chem.MolFromSmiles, texts), titles):
            molecule.SetProp("_Name", title)
            writer.write(molecule)
        writer.close()
    frame = pd.DataFrame({"name": titles[: len(texts)], "smiles": texts})
    paths = [*folder.iterdir(), save({"a.txt": "\n".join(texts)})]
    for source in (*paths, *read_both(frame, save, Path), *frames(frame)):
        assert molecules.Molecules(source).smiles == texts, source
    molecules.Molecules([*texts, None]).save(folder / "a.molecules")
    assert molecules.Molecules(folder / "a.molecules").smiles == [*texts, None]

"""Questions spare ordinary input, and the options that they name answer them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphgauge import InputError, links


def as_frame(pairs, columns=("source", "target")):
    return pd.DataFrame(pairs, columns=list(columns))


def purchases(users=60, items=150, rows=1500):
    random = np.random.default_rng(0)
    return random.permutation(np.unique(random.integers((users, items), size=(rows, 2)), axis=0))


def test_triangles_show_one_kind_of_node_however_it_is_numbered():
    edges = np.array(nx.powerlaw_cluster_graph(500, 4, 0.6, seed=0).edges)
    edges = edges[np.random.default_rng(0).permutation(len(edges))]
    # All sources are numbered first, and then the nodes that are only targets.
    pairs = pd.factorize(edges.ravel("F"))[0].reshape(2, -1).T
    assert pairs[:, 1].max() > pairs[:, 0].max() + 100
    assert links.Network(as_frame(pairs)).num_nodes == 500
    assert links.audit(train=pairs[100:], test=pairs[:100]).ok


def test_a_crawl_that_stopped_early_has_one_kind_of_node():
    graph = nx.gnm_random_graph(400, 1600, seed=0, directed=True)
    visited = list(nx.bfs_tree(graph, 0))[:60]
    pairs = pd.factorize(np.ravel(list(graph.edges(visited))))[0].reshape(-1, 2)
    assert not links.Network(as_frame(pairs)).bipartite


@pytest.mark.parametrize("sizes", [(60, 150, 1500), (2000, 500, 6000), (300, 900, 20_000)])
@pytest.mark.parametrize("by_user", [False, True])
def test_sides_that_are_numbered_as_they_appear_are_asked_about(sizes, by_user):
    rows = np.unique(purchases(*sizes), axis=0) if by_user else purchases(*sizes)
    pairs = np.stack([pd.factorize(column)[0] for column in rows.T], axis=1)
    with pytest.raises(InputError, match="numbered separately"):
        links.Network(as_frame(pairs))


def test_a_frame_of_ids_takes_either_answer():
    frame = as_frame(purchases())
    with pytest.raises(InputError, match="bipartite=False"):
        links.Network.from_ids(frame)
    assert links.Network.from_ids(frame, bipartite=False).num_nodes == 150
    assert links.Network.from_ids(frame, bipartite=True).num_nodes == (60, 150)


def test_a_function_without_options_names_the_reader_that_has_them(tmp_path):
    frame = as_frame(purchases())
    frame[100:].to_csv(tmp_path / "train.csv", index=False)
    frame[:100].to_csv(tmp_path / "test.csv", index=False)
    for call, source, reader in [
        (links.split, frame, "links.Network"),
        (links.split, tmp_path / "train.csv", "links.read_network"),
        (links.baselines, tmp_path, "links.load_split"),
    ]:
        with pytest.raises(InputError, match=f"bipartite=True.*Give that to {reader},"):
            call(source)
    with pytest.raises(InputError, match=r"No such file or directory$"):
        links.split(tmp_path / "absent.csv")
    assert links.audit(tmp_path, read_options={"bipartite": True, "directed": False}).ok


def test_the_parts_of_a_split_have_the_sides_that_their_frames_name():
    frame = as_frame(purchases(80, 80), ("userId", "movieId"))
    parts = {"train": frame[200:], "test": frame[:200]}
    assert links.Split.from_parts(**parts).network.num_nodes == (80, 80)
    assert links.audit(**parts).ok
    assert not links.audit(**parts, bipartite=False).ok
    assert links.Split.from_parts(train=frame[:0], test=frame).network.num_edges == len(frame)

    unnamed = as_frame(purchases())
    with pytest.raises(InputError, match="numbered separately"):
        links.Split.from_parts(train=unnamed[200:], test=unnamed[:200])


def test_ratings_are_asked_about_although_the_nodes_are_counted():
    pairs = purchases()
    rows = np.column_stack([pairs, 1 + np.arange(len(pairs)) % 5])
    with pytest.raises(InputError, match="middle column looks like nodes"):
        links.Split.from_parts(train=rows[200:], test=rows[:200], num_nodes=150)


@pytest.mark.parametrize("num_nodes", [None, 500])
def test_a_small_knowledge_graph_may_have_many_relations(num_nodes):
    rows = np.random.default_rng(0).integers((500, 237, 500), size=(3000, 3))
    split = links.Split.from_parts(train=rows[200:], test=rows[:200], num_nodes=num_nodes)
    assert split.network.num_relations == 237


def test_a_column_of_weights_is_no_end(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("target,weight\nBo,0.5\nCy,1.5\n")
    with pytest.raises(InputError, match="'weight' holds fractions"):
        links.read_network(path)
    assert links.read_network(path, source="target", target="weight").num_edges == 2

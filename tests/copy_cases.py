"""Graphs with a few edits, shuffled."""

import networkx as nx


def edit(graph, kind, rng):
    """Change ``graph`` once, and return the number of edits that this takes."""
    nodes, edges = list(graph), list(graph.edges)
    if kind == "drop":
        node = rng.choice(nodes)
        edits = 1 + graph.degree(node)
        graph.remove_node(node)
        return edits
    if kind == "relabel":
        graph.nodes[rng.choice(nodes)]["label"] += 1
        return 1
    if kind == "remove":
        graph.remove_edges_from(rng.sample(edges, min(1, len(edges))))
        return 1
    if kind == "flip":
        a, b = rng.sample(nodes, 2)
        if graph.has_edge(a, b):
            graph.remove_edge(a, b)
        else:
            graph.add_edge(a, b, label=1)
        return 1
    a, old = rng.sample(rng.choice(edges or [nodes[:2]]), 2)
    for b in rng.sample(list(nx.non_neighbors(graph, a)), min(1, len(nodes) - 1 - graph.degree(a))):
        graph.add_edge(a, b, label=1)
        if kind == "rewire":
            graph.remove_edges_from([(a, old)])
    return 2 if kind == "rewire" else 1


def shuffled(graph, rng):
    other = nx.Graph()
    other.add_nodes_from(rng.sample(list(graph.nodes(data=True)), len(graph)))
    other.add_edges_from(graph.edges(data=True))
    return nx.convert_node_labels_to_integers(other)


def planted(originals, changes, rng, kinds=("flip", "rewire", "add", "remove")):
    """A shuffled copy of each graph after ``changes`` of one kind, and the edits that each took."""
    copies, edits = [], []
    for index, original in enumerate(originals):
        graph = original.copy()
        edits.append(sum(edit(graph, kinds[index % len(kinds)], rng) for _ in range(changes)))
        copies.append(shuffled(graph, rng))
    return copies, edits

"""Small inputs, and the figures that other tools' own code gave for them.

Each file of fixtures/recorded holds ``inputs`` from the seeded generators of this project, and
``figures`` with the source and version of each. No figure there comes from graphgauge.
"""

import json
from pathlib import Path

import networkx as nx
import numpy as np

FOLDER = Path(__file__).parent / "fixtures" / "recorded"
GRAPHS, LINKS, MOLECULES = (
    json.loads((FOLDER / f"{name}.json").read_text()) for name in ("graphs", "links", "molecules")
)
FAMILIES = ["planar", "community"]
TRIPLE_MODELS = ["DistMult", "TransE", "ComplEx", "RotatE"]
ATOMS = ["C", "N", "O", "F"]


def graphs(family, part):
    return [nx.from_graph6_bytes(text.encode()) for text in GRAPHS["inputs"][family][part]]


def arrays(name):
    return {key: np.array(value) for key, value in LINKS["inputs"][name].items()}


def embeddings(model):
    """Of the entities and the relations. Whole numbers make ties, and keep them exact."""
    given = arrays("triples")
    entities, relations = (given[name].astype(np.float32) for name in ("entities", "relations"))
    if model == "ComplEx":
        return entities.view(np.complex64), relations.view(np.complex64)
    if model == "RotatE":
        return entities.view(np.complex64), np.exp(1j * relations[:, ::2]).astype(np.complex64)
    return entities, relations


def samples():
    """Pairs of atom types and bond types."""
    found = []
    for atoms, bonds in MOLECULES["inputs"]["samples"]:
        matrix = np.array(list(bonds), int).reshape(len(atoms), len(atoms))
        found.append([np.array(list(atoms), int), matrix])
    return found


def ogb_figures(evaluator, wrap=np.asarray):
    """``evaluator`` is OGB's class or its drop-in."""
    scores = arrays("scores")
    positives, negatives = wrap(scores["positives"]), wrap(scores["negatives"])
    lists = evaluator("ogbl-citation2").eval({"y_pred_pos": positives, "y_pred_neg": negatives})
    found = {key: float(values.mean()) for key, values in lists.items()}
    for name in ("ddi", "collab", "ppa", "vessel"):
        pooled = {"y_pred_pos": positives, "y_pred_neg": negatives.reshape(-1)}
        found |= evaluator(f"ogbl-{name}").eval(pooled)
    return found


def tgb_figures(evaluator):
    """``evaluator`` is TGB's class or its drop-in."""
    scores = arrays("scores")
    given = {"y_pred_pos": scores["positives"], "y_pred_neg": scores["negatives"]}
    found = evaluator("tgbl-wiki").eval({**given, "eval_metric": ["mrr"]})
    return {key: float(value) for key, value in found.items()}

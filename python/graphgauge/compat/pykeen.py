"""Ranks a trained PyKEEN model."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphgauge import links
from graphgauge._base.types import Ints
from graphgauge.links.ranking.models import Model

_SCORES = {
    "DistMultInteraction": "distmult",
    "ComplExInteraction": "complex",
    "TransEInteraction": "transe",
    "RotatEInteraction": "rotate",
}


def rank(
    model: Any, training: Any, testing: Any, validation: Any = None, **options: Any
) -> links.Ranking:
    """`links.rank` for a PyKEEN model, filtered by all the triples that are given.

    DistMult, ComplEx, RotatE and TransE with the L1 norm are scored from their embeddings. Any
    other model scores its own batches. Like PyKEEN, this leaves the model in evaluation mode.

    Args:
        model: The trained model.
        training, testing, validation: Triples factories, or their ``mapped_triples``.
        options: Those of `links.rank`.

    Returns:
        The ranking. Its ``mrr`` is PyKEEN's ``both.realistic.inverse_harmonic_mean_rank``.

    Raises:
        InputError: As `links.rank` does.
    """
    given = {"train": training, "val": validation, "test": testing}
    parts = {n: getattr(p, "mapped_triples", p) for n, p in given.items() if p is not None}
    split = links.Split.from_parts(**parts, num_nodes=model.num_entities, directed=True)
    return links.rank(split, _as_model(model.eval(), split.network.num_relations), **options)


def _as_model(model: Any, num_relations: int) -> Model:
    import torch

    interaction = getattr(model, "interaction", None)
    score = _SCORES.get(type(interaction).__name__)
    if score == "transe" and getattr(interaction, "p", None) != 1:
        score = None
    # A subclass from elsewhere may score in a way of its own.
    is_stock = all(type(each).__module__.startswith("pykeen.") for each in (model, interaction))
    is_plain = type(model).__name__ in ("DistMult", "ComplEx", "TransE", "RotatE", "ERModel")
    if score and is_stock and is_plain and not model.use_inverse_triples:
        (entities,), (relations,) = model.entity_representations, model.relation_representations
        with torch.no_grad():
            return links.Embeddings(entities(), None, relations()[:num_relations], score)

    def scores(nodes: Ints, relations: Ints, side: str) -> Any:
        columns = (nodes, relations) if side == "tail" else (relations, nodes)
        batch = torch.from_numpy(np.stack(columns, axis=1)).to(model.device)
        with torch.no_grad():
            return model.predict_t(batch) if side == "tail" else model.predict_h(batch)

    return scores

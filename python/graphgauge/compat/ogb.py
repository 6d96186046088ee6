"""Drop-in for ``ogb.linkproppred.Evaluator``; docs/switching.md lists the differences."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, choice
from graphgauge.compat.pyg.tensors import tensor_beside
from graphgauge.links.arrays import as_scores
from graphgauge.links.measures.measuring import measure, measure_hits

_METRICS = {
    "ogbl-ppa": "hits@100",
    "ogbl-collab": "hits@50",
    "ogbl-ddi": "hits@20",
    "ogbl-citation2": "mrr",
    "ogbl-wikikg2": "mrr",
    "ogbl-biokg": "mrr",
    "ogbl-vessel": "rocauc",
}
_KEYS = ("y_pred_pos", "y_pred_neg")


class Evaluator:
    """The metric of one of OGB's link-prediction data sets. ``K`` may be changed.

    >>> evaluator = Evaluator("ogbl-ddi")
    >>> evaluator.K = 1
    >>> evaluator.eval({"y_pred_pos": np.array([0.9, 0.4]), "y_pred_neg": np.array([0.5, 0.1])})
    {'hits@1': 0.5}
    """

    def __init__(self, name: str) -> None:
        self.name = choice("name", name, _METRICS)
        self.eval_metric = _METRICS[name]
        if self.eval_metric.startswith("hits@"):
            self.K = int(self.eval_metric.removeprefix("hits@"))

    def eval(self, input_dict: Mapping[str, Any]) -> dict[str, Any]:
        """The metric of ``y_pred_pos`` against ``y_pred_neg``, which are arrays or tensors."""
        axes = 2 if self.eval_metric == "mrr" else 1
        for key, ndim in zip(_KEYS, (1, axes)):
            if getattr(input_dict.get(key), "ndim", None) != ndim:
                raise InputError(f"{key} must be a {ndim}-dimensional array or tensor")
        positives, negatives = input_dict["y_pred_pos"], input_dict["y_pred_neg"]
        if self.eval_metric == "mrr":
            return _rank_lists(positives, negatives)
        if self.eval_metric == "rocauc":
            return {"rocauc": measure(*as_scores(positives, negatives)).roc_auc}
        if not self.eval_metric.startswith("hits@"):
            raise InputError(f"eval_metric must be hits@K, mrr or rocauc, not {self.eval_metric!r}")
        count = negatives.shape[0]
        hits = measure_hits(*as_scores(positives, negatives), min(self.K, count))
        # With fewer than K negatives every positive is among the top K, and OGB says so.
        return {f"hits@{self.K}": hits if count >= self.K else 1.0}

    @property
    def expected_input_format(self) -> str:
        shape = "(edges, negatives for each)" if self.eval_metric == "mrr" else "(negatives,)"
        return (
            f"{self.name} takes a dict of NumPy arrays or torch tensors:\n"
            "- y_pred_pos: the scores of the edges, of shape (edges,)\n"
            f"- y_pred_neg: the scores of the negatives, of shape {shape}"
        )

    @property
    def expected_output_format(self) -> str:
        if self.eval_metric == "mrr":
            keys = "hits@1_list, hits@3_list, hits@10_list and mrr_list"
            return f"{self.name} gives a dict of {keys}, each with one value for each edge"
        key = "rocauc" if self.eval_metric == "rocauc" else f"hits@{self.K}"
        return f"{self.name} gives a dict with the float {key}"


def _rank_lists(positives: Any, negatives: Any) -> dict[str, Any]:
    # OGB broadcasts a single row of negatives, or a single positive, over the other side.
    rows = negatives.shape[0]
    spread = positives[[0] * rows] if positives.shape[0] == 1 else positives
    shared = negatives[[0] * positives.shape[0]] if rows == 1 else negatives
    ranks = measure(*as_scores(spread, shared)).ranks.astype(np.float32)
    lists = {f"hits@{k}_list": (ranks <= k).astype(np.float32) for k in (1, 3, 10)}
    lists["mrr_list"] = np.reciprocal(ranks)
    for scores in (negatives, positives):
        if hasattr(scores, "detach"):
            return {key: tensor_beside(scores, values) for key, values in lists.items()}
    return lists

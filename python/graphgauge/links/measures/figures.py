"""The metrics that tables and paired tests know by name."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from graphgauge._base.errors import InputError, check_int
from graphgauge.links.measures.metrics import Metrics

_TITLES = {"roc_auc": "AUC", "average_precision": "AP", "mrr": "MRR"}
_TITLES_AT_K = {"hits": "Hits", "precision": "P"}
#: Those that only a ranking against all candidates has.
_RANKING_TITLES = {
    "mean_rank": "Mean rank",
    "amri": "AMRI",
    "recall": "Recall",
    "ndcg": "NDCG",
    "map": "MAP",
    "hit_rate": "Hit rate",
    "coverage": "Coverage",
}


def parse(metric: str) -> tuple[str, int]:
    """A name such as ``hits@20`` as its kind and its cut, which is 0 if it has none."""
    if isinstance(metric, str):
        if metric in _TITLES:
            return metric, 0
        if match := re.fullmatch(r"(hits|precision)@([1-9][0-9]{0,17})", metric):
            return match[1], int(match[2])
    raise InputError(
        f"metric must be one of {', '.join(_TITLES)}, or be like hits@20 or precision@100, "
        f"not {metric!r}"
    )


def title_of(metric: str) -> str:
    kind, at, k = metric.partition("@")
    return {**_TITLES, **_TITLES_AT_K, **_RANKING_TITLES}[kind] + at + k


def value_of(metrics: Metrics, metric: str) -> float:
    kind, k = parse(metric)
    if kind == "hits":
        return metrics.hits(k)
    if kind == "precision":
        return metrics.precision_at(k)
    return float(getattr(metrics, kind))


def _is_supported(metrics: Metrics, metric: str) -> bool:
    """Whether `value_of` gives it, which at the true prevalence it may not."""
    kind, k = parse(metric)
    if kind == "precision" and metrics._sample is not None:
        return metrics._sample.precision_at(k).supported
    return kind != "average_precision" or metrics._has_average_precision


def columns(every: Collection[Metrics], cuts: Sequence[int] | None, main: str) -> list[str]:
    """The metrics of a table, with the ``cuts`` that were asked for or usual ones that fit."""
    if cuts is None:
        rivals = min(metrics._rivals for metrics in every)
        usual = (1, 10) if next(iter(every)).per_positive else (20,)
        hits = [k for k in usual if k <= rivals]
        precisions = [100] if all(metrics.num_positives >= 100 for metrics in every) else []
    else:
        hits = precisions = [check_int("k", k, 1) for k in cuts]
    names = [*_TITLES, *(f"hits@{k}" for k in hits), *(f"precision@{k}" for k in precisions), main]
    return [name for name in dict.fromkeys(names) if all(_is_supported(m, name) for m in every)]

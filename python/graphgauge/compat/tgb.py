"""Drop-ins for TGB's link ``Evaluator`` and ``NegativeEdgeGenerator``; see docs/time.md."""

from __future__ import annotations

import os
import pickle
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import InputError, check_int, check_seed, choice, share
from graphgauge._base.guards import checked
from graphgauge._base.types import EventDraw, Ints, PathLike, Space
from graphgauge._core import links as core
from graphgauge.graphs.arrays import as_array
from graphgauge.io.atomic import atomic_file
from graphgauge.io.ids import number_ids
from graphgauge.io.times import as_times, is_later, time_order
from graphgauge.links.arrays import HELD_OUT, as_pairs, as_scores
from graphgauge.links.measures.measuring import measure
from graphgauge.links.measures.prevalence import MOST_NEGATIVES
from graphgauge.links.networks.nodes import MOST_NODES


class TemporalData(Protocol):
    """What is used of PyG's ``TemporalData``."""

    src: ArrayLike
    dst: ArrayLike
    t: ArrayLike


class Evaluator:
    """MRR and Hits@k, with a positive in the middle of the negatives that it ties with.

    >>> scores = {"y_pred_pos": np.array([0.6]), "y_pred_neg": np.array([0.9, 0.1])}
    >>> float(Evaluator("tgbl-wiki").eval({**scores, "eval_metric": ["mrr"]})["mrr"])
    0.5
    """

    def __init__(self, name: str, k_value: int = 10) -> None:
        self.name = name
        self.k_value = k_value
        self.valid_metric_list = ["hits@", "mrr"]

    @checked
    def eval(self, input_dict: Mapping[str, Any], verbose: bool = False) -> dict[str, np.float32]:
        """Both metrics of ``y_pred_pos`` against ``y_pred_neg``, which are arrays or tensors."""
        for key in ("eval_metric", "y_pred_pos", "y_pred_neg"):
            if key not in input_dict:
                raise InputError(f"input_dict has no {key}")
        for metric in input_dict["eval_metric"]:
            choice("each item of eval_metric", metric, self.valid_metric_list)
        self.eval_metric = input_dict["eval_metric"]
        positives = as_array(input_dict["y_pred_pos"], "y_pred_pos").reshape(-1)
        negatives = as_array(input_dict["y_pred_neg"], "y_pred_neg")
        if negatives.ndim < 2 or (len(negatives) == 1 and negatives.ndim == 2):
            negatives = np.broadcast_to(negatives, (len(positives), negatives.size))
        ranks = measure(*as_scores(positives, negatives)).ranks.astype(np.float32)
        hits = (ranks <= self.k_value).astype(np.float32)
        return {f"hits@{self.k_value}": hits.mean(), "mrr": np.reciprocal(ranks).mean()}


class NegativeEdgeGenerator:
    """Writes the files of negative targets that TGB's ``NegativeEdgeSampler`` loads.

    >>> import pathlib, tempfile, types
    >>> data = types.SimpleNamespace(src=[0, 0], dst=[5, 6], t=[10, 10])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     NegativeEdgeGenerator("own", 5, 7).generate_negative_samples(data, "val", folder)
    ...     pickle.loads(pathlib.Path(folder, "own_val_ns.pkl").read_bytes())
    {(0, 5, 10): array([7]), (0, 6, 10): array([7])}
    """

    def __init__(
        self,
        dataset_name: str,
        first_dst_id: int,
        last_dst_id: int,
        num_neg_e: int = 100,
        strategy: str = "rnd",
        rnd_seed: int = 123,
        hist_ratio: float = 0.5,
        historical_data: TemporalData | None = None,
    ) -> None:
        self.dataset_name = dataset_name
        self.first_dst_id = int(first_dst_id)
        last = self.first_dst_id + MOST_NODES - 1
        self.last_dst_id = check_int("last_dst_id", int(last_dst_id), self.first_dst_id, last)
        self.num_neg_e = check_int("num_neg_e", num_neg_e)
        self.strategy = choice("strategy", strategy, ("rnd", "hist_rnd"))
        self.rnd_seed = check_seed(rnd_seed)
        self.hist_ratio = share("hist_ratio", hist_ratio)
        self.historical_data = historical_data
        if strategy == "hist_rnd" and historical_data is None:
            raise InputError("the strategy hist_rnd needs the training events as historical_data")

    @checked
    def generate_negative_samples(
        self, data: TemporalData, split_mode: str, partial_path: PathLike
    ) -> None:
        """Write ``{dataset_name}_{split_mode}_ns.pkl`` in ``partial_path``, unless it is there."""
        choice("split_mode", split_mode, HELD_OUT)
        path = os.path.join(partial_path, f"{self.dataset_name}_{split_mode}_ns.pkl")
        if not os.path.exists(path):
            negatives = self._negatives(data, HELD_OUT.index(split_mode))
            with atomic_file(path) as file:
                pickle.dump(negatives, file, pickle.HIGHEST_PROTOCOL)

    def _negatives(self, data: TemporalData, part: int) -> dict[tuple[int, int, float], Ints]:
        pairs = self._pairs(data, "data")
        times = as_times(as_array(data.t, "data.t"), len(pairs), "data.t")
        order = time_order(times)
        pairs, times = pairs[order], times[order]
        history = pairs[:0]
        if self.strategy == "hist_rnd" and self.historical_data is not None:
            history = self._pairs(self.historical_data, "historical_data")

        events = np.concatenate([history, pairs])
        events[:, 0], sources = number_ids(events[:, 0])
        events[:, 1] -= self.first_dst_id
        count = self.last_dst_id - self.first_dst_id + 1
        each = min(self.num_neg_e, count)
        check_int("the number of negatives in all", each * len(pairs), 0, MOST_NEGATIVES)
        # TGB lets a source be its own negative target, as between two sides.
        request = EventDraw(
            Space("bipartite", len(sources), count),
            events,
            np.concatenate([np.ones(len(history), bool), is_later(times)]),
            trained=len(history),
            part=(len(history), len(events)),
            candidates=np.arange(count, dtype=np.uint32),
            strategy="historical",
            each=each,
            pooled=int(self.num_neg_e * self.hist_ratio),
            top_up=False,
            seed=core.derive_seed(self.rnd_seed, part),
        )
        targets = (
            core.event_negatives(request)[0][:, 1].reshape(len(pairs), each) + self.first_dst_id
        )
        lengths = np.count_nonzero(targets >= self.first_dst_id, axis=1).tolist()
        keys = zip(pairs[:, 0].tolist(), pairs[:, 1].tolist(), times.tolist())
        return {key: row[:length] for key, row, length in zip(keys, targets, lengths)}

    def _pairs(self, data: TemporalData, name: str) -> Ints:
        ends = as_array(data.src, f"{name}.src"), as_array(data.dst, f"{name}.dst")
        if ends[0].ndim != 1 or ends[0].shape != ends[1].shape:
            raise InputError(f"{name}.src and {name}.dst must each have one node for each event")
        pairs = as_pairs(np.stack(ends, axis=1), name)
        outside = (pairs[:, 1] < self.first_dst_id) | (pairs[:, 1] > self.last_dst_id)
        if outside.any():
            raise InputError(
                f"{name} has the target {pairs[np.argmax(outside), 1]}, which is not from "
                f"first_dst_id={self.first_dst_id} to last_dst_id={self.last_dst_id}"
            )
        return pairs

"""What the ``SamplingMetrics`` classes of DiGress and DeFoG share."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Callable, TypeVar

import numpy as np

from graphgauge.compat._statistics import motif_stats
from graphgauge.compat._validity import Judged
from graphgauge.evaluation.evaluator import Evaluator
from graphgauge.graphs import GraphSet
from graphgauge.graphs.arrays import as_array
from graphgauge.validity import certify

Prepared = TypeVar("Prepared")

#: The originals' keys, in the order of their logs, and the protocols' names for them.
_COLUMNS = {
    "degree": "degree",
    "wavelet": "wavelet",
    "spectre": "spectral",
    "clustering": "clustering",
    "motif": None,
    "orbit": "orbit",
}
_KINDS = ("sbm", "planar", "tree")


class SamplingMetrics:
    """The three parts of a data module, and the steps of scoring samples against them."""

    forward: Callable[..., Any]

    def __init__(self, datamodule: Any, compute_emd: bool, metrics_list: Sequence[str]) -> None:
        self.train_graphs = self.loader_to_nx(datamodule.train_dataloader())
        self.val_graphs = self.loader_to_nx(datamodule.val_dataloader())
        self.test_graphs = self.loader_to_nx(datamodule.test_dataloader())
        self.num_graphs_val, self.num_graphs_test = len(self.val_graphs), len(self.test_graphs)
        self.compute_emd, self.metrics_list = compute_emd, metrics_list
        self._prepared: dict[object, tuple[list[Any], Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        # A checkpoint that holds this object should not hold this version's inner classes.
        return {**vars(self), "_prepared": {}}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def loader_to_nx(self, loader: Iterable[Any]) -> list[Any]:
        """The graphs in a loader's batches, as networkx graphs without labels."""
        return _structures(
            [data for batch in loader for data in batch.to_data_list()]
        ).to_networkx()

    def reset(self) -> None:
        """No samples are kept between calls."""

    def _score(
        self, samples: Iterable[Any], test: bool, usual_kind: str | None = None
    ) -> tuple[dict[str, float], dict[str, float], dict[str, float]]:
        """The MMDs, the valid shares, and the fractions that are unique and novel.

        The last need a kind of graph: the one in ``metrics_list``, or else ``usual_kind``.
        """
        matrices = [as_array(edge_types, "edge types") != 0 for _, edge_types in samples]
        np.savez("generated_adjs.npz", *matrices)
        generated = _structures(matrices)
        mmds = self._mmds(generated, test)
        listed = [kind for kind in _KINDS if kind in self.metrics_list]
        kind = listed[0] if listed else usual_kind
        if kind is None:
            return mmds, {}, {}
        train = self._once("train", self.train_graphs, lambda graphs: certify(graphs, labels=False))
        judged = Judged(generated, train)
        valid = {each: judged.valid(each) for each in listed or [kind]}
        new = judged.unique & judged.novel
        fractions = {
            "sampling/frac_unique": float(judged.unique.mean()),
            "sampling/frac_unique_non_iso": float(new.mean()),
            "sampling/frac_unic_non_iso_valid": float((new & valid[kind]).mean()),
            "sampling/frac_non_iso": float(judged.novel.mean()),
        }
        return mmds, {f"{each}_acc": float(valid[each].mean()) for each in listed}, fractions

    def _mmds(self, generated: GraphSet, test: bool) -> dict[str, float]:
        graphs = self.test_graphs if test else self.val_graphs
        wanted = {key: name for key, name in _COLUMNS.items() if key in self.metrics_list}
        names = tuple(filter(None, wanted.values()))
        protocol = "comm20" if self.compute_emd else "spectre"
        scores = {}
        if names:
            prepare = partial(Evaluator, protocol=protocol, descriptors=names)
            scores = self._once((test, protocol, names), graphs, prepare)(generated).scores
        return {
            key: scores[name].mmd2 if name else float(motif_stats(graphs, generated))
            for key, name in wanted.items()
        }

    def _once(
        self, key: object, graphs: list[Any], prepare: Callable[[GraphSet], Prepared]
    ) -> Prepared:
        """What ``prepare`` makes of ``graphs``, kept until the program changes that list."""
        if key not in self._prepared or self._prepared[key][0] != list(graphs):
            self._prepared[key] = list(graphs), prepare(_structures(graphs))
        prepared: Prepared = self._prepared[key][1]
        return prepared


def _structures(graphs: Any) -> GraphSet:
    return GraphSet(graphs, node_labels=False, edge_labels=False, symmetrize=True)


def publish(log: dict[str, float], summary: Mapping[str, float], local_rank: int) -> None:
    """Print the figures on the first rank, and hand them to wandb if the program has a run."""
    if local_rank == 0:
        print("Sampling statistics", log)
    wandb = sys.modules.get("wandb")
    if wandb is not None and wandb.run:
        for key, value in summary.items():
            wandb.run.summary[key] = value
        wandb.log(log, commit=False)

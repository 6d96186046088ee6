"""What the ``SamplingMetrics`` classes of DiGress and DeFoG share."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable

import numpy as np

from graphgauge.compat import spectre
from graphgauge.compat._kernels import gaussian_emd, gaussian_tv
from graphgauge.compat._statistics import statistic
from graphgauge.compat._validity import Judged
from graphgauge.descriptors import Wavelet
from graphgauge.graphs import GraphSet
from graphgauge.graphs.arrays import as_array
from graphgauge.validity import certify


def _wavelet_stats(reference: GraphSet, generated: GraphSet, compute_emd: bool) -> np.float64:
    return statistic(reference, generated, Wavelet(), gaussian_emd if compute_emd else gaussian_tv)


#: In the order of the originals' logs.
_STATISTICS: dict[str, Callable[..., np.float64]] = {
    "degree": spectre.degree_stats,
    "wavelet": _wavelet_stats,
    "spectre": spectre.spectral_stats,
    "clustering": spectre.clustering_stats,
    "motif": spectre.motif_stats,
    "orbit": spectre.orbit_stats_all,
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

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def loader_to_nx(self, loader: Iterable[Any]) -> list[Any]:
        """The graphs in a loader's batches, as networkx graphs without labels."""
        return _structures(
            [data for batch in loader for data in batch.to_data_list()]
        ).to_networkx()

    def reset(self) -> None:
        """Nothing is kept between calls."""

    def _score(
        self, samples: Iterable[Any], test: bool, usual_kind: str | None = None
    ) -> tuple[dict[str, float], dict[str, float], dict[str, float]]:
        """The MMDs, the valid shares, and the shares that are unique and novel.

        The last need a kind of graph: the one in ``metrics_list``, or else ``usual_kind``.
        """
        matrices = [as_array(edge_types, "edge types") != 0 for _, edge_types in samples]
        np.savez("generated_adjs.npz", *matrices)
        generated = _structures(matrices)
        reference = _structures(self.test_graphs if test else self.val_graphs)
        mmds = {
            name: float(compute(reference, generated, compute_emd=self.compute_emd))
            for name, compute in _STATISTICS.items()
            if name in self.metrics_list
        }
        listed = [kind for kind in _KINDS if kind in self.metrics_list]
        kind = listed[0] if listed else usual_kind
        if kind is None:
            return mmds, {}, {}
        judged = Judged(generated, certify(self.train_graphs, labels=False))
        valid = {each: judged.valid(each) for each in listed or [kind]}
        new = judged.unique & judged.novel
        fractions = {
            "sampling/frac_unique": float(judged.unique.mean()),
            "sampling/frac_unique_non_iso": float(new.mean()),
            "sampling/frac_unic_non_iso_valid": float((new & valid[kind]).mean()),
            "sampling/frac_non_iso": float(judged.novel.mean()),
        }
        return mmds, {f"{each}_acc": float(valid[each].mean()) for each in listed}, fractions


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

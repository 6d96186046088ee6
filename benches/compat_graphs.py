"""The drop-ins for graph generators beside the native API, and beside PolyGraph."""

from __future__ import annotations

import contextlib
import tempfile
from functools import partial
from types import SimpleNamespace
from typing import Any, Callable

import graphgauge as gg
import networkx as nx
import numpy as np
from graphgauge.compat import defog, gdss, ggme, gran, graphrnn, polygraph, spectre
from graphgauge.descriptors import Clustering, Degree, Orbit, Spectral, Wavelet
from graphgauge.kernels import Gaussian, GaussianEMD, GaussianTV
from harness import beside_native, case, main, race

SIZES = (32, 1024)


def planar(count: int) -> tuple[list[Any], list[Any]]:
    generated = gg.perturb(gg.datasets.planar(count, seed=1), "rewire_edges", 0.003)
    return gg.datasets.planar(count).to_networkx(), generated.to_networkx()


def overhead(work: str, adapter: Callable[[], Any], native: Callable[[], Any]) -> None:
    np.testing.assert_allclose(adapter(), native(), rtol=1e-6, atol=1e-6, err_msg=work)
    beside_native(work, adapter, native)


def pairs(ref: list[Any], pred: list[Any]) -> dict[str, tuple[Any, Any]]:
    """Each adapter's call, and the native call that gives the same numbers."""

    def mmd(descriptor: Any, kernel: Any, estimator: str = "biased") -> Callable[[], float]:
        return lambda: gg.mmd2(descriptor.rows(ref), descriptor.rows(pred), kernel, estimator)

    def table(protocol: str, names: list[str]) -> list[float]:
        scores = gg.evaluate(ref, pred, protocol=protocol, descriptors=names).scores
        return [scores[name].mmd2 for name in names]

    def wavelet() -> float:
        (a, u), (b, v) = map(spectre.compute_list_eigh, (ref, pred))
        return spectre.spectral_filter_stats(u, a, v, b)

    def ggme_mmd(function: Any, sigma: float) -> Callable[[], float]:
        options = {"density": True, "sigma": sigma}
        return lambda: ggme.evaluate_mmd(ref, pred, function, ggme.gaussian_kernel, **options)

    x, y = (list(Degree()(side)) for side in (ref, pred))
    usual = ["orbit", "clustering", "degree", "spectral"]
    return {
        "graphrnn.degree_stats": (
            lambda: graphrnn.degree_stats(ref, pred),
            mmd(Degree(), GaussianEMD()),
        ),
        "graphrnn.clustering_stats": (
            lambda: graphrnn.clustering_stats(ref, pred),
            mmd(Clustering(), GaussianEMD(0.1, 100)),
        ),
        "gran.orbit_stats_all": (
            lambda: gran.orbit_stats_all(ref, pred),
            mmd(Orbit(), GaussianTV(30)),
        ),
        "gran.compute_mmd": (
            lambda: gran.compute_mmd(x, y, gran.gaussian_tv),
            lambda: gg.mmd2(x, y, GaussianTV(), "biased"),
        ),
        "spectre.spectral_stats": (
            lambda: spectre.spectral_stats(ref, pred),
            mmd(Spectral(), GaussianTV()),
        ),
        "spectre.spectral_filter_stats, with eigenpairs": (wavelet, mmd(Wavelet(), GaussianTV())),
        "spectre.eval_acc_planar_graph": (
            lambda: spectre.eval_acc_planar_graph(pred),
            lambda: gg.is_valid(pred, "planar").mean(),
        ),
        "spectre's V.U.N.": (
            lambda: spectre.eval_fraction_unique_non_isomorphic_valid(
                pred, ref, spectre.is_planar_graph
            )[2],
            lambda: gg.vun(pred, ref, "planar").vun,
        ),
        "gdss.eval_graph_list": (
            lambda: list(gdss.eval_graph_list(ref, pred).values()),
            lambda: table("gdss", ["degree", "clustering", "orbit"]),
        ),
        "ggme.evaluate_mmd, degrees": (
            ggme_mmd(ggme.degree_distribution, 0.5),
            mmd(Degree(), Gaussian(1), "unbiased"),
        ),
        "ggme.evaluate_mmd, spectra": (
            ggme_mmd(ggme.normalised_laplacian_spectrum, 0.005),
            mmd(Spectral(low=0), Gaussian(0.1), "unbiased"),
        ),
        "polygraph benchmark": (
            lambda: list(polygraph.GaussianTVMMD2Benchmark(ref).compute(pred).values()),
            lambda: table("gran", usual),
        ),
        "polygraph RBF benchmark": (
            lambda: list(polygraph.RBFMMD2Benchmark(ref).compute(pred).values()),
            lambda: table("rbf", [*usual, "gin"]),
        ),
        "polygraph.VUN": (
            lambda: polygraph.VUN(ref).compute(pred)["novel"],
            lambda: gg.vun(pred, ref).novel,
        ),
    }


@case
def beside_the_native_api() -> None:
    for count in SIZES:
        for work, calls in pairs(*planar(count)).items():
            overhead(f"{work}, {count:,} a side", *calls)


@case
def beside_polygraph() -> None:
    from polygraph import metrics

    def compute(kind: Any, arguments: tuple[Any, ...], generated: list[Any]) -> Any:
        polygraph._draw.cache_clear()  # time a first call, which must draw its subsamples
        return kind(*arguments).compute(generated)

    def numbers(result: dict[str, Any]) -> list[Any]:
        return [list(vars(v).values()) if hasattr(v, "low") else v for v in result.values()]

    for count in (32, 512):
        ref, pred = planar(count)
        for name, arguments in {
            "GaussianTVMMD2Benchmark": (ref,),
            "GaussianTVMMD2BenchmarkInterval": (ref, count // 2),
            "VUN": (ref,),
        }.items():
            ours, theirs = (
                partial(compute, getattr(module, name), arguments, pred)
                for module in (polygraph, metrics)
            )
            race(
                f"polygraph.{name}, {count:,} a side",
                ours,
                "PolyGraph",
                theirs,
                target=10,
                agree=lambda a, b: np.allclose(numbers(a), numbers(b), atol=1e-6),
            )


@case
def sampling_metrics() -> None:
    """One validation of DeFoG's planar class, beside an evaluator that also saves the matrices."""
    reference, generated = planar(40)
    train = gg.datasets.planar(128, seed=2).to_networkx()
    samples = [(None, nx.to_numpy_array(graph, dtype=int)) for graph in generated]

    def loader(graphs: list[Any]) -> Callable[[], list[Any]]:
        return lambda: [SimpleNamespace(to_data_list=lambda: graphs)]

    parts = {"train": train, "val": reference, "test": reference}
    data = SimpleNamespace(**{f"{part}_dataloader": loader(each) for part, each in parts.items()})
    metrics = defog.PlanarSamplingMetrics(data)
    evaluator = gg.Evaluator(reference, train, "spectre", validity="planar")

    def adapter() -> list[float]:
        found = metrics(samples, {"val": None}, "run", 0, 0, local_rank=1)
        return [found["wavelet"], found["sampling/frac_unic_non_iso_valid"]]

    def native() -> list[float]:
        matrices = [edges != 0 for _, edges in samples]
        np.savez("generated_adjs.npz", *matrices)
        report = evaluator(matrices)
        return [report.scores["wavelet"].mmd2, report.vun]

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        overhead("defog.PlanarSamplingMetrics, 40 a side", adapter, native)


@case
def rbf_and_pgd() -> None:
    """The GIN has other weights and the splits differ, so those figures are only close."""
    from polygraph import metrics
    from sklearn.linear_model import LogisticRegression

    ref, pred = planar(128)

    def compute(kind: Any, options: dict[str, Any]) -> Any:
        return kind(ref, **options).compute(pred)

    for name, options, figure, slack, target in [
        ("RBFMMD2Benchmark", {}, lambda found: found["orbit"], 1e-6, 10),
        (
            "RBFMMD2BenchmarkInterval",
            {"subsample_size": 64, "num_samples": 100},
            lambda found: found["orbit"].mean,
            1e-6,
            None,
        ),
        (
            "StandardPGD",
            {"classifier": LogisticRegression()},
            lambda found: found["pgd"],
            0.2,
            None,
        ),
    ]:
        ours, theirs = (
            partial(compute, getattr(module, name), options) for module in (polygraph, metrics)
        )
        race(
            f"polygraph.{name}, 128 a side",
            ours,
            "PolyGraph",
            theirs,
            target=target,
            agree=lambda a, b, figure=figure, slack=slack: abs(figure(a) - figure(b)) < slack,
        )


if __name__ == "__main__":
    main()

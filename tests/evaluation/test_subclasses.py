"""Users' subclasses of Descriptor and Kernel work everywhere, and what they return is checked."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import graphgauge as gg
import numpy as np
import oracles
import pytest
from graphgauge.descriptors import Clustering, Descriptor
from graphgauge.kernels import EnergyTV, Gaussian, Kernel, Linear
from numpy.testing import assert_allclose

A, B, C = (gg.datasets.planar(30, nodes=(10, 20), seed=seed) for seed in range(3))
X, Y = (gg.descriptors.Orbit()(graphs) / 20 for graphs in (A, B))


def cubic(x, y):
    return (x @ y.T + 1) ** 3


class ByMatrix(Kernel):
    def matrix(self, x, y, width):
        return cubic(x.to_numpy(), y.to_numpy())


class ByCall(Kernel):
    name = "gaussian"

    def __call__(self, x, y=None):
        return cubic(x, x if y is None else y)


@dataclass(frozen=True)
class WithFields(Kernel):
    offset: float = 0.0
    note: str = "any"

    def matrix(self, x, y, width):
        return (x.to_numpy(width) @ y.to_numpy(width).T + 1 + self.offset) ** 3


def overriding(base):
    class Overridden(base):
        def matrix(self, x, y, width):
            return cubic(x.to_numpy(width), y.to_numpy(width))

    return Overridden()


def everything(kernel):
    protocol = gg.Protocol({"o": (lambda graphs: gg.descriptors.Orbit()(graphs) / 20, kernel)})
    with ThreadPoolExecutor(2) as threads:
        compared = gg.compare(A, {"b": B, "c": C}, protocol=protocol, executor=threads, sigmas=[1])
    json.dumps(compared.to_dict())
    assert str(kernel) in str(compared)
    own = compared.stability.maps[0]
    options = {"descriptors": "degree", "perturbations": "mix", "repeats": 1, "levels": [0.5, 1]}
    return [
        *kernel(X, Y).ravel(),
        *(gg.mmd2(X, Y, kernel, name) for name in ("unbiased", "biased", "paired", "linear")),
        gg.mmd_estimate(X, Y, kernel).stderr,
        gg.mmd2_sweep(X, Y, [Gaussian(), kernel, Linear()])[1],
        *gg.mmd_test(X, Y, kernel, 20).null_distribution,
        *gg.mmd_interval(X, Y, kernel, resamples=20).subsamples,
        gg.check_kernel(X, kernel).largest_eigenvalue,
        compared.pairs[0].differences["o"].stderr,
        *own.mmd2[own.own],
        *gg.select(A, kernels=kernel, **options).table[0].to_dict()["curves"][0],
    ]


@pytest.mark.parametrize(
    "kernel",
    [ByMatrix(), ByCall(), WithFields(), *map(overriding, (Gaussian, Linear, EnergyTV))],
    ids=str,
)
def test_a_kernel_subclass_gives_what_its_function_gives(kernel):
    assert gg.mmd2(X, Y, kernel, "biased") == pytest.approx(
        cubic(X, X).mean() + cubic(Y, Y).mean() - 2 * cubic(X, Y).mean()
    )
    assert_allclose(everything(kernel), everything(gg.kernels.Custom(cubic)), rtol=1e-9)


def test_a_subclass_can_build_on_its_parent():
    class Doubled(Gaussian):
        def matrix(self, x, y, width):
            return 2 * super().matrix(x, y, width)

    class Renamed(Gaussian):
        pass

    assert gg.mmd2(X, Y, Doubled("rms")) == pytest.approx(2 * gg.mmd2(X, Y, Gaussian("rms")))
    assert gg.mmd2(X, Y, Renamed(0.5)) == gg.mmd2(X, Y, Gaussian(0.5))


def test_a_width_that_is_no_field_is_left_alone():
    class RBF(Kernel):
        def __init__(self, sigma=1.0):
            self.sigma, self._gamma = sigma, 0.5 / sigma**2

        def matrix(self, x, y, width):
            return Gaussian((0.5 / self._gamma) ** 0.5).matrix(x, y, width)

    found = gg.compare(A, {"b": B, "c": C}, descriptors={"degree": RBF(0.3)}, sigmas=[1, 2])
    assert found.stability.maps[0].sigmas == [None]
    assert "RBF, σ = 0.3" in str(found)
    assert len(gg.select(A, descriptors="degree", kernels=RBF, perturbations="mix").table) == 1


def test_a_descriptor_may_override_its_call():
    class Doubled(gg.descriptors.Degree):
        def __call__(self, graphs):
            return 2 * super().__call__(graphs)

    doubled, plain = (gg.evaluate(A, B, descriptors={"d": d}) for d in (Doubled(), "degree"))
    assert doubled.scores["d"].mmd2 == pytest.approx(2 * plain.scores["d"].mmd2)


def test_three_rows_in_a_tuple_are_rows():
    assert descriptor_of(lambda graphs: tuple(tidy(graphs)))(A[:3]).tolist() == tidy(A[:3]).tolist()


def test_settings_that_are_no_fields_keep_results_apart():
    class Scaled(Kernel):
        def __init__(self, factor):
            self.factor = factor

        def matrix(self, x, y, width):
            return self.factor * Linear().matrix(x, y, width)

    class Power(Descriptor):
        def __init__(self, power):
            self.power = power

        def compute(self, graphs):
            return graphs.num_nodes**self.power

    measures = {f"{p}{f}": (Power(p), Scaled(f)) for p in (1, 2) for f in (1, 3)}
    scores = gg.evaluate(A, B, protocol=gg.Protocol(measures, "biased")).scores
    for name, (descriptor, kernel) in measures.items():
        gap = np.mean(A.num_nodes**descriptor.power) - np.mean(B.num_nodes**descriptor.power)
        assert scores[name].mmd2 == pytest.approx(kernel.factor * gap**2)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda x, y: np.ones((len(x), len(y) + 1)), "must give a 30 × 30 matrix"),
        (lambda x, y: np.full((len(x), len(y)), np.nan), "NaN"),
        (lambda x, y: None, "matrix of numbers"),
        (lambda x, y: np.triu(np.ones((len(x), len(y)))), "not symmetric"),
    ],
)
def test_what_a_kernel_returns_is_checked(result, message):
    class Wrong(Kernel):
        def matrix(self, x, y, width):
            return result(x, y)

    with pytest.raises(gg.InputError, match=message):
        gg.mmd2(X, Y, Wrong())


def test_a_kernel_without_a_matrix_says_what_to_define():
    with pytest.raises(gg.InputError, match="must define matrix"):
        gg.mmd2(X, Y, type("Empty", (Kernel,), {})())


def untidy(graphs):
    """Edges in column 2, nodes in column 0 in two halves, and a stored zero, as plain lists."""
    values = [[m, n / 2, 0, n / 2] for n, m in zip(graphs.num_nodes, graphs.num_edges)]
    starts = np.arange(len(graphs) + 1, dtype=np.int32) * 4
    return starts, [2, 0, 1, 0] * len(graphs), np.ravel(values).astype(np.float32)


def tidy(graphs):
    return np.column_stack([graphs.num_nodes, 0 * graphs.num_nodes, graphs.num_edges])


def descriptor_of(function, base=Descriptor, **members):
    return type("Own", (base,), {"compute": lambda self, graphs: function(graphs), **members})()


@pytest.mark.parametrize("kernel", oracles.KERNELS, ids=str)
@pytest.mark.parametrize("function", [untidy, tidy])
def test_columns_may_come_in_any_order(kernel, function):
    protocol = gg.Protocol({"own": (descriptor_of(function), kernel)})
    found = gg.evaluate(A, iter([B[:20], B[20:]]), protocol=protocol).scores["own"].mmd2
    assert found == pytest.approx(oracles.mmd2(tidy(A), tidy(B), kernel), abs=1e-10)


def test_a_descriptor_subclass_works_in_comparisons_and_selections(tmp_path):
    own, overridden = descriptor_of(untidy), descriptor_of(tidy, Clustering)
    found = gg.compare(
        A, {"b": B, "c": C}, descriptors={"own": own, "x": overridden, "c": "clustering"}
    )
    found.save_html(tmp_path / "page.html")
    wanted = oracles.mmd2(
        *(np.pad(tidy(g), ((0, 0), (0, 97))) for g in (A, B)), overridden.default_kernel
    )
    assert found.reports["b"].scores["x"].mmd2 == pytest.approx(wanted)
    assert gg.select(A, descriptors=own, perturbations="add_edges").chosen["Own"].correlation > 0.99
    with pytest.raises(gg.InputError, match="own Python code"):
        gg.Protocol({"own": overridden}).save(tmp_path / "protocol.json")


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (([0, 1], [0], [1.0]), "1 rows for 2 graphs"),
        (([0, 1, 5], [0, 0], [1.0, 1.0]), "as many columns and values"),
        (([0, 3, 2], [0, 0], [1.0, 1.0]), "must rise from 0"),
        (([0, 1, 2], [0, -1], [1.0, 1.0]), "must lie from 0"),
        (([0, 1, 2], [0, 0.5], [1.0, 1.0]), "whole numbers"),
        (([0, 1, 2], [0, 0], [1.0, np.nan]), "must be finite"),
        (([0, 1, 2], [0, 0], ["a", "b"]), "real numbers"),
        (([0, 1, 2], [0, 7], [1.0, 1.0]), "more columns than its width of 3"),
        (None, "real numbers"),
    ],
)
def test_what_a_descriptor_returns_is_checked(result, message):
    with pytest.raises(gg.InputError, match=message):
        descriptor_of(lambda graphs: result, width=3)(A[:2])

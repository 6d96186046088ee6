"""DiGress's and DeFoG's classes, with stand-ins for the data module and for wandb."""

import copy
import pickle
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from compat import originals as plain
from graphgauge.compat import _sampling, defog, digress, spectre

TRAIN, VAL, TEST = [nx.path_graph(5)], plain.some_graphs(4, 0.3, 0), plain.some_graphs(5, 0.6, 1)
GRAPHS = [TRAIN[0], nx.star_graph(4), nx.star_graph(4), nx.cycle_graph(6), nx.complete_graph(5)]
SAMPLES = [(np.zeros(len(g), int), 2 * nx.to_numpy_array(g, dtype=int)) for g in GRAPHS]
FRACTIONS = {
    "sampling/frac_unique": 0.8,
    "sampling/frac_unique_non_iso": 0.6,
    "sampling/frac_unic_non_iso_valid": 0.4,
    "sampling/frac_non_iso": 0.8,
}
NO_BASELINE = {"val": None, "test": None}


def loader(graphs):
    return lambda: [SimpleNamespace(to_data_list=lambda: graphs)]


DATA = SimpleNamespace(
    train_dataloader=loader(TRAIN), val_dataloader=loader(VAL), test_dataloader=loader(TEST)
)


@pytest.fixture(autouse=True)
def wandb(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    mock = SimpleNamespace(run=SimpleNamespace(summary={}), log=Mock())
    monkeypatch.setitem(sys.modules, "wandb", mock)
    return mock


def degree_mmd(reference, kernel=plain.gaussian_tv):
    x, y = ([plain.degrees(graph) for graph in side] for side in (reference, GRAPHS))
    return pytest.approx(plain.mmd(x, y, kernel))


@pytest.mark.parametrize(("test", "reference"), [(False, VAL), (True, TEST)])
def test_digress(wandb, capsys, test, reference):
    digress.PlanarSamplingMetrics(DATA)(SAMPLES, "run", 0, -1, test=test, local_rank=0)
    summary = wandb.run.summary
    assert summary.pop("degree") == degree_mmd(reference)
    assert list(summary) == ["spectre", "clustering", "orbit", "planar_acc"]
    assert summary["planar_acc"] == 0.8
    wandb.log.assert_called_once_with({**summary, **FRACTIONS}, commit=False)
    assert "'planar_acc': 0.8" in capsys.readouterr().out
    with np.load("generated_adjs.npz") as saved:
        assert np.array_equal(saved["arr_3"], SAMPLES[3][1] > 0)


def test_digress_other_data_sets(wandb):
    digress.Comm20SamplingMetrics(DATA).forward(SAMPLES, "run", 0, -1, 0)
    assert wandb.run.summary["degree"] == degree_mmd(VAL, plain.gaussian_emd)
    assert list(wandb.log.call_args.args[0]) == ["clustering", "orbit", *FRACTIONS]
    blocks = gg.datasets.sbm(3)
    samples = [(None, nx.to_numpy_array(graph)) for graph in blocks.to_networkx()]
    digress.SBMSamplingMetrics(DATA).forward(samples, "run", 0, -1, 0)
    share = gg.validity.SBM().test(blocks).mean()
    assert wandb.run.summary["sbmacc"] == wandb.log.call_args.args[0]["sbm_acc"] == share > 0


def test_defog(wandb):
    metrics = copy.deepcopy(defog.TreeSamplingMetrics(DATA))
    baselines = {"val": None, "test": {"degree": 0.50004, "orbit": 0.00004}}
    found = metrics.forward(SAMPLES, baselines, "run", 0, -1, 0, test=True, labels=None)
    assert found["degree"] == degree_mmd(TEST)
    assert found["degree_ratio"] == found["average_ratio"] == 2 * found["degree"]
    assert (found["tree_acc"], found["sampling/frac_unic_non_iso_valid"]) == (0.6, 0.2)
    wandb.log.assert_called_once_with(found, commit=False)
    assert list(found) == [*wandb.run.summary, *FRACTIONS, "degree_ratio", "average_ratio"]


def test_the_sets_are_prepared_once_and_again_if_they_change(monkeypatch):
    spies = {name: Mock(wraps=getattr(_sampling, name)) for name in ("Evaluator", "certify")}
    for name, spy in spies.items():
        monkeypatch.setattr(_sampling, name, spy)
    metrics = defog.TreeSamplingMetrics(DATA)
    first, second = (metrics(SAMPLES, NO_BASELINE, "run", 0, -1, 1) for _ in range(2))
    assert first == second
    assert [spy.call_count for spy in spies.values()] == [1, 1]
    assert b"Evaluator" not in pickle.dumps(metrics)
    metrics.val_graphs = TEST
    metrics.train_graphs.append(GRAPHS[1])
    changed = metrics(SAMPLES, NO_BASELINE, "run", 0, -1, 1)
    assert (changed["degree"], changed["sampling/frac_non_iso"]) == (degree_mmd(TEST), 0.4)


@pytest.mark.parametrize("compute_emd", [False, True])
def test_each_figure_is_that_of_its_function(compute_emd):
    functions = {
        "spectre": spectre.spectral_stats,
        "clustering": spectre.clustering_stats,
        "motif": spectre.motif_stats,
        "orbit": spectre.orbit_stats_all,
    }
    wanted = {key: abs(f(VAL, GRAPHS, compute_emd=compute_emd)) for key, f in functions.items()}
    for keys in (list(functions), ["motif"]):
        metrics = defog.SpectreSamplingMetrics(DATA, compute_emd, keys)
        found = metrics(SAMPLES, NO_BASELINE, "run", 0, -1, 1)
        assert found == pytest.approx({key: wanted[key] for key in keys}, abs=1e-12)


def test_no_run_and_another_rank(wandb, capsys):
    wandb.run = None
    found = defog.Comm20SamplingMetrics(DATA)(SAMPLES, NO_BASELINE, "run", 0, -1, 1)
    assert list(found) == ["degree", "wavelet", "spectre", "clustering", "orbit"]
    wandb.log.assert_not_called()
    assert not capsys.readouterr().out

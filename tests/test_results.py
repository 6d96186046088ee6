"""Every result has one interface, and figures are shown with the digits that they deserve."""

import json
import pickle

import graphgauge as gg
import networkx as nx
import numpy as np
import pytest
from event_cases import random_events
from graphgauge import links, molecules
from graphgauge.report.numbers import Number
from graphgauge.report.table import Table
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

A, B, C = (gg.datasets.planar(24, nodes=16, seed=seed) for seed in range(3))
BAD = gg.datasets.erdos_renyi(24, nodes=16, p=0.5)
X, Y = (gg.descriptors.Orbit()(graphs) for graphs in (A, B))
KERNEL = gg.kernels.EnergyLog()


def report():
    return gg.evaluate(A, B, C, "spectre", validity="planar", resamples=19)


def comparison():
    return gg.compare(A, {"good": B, "bad": BAD}, descriptors=["degree", "spectral"], bins=[10])


def selection(**options):
    return gg.select(A, descriptors="degree", perturbations="add_edges", repeats=1, **options)


def splits():
    network = links.Network(nx.powerlaw_cluster_graph(120, 4, 0.6, seed=0))
    return [links.split(network, seed=seed) for seed in range(3)]


def metrics():
    return links.evaluate([0.9, 0.6, 0.4], [0.5, 0.3, 0.1])


HEURISTICS = ["jaccard", "adamic_adar"]
RESULTS = {
    "split": lambda: splits()[0],
    "audit": lambda: links.audit(splits()[0]),
    "metrics": metrics,
    "confusion": lambda: metrics().at_threshold(0.45),
    "link comparison": lambda: links.baselines(splits()[0]),
    "untested comparison": lambda: links.Comparison({"gcn": metrics()}),
    "link pair": lambda: links.baselines(splits()[0]).pairs[0],
    "windows": lambda: links.baselines(links.split(random_events()), "edgebank").over_time(3),
    "link runs": lambda: links.baselines(splits(), HEURISTICS),
    "report": report,
    "score": lambda: report().scores["degree"],
    "reports": lambda: gg.evaluate(A, {"a": gg.Runs([B, C]), "b": BAD}),
    "comparison": comparison,
    "pair": lambda: comparison().pairs[0],
    "stability": lambda: comparison().stability,
    "map": lambda: comparison().stability.maps[0],
    "diagnosis": lambda: gg.diagnose(A, BAD, C, protocol="gran", validity="planar"),
    "molecules": lambda: molecules.evaluate(["CCO", "CCN"], ["CO", None], metrics=["snn", "scaf"]),
    "selection": selection,
    "candidate": lambda: selection().table[0],
    "aggregated": lambda: gg.aggregated_test(A, B, resamples=19),
    "statistics": lambda: gg.statistics(B, A[0]),
    "vun": lambda: gg.vun(B, C, "planar"),
    "fits": lambda: gg.validity.SBM().fit(gg.datasets.sbm(2)),
    "estimate": lambda: gg.mmd_estimate(X, Y, KERNEL),
    "interval": lambda: gg.mmd_interval(X, Y, KERNEL, resamples=19),
    "test": lambda: gg.mmd_test(X, Y, KERNEL, 19),
    "kernel check": lambda: gg.check_kernel(X, KERNEL),
    "neighbours": lambda: gg.neighbor_scores(X, Y),
    "classifier": lambda: gg.classifier_score({"orbit": X}, {"orbit": Y}),
}


@pytest.mark.parametrize("name", RESULTS)
def test_one_interface(name):
    result = RESULTS[name]()
    assert str(result) == result.render()
    assert "<table>" in result._repr_html_()
    assert r"\toprule" in result.render("latex")
    assert "|:---|" in result.render("markdown") or "|---:|" in result.render("markdown")
    assert len(result.render("csv").splitlines()) > 1
    json.dumps(result.to_dict(), allow_nan=False)
    flat, frame = result.to_flat_dict(prefix="val/"), result.to_frame()
    assert flat
    assert all(key.startswith("val/") and type(value) is float for key, value in flat.items())
    assert not frame.duplicated(["model", "metric"]).any()
    assert set(frame["value"]) <= set(flat.values())
    assert pickle.loads(pickle.dumps(result)).to_flat_dict("val/") == flat


def test_flat_logs_and_frames_hold_a_reports_figures():
    found = report()
    flat, rows = found.to_flat_dict(), found.to_frame().set_index("metric")
    degree = found.scores["degree"]
    assert (flat["degree"], flat["degree/stderr"]) == (degree.mmd2, degree.stderr)
    assert (flat["ratio"], flat["vun"], flat["pvalue"]) == (found.ratio, found.vun, found.pvalue)
    wanted = [degree.mmd2, degree.stderr, *degree.interval, degree.pvalue, degree.baseline]
    assert rows.loc["degree"].tolist()[:-1] == ["Generated", *wanted]
    reports = gg.evaluate(A, {"a": B, "b": C})
    assert reports.to_flat_dict()["b/orbit"] == reports["b"].scores["orbit"].mmd2
    assert len(reports.to_frame()) == 2 * 5


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (0.000194310, 0.00029, "0.0002 ± 0.0003"),
        (0.91234, 0.0142, "0.912 ± 0.014"),
        (0.91234, 0.0099, "0.912 ± 0.010"),
        (-0.00001, 0.004, "0.000 ± 0.004"),
        (12345.6, 789.0, "12,300 ± 800"),
        (0.25, 0.0, "0.2500 ± 0"),
        (3e-14, 2e-15, "3.000e-14 ± 2e-15"),
    ],
)
def test_a_figure_is_rounded_to_its_error(value, spread, text):
    assert " ± ".join(Number(value, spread).texts()) == text


@given(st.floats(-1e6, 1e6), st.floats(1e-9, 1e6))
def test_rounding_hides_under_a_third_of_the_error(value, spread):
    shown, error = (float(text.replace(",", "")) for text in Number(value, spread).texts())
    assert abs(shown - value) <= 0.3 * spread
    assert abs(error - spread) <= 0.3 * spread


def test_latex_has_real_signs_and_only_ascii():
    rows = [["a", -0.5, Number(2.5e-7, best=True)], ["½ − σ", float("inf"), None]]
    lines = Table(["Model", "x", "y"], rows).render("latex").splitlines()
    assert lines[4] == r"a & $-$0.5000 & \textbf{2.500$\times$10\textsuperscript{$-$7}} \\"
    assert lines[5] == r"1/2 $-$ $\sigma$ & $\infty$ &  \\"


def test_a_papers_table_has_the_digits_columns_and_percentages_asked_for():
    found = report()
    digits = {"degree": 5, "vun": 1}
    latex = found.render("latex", columns=["vun", "degree"], digits=digits, percent=True)
    assert latex.count(r"\begin{tabular}") == 1
    assert r"Model & V.U.N. (\%) & Degree \\" in latex
    assert rf"Generated & {100 * found.vun:.1f} & {found.scores['degree'].mmd2:.5f} \\" in latex
    upright = found.render(columns="orbit", digits=7)
    assert f"{found.scores['orbit'].mmd2:.7f} ± " in upright
    assert "Ratio" not in upright
    with pytest.raises(gg.InputError, match=r"no metric 'fcd'; it has Degree, .* V\.U\.N\."):
        found.render("latex", columns=["fcd"])
    with pytest.raises(gg.InputError, match="digits must be"):
        found.render(digits=-1)


def test_link_results_log_and_render_their_figures():
    one, runs = links.baselines(splits()[0], HEURISTICS), links.baselines(splits(), HEURISTICS)
    flat = one.to_flat_dict()
    assert flat["jaccard/roc_auc"] == one.metrics["jaccard"].roc_auc
    assert flat["adamic_adar/exact/mrr"] == one.exact["adamic_adar"].mrr
    mean, std = runs.means["jaccard"]["mrr"]
    row = runs.to_frame().set_index(["model", "metric"]).loc["jaccard", "mrr"]
    assert (row["value"], row["std"]) == (mean, std)
    latex = runs.render("latex", columns=["mrr"], digits=2, percent=True)
    assert rf"{100 * mean:.2f} $\pm$ {100 * std:.2f}" in latex
    assert " ".join(str(runs).split()).startswith(runs.verdict)


def test_a_report_opens_with_its_verdict(tmp_path):
    close, far = gg.evaluate(A, B, validity="planar"), gg.evaluate(A, BAD, descriptors="orbit")
    assert str(close).startswith("The generated graphs do not differ significantly")
    assert close.verdict.endswith("100% are valid.")
    assert far.verdict == "The generated graphs differ from the reference in Orbit."
    assert "too few" in gg.evaluate(A[:3], BAD).verdict
    assert str(comparison()).startswith("good is significantly closer to the reference")
    tied = gg.compare(A, {"<b>": B, "c": C}, stability=False)
    assert "can't be told apart from" in tied.verdict
    tied.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page[page.index('class="verdict"') : page.index("<table")]


@pytest.mark.parametrize("protocol", ["default", "gran"])
@pytest.mark.parametrize("count", [10, 40])
def test_the_verdict_seldom_blames_a_perfect_model(protocol, count):
    graphs = gg.datasets.erdos_renyi(2 * count * 300, nodes=(10, 14), p=0.3)
    parts = [graphs[first : first + count] for first in range(0, len(graphs), count)]
    verdicts = [
        gg.evaluate(x, y, protocol=protocol).verdict for x, y in zip(parts[::2], parts[1::2])
    ]
    assert np.mean(["differ from" in verdict for verdict in verdicts]) <= 0.06


PLOTS = {
    "metrics": (lambda ax: metrics().plot(threshold=0.45, ax=ax), 4),
    "link comparison": (lambda ax: links.baselines(splits()[0], HEURISTICS).plot(ax=ax), 6),
    "link runs": (lambda ax: links.baselines(splits(), HEURISTICS).plot(ax=ax), 4),
    "descriptors": (lambda ax: gg.evaluate(A, B).plot_descriptors(ax=ax), 5),
    "graphs": (lambda ax: gg.evaluate(A, B).plot_graphs(2, ax=ax), 4),
    "winners": (lambda ax: comparison().plot_winners(ax=ax), 6),
    "curves": (lambda ax: selection().plot_curves(ax=ax), 1),
    "protocols": (lambda ax: selection(protocol=["default", "gran"]).plot_curves(ax=ax), 1),
}


@pytest.mark.parametrize("name", PLOTS)
def test_plots_go_where_they_are_told(name):
    plot, panels = PLOTS[name]
    assert sum(axes.has_data() for axes in plot(None).axes) == panels
    figure = Figure()
    untouched, *own = figure.subplots(1, 1 + panels)
    assert plot(own) is figure
    assert [axes.has_data() for axes in figure.axes] == [False, *[True] * panels]
    assert plot(untouched) is figure
    assert sum(axes.has_data() for axes in (untouched, *untouched.child_axes)) == panels
    with pytest.raises(gg.InputError, match="ax must be"):
        plot("left")

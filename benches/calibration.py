"""Simulations of whether tests keep their level, intervals cover, and selection helps."""

from __future__ import annotations

import graphgauge as gg
import numpy as np
from harness import case, main, row, verdict

SIZES = (20, 40, 200)
TRIALS = 1000
POOL = 40_000


def pool(p: float, seed: int) -> gg.Descriptions:
    return gg.describe(gg.datasets.erdos_renyi(POOL, nodes=20, p=p, seed=seed))


def draw(described: gg.Descriptions, indices: np.ndarray) -> gg.Descriptions:
    rows = {descriptor: each[indices] for descriptor, each in described.rows.items()}
    return gg.Descriptions(rows, described.dropped, described.labels)


def report(work: str, size: int, rates: np.ndarray, low: float, high: float) -> None:
    rates = np.atleast_1d(rates)
    span = " to ".join(dict.fromkeys(f"{rate:.1%}" for rate in (rates.min(), rates.max())))
    met = low <= rates.min() and rates.max() <= high
    row(work, str(size), span, f"{low:.0%} to {high:.0%} {verdict(met)}")


@case
def levels() -> None:
    """Sets are G(20, 0.3), and wrong models G(20, 0.36). Ranges are over the descriptors."""
    graphs, denser, random = pool(0.3, 0), pool(0.36, 1), np.random.default_rng(0)
    for size in SIZES:
        single, joint, aggregated, close, far = [], [], [], [], []
        for seed in range(TRIALS):
            x, a, b = (draw(graphs, i) for i in random.choice(POOL, (3, size), replace=False))
            result = gg.evaluate(x, a, resamples=199, seed=seed)
            single.append([score.pvalue <= 0.05 for score in result.scores.values()])
            joint.append(result.pvalue <= 0.05)
            aggregated.append(gg.aggregated_test(x, a, resamples=199, seed=seed).pvalue <= 0.05)
            c, d = (draw(denser, i) for i in random.choice(POOL, (2, size), replace=False))
            for verdicts, models in ((close, {"a": a, "b": b}), (far, {"c": c, "d": d})):
                verdicts.append(gg.compare(x, models, stability=False).pairs[0].distinguishable)
        report("permutation test rejects", size, np.mean(single, axis=0), 0.03, 0.07)
        report("test over descriptors rejects", size, np.mean(joint), 0.03, 0.07)
        report("aggregated test rejects", size, np.mean(aggregated), 0.03, 0.07)
        report("two equal, wrong models are told apart", size, np.mean(far), 0.03, 0.07)
        report("two perfect models are told apart", size, np.mean(close), 0.03, 0.07)


@case
def coverage() -> None:
    """G(20, 0.3) against G(20, p). The truth is MMD² of the two pools that the sets come from."""
    reference, random = pool(0.3, 0), np.random.default_rng(1)
    evaluator = gg.Evaluator(reference)
    for p in (0.3, 0.31, 0.325, 0.36):
        generated = pool(p, 1)
        truth = evaluator(generated).scores
        for size in SIZES:
            covered, estimates = [], []
            for seed in range(TRIALS):
                x, y = (
                    draw(each, random.choice(POOL, size, False)) for each in (reference, generated)
                )
                scores = gg.evaluate(
                    x, y, protocol=evaluator.protocol, resamples=199, seed=seed
                ).scores
                pairs = [(scores[name], truth[name].mmd2) for name in scores]
                covered.append([s.interval[0] <= value <= s.interval[1] for s, value in pairs])
                estimates.append([(score.mmd2, score.stderr) for score in scores.values()])
            report(f"95% interval covers, p = {p}", size, np.mean(covered, axis=0), 0.9, 0.99)
            values, errors = np.transpose(estimates, (2, 0, 1))
            ratios = errors.mean(axis=0) / values.std(axis=0)
            report(f"mean standard error over the spread, p = {p}", size, ratios, 0.75, 1.25)


@case
def selection() -> None:
    """The mean correlation of MMD² with the level, on graphs that the selection has not seen."""
    levels = np.linspace(0, 1, 11)
    for make in (gg.datasets.planar, gg.datasets.sbm, gg.datasets.community):
        selected = gg.select(make(128), descriptors=list(gg.Protocol.named("gran").measures))
        means = {}
        for protocol in (selected.protocol, gg.Protocol.named("gran")):
            correlations = []
            for seed in range(1, 6):
                evaluator = gg.Evaluator(make(64, seed=seed), protocol=protocol)
                fresh = make(64, seed=100 + seed)
                for kind in selected.settings["perturbations"]:
                    sets = (gg.perturb(fresh, kind, p, seed=seed) if p else fresh for p in levels)
                    curves = [[s.mmd2 for s in evaluator(each).scores.values()] for each in sets]
                    correlations.append(np.corrcoef(levels, np.transpose(curves))[0, 1:])
            means[protocol.name] = dict(zip(protocol.measures, np.mean(correlations, axis=0)))
        for name, theirs in means["gran"].items():
            ours = means["selected"][name]
            row(make.__name__, name, f"{ours:.3f}", f"{theirs:.3f}", verdict(ours >= theirs))


@case
def classifier_error() -> None:
    """The classifier score of 40 planar graphs against 40 rewired ones, over 100 fresh pairs."""
    columns = ["degree", "orbit", "spectral"]
    for level in (0, 0.003, 0.01, 0.03, 0.1):
        found = []
        for seed in range(1000, 1200, 2):
            x, y = gg.datasets.planar(40, seed=seed), gg.datasets.planar(40, seed=seed + 1)
            y = gg.perturb(y, "rewire_edges", level, seed=seed)
            report = gg.evaluate(x, y, descriptors=columns, extras=["classifier"], seed=seed)
            found.append((report.classifier.score, report.classifier.stderr))
        scores, errors = np.transpose(found)
        within = np.mean(np.abs(scores - scores.mean()) <= 2 * errors)
        spreads = f"{scores.std(ddof=1):.3f}", f"{errors.mean():.3f}"
        row(f"{level:.1%}", f"{scores.mean():.2f}", *spreads, f"{within:.0%}")


def _faint_difference(kind: str, size: int, amount: float, random: np.random.Generator) -> list:
    """Two sets of normal rows. An ``amount`` of 1 is about what their size lets one find."""
    x, y = random.normal(size=(2, size, 30 if kind == "one of 30 means" else 3))
    step = amount / np.sqrt(size)
    if kind == "the spread":
        y *= 1 + 3.5 * step
    elif kind == "a rare kind":
        y[random.random(size) < 1.5 * step, 0] += 8
    else:
        y[:, 0] += (9 if kind == "one of 30 means" else 6) * step
    others = 3 if kind == "one of 4 descriptors" else 0
    return [
        {"x": rows, **{str(i): random.normal(size=(size, 5)) for i in range(others)}}
        for rows in (x, y)
    ]


@case
def classifier_coverage() -> None:
    """How often the mean score is within 2 stderr, where only some samples show a difference."""
    for size in (16, 64, 256, 1024):
        shares, ratios = [], []
        for kind in ("one of 30 means", "the spread", "a rare kind", "one of 4 descriptors"):
            for amount in (0.7, 1, 1.4):
                random = np.random.default_rng([size, round(10 * amount)])
                sets = (_faint_difference(kind, size, amount, random) for _ in range(150))
                found = [gg.classifier_score(*pair, seed=seed) for seed, pair in enumerate(sets)]
                scores, errors = np.transpose([(each.score, each.stderr) for each in found])
                shares.append(np.mean(np.abs(scores - scores.mean()) <= 2 * errors))
                ratios.append(errors.mean() / scores.std(ddof=1))
        covered = f"covered {np.mean(shares):.0%}, at least {min(shares):.0%}"
        row(f"{size:,} a side", covered, f"{min(ratios):.1f} to {max(ratios):.1f}× the spread")


if __name__ == "__main__":
    main()

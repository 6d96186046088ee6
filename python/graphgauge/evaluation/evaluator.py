"""Scoring generated sets against a reference that is described once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphgauge.descriptors.custom import function_name
from graphgauge.errors import InputError, check_seed, choice, several
from graphgauge.evaluation.descriptions import Collector, Descriptions, same_labels
from graphgauge.evaluation.report import Report, Reports, Score
from graphgauge.evaluation.sources import Plan, is_one_graph
from graphgauge.graphs import GraphSet
from graphgauge.mmd import Approximate, Estimate
from graphgauge.mmd.estimates import Estimating
from graphgauge.mmd.intervals import interval_ends, subsampled
from graphgauge.mmd.permutations import check_resamples, joint_pvalue, permuted, pvalues
from graphgauge.mmd.problem import UNORDERED, Problem, check_sizes
from graphgauge.protocols import Measure, as_protocol
from graphgauge.rows import Rows
from graphgauge.scores.classifier import ClassifierScore, classifier_score
from graphgauge.scores.definiteness import check_kernel
from graphgauge.scores.frechet import frechet_distance
from graphgauge.scores.neighbors import neighbor_scores
from graphgauge.validity import SBM, VUN, Validity, check_validity, tally

EXTRAS = ("unique", "neighbors", "frechet", "classifier", "kernel_check")


class Runs:
    """Several sample sets of one model, whose figures a table gives as mean ± deviation.

    >>> import graphgauge as gg
    >>> runs = gg.Runs(gg.datasets.tree(20, seed=seed) for seed in (1, 2))
    >>> list(gg.evaluate(gg.datasets.tree(20), {"trees": runs}))
    ['trees (1)', 'trees (2)']
    """

    def __init__(self, sets: Iterable[Any]) -> None:
        self.sets = [] if isinstance(sets, (str, GraphSet)) else several(sets)
        if not self.sets or any(is_one_graph(each) for each in self.sets):
            raise InputError("Runs takes a list of sets, one for each run; a single set needs none")


class Evaluator:
    """Describes the reference and the training set once, then scores any number of sets.

    The options are those of ``evaluate``. Call it on a set, or ``update`` it with each batch as a
    model produces it and then ``compute``.

    >>> import graphgauge as gg
    >>> evaluator = gg.Evaluator(gg.datasets.planar(40), protocol="gran")
    >>> for seed in range(1, 4):
    ...     evaluator.update(gg.datasets.planar(16, seed=seed))
    >>> evaluator.compute().sizes
    {'reference': 40, 'generated': 48}
    """

    #: The graphs of each set that are kept for pictures.
    _EXAMPLES = 12

    def __init__(
        self,
        reference: Any,
        train: Any = None,
        protocol: Any = "default",
        descriptors: Any = None,
        validity: Validity | None = None,
        resamples: int = 0,
        seed: int = 0,
        executor: Any = None,
        *,
        approximate: Approximate | bool | None = None,
        extras: Iterable[str] = (),
        labels: bool = False,
        classifier: Any = None,
        k: int = 5,
    ) -> None:
        chosen = as_protocol(protocol, descriptors)
        self._estimating = Estimating(chosen.estimator, approximate, check_seed(seed), executor)
        self._resamples = check_resamples(resamples, 0, least=0)
        if self._resamples:
            choice("with resamples, the estimator", chosen.estimator, UNORDERED)
        self._extras = {choice("an extra", extra, EXTRAS) for extra in several(extras)}
        self._classifier, self._k = classifier, k
        if validity is not None:
            check_validity(validity)
        plan = Plan(tuple(chosen.descriptors), examples=self._EXAMPLES, seed=self._estimating.seed)
        certified = validity is not None or train is not None or "unique" in self._extras or labels
        self._plan = replace(plan, certified=certified, validity=validity, labels=labels)

        self.reference = plan.describe(reference, "the reference set", executor)
        check_sizes({"the reference set": len(self.reference)}, chosen.estimator)
        fitted = {
            name: Measure(descriptor, kernel.fitted(self.reference[descriptor]))
            for name, (descriptor, kernel) in chosen.measures.items()
        }
        #: The protocol, with every width worked out from the reference.
        self.protocol = replace(chosen, measures=fitted)
        self._train: Descriptions | None = None
        self._baselines: dict[str, Estimate] = {}
        self._train_shares: VUN | None = None
        if train is not None:
            plan = replace(self._plan, examples=0)
            self._train = plan.describe(train, "the training set", executor)
            problems = self._problems(self._train, "the training set")
            self._baselines = dict(zip(problems, self._estimating(list(problems.values()))))
            if self._train.certificates:
                self._train_shares = tally(self._train.certificates)
        self.reset()

    def __call__(self, generated: Any) -> Any:
        """The ``Report`` on one set, or ``Reports`` on a dict from model names to sets."""
        if isinstance(generated, Runs):
            generated = {"Generated": generated}
        if not isinstance(generated, Mapping):
            return self._evaluate(generated, "the generated set")
        if not generated:
            raise InputError("there are no models to evaluate")
        if len(set(map(str, generated))) < len(generated):
            raise InputError(f"two of the models {list(generated)} have the same name")
        runs = {}
        for name, sets in generated.items():
            each = sets.sets if isinstance(sets, Runs) else [sets]
            runs[str(name)] = [self._evaluate(one, f"the generated set {name}") for one in each]
        return Reports(runs)

    def update(self, batch: Any) -> None:
        """Describe some generated graphs now, and keep only their rows."""
        self._collected.add(self._describe(batch, "the generated set", self._collected.batches))

    def compute(self) -> Report:
        """The report on every graph given to ``update`` since the last ``reset``."""
        if self._collected.batches == 0:
            raise InputError("the generated set is empty: call update with some graphs first")
        return self._report(self._collected.result(), "the generated set")

    def reset(self) -> None:
        """Forget the graphs given to ``update``."""
        self._collected = Collector()

    def _describe(self, source: Any, name: str, first_batch: int = 0) -> Descriptions:
        return self._plan.describe(source, name, self._estimating.executor, first_batch)

    def _evaluate(self, generated: Any, name: str) -> Report:
        return self._report(self._describe(generated, name), name)

    def _problems(self, other: Descriptions, name: str) -> dict[str, Problem]:
        sizes = {"the reference set": len(self.reference), name: len(other)}
        check_sizes(sizes, self.protocol.estimator)
        same_labels(self.reference.labelled, other.labelled, "the sets")
        return {
            key: Problem(self.reference[descriptor], other[descriptor], kernel)
            for key, (descriptor, kernel) in self.protocol.measures.items()
        }

    def _report(self, generated: Descriptions, name: str) -> Report:
        problems = self._problems(generated, name)
        estimates = dict(zip(problems, self._estimating(list(problems.values()))))
        scores = {key: self._score(key, problems[key], estimates[key]) for key in problems}
        pvalue = None
        if self._resamples:
            drawing = self.protocol.estimator, self._resamples, self._plan.seed
            values = np.vstack(
                [permuted(p.x, p.y, [p.kernel], *drawing) for p in problems.values()]
            )
            for key, own in zip(problems, pvalues(values)[:, 0]):
                scores[key] = replace(scores[key], pvalue=float(own))
            pvalue = joint_pvalue(values)
        sets = {"reference": self.reference, "generated": generated, "train": self._train}
        present = {key: each for key, each in sets.items() if each is not None}
        ratio, ratio_omits = self._ratio(scores)
        return Report(
            scores=scores,
            protocol=self.protocol,
            sizes={key: len(each) for key, each in present.items()},
            dropped={key: each.dropped for key, each in present.items()},
            ratio=ratio,
            ratio_omits=ratio_omits,
            pvalue=pvalue,
            shares=self._shares(generated),
            train_shares=self._train_shares,
            classifier=self._classify(problems),
            validity=_validity_name(self._plan.validity),
            labels=self._plan.labels,
            approximate=self._estimating.approximate,
            resamples=self._resamples,
            seed=self._plan.seed,
            _described=(self.reference.excerpt(), generated.excerpt()),
        )

    def _score(self, key: str, problem: Problem, estimate: Estimate) -> Score:
        x, y, baseline, more = problem.x, problem.y, self._baselines.get(key), dict[str, Any]()
        if self._resamples and estimate.stderr is not None:
            values = subsampled(problem, self.protocol.estimator, self._resamples, self._plan.seed)
            more["interval"] = interval_ends(estimate, values, 0.95)
        if "neighbors" in self._extras:
            more["neighbors"] = neighbor_scores(x, y, k=self._k)
        if "frechet" in self._extras:
            more["frechet"] = frechet_distance(x, y)
        if "kernel_check" in self._extras:
            pooled = Rows.concat([rows.sample(250, self._plan.seed) for rows in (x, y)])
            more["kernel_check"] = check_kernel(pooled, problem.kernel)
        return Score(
            mmd2=estimate.mmd2,
            stderr=estimate.stderr,
            kernel=problem.kernel,
            baseline=None if baseline is None else baseline.mmd2,
            baseline_stderr=None if baseline is None else baseline.stderr,
            approximation_error=estimate.approximation_error,
            _estimate=estimate,
            **more,
        )

    def _ratio(self, scores: dict[str, Score]) -> tuple[float | None, tuple[str, ...]]:
        # An unbiased baseline scatters around 0, so dividing by it means nothing. A kernel that
        # is not positive definite can make a biased one negative, which would reverse the ranking.
        if self.protocol.estimator != "biased" or not self._baselines:
            return None, ()
        omitted = tuple(key for key, each in self._baselines.items() if round(each.mmd2, 4) <= 0)
        ratios = [scores[k].mmd2 / b.mmd2 for k, b in self._baselines.items() if k not in omitted]
        return (sum(ratios) / len(ratios) if ratios else None), omitted

    def _shares(self, generated: Descriptions) -> VUN | None:
        if generated.certificates is None:
            if "unique" in self._extras:
                raise InputError("uniqueness needs the graphs, and these are descriptor rows")
            return None
        return tally(
            generated.certificates, None if self._train is None else self._train.certificates
        )

    def _classify(self, problems: dict[str, Problem]) -> ClassifierScore | None:
        if "classifier" not in self._extras and self._classifier is None:
            return None
        reference = {key: problem.x for key, problem in problems.items()}
        generated = {key: problem.y for key, problem in problems.items()}
        return classifier_score(
            reference, generated, classifier=self._classifier, seed=self._plan.seed
        )


def _validity_name(validity: Validity | None) -> str | None:
    if validity is None or isinstance(validity, str):
        return validity
    return repr(validity) if isinstance(validity, SBM) else function_name(validity)


def evaluate(
    reference: Any,
    generated: Any,
    train: Any = None,
    protocol: Any = "default",
    descriptors: Any = None,
    validity: Validity | None = None,
    resamples: int = 0,
    seed: int = 0,
    executor: Any = None,
    *,
    approximate: Approximate | bool | None = None,
    extras: Iterable[str] = (),
    labels: bool = False,
    classifier: Any = None,
    k: int = 5,
) -> Any:
    """Score generated graphs against a reference set, and return a ``Report`` of MMD² figures.

    Each set is anything that ``GraphSet`` takes, a path, ``Shards``, ``Descriptions`` or an
    iterator of batches. A dict of several models as ``generated`` gives ``Reports``.

    - ``train`` adds the baseline, the ratio, uniqueness and novelty.
    - ``protocol`` is a name, a ``Protocol`` or a saved one. ``descriptors`` keeps some of its
      names, or adds descriptors and functions; under ``"default"`` it may name any built-in one.
    - ``validity`` is as in ``is_valid``. With ``labels``, uniqueness and novelty respect labels.
    - ``resamples`` adds permutation p-values and subsampling intervals.
    - ``approximate`` uses a share of the pairs. ``executor`` is a Dask client.
    - ``extras`` adds any of ``"unique"``, ``"neighbors"`` (with ``k``), ``"frechet"``,
      ``"classifier"`` (with an optional ``classifier``) and ``"kernel_check"``.

    >>> import graphgauge as gg, networkx as nx
    >>> report = gg.evaluate([nx.path_graph(3)], [nx.complete_graph(3)], protocol="gran")
    >>> round(report.scores["degree"].mmd2, 7)
    0.3985252
    """
    evaluator = Evaluator(
        reference,
        train,
        protocol,
        descriptors,
        validity,
        resamples,
        seed,
        executor,
        approximate=approximate,
        extras=extras,
        labels=labels,
        classifier=classifier,
        k=k,
    )
    return evaluator(generated)

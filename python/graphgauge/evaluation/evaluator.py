"""Scoring generated sets against a reference that is described once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Union, overload

import numpy as np

from graphgauge._base.errors import InputError, choice, positive, several
from graphgauge._base.executors import Executor
from graphgauge._base.guards import checked
from graphgauge._base.settings import function_name
from graphgauge.evaluation.columns import REFERENCE, label_use, supplied_columns
from graphgauge.evaluation.descriptions import Collector, Descriptions
from graphgauge.evaluation.extras import Extras
from graphgauge.evaluation.findings import ONLY_MODEL, Score
from graphgauge.evaluation.overlap import in_turn
from graphgauge.evaluation.ranks import has_other_ranks, pooled
from graphgauge.evaluation.report import Report, Reports
from graphgauge.evaluation.sources import Graphs, Plan, is_one_graph
from graphgauge.evaluation.training import Training
from graphgauge.graphs import GraphSet
from graphgauge.graphs.inventory import PLACEHOLDERS, may_be_placeholders
from graphgauge.kernels import LargestGaussian
from graphgauge.mmd import Approximate, Estimate
from graphgauge.mmd.estimates import Estimating
from graphgauge.mmd.intervals import interval_ends, subsampled
from graphgauge.mmd.permutations import check_resamples, joint_pvalue, permuted, pvalues
from graphgauge.mmd.problem import UNORDERED, Problem, check_sizes
from graphgauge.protocols import Descriptors, Measure, Protocol, ProtocolLike, as_protocol
from graphgauge.validity import SBM, VUN, Validity, check_validity, tally
from graphgauge.validity.isomorphism import counted_labels


class Runs:
    """Several sample sets of one model, whose metrics a table gives as mean ± deviation.

    Args:
        sets: One set for each run.

    Raises:
        InputError: If it is given one set, and not a list of them.

    >>> import graphgauge as gg
    >>> runs = gg.Runs(gg.datasets.tree(20, seed=seed) for seed in (1, 2))
    >>> list(gg.evaluate(gg.datasets.tree(20), {"trees": runs}))
    ['trees (1)', 'trees (2)']
    """

    def __init__(self, sets: Iterable[Graphs]) -> None:
        self.sets = [] if isinstance(sets, (str, GraphSet)) else several(sets)
        if not self.sets or any(is_one_graph(each) for each in self.sets):
            raise InputError("Runs takes a list of sets, one for each run; a single set needs none")


Models = Union[Runs, Mapping[str, Union[Graphs, Runs]], Mapping[int, Union[Graphs, Runs]]]


class Evaluator:
    """Describes the reference and the training set once, then scores any number of sets.

    Call it on a set, or ``update`` it with each batch as a model produces it and then ``compute``.

    Args:
        reference, train, protocol, descriptors, validity, resamples, seed, executor: As in
            ``evaluate``.
        approximate, extras, labels, classifier, k: The same.

    >>> import graphgauge as gg
    >>> evaluator = gg.Evaluator(gg.datasets.planar(40), protocol="gran")
    >>> for seed in range(1, 4):
    ...     evaluator.update(gg.datasets.planar(16, seed=seed))
    >>> evaluator.compute().sizes
    {'reference': 40, 'generated': 48}
    """

    #: The graphs of each set that are kept for pictures.
    _EXAMPLES = 12
    #: Whether all graphs are kept beside their rows.
    _KEEPS_ALL = False

    def __init__(
        self,
        reference: Graphs,
        train: Graphs | None = None,
        protocol: ProtocolLike = "default",
        descriptors: Descriptors | None = None,
        validity: Validity | None = None,
        resamples: int = 0,
        seed: int = 0,
        executor: Executor | None = None,
        *,
        approximate: Approximate | bool | None = None,
        extras: Iterable[str] = (),
        labels: bool | None = None,
        classifier: object = None,
        k: int = 5,
    ) -> None:
        self._chosen = chosen = as_protocol(protocol, descriptors)
        self._estimating = Estimating(chosen.estimator, approximate, seed, executor)
        self._resamples = check_resamples(resamples, 0, least=0)
        if self._resamples:
            choice("with resamples, the estimator", chosen.estimator, UNORDERED)
            if not chosen.has_errors:
                raise LargestGaussian.refusal("p-values and intervals")
        self._extras = Extras(Extras.named(extras), k, classifier, seed, not chosen.adapts)
        if validity is not None:
            check_validity(validity)

        plan = replace(Plan.of(chosen, labels), examples=self._EXAMPLES, seed=self._estimating.seed)
        plan = replace(plan, keeps_all=self._KEEPS_ALL)
        self.reference = plan.describe(reference, REFERENCE, executor)
        check_sizes({REFERENCE: len(self.reference)}, chosen.estimator)
        own, _ = supplied_columns(chosen, {REFERENCE: self.reference}, plan.labels)
        fitted = {
            name: Measure(descriptor, kernel.fitted(self.reference[descriptor]))
            for name, (descriptor, kernel) in own.measures.items()
        }
        #: The protocol's columns that the reference supplies, with every bandwidth worked out.
        self.protocol = replace(own, measures=fitted)

        self._plan = replace(plan, descriptors=tuple(own.descriptors), validity=validity)
        if validity is not None or train is not None or "unique" in self._extras.names or labels:
            self._plan = replace(self._plan, certified=tuple(counted_labels(labels)))
        self._training = None if train is None else self._describe_training(train)
        if self._training is not None and self._training.shares is not None:
            # Labels that the training set lacks count in uniqueness, and must go for novelty.
            kinds = counted_labels(labels, self._training.described.labels)
            self._plan = replace(self._plan, keeps_graphs=kinds != counted_labels(labels))
        self.reset()

    @overload
    def __call__(self, generated: Models) -> Reports: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, generated: Graphs) -> Report: ...
    def __call__(self, generated: Graphs | Models) -> Report | Reports:
        """The ``Report`` on one set, or ``Reports`` on a dict from model names to sets."""
        if isinstance(generated, Runs):
            generated = {ONLY_MODEL: generated}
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

    def update(self, batch: Graphs) -> None:
        """Describe some generated graphs now, and keep only their rows."""
        self._collected.add(self._describe(batch, "the generated set", self._collected.batches))

    def compute(self, *, pool: bool = True, timeout: float = 300) -> Report:
        """The report on every graph given to ``update`` since the last ``reset``.

        Args:
            pool: Whether to score the graphs of all ranks together under ``torch.distributed``.
                Every rank must then call this. ``False`` scores this process's graphs alone.
            timeout: The seconds to wait for the other ranks' calls.

        Raises:
            InputError: If there are too few graphs, a rank does not call in time, or the ranks'
                evaluators differ.
        """
        timeout = positive("timeout", timeout)
        collected = self._pooled(timeout) if pool and has_other_ranks() else self._collected
        if collected.batches == 0:
            raise InputError("the generated set is empty: call update with some graphs first")
        return self._report(collected.result(), "the generated set")

    def reset(self) -> None:
        """Forget the graphs given to ``update``."""
        self._collected = Collector()

    def _pooled(self, timeout: float) -> Collector:
        plan, sets = self._plan, [self.reference]
        if self._training is not None:
            sets.append(self._training.described)
        settings = {
            "the protocol": (self.protocol.name, list(self.protocol.measures)),
            "validity": _validity_name(plan.validity),
            "labels": plan.labels,
            "extras": self._extras.names,
            "the seed": plan.seed,
        }
        return pooled(self._collected, plan.descriptors, sets, settings, timeout)

    def _describe(self, source: Graphs, name: str, first_batch: int = 0) -> Descriptions:
        return self._plan.describe(source, name, self._estimating.executor, first_batch)

    def _describe_training(self, source: Graphs) -> Training:
        plan = replace(self._plan, examples=0, keeps_graphs=self._plan.labels is None)
        described = plan.describe(source, "the training set", self._estimating.executor)
        protocol, _ = self._columns(described, "the training set")
        return Training(described, self._estimates(self._problems(protocol, described)))

    def _evaluate(self, generated: Graphs, name: str) -> Report:
        return self._report(self._describe(generated, name), name)

    def _columns(self, other: Descriptions, name: str) -> tuple[Protocol, dict[str, str]]:
        sets = {REFERENCE: self.reference, name: other}
        check_sizes({key: len(each) for key, each in sets.items()}, self.protocol.estimator)
        supplied, left_out = supplied_columns(self._chosen, sets, self._plan.labels)
        return self.protocol.only(supplied.measures), left_out

    def _problems(self, protocol: Protocol, other: Descriptions) -> dict[str, Problem]:
        return {
            key: Problem(self.reference[descriptor], other[descriptor], kernel)
            for key, (descriptor, kernel) in protocol.measures.items()
        }

    def _estimates(self, problems: dict[str, Problem]) -> dict[str, Estimate]:
        return dict(zip(problems, self._estimating(list(problems.values()))))

    @checked
    def _report(self, generated: Descriptions, name: str) -> Report:
        protocol, left_out = self._columns(generated, name)
        problems, training = self._problems(protocol, generated), self._training
        estimates = self._estimates(problems)
        pvalue, by_column = self._permutation_tests(problems)
        scores = {k: self._score(k, problems[k], estimates[k], by_column.get(k)) for k in problems}
        ratio, ratio_omits = training.ratio(protocol, estimates) if training else (None, ())
        shares = self._shares(generated)
        inventories = {REFERENCE: self.reference.labels, "the generated set": generated.labels}
        if training is not None:
            inventories["the training set"] = training.described.labels
        used, ignored = label_use(protocol, inventories, self._plan.labels, shares)
        sets = {"reference": self.reference, "generated": generated}
        if training is not None:
            sets["train"] = training.described
        return Report(
            scores=scores,
            protocol=protocol,
            left_out=left_out,
            sizes={key: len(each) for key, each in sets.items()},
            dropped={key: each.dropped for key, each in sets.items()},
            ratio=ratio,
            ratio_omits=ratio_omits,
            pvalue=pvalue,
            shares=shares,
            train_shares=training.shares if training else None,
            classifier=self._extras.classify(problems),
            validity=_validity_name(self._plan.validity),
            labels=used,
            labels_ignored=ignored,
            approximate=self._estimating.approximate,
            resamples=self._resamples,
            seed=self._plan.seed,
            _described=(self.reference.excerpt(), generated.excerpt()),
            _why_no_novelty=self._why_no_novelty(generated),
            _readings={key: each.notes for key, each in sets.items()},
        )

    def _permutation_tests(
        self, problems: dict[str, Problem]
    ) -> tuple[float | None, dict[str, float]]:
        """The p-value of all columns together, and that of each."""
        if not self._resamples:
            return None, {}
        drawing = self.protocol.estimator, self._resamples, self._plan.seed
        values = np.vstack([permuted(p.x, p.y, [p.kernel], *drawing) for p in problems.values()])
        return joint_pvalue(values), dict(zip(problems, pvalues(values)[:, 0].tolist()))

    def _score(self, key: str, problem: Problem, estimate: Estimate, pvalue: float | None) -> Score:
        baseline = self._training.baselines.get(key) if self._training else None
        interval = None
        if self._resamples and estimate.stderr is not None:
            values = subsampled(problem, self.protocol.estimator, self._resamples, self._plan.seed)
            interval = interval_ends(estimate, values, 0.95)
        return Score(
            mmd2=estimate.mmd2,
            stderr=estimate.stderr,
            kernel=problem.kernel,
            baseline=None if baseline is None else baseline.mmd2,
            baseline_stderr=None if baseline is None else baseline.stderr,
            pvalue=pvalue,
            interval=interval,
            approximation_error=estimate.approximation_error,
            _estimate=estimate,
            **self._extras.of_column(problem),
        )

    def _shares(self, generated: Descriptions) -> VUN | None:
        if generated.certificates is None:
            if "unique" in self._extras.names:
                raise InputError("uniqueness needs the graphs, and these are descriptor rows")
            return None
        if self._training is not None and self._why_no_novelty(generated) is None:
            return self._training.shares_with_novelty(generated, self._plan.labels)
        counted_labels(self._plan.labels, generated.labels)
        return tally(generated.certificates)

    def _why_no_novelty(self, generated: Descriptions) -> str | None:
        if self._training is None:
            return None
        if generated.certificates is None or self._training.shares is None:
            return "it needs the graphs themselves, not their saved rows"
        known = self._training.described.labels
        # Left out and not refused, so that a collapsed model does not end a training run.
        if self._plan.labels is None and may_be_placeholders(
            generated.labels, len(generated), known
        ):
            return PLACEHOLDERS
        return None


def _validity_name(validity: Validity | None) -> str | None:
    if validity is None or isinstance(validity, str):
        return validity
    return repr(validity) if isinstance(validity, SBM) else function_name(validity)


@overload
def evaluate(  # type: ignore[overload-overlap]
    reference: Graphs,
    generated: Models,
    train: Graphs | None = None,
    protocol: ProtocolLike = "default",
    descriptors: Descriptors | None = None,
    validity: Validity | None = None,
    resamples: int = 0,
    seed: int = 0,
    executor: Executor | None = None,
    *,
    approximate: Approximate | bool | None = None,
    extras: Iterable[str] = (),
    labels: bool | None = None,
    classifier: object = None,
    k: int = 5,
) -> Reports: ...
@overload
def evaluate(
    reference: Graphs,
    generated: Graphs,
    train: Graphs | None = None,
    protocol: ProtocolLike = "default",
    descriptors: Descriptors | None = None,
    validity: Validity | None = None,
    resamples: int = 0,
    seed: int = 0,
    executor: Executor | None = None,
    *,
    approximate: Approximate | bool | None = None,
    extras: Iterable[str] = (),
    labels: bool | None = None,
    classifier: object = None,
    k: int = 5,
) -> Report: ...
def evaluate(
    reference: Graphs,
    generated: Graphs | Models,
    train: Graphs | None = None,
    protocol: ProtocolLike = "default",
    descriptors: Descriptors | None = None,
    validity: Validity | None = None,
    resamples: int = 0,
    seed: int = 0,
    executor: Executor | None = None,
    *,
    approximate: Approximate | bool | None = None,
    extras: Iterable[str] = (),
    labels: bool | None = None,
    classifier: object = None,
    k: int = 5,
) -> Report | Reports:
    """Score generated graphs against a reference set.

    Args:
        reference: Anything that ``GraphSet`` takes, a path, ``Shards``, ``Descriptions`` or an
            iterator of batches.
        generated: The same, or a dict from the names of models to such sets or to ``Runs``.
        train: Adds the baseline, the ratio, uniqueness and novelty.
        protocol: A name, a ``Protocol``, or the path of a saved one.
        descriptors: Keeps some of its columns, or adds descriptors and functions. Under
            ``"default"`` it may name any built-in one.
        validity: As in ``is_valid``.
        resamples: Adds permutation p-values and subsampling intervals.
        seed: Seeds every random choice.
        executor: A Dask client, or any executor.
        approximate: Uses a sample of the pairs, with kernels that would visit them all.
        extras: Any of ``"unique"``, ``"neighbors"``, ``"frechet"``, ``"classifier"`` and
            ``"kernel_check"``.
        labels: They count wherever the sets have them. ``False`` ignores them, and ``True`` insists
            on them in uniqueness and novelty.
        classifier: A scikit-learn classifier for the classifier score.
        k: The neighbours for ``"neighbors"``.

    Returns:
        A ``Report``, or for a dict ``Reports``.

    Raises:
        InputError: If a set is too small or can't be read, or the sets' labels can't be compared.

    >>> import graphgauge as gg, networkx as nx
    >>> report = gg.evaluate([nx.path_graph(3)], [nx.complete_graph(3)], protocol="gran")
    >>> round(report.scores["degree"].mmd2, 7)
    0.3985252
    """
    reference, train, generated = in_turn(reference, train, generated)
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
    report: Report | Reports = evaluator(generated)
    return report

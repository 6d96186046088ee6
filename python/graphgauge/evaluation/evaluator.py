"""Scoring generated sets against a reference that is described once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphgauge.errors import InputError, check_seed, choice, several
from graphgauge.evaluation.columns import REFERENCE, label_use, supplied_columns
from graphgauge.evaluation.descriptions import Collector, Descriptions
from graphgauge.evaluation.report import Report, Reports, Score
from graphgauge.evaluation.sources import Plan, is_one_graph
from graphgauge.graphs import GraphSet
from graphgauge.mmd import Approximate, Estimate
from graphgauge.mmd.estimates import Estimating
from graphgauge.mmd.intervals import interval_ends, subsampled
from graphgauge.mmd.permutations import check_resamples, joint_pvalue, permuted, pvalues
from graphgauge.mmd.problem import UNORDERED, Problem, check_sizes
from graphgauge.protocols import Measure, Protocol, as_protocol
from graphgauge.rows import SPARSE_WIDTH, Rows
from graphgauge.scores.classifier import ClassifierScore, classifier_score
from graphgauge.scores.definiteness import check_kernel
from graphgauge.scores.frechet import frechet_distance
from graphgauge.scores.neighbors import neighbor_scores
from graphgauge.settings import function_name
from graphgauge.validity import SBM, VUN, Certificates, Validity, check_validity, tally
from graphgauge.validity.isomorphism import certify_with, counted_labels

EXTRAS = ("unique", "neighbors", "frechet", "classifier", "kernel_check")

_TRAINING = "the training set"
#: The protocols whose ratio is the one in DeFoG's tables.
_DEFOG = ("spectre", "comm20")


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
        labels: bool | None = None,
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
        self._chosen = chosen
        plan = replace(Plan.of(chosen, labels), examples=self._EXAMPLES, seed=self._estimating.seed)
        self.reference = plan.describe(reference, REFERENCE, executor)
        check_sizes({REFERENCE: len(self.reference)}, chosen.estimator)
        own, _ = supplied_columns(chosen, {REFERENCE: self.reference}, plan.labels)
        fitted = {
            name: Measure(descriptor, kernel.fitted(self.reference[descriptor]))
            for name, (descriptor, kernel) in own.measures.items()
        }
        #: The protocol's columns that the reference supplies, with every width worked out.
        self.protocol = replace(own, measures=fitted)

        self._plan = replace(plan, descriptors=tuple(own.descriptors), validity=validity)
        if validity is not None or train is not None or "unique" in self._extras or labels:
            self._plan = replace(self._plan, certified=tuple(counted_labels(labels)))
        self._train: Descriptions | None = None
        self._baselines: dict[str, Estimate] = {}
        self._train_shares: VUN | None = None
        #: The training set's certificates, by the kinds of label that they count.
        self._train_certificates: dict[frozenset[str], list[Certificates]] = {}
        if train is not None:
            self._prepare_training(train)
        self.reset()

    def _prepare_training(self, source: Any) -> None:
        plan = replace(self._plan, examples=0, keeps_graphs=self._plan.labels is None)
        self._train = train = plan.describe(source, _TRAINING, self._estimating.executor)
        problems = self._problems(self._columns(train, _TRAINING)[0], train)
        self._baselines = dict(zip(problems, self._estimating(list(problems.values()))))
        if train.certificates:
            kinds = counted_labels(plan.labels, train.labels)
            self._train_shares = tally(train.certificates)
            self._train_certificates[frozenset(self._train_shares.labels)] = train.certificates
            self._plan = replace(self._plan, certified=tuple(kinds))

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

    def _report(self, generated: Descriptions, name: str) -> Report:
        protocol, left_out = self._columns(generated, name)
        problems = self._problems(protocol, generated)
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
        shares = self._shares(generated)
        inventories = {REFERENCE: self.reference.labels, "the generated set": generated.labels}
        in_isomorphism = () if shares is None else shares.labels
        used, passed_over = label_use(protocol, inventories, self._plan.labels, in_isomorphism)
        return Report(
            scores=scores,
            protocol=protocol,
            left_out=left_out,
            sizes={key: len(each) for key, each in present.items()},
            dropped={key: each.dropped for key, each in present.items()},
            ratio=ratio,
            ratio_omits=ratio_omits,
            pvalue=pvalue,
            shares=shares,
            train_shares=self._train_shares,
            classifier=self._classify(problems),
            validity=_validity_name(self._plan.validity),
            labels=used,
            labels_passed_over=passed_over,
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
        # The default's own label columns can be too wide for it, and were not asked for.
        if "frechet" in self._extras and not (self._chosen.adapts and x.width == SPARSE_WIDTH):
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
        pairs = {key: (scores[key].mmd2, each.mmd2) for key, each in self._baselines.items()}
        if self.protocol.name in _DEFOG:
            pairs = {key: (abs(own), round(abs(base), 4)) for key, (own, base) in pairs.items()}
        omitted = tuple(key for key, (_, base) in pairs.items() if round(base, 4) <= 0)
        ratios = [own / base for key, (own, base) in pairs.items() if key not in omitted]
        return (sum(ratios) / len(ratios) if ratios else None), omitted

    def _shares(self, generated: Descriptions) -> VUN | None:
        if generated.certificates is None:
            if "unique" in self._extras:
                raise InputError("uniqueness needs the graphs, and these are descriptor rows")
            return None
        kinds = counted_labels(self._plan.labels, generated.labels)
        if self._train is None or not self._train.certificates:
            return tally(generated.certificates)
        if not self._train.graphs:
            return tally(generated.certificates, self._train.certificates)
        # Labels that only the training set has can't count, so it is certified again without them.
        shared = self._train.labels.present.intersection(kinds)
        if shared not in self._train_certificates:
            self._train_certificates[shared] = [certify_with(g, shared) for g in self._train.graphs]
        return tally(generated.certificates, self._train_certificates[shared])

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
    labels: bool | None = None,
    classifier: Any = None,
    k: int = 5,
) -> Any:
    """Score generated graphs against a reference set, and return a ``Report`` of MMD² figures.

    Each set is anything that ``GraphSet`` takes, a path, ``Shards``, ``Descriptions`` or an
    iterator of batches. A dict of several models as ``generated`` gives ``Reports``.

    - ``train`` adds the baseline, the ratio, uniqueness and novelty.
    - ``protocol`` is a name, a ``Protocol`` or a saved one. ``descriptors`` keeps some of its
      names, or adds descriptors and functions; under ``"default"`` it may name any built-in one.
    - ``validity`` is as in ``is_valid``.
    - Labels count wherever the sets have them. ``labels=False`` ignores them, and ``labels=True``
      insists on them in uniqueness and novelty.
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

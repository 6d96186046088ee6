"""Comparing models on one split or over several seeds or folds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Union

import numpy as np
from numpy.typing import ArrayLike

from graphgauge._base.errors import InputError, choice, several
from graphgauge._base.guards import guarded
from graphgauge.links.arrays import HELD_OUT, Scores, nan_error
from graphgauge.links.measures.influence import Scored
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.measures.paired import Ends, PairedTests
from graphgauge.links.measures.sides import checked_scores
from graphgauge.links.ranking.comparison import (
    RankingComparison,
    Rankings,
    are_rankings,
    compare_rankings,
)
from graphgauge.links.reports.likeness import check_alike
from graphgauge.links.reports.origin import Origin
from graphgauge.links.reports.report import Comparison
from graphgauge.links.reports.runs import RunsComparison
from graphgauge.links.splits import new_ends
from graphgauge.links.splits.inputs import SplitSource, plain_splits
from graphgauge.links.splits.split import Split

#: The scores of the positives and of the negatives.
Sides = tuple[Scores, Scores]
#: Those of one run as a user gives them, or a list with those of each run.
ModelScores = Union[tuple[ArrayLike, ArrayLike], Sequence[tuple[ArrayLike, ArrayLike]]]

#: Held-out edges for each training edge, if nothing says otherwise: a tenth is held out.
_USUAL_OVERLAP = 1 / 9


@dataclass(frozen=True)
class Run:
    """Every model's scores of the same pairs, in the same order."""

    scores: Mapping[str, Sides]
    validation: Mapping[str, Sides] = field(default_factory=dict)
    origin: Origin | None = None
    #: The pairs' nodes, if they are known but there is no split.
    ends: Ends | None = None
    #: Each model against all non-edges, with no negatives of its own.
    exact: Mapping[str, Scored] = field(default_factory=dict)
    notes: Sequence[str] = ()
    #: What a file calls it, such as "seed 3".
    name: str = ""

    def renamed(self, names: Mapping[str, str]) -> Run:
        """With only the models in ``names``, under their new names."""
        scores, validation = (
            {new: models[old] for old, new in names.items() if old in models}
            for models in (self.scores, self.validation)
        )
        return replace(self, scores=scores, validation=validation)

    def counted(self) -> Run:
        """With one score for each pair that its split lists again."""
        if self.origin is None:
            return self
        tuning = Origin(self.origin.split, "val")
        scores = {name: self.origin.counted(*sides) for name, sides in self.scores.items()}
        validation = {name: tuning.counted(*sides) for name, sides in self.validation.items()}
        return replace(self, scores=scores, validation=validation)


@guarded
def compare(
    models: Mapping[str, ModelScores | Rankings],
    split: SplitSource | None = None,
    *,
    validation: Mapping[str, ModelScores] | None = None,
    part: str = "test",
    metric: str | None = None,
    k: int | Sequence[int] | None = None,
    threshold: float | None = None,
    ties: str = "average",
) -> Comparison | RunsComparison | RankingComparison:
    """Tables, paired tests and a verdict for models that scored the same pairs.

    Args:
        models: By name, ``(positive_scores, negative_scores)`` as `evaluate` takes them, or a list
            of those with one for each seed or fold. All models list the pairs in the same order.
            Results of `rank` may take their place, and then only ``metric`` and ``k`` apply.
        split: The split that was scored, or one for each run, in any form that `baselines` takes.
            The scores then follow its arrays, an edge that is listed twice counts once, and the
            tests allow for pairs that share a node.
        validation: The models' scores of the validation pairs, which choose their thresholds.
        part: The part of ``split`` that ``models`` scored.
        metric: What `pairs` and the verdict are about: ``roc_auc``, ``average_precision``,
            ``mrr``, or a name like ``hits@20`` or ``precision@100``. By default it is the AUC,
            or the MRR if each edge has several negatives of its own. For rankings it is the NDCG,
            or the MRR of triples.
        k: The cutoffs for Hits@k and P@k in the tables.
        threshold: One threshold for all models, in place of those from ``validation``.
        ties: As in `evaluate`.

    Returns:
        A `Comparison` for one run, a `RunsComparison` for several, or a `RankingComparison`.

    Raises:
        InputError: If the models' scores differ in shape or in their number of runs, or do not
            fit ``split``, or if the runs differ in their network or their kind of negatives.

    >>> random = np.random.default_rng(0)
    >>> positive, negative = random.normal(size=(2, 2, 500))
    >>> compare({"A": (positive[0] + 2, negative[0]), "B": (positive[1] + 1, negative[1])}).verdict
    'A is better than B on AUC in this run (p < 0.001).'
    """
    if are_rankings(models):
        if validation is not None or threshold is not None or (part, ties) != ("test", "average"):
            raise InputError("rankings have no threshold, and take their part and ties from rank")
        return compare_rankings(models, metric, k)
    choice("part", part, HELD_OUT)
    has_split = split is not None
    scores = _by_run(models, "models", has_split)
    tuning: list[dict[str, Sides]] = [{}] * len(scores)
    if validation is not None:
        tuning = _by_run(validation, "validation", has_split)
    if len(tuning) != len(scores):
        raise InputError(f"validation has {len(tuning)} runs, but models has {len(scores)}")
    if validation is not None and part == "val":
        raise InputError("thresholds cannot be tested on the part that chose them; drop validation")
    if split is None:
        runs = [Run(*both) for both in zip(scores, tuning)]
    else:
        splits = plain_splits(split)
        if len(splits) not in (1, len(scores)):
            raise InputError(
                f"there are {len(splits)} splits, so each model needs a list of {len(splits)} "
                f"runs, not {len(scores)}"
            )
        splits = splits * (len(scores) // len(splits))
        runs = [
            Run(
                fitted_scores(tested, one, part),
                fitted_scores(tuned, one, "val"),
                Origin(one, part),
            )
            for tested, tuned, one in zip(scores, tuning, splits)
        ]
    return compare_runs(runs, metric=metric, k=k, threshold=threshold, ties=ties)


def compare_runs(
    runs: Sequence[Run],
    *,
    metric: str | None,
    k: int | Sequence[int] | None,
    threshold: float | None = None,
    ties: str = "average",
    non_edges: int | None = None,
    paired: bool = True,
) -> Comparison | RunsComparison:
    """`compare` for scores that have been checked."""
    runs = [run.counted() for run in runs]
    metric = metric or _usual_metric(runs[0])
    ends = [run.ends if run.origin is None else run.origin.ends for run in runs]
    known = [each for each in ends if each is not None]
    overlap = max(_overlap(run, len(runs)) for run in runs) if runs[1:] else 0.0

    def tests(models: Sequence[Mapping[str, Scored]], ends: Sequence[Ends]) -> PairedTests | None:
        if not paired:
            return None
        by_model = {name: [run[name] for run in models] for name in models[0]}
        return PairedTests(by_model, ends or None, overlap)

    main, exact, reports = [], [], []
    for index, run in enumerate(runs):
        sampled = {name: Scored.copy_of(*s, ties, bool(known)) for name, s in run.scores.items()}
        main.append(sampled or run.exact)
        exact.append(run.exact if sampled else {})
        stands_for = run.origin.non_edges if run.origin is not None and sampled else None
        report = Comparison(
            _metrics(main[-1]),
            threshold,
            stands_for if non_edges is None else non_edges,
            None if k is None else several(k),
            _metrics(exact[-1]),
            run.notes,
            {name: Scored.copy_of(*s, ties, False).metrics for name, s in run.validation.items()},
            metric,
            run.origin,
            tests(main[-1:], known[index : index + 1]),
            tests(exact[-1:], known[index : index + 1]),
            by_new_nodes=_by_new_nodes(run, ties),
            _scored=sampled,
        )
        reports.append(report)
    if len(reports) == 1:
        return reports[0]
    origins = [run.origin for run in runs if run.origin is not None]
    first_model = [next(iter(report.metrics.values())) for report in reports]
    check_alike(origins if len(origins) == len(runs) else [], first_model if runs[0].scores else [])
    return RunsComparison(reports, metric, tests(main, known), tests(exact, known))


def _usual_metric(run: Run) -> str:
    """An edge's own negatives are there to be ranked against it. Pooled, hard ones say little."""
    is_ranked = any(n.ndim == 2 and n.shape[1] > 1 for _, n in run.scores.values())
    return "mrr" if is_ranked else "roc_auc"


def _by_new_nodes(run: Run, ties: str) -> dict[int, dict[str, Metrics]]:
    if run.origin is None or not run.origin.split._is_by_node:
        return {}
    edges, negatives = run.origin.edges, run.origin.negative_pairs
    return new_ends.by_class(run.origin.split.pruned, edges, negatives, run.scores, ties)


def _overlap(run: Run, runs: int) -> float:
    if run.origin is None:
        # The runs could be folds.
        return max(1 / (runs - 1), _USUAL_OVERLAP)
    return len(run.origin.edges) / max(run.origin.split.pruned.num_edges, 1)


def _metrics(models: Mapping[str, Scored]) -> dict[str, Metrics]:
    return {name: scored.metrics for name, scored in models.items()}


def _by_run(models: Mapping[str, object], argument: str, has_split: bool) -> list[dict[str, Sides]]:
    if not isinstance(models, Mapping) or not models:
        raise InputError(
            f"{argument} must map at least one name to (positive_scores, negative_scores)"
        )
    listed = {
        str(name): _runs_of(scores, f"{argument}[{name!r}]", has_split)
        for name, scores in models.items()
    }
    (first, expected), *others = listed.items()
    for name, runs in others:
        if len(runs) != len(expected):
            raise InputError(
                f"runs are paired, but {first!r} has {len(expected)} and {name!r} has {len(runs)}"
            )
        for ours, theirs in zip(runs, expected):
            if _shapes(ours) != _shapes(theirs):
                raise InputError(
                    f"all models must score the same pairs, but {first!r} has scores of the "
                    f"shapes {_shapes(theirs)}, and {name!r} of {_shapes(ours)}"
                )
    return [dict(zip(listed, run)) for run in zip(*listed.values())]


def _runs_of(scores: object, name: str, has_split: bool) -> list[Sides]:
    runs = [scores]
    if isinstance(scores, (tuple, list)) and scores and _is_run(scores[0]):
        runs = list(scores)
    found = []
    for number, run in enumerate(runs):
        place = f"{name}[{number}]" if len(runs) > 1 else name
        if not isinstance(run, (tuple, list)) or len(run) != 2:
            raise InputError(
                f"{place} must be (positive_scores, negative_scores), or a list of those with one "
                f"for each run, not {type(run).__name__}"
            )
        try:
            positives, negatives = checked_scores(*run, are_vouched=has_split)
            if np.isnan(positives.min()) or np.isnan(negatives.min()):
                raise nan_error(positives, negatives)
        except InputError as cause:
            raise InputError(f"{place}: {cause}") from None
        found.append((positives, negatives))
    return found


def _is_run(value: object) -> bool:
    """Whether it is two arrays, and not two scores."""
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        return False
    return isinstance(value[0], Sequence) or getattr(value[0], "ndim", 0) > 0


def _shapes(sides: Sides) -> str:
    return f"{sides[0].shape} and {sides[1].shape}"


def fitted_scores(models: Mapping[str, Sides], split: Split, part: str) -> dict[str, Sides]:
    """The scores in the shapes of the part's arrays."""
    edges, shape = getattr(split, part), getattr(split, f"{part}_neg").shape[:-1]
    fitted = {}
    for name, (positives, negatives) in models.items():
        if len(positives) != len(edges) or negatives.shape not in (shape, (np.prod(shape),)):
            raise InputError(
                f"{name!r} has scores of the shapes {_shapes((positives, negatives))}, but the "
                f"split's {part} and {part}_neg need ({len(edges)},) and {shape}"
            )
        fitted[name] = positives, negatives.reshape(shape)
    return fitted

"""The baselines that suit a split, scored and compared."""

from __future__ import annotations

from collections.abc import Sequence

from graphgauge._base.errors import InputError, several
from graphgauge._base.guards import guarded
from graphgauge._base.types import Floats
from graphgauge.io.times import Duration
from graphgauge.links.baseline.affordable import default_exact, default_heuristics
from graphgauge.links.baseline.time_baselines import (
    TIME_BASELINES,
    History,
    suitable_time_baselines,
    time_notes,
)
from graphgauge.links.comparisons import Run, Sides, compare_runs
from graphgauge.links.exact import exact_metrics, held_out_edges
from graphgauge.links.heuristics import (
    HEURISTICS,
    KNOWN_DEGREE,
    check_heuristic,
    score,
    score_sides,
)
from graphgauge.links.measures.influence import Scored
from graphgauge.links.reports.origin import Origin
from graphgauge.links.reports.report import Comparison
from graphgauge.links.reports.runs import RunsComparison
from graphgauge.links.splits.existing import as_of
from graphgauge.links.splits.inputs import SplitSource, plain_splits
from graphgauge.links.splits.split import Split


@guarded
def baselines(
    split: SplitSource,
    heuristics: Sequence[str] | None = None,
    *,
    part: str = "test",
    exact: bool | None = None,
    metric: str | None = None,
    k: int | Sequence[int] | None = None,
    window: Duration | None = None,
) -> Comparison | RunsComparison:
    """`compare` for the heuristics, each scored on a split's pruned graph.

    In a split by time they see all earlier parts, and ``recent_popularity`` joins them. Events also
    get ``edgebank`` and ``edgebank_window``.

    Args:
        split: A `Split`, a list of them, a saved folder, a folder of folds, another tool's
            folder, or the output of PyG's ``RandomLinkSplit``.
        heuristics: Names from `HEURISTICS`; by default all that suit the network and are quick.
            None can score a new node, so a split by node has ``known_degree`` in their place.
        part: ``test``, for which the validation part chooses the thresholds, or ``val``.
        exact: Whether to add the metrics against all non-edges; by default, where that is quick.
        metric, k: As in `compare`.
        window: How far back the temporal baselines look; by default 15% of the span of training.

    Returns:
        A `Comparison` for one split, and a `RunsComparison` for several.

    Raises:
        InputError: If the part has no edges, a heuristic does not suit the network, or the splits
            differ in their network or their kind of negatives.

    >>> from graphgauge import links
    >>> ring = links.Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> baselines(links.split(ring)).metrics["jaccard"].roc_auc > 0.7
    True
    """
    splits = plain_splits(split)
    for one in splits:
        held_out_edges(one, part)
    return compare_runs(_runs(splits, heuristics, part, exact, window), metric=metric, k=k)


def _runs(
    splits: Sequence[Split],
    heuristics: Sequence[str] | None,
    part: str,
    exact: bool | None,
    window: Duration | None,
) -> list[Run]:
    sampled = all(getattr(one, f"{part}_neg").size for one in splits)
    if not exact and (heuristics is None or sampled) and all(one._is_by_node for one in splits):
        # Most non-edges have no new end, so they are no fair rivals.
        names = several(heuristics) or [KNOWN_DEGREE]
        return [_by_node(one, part, names, window) for one in splits]
    if any(one._has_events for one in splits):
        if exact or not sampled:
            raise InputError(
                "an event is ranked only against its own negatives; make a split that has some, "
                "and drop exact=True (--exact)"
            )
        exact = False
    if exact is not None and not exact and not sampled:
        raise InputError(
            f"the split has no {part} negatives, so its edges can be ranked only against all "
            "non-edges; drop exact=False (--no-exact), or make a split with negatives"
        )
    names, exact_names, notes = _chosen(splits, part, heuristics, sampled, exact)
    notes += time_notes(splits[0], names, window)
    runs = []
    for one in splits:
        scores = _heuristic_scores(one, part, names, window) if sampled else {}
        tuning = _heuristic_scores(one, "val", names, window) if sampled and part == "test" else {}
        known = as_of(one, part) if exact_names else one
        every = {name: _against_all(known, part, name) for name in exact_names}
        runs.append(Run(scores, tuning, Origin(one, part), exact=every, notes=notes))
    return runs


def _by_node(split: Split, part: str, names: Sequence[str], window: Duration | None) -> Run:
    if not (judged := _heuristic_scores(split, part, names, window)):
        raise InputError(
            f"the split is by node and has no {part} negatives, which its baseline needs; make "
            "one with negatives, and with more held-out nodes if these are linked to all others"
        )
    note = (
        "Neighbourhood heuristics score every pair with a new node 0. known_degree is the "
        "training degree of the other node."
    )
    tuning = _heuristic_scores(split, "val", names, window) if part == "test" else {}
    return Run(judged, tuning, Origin(split, part), notes=[note])


def _chosen(
    splits: Sequence[Split],
    part: str,
    heuristics: Sequence[str] | None,
    sampled: bool,
    exact: bool | None,
) -> tuple[list[str], list[str], list[str]]:
    """The baselines, those of them to rank against all non-edges, and notes on the choice."""
    names, notes = several(heuristics), list[str]()
    if heuristics is not None and not names:
        raise InputError(f"heuristics must name at least one of {', '.join(HEURISTICS)}")
    static = [name for name in names if name not in TIME_BASELINES]
    if static != names and not sampled:
        raise InputError(f"temporal baselines need {part} negatives; make a split that has some")
    if names and not static:
        return names, [], notes
    known = [as_of(one, part).pruned for one in splits]
    if heuristics is None:
        static, notes = default_heuristics(known, sampled)
        names = [*suitable_time_baselines(splits[0]), *static] if sampled else static
    for name in static:
        check_heuristic(known[0], name)
    exact_names = static if exact or not sampled else []
    if exact is None and sampled:
        exact_names, left_out = default_exact(known, static)
        notes += left_out
    return names, exact_names, notes


def _heuristic_scores(
    split: Split, part: str, names: Sequence[str], window: Duration | None
) -> dict[str, Sides]:
    edges, negatives = getattr(split, part), getattr(split, f"{part}_neg")
    if not edges.size or not negatives.size:
        return {}
    found = {n: History(split, part, window).scores(n) for n in names if n in TIME_BASELINES}
    if static := [name for name in names if name not in found]:
        known = as_of(split, part)
        edges, negatives = getattr(known, part), getattr(known, f"{part}_neg")
        for name in static:
            found[name] = score_sides(known.pruned, edges, negatives, name)
    return {name: found[name] for name in names}


def _against_all(split: Split, part: str, name: str) -> Scored:
    positives: Floats = score(split.pruned, held_out_edges(split, part), name)
    return Scored(exact_metrics(split, name, part=part), positives)

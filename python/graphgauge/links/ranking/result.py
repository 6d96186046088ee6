"""The metrics of one model against all candidates."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, check_int, choice, share
from graphgauge._base.records import plain
from graphgauge._base.types import Floats, Ints
from graphgauge.links.measures.figures import title_of
from graphgauge.links.measures.paired import Ends, Influence, PairSums
from graphgauge.links.ranking.queries import SIDES, Layout
from graphgauge.links.ranking.standings import OF_LISTS, OF_RANKS, USUAL_CUT, Standings
from graphgauge.links.reports.origin import Origin
from graphgauge.links.splits.split import Split
from graphgauge.report.numbers import Number
from graphgauge.report.result import Entry, Result
from graphgauge.report.table import Cell, Table

_UNCUT = OF_RANKS[:-1]
_CUT = (OF_RANKS[-1], *OF_LISTS)
#: Of the metrics that are no shares.
_BOUNDS = {"mean_rank": (1.0, math.inf), "amri": (-1.0, 1.0)}
BREAKDOWNS = ("degree", "side", "relation")


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """Every metric of one model against all candidates; `rank` makes it.

    MRR, mean rank, AMRI and Hits are means over `ranks`. The others are means over the lists of
    `queries`. Where a metric is named, it is ``mrr``, ``mean_rank``, ``amri``, or like ``ndcg@20``.

    >>> from graphgauge import links
    >>> ring = links.Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
    >>> ranking = links.rank(links.split(ring), "adamic_adar")
    >>> low, high = ranking.interval("mrr")
    >>> low < ranking.mrr < high, ranking.values("mrr").shape
    (True, (16,))
    """

    #: The highest cutoff that it knows of, if there is one.
    k: int | None
    part: str
    _standings: Standings
    _split: Split

    @property
    def ties(self) -> str:
        return self._standings.ties

    @property
    def ranks(self) -> Floats:
        """The filtered rank of each of `edges`. One beyond `k` is infinite."""
        ranks = self._standings.ranks
        return ranks if self.k is None else np.where(ranks <= self.k, ranks, np.inf)

    @property
    def edges(self) -> Ints:
        """The edge of each rank, by query. A pair has its query's node first."""
        found = self._standings
        return self._layout.edges(found.keys[found.query], found.answers)

    @property
    def queries(self) -> Ints:
        """The source of each list, or its triple with -1 at the missing entity."""
        keys = self._standings.keys
        return self._layout.edges(keys, np.full(len(keys), -1)) if self._is_typed else keys.copy()

    @property
    def mrr(self) -> float:
        """The mean reciprocal rank."""
        return self.value("mrr")

    @property
    def mean_rank(self) -> float:
        return self.value("mean_rank")

    @property
    def expected_mean_rank(self) -> float:
        """The mean rank of a model that guesses."""
        return float(np.mean(self._standings.expected_ranks))

    @property
    def amri(self) -> float:
        """The adjusted mean rank index: 1 is perfect, and 0 is chance."""
        return self.value("amri")

    def hits(self, k: int) -> float:
        """The fraction of the ranks that are at most ``k``."""
        return self._at("hits", k)

    def recall(self, k: int) -> float:
        """The fraction of a query's held-out edges that are in its first ``k``."""
        return self._at("recall", k)

    def precision(self, k: int) -> float:
        """The fraction of the first ``k`` that are held-out edges."""
        return self._at("precision", k)

    def ndcg(self, k: int) -> float:
        """The discounted gain of the first ``k``, over the best that is possible."""
        return self._at("ndcg", k)

    def map(self, k: int) -> float:
        """The sum of the precision at each hit in the first ``k``, over the most possible hits."""
        return self._at("map", k)

    def hit_rate(self, k: int) -> float:
        """The fraction of the queries with a held-out edge in their first ``k``."""
        return self._at("hit_rate", k)

    def coverage(self, k: int) -> float:
        """The fraction of the targets that are in some query's first ``k``."""
        return self._at("coverage", k)

    def value(self, metric: str) -> float:
        """A metric by its name."""
        return self._standings.value(*self._parsed(metric))

    def values(self, metric: str) -> Floats:
        """What a metric is the mean of: a value for each of `edges`, or for each of `queries`."""
        return self._standings.values(*self._parsed(metric))

    def stderr(self, metric: str) -> float:
        """The standard error, with the queries as the sample. Two that share an edge covary."""
        if metric not in self._errors:
            self._errors[metric] = math.sqrt(self._sums.variance(self.influence(metric)))
        return self._errors[metric]

    def interval(self, metric: str, level: float = 0.95) -> tuple[float, float]:
        """A confidence interval. For a fraction it is Wilson's, at the size that its error implies.

        Those of the mean rank and AMRI allow for rare bad ranks, also if the part has none.

        Args:
            metric: Its name.
            level: The fraction of such intervals that should cover the true value.

        Returns:
            The two ends.

        Raises:
            InputError: If the name is unknown, or the metric needs more than `k` gave.
        """
        from scipy.special import stdtrit

        value, error = self.value(metric), self.stderr(metric)
        count = len(self._standings.keys)
        reach = float(stdtrit(max(count - 1, 1), (1 + share("level", level)) / 2))
        if metric in _BOUNDS:
            least, most = _BOUNDS[metric]
            if math.isinf(reach) or math.isinf(error):
                return least, most
            low, high = (value + self._reach(metric, side, reach) for side in (-1, 1))
            return max(low, least), min(high, most)
        spread = max(value * (1 - value), 0.0)
        size = spread / error**2 if spread and error > 1e-12 else count
        if not size or math.isinf(reach):
            return 0.0, 1.0
        pull = reach**2 / size
        middle, half = value + pull / 2, math.sqrt(pull * spread + pull**2 / 4)
        return max((middle - half) / (1 + pull), 0.0), min((middle + half) / (1 + pull), 1.0)

    def breakdown(self, by: str) -> Breakdown:
        """The ranking of each group of queries.

        Args:
            by: ``degree``, that of the query's node in training, in powers of two. For triples
                also ``side``, the missing entity, or ``relation``.

        Returns:
            The rankings by the names of the groups. It prints as a table.

        Raises:
            InputError: If the edges have no such groups.
        """
        choice("by", by, BREAKDOWNS if self._is_typed else BREAKDOWNS[:1])
        sides, nodes, relations = self._layout.decoded(self._standings.keys)
        names: Sequence[object]
        if by == "degree":
            pruned = self._split.pruned
            degrees = pruned.degrees if self._is_typed else pruned._end_degrees[0]
            groups = np.frexp(degrees[nodes])[1]
            names = [0, 1, *(f"{2**power:,}–{2 * 2**power - 1:,}" for power in range(1, 40))]
        elif by == "side":
            groups, names = sides, SIDES
        else:
            groups, names = relations, self._split.network.relation_ids.tolist()
        parts = self._standings.by_group(groups).items()
        return Breakdown(by, {str(names[g]): replace(self, _standings=s) for g, s in parts})

    def influence(self, metric: str) -> Influence:
        """What each of `edges` adds to a metric's error, for the paired tests."""
        return self._standings.influence(*self._parsed(metric))

    def tables(self, format: str = "table") -> list[Table]:
        """The usual metrics, with their intervals."""
        rows: list[list[Cell]] = []
        for entry in self._entries():
            ends = (number(entry.metric, end or 0) for end in (entry.low, entry.high))
            rows.append([title_of(entry.metric), number(entry.metric, entry.value), *ends])
        columns = ["Metric", "Value", "95% low", "95% high"]
        return [Table(columns, rows, self._title, self._notes, upright=True)]

    def to_dict(self) -> dict[str, Any]:
        """The usual metrics with their errors, and the split's record, as plain Python values."""
        metrics = {
            entry.metric: dict(zip(("value", "stderr", "low", "high"), entry[2:]))
            for entry in self._entries()
        }
        sizes = {"num_ranks": len(self._standings.query), "num_queries": len(self._standings.keys)}
        record = {"k": self.k, "ties": self.ties, "split": Origin(self._split, self.part)}
        return dict(plain({"metrics": metrics, **sizes, **record}))

    def __repr__(self) -> str:
        return self.render()

    def _entries(self) -> Iterator[Entry]:
        return map(self._entry, self._columns())

    def _entry(self, metric: str) -> Entry:
        return Entry(None, metric, self.value(metric), self.stderr(metric), *self.interval(metric))

    def _columns(self, cuts: Sequence[int] = ()) -> list[str]:
        """The metrics of a table, at the ``cuts`` or at the usual ones."""
        uncut = list(_UNCUT) if self.k is None else []
        if self._is_typed:
            usual = [k for k in (1, 3, 10) if self.k is None or k < self.k]
            cuts = cuts or (usual if self.k is None else [*usual, self.k])
            return [*uncut, *(f"hits@{k}" for k in cuts)]
        names = []
        for k in cuts or [self.k or min(USUAL_CUT, self._standings.targets)]:
            kinds = [kind for kind in OF_LISTS if kind != "coverage" or self._has_lists(k)]
            names += [f"{kind}@{k}" for kind in (*kinds, "hits")]
        return [*names, *uncut]

    @property
    def _title(self) -> str:
        found = self._standings
        return (
            f"{len(found.query):,} {self.part} ranks in {len(found.keys):,} queries, "
            f"against all {found.targets:,} candidates"
        )

    @cached_property
    def _notes(self) -> list[str]:
        notes = list(self._split.network.notes)
        if self._split.train_times is not None:
            notes.append("The candidates are the nodes that exist by the end of the part.")
        if by_node := self._split.settings.get("by_node"):
            role = "candidates" if by_node == "target" else "queries"
            notes.append(f"The {role} are the new nodes, so every ranked pair has a new node.")
        if self._split._has_events:
            notes.append("A pair counts once, and every pair that the part lacks is a candidate.")
        if repeats := np.count_nonzero(self._split.pruned.has_edges(self.edges)):
            notes.append(f"Ranks of edges that are also training edges: {repeats:,}.")
        if self.ties != "average":
            notes.append(f"Ties are {self.ties}.")
        return notes

    @property
    def _layout(self) -> Layout:
        return Layout.of(self._split.network)

    @property
    def _is_typed(self) -> bool:
        return self._split.network.num_relations > 0

    @property
    def _ends(self) -> Ends:
        """The two queries that each edge answers. If it has one, it stands in for the other."""
        edges, layout = self.edges, self._layout
        if self._is_typed:
            edges = np.stack([layout.asked(edges, reverse)[:, 0] for reverse in (False, True)], 1)
        elif self._split.network.kind != "undirected":
            edges[:, 1] += layout.sources + edges[:, 0] * layout.targets
        return Ends(edges, edges[:0])

    @cached_property
    def _sums(self) -> PairSums:
        return PairSums([self._ends])

    @cached_property
    def _errors(self) -> dict[str, float]:
        return {}

    def _reach(self, metric: str, side: int, quantile: float) -> float:
        """From the mean rank or AMRI to the lower (-1) or upper (1) end of its interval.

        As in Gaffke's bound, the sample gets one more query, with the most extreme rank on that
        side. The quantile is that of a gamma distribution with the same three moments.
        """
        found, chance = self._standings, self.expected_mean_rank - 1
        is_worse = (side > 0) == (metric == "mean_rank")
        extreme = 1 + found.rivals.max() if is_worse else 1
        # An edge that is ranked from both ends is one draw.
        both_ways = self._is_typed or self._split.network.kind == "undirected"
        draws = min(len(found.keys), len(found.query) / (2 if both_ways else 1))
        added = (extreme - self.mean_rank) / (draws + 1)
        if metric == "amri":
            added = -added / chance if chance else 0.0
        terms = np.append(np.bincount(found.query, self.influence(metric).positives), added)
        skew = 2 * np.sum(terms**3) / (np.sum(terms**2) ** 1.5 or 1)
        return float(added + math.hypot(self.stderr(metric), added) * _gamma(side * quantile, skew))

    def _has_lists(self, k: int) -> bool:
        return min(k, self._standings.targets) <= len(self._standings.lists.T)

    def _at(self, kind: str, k: int) -> float:
        return self.value(f"{kind}@{check_int('k', k, 1, 10**18 - 1)}")

    def _parsed(self, metric: str) -> tuple[str, int]:
        match = re.fullmatch(r"(\w+)(?:@([1-9][0-9]{0,17}))?", str(metric))
        if not match or match[1] not in (_CUT if match[2] else _UNCUT):
            raise InputError(
                f"metric must be one of {', '.join(_UNCUT)}, or one of {', '.join(_CUT)} with a "
                f"cutoff, like ndcg@20, not {metric!r}"
            )
        kind, k = match[1], int(match[2] or 0)
        if self.k is not None and not 0 < k <= self.k:
            remedy = f"with k={k}" if k else "without k"
            raise InputError(f"{metric} needs ranks beyond k={self.k}; call rank {remedy}")
        if kind == "coverage" and not self._has_lists(k):
            raise InputError(
                f"{metric} needs longer lists than the {self._standings.lists.shape[1]:,} that "
                "were kept; rank keeps those of its k, up to 1,000"
            )
        return kind, k


@dataclass(frozen=True, eq=False, repr=False)
class Breakdown(Result, Mapping[str, Ranking]):
    """A `Ranking` for each group of queries, by the group's name."""

    by: str
    groups: Mapping[str, Ranking]

    def __getitem__(self, name: str) -> Ranking:
        return self.groups[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def tables(self, format: str = "table") -> list[Table]:
        """A row for each group."""
        names = next(iter(self.values()))._columns()
        rows: list[list[Cell]] = [
            [group, len(each.queries), *(number(n, each.value(n), each.stderr(n)) for n in names)]
            for group, each in self.items()
        ]
        columns = [self.by.capitalize(), "Queries", *map(title_of, names)]
        return [Table(columns, rows, f"By {self.by}", ["± is the standard error."])]

    def __repr__(self) -> str:
        return self.render()

    def _entries(self) -> Iterator[Entry]:
        for group, ranking in self.items():
            yield from (entry._replace(model=group) for entry in ranking._entries())


def _gamma(normal: float, skew: float) -> float:
    """Wilson and Hilferty's standardised quantile of a gamma distribution, from a normal one."""
    shifted = normal / 6 - skew / 36
    return 2 * shifted * (3 + 3 * skew * shifted + (skew * shifted) ** 2)


def number(metric: str, value: float, spread: float | None = None, best: bool = False) -> Number:
    return Number(value, spread, best, is_share=metric != "mean_rank")

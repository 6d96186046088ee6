"""Several models' rankings of the same held-out edges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from graphgauge._base.errors import InputError, check_int, several
from graphgauge._base.records import plain
from graphgauge.links.measures.figures import title_of
from graphgauge.links.measures.paired import Pair, PairedTests
from graphgauge.links.measures.plots import over_runs
from graphgauge.links.ranking.result import Ranking, number
from graphgauge.links.reports.likeness import check_alike
from graphgauge.links.reports.origin import Origin
from graphgauge.links.reports.presenting import Presented
from graphgauge.links.reports.runs import mean_of
from graphgauge.report.figures import Where
from graphgauge.report.result import Entry
from graphgauge.report.table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: One model's ranking, or a list with one for each seed or fold.
Rankings = Union[Ranking, Sequence[Ranking]]


@dataclass(frozen=True, eq=False, repr=False)
class RankingComparison(Presented):
    """Models that were ranked against all candidates, with paired tests; `compare` makes it.

    >>> from graphgauge import links
    >>> split = links.split([(i, (i + step) % 400) for i in range(400) for step in (1, 2)])
    >>> links.compare({name: links.rank(split, name) for name in ("jaccard", "popularity")}).verdict
    'jaccard is better than popularity on NDCG@20 in this run (p < 0.001).'
    """

    #: Each model's ranking in each run.
    rankings: Mapping[str, Sequence[Ranking]]
    metric: str
    _columns: Sequence[str]
    _tests: PairedTests

    def pairs_on(self, metric: str) -> list[Pair]:
        """The test of every two models on a metric that is named as in `Ranking`."""
        if metric == "mean_rank":
            raise InputError("tests take higher for better; use amri, which falls with mean_rank")
        return self._tests.pairs(metric)

    def plot(self, *, ax: Where = None) -> Figure:
        """Every run's value of each metric, with a line through the models of one run."""
        values = {title_of(name): self._values(name) for name in self._columns}
        return over_runs(values, ax)

    def to_dict(self) -> dict[str, Any]:
        """Each model's rankings and the tests, as plain Python values."""
        figures: dict[str | None, dict[str, object]] = {model: {} for model in self.rankings}
        for entry in self._entries():
            details = zip(entry._fields[2:], entry[2:])
            figures[entry.model][entry.metric] = {k: v for k, v in details if v is not None}
        runs = next(iter(self.rankings.values()))
        splits = [Origin(run._split, run.part) for run in runs]
        record = {"ties": runs[0].ties, "splits": splits}
        return dict(plain({"metrics": figures, **self._tests_as_dict(), **record}))

    def _values(self, metric: str) -> dict[str, list[float]]:
        return {model: [run.value(metric) for run in runs] for model, runs in self.rankings.items()}

    def _entries(self) -> Iterator[Entry]:
        for model, runs in self.rankings.items():
            for name in self._columns:
                if len(runs) == 1:
                    yield runs[0]._entry(name)._replace(model=model)
                else:
                    mean, std = mean_of([run.value(name) for run in runs])
                    yield Entry(model, name, mean, std=std)

    def _method_tables(self) -> dict[str, Table]:
        best = {n: self._tests.best("amri" if n == "mean_rank" else n) for n in self._columns}
        rows: dict[str | None, list[Cell]] = {model: [model] for model in self.rankings}
        for entry in self._entries():
            spread = entry.stderr if entry.std is None else entry.std
            is_best = best[entry.metric] == entry.model
            rows[entry.model].append(number(entry.metric, entry.value, spread, is_best))
        first, *others = next(iter(self.rankings.values()))
        if others:
            title = f"Mean ± standard deviation over {len(others) + 1} runs of about {first._title}"
            notes = first._notes
        else:
            title, notes = first._title, [*first._notes, "± is the standard error."]
        columns = ["Method", *map(title_of, self._columns)]
        return {"ranking": Table(columns, list(rows.values()), title, notes)}

    def _method_of_test(self) -> str:
        if len(next(iter(self.rankings.values()))) > 1:
            return "by run, allowing for the queries and training edges that runs share"
        return "in one run, with the queries as the sample"


def are_rankings(models: object) -> bool:
    if not isinstance(models, Mapping):
        return False
    given = (runs if isinstance(runs, (list, tuple)) else [runs] for runs in models.values())
    return any(isinstance(run, Ranking) for runs in given for run in runs[:1])


def compare_rankings(
    models: Mapping[str, object], metric: str | None, k: int | Sequence[int] | None
) -> RankingComparison:
    """`compare` for results of `rank`."""
    rankings = {str(name): _runs(name, runs) for name, runs in models.items()}
    (first_name, firsts), *others = rankings.items()
    for name, runs in others:
        if len(runs) != len(firsts) or not all(map(_same_queries, runs, firsts)):
            raise InputError(
                f"{first_name!r} and {name!r} must rank the same edges of the same splits, run "
                "for run"
            )
    every = [run for runs in rankings.values() for run in runs]
    if len({run.ties for run in every}) > 1:
        raise InputError("the rankings differ in their rule for ties; give all the same one")
    check_alike([Origin(run._split, run.part) for run in firsts], [])

    shortest = min(every, key=lambda run: run.k or np.inf)
    columns = shortest._columns([check_int("k", cut, 1) for cut in several(k)])
    if metric is None:
        metric = next((name for name in columns if name.startswith(("ndcg", "mrr"))), columns[-1])
    shortest._parsed(metric)
    overlap = 0.0
    if len(firsts) > 1:
        sizes = ((len(getattr(r._split, r.part)), len(r._split.train)) for r in firsts)
        overlap = max(held_out / max(trained, 1) for held_out, trained in sizes)
    tests = PairedTests(rankings, [run._ends for run in firsts], overlap)
    return RankingComparison(rankings, metric, list(dict.fromkeys([*columns, metric])), tests)


def _runs(name: str, given: object) -> list[Ranking]:
    runs = list(given) if isinstance(given, (list, tuple)) else [given]
    rankings = [run for run in runs if isinstance(run, Ranking)]
    if not runs or len(rankings) < len(runs):
        raise InputError(
            f"models[{name!r}] must be a result of links.rank like the others, or a list of them"
        )
    return rankings


def _same_queries(first: Ranking, second: Ranking) -> bool:
    ours, theirs = first._standings, second._standings
    fields = ("keys", "rivals", "query", "answers")
    return all(np.array_equal(getattr(ours, name), getattr(theirs, name)) for name in fields)

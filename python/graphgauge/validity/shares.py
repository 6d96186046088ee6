"""The fractions of generated graphs that are valid, unique and novel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphgauge._base.errors import InputError, check_int, share
from graphgauge._base.records import plain
from graphgauge._base.types import Bools, GraphsLike, Ints
from graphgauge.graphs import as_graphs
from graphgauge.graphs.inventory import (
    LABEL_KINDS,
    PLACEHOLDERS,
    Inventory,
    check_comparable,
    may_be_placeholders,
)
from graphgauge.report.numbers import Number
from graphgauge.report.result import Entry, Result
from graphgauge.report.table import Cell, Table
from graphgauge.validity.isomorphism import (
    Certificates,
    certify,
    certify_with,
    counted_labels,
    first_isomorphic,
    labels_of,
    recertified,
)
from graphgauge.validity.kinds import Validity

#: Each share's heading.
SHARES = {"valid": "Valid", "unique": "Unique", "novel": "Novel", "vun": "V.U.N."}


@dataclass(frozen=True, eq=False)
class VUN(Result):
    """Shares of all generated graphs, and what was found about each graph.

    ``valid`` is None without a validity test, ``novel`` without a training set, and ``vun``
    without both. So are the arrays behind them.
    """

    valid: float | None
    unique: float
    novel: float | None
    #: The share that is all three at once.
    vun: float | None
    #: The 95% confidence interval of each share that is not None.
    intervals: dict[str, tuple[float, float]]
    count: int
    #: The kinds of label, ``"node"`` and ``"edge"``, that count in uniqueness.
    labels: tuple[str, ...]
    #: Those that count in novelty, since the training set has them too.
    novelty_labels: tuple[str, ...]
    is_valid: Bools | None = field(repr=False)
    #: The index of the first generated graph that each one repeats, or -1 if it is the first.
    duplicate_of: Ints = field(repr=False)
    #: The index of the first training graph that each one is isomorphic to, or -1.
    train_match: Ints | None = field(repr=False)

    @property
    def is_unique(self) -> Bools:
        """Whether each graph is the first of its isomorphism class."""
        return self.duplicate_of < 0

    @property
    def is_novel(self) -> Bools | None:
        """Whether each graph is isomorphic to no training graph."""
        return None if self.train_match is None else self.train_match < 0

    def tables(self, format: str = "table") -> list[Table]:
        rows: list[list[Cell]] = []
        for name, ends in self.intervals.items():
            shares = (Number(each, is_share=True) for each in (getattr(self, name), *ends))
            rows.append([SHARES[name], *shares])
        note = f"Fractions of {self.count:,} graphs"
        if self.labels:
            note += f", with their {' and '.join(self.labels)} labels"
        if self.novel is not None and self.novelty_labels != self.labels:
            note += ", but for novelty without those that the training set lacks"
        columns = ["Metric", "Value", "95% low", "95% high"]
        return [Table(columns, rows, notes=[f"{note}."], upright=True)]

    def _entries(self) -> list[Entry]:
        return [Entry(None, k, getattr(self, k), None, *ends) for k, ends in self.intervals.items()]

    def to_dict(self) -> dict[str, Any]:
        """The fractions, their intervals and the count, without the arrays."""
        return {
            name: plain(getattr(self, name))
            for name in (*SHARES, "intervals", "count", "labels", "novelty_labels")
        }


def vun(
    generated: GraphsLike,
    train: GraphsLike | Certificates | None = None,
    validity: Validity | None = None,
    *,
    labels: bool | None = None,
    seed: int = 0,
) -> VUN:
    """The fractions of ``generated`` that are valid, unique, novel, and all three.

    Args:
        generated: Anything that ``GraphSet`` takes.
        train: The same, or the result of ``certify``, which saves that work in repeated calls.
        validity, seed: As in ``is_valid``.
        labels: Uniqueness counts the generated labels, and novelty the kinds that both sets have.
            ``False`` ignores them, and ``True`` insists on them.

    Returns:
        The fractions with their intervals, and the verdicts on each graph.

    Raises:
        InputError: If a set is empty, or the sets' labels can't be compared.

    >>> import networkx as nx
    >>> path, triangle = nx.path_graph(3), nx.complete_graph(3)
    >>> result = vun([path, path, triangle, nx.complete_graph(5)], [triangle], "planar")
    >>> result.valid, result.unique, result.novel, result.vun
    (0.75, 0.75, 0.75, 0.25)
    >>> result.duplicate_of, result.train_match
    (array([-1,  0, -1, -1]), array([-1, -1,  0, -1]))
    """
    graphs = as_graphs(generated)
    own = _batches("generated", certify(graphs, validity, labels=labels, seed=seed))
    if train is None:
        return tally(own)
    train = train if isinstance(train, Certificates) else as_graphs(train)
    known = train.labels if isinstance(train, Certificates) else Inventory.of(train)
    if labels is None and may_be_placeholders(own[0].labels, len(graphs), known):
        raise InputError(PLACEHOLDERS)
    kinds = counted_labels(labels, own[0].labels, known)
    if not isinstance(train, Certificates):
        train = certify_with(train, kinds)
    return shares_of(own, recertified(own, [graphs], kinds), _batches("train", train))


def tally(
    generated: Certificates | Iterable[Certificates],
    train: Certificates | Iterable[Certificates] | None = None,
) -> VUN:
    """``vun`` from the results of ``certify``. How the graphs were batched makes no difference.

    Args:
        generated: The certificates of one batch or several.
        train: The same.

    Raises:
        InputError: If the batches differ in their release, their labels or being tested for
            validity.

    >>> import networkx as nx
    >>> batches = ([nx.path_graph(n), nx.path_graph(n + 1)] for n in (3, 4))
    >>> tally(certify(batch) for batch in batches).unique
    0.75
    """
    batches = _batches("generated", generated)
    return shares_of(batches, batches, [] if train is None else _batches("train", train))


def shares_of(
    batches: Sequence[Certificates], compared: Sequence[Certificates], known: Sequence[Certificates]
) -> VUN:
    """``tally``, where ``compared`` is ``batches`` with only the labels that ``known`` has too."""
    count, train_count = sum(map(len, batches)), sum(map(len, known))
    verdicts = [batch.valid for batch in batches if batch.valid is not None]
    if 0 < len(verdicts) < len(batches):
        raise InputError("only some generated batches were tested for validity: test all or none")
    own_labels, shared, known_labels = map(labels_of, (batches, compared, known))
    check_comparable({"the generated set": own_labels}, LABEL_KINDS)
    check_comparable({"the generated set": shared, "the training set": known_labels}, LABEL_KINDS)

    # With the generated graphs first, every class that matters is named by one of them.
    classes = first_isomorphic([*compared, *known])
    own, theirs = classes[:count], classes[count:]
    firsts = own if compared is batches else first_isomorphic(batches)
    duplicate_of = np.where(firsts == np.arange(count), -1, firsts)
    flags = {"unique": duplicate_of < 0}
    train_match = None
    if train_count:
        matched = np.flatnonzero(theirs < count)
        repeated, firsts = np.unique(theirs[matched], return_index=True)
        match_of_class = np.full(count, -1)
        match_of_class[repeated] = matched[firsts]
        train_match = match_of_class[own]
        flags["novel"] = train_match < 0
    if verdicts:
        flags["valid"] = np.concatenate(verdicts)
    if verdicts and train_count:
        flags["vun"] = flags["valid"] & flags["unique"] & flags["novel"]

    totals = {name: int(np.count_nonzero(flags[name])) for name in SHARES if name in flags}
    shares = {name: total / count for name, total in totals.items()}
    is_repeated = np.bincount(duplicate_of + 1, minlength=count + 1)[1:] > 0
    intervals = {name: binomial_interval(total, count) for name, total in totals.items()}
    for name in intervals.keys() & {"unique", "vun"}:
        alone = int(np.count_nonzero(flags[name] & ~is_repeated))
        intervals[name] = _interval_of_classes(totals[name], alone, count)
    return VUN(
        valid=shares.get("valid"),
        unique=shares["unique"],
        novel=shares.get("novel"),
        vun=shares.get("vun"),
        intervals=intervals,
        count=count,
        labels=tuple(kind for kind in LABEL_KINDS if kind in own_labels.present),
        novelty_labels=tuple(kind for kind in LABEL_KINDS if known and kind in shared.present),
        is_valid=flags.get("valid"),
        duplicate_of=duplicate_of,
        train_match=train_match,
    )


def binomial_interval(
    successes: int, count: int, *, confidence: float = 0.95
) -> tuple[float, float]:
    """The Clopper-Pearson interval for a fraction. Its coverage is at least ``confidence``.

    Args:
        successes: The trials that count.
        count: All trials.
        confidence: The least coverage.

    Returns:
        Its two ends.

    >>> [round(end, 3) for end in binomial_interval(34, 40)]
    [0.702, 0.943]
    """
    count = check_int("count", count, 1)
    successes = check_int("successes", successes, 0, count)
    return _clopper_pearson(successes, count - successes, share("confidence", confidence))


def _interval_of_classes(classes: int, alone: int, count: int) -> tuple[float, float]:
    """For ``classes`` among ``count`` graphs, of which ``alone`` have just one member.

    The number of classes can vary more than a binomial count. Only a graph that is alone takes a
    class with it, which gives the jackknife's variance, and so an effective sample size.
    """
    repeats = count - classes
    inflation = max(1.0, alone * (count - alone) / max(classes * repeats, 1))
    return _clopper_pearson(classes / inflation, repeats / inflation, 0.95)


def _clopper_pearson(successes: float, failures: float, confidence: float) -> tuple[float, float]:
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    low = float(betaincinv(successes, failures + 1, tail)) if successes else 0.0
    high = float(betaincinv(successes + 1, failures, 1 - tail)) if failures else 1.0
    return low, high


def _batches(name: str, given: Certificates | Iterable[Certificates]) -> list[Certificates]:
    batches = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(batch, Certificates) for batch in batches):
        raise InputError(f"{name} must hold results of certify; for graphs, call vun")
    if not any(batches):
        raise InputError(f"the {name} set has no graphs")
    return [batch for batch in batches if len(batch)]

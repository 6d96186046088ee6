"""What a report records of the split that was scored."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphgauge._base.records import plain
from graphgauge._base.types import Ints
from graphgauge.links.arrays import Scores
from graphgauge.links.measures.paired import Ends
from graphgauge.links.networks.triples import ends_of
from graphgauge.links.splits.distinct import Rows, distinct_rows
from graphgauge.links.splits.existing import as_of

if TYPE_CHECKING:
    from graphgauge.links.splits.split import Split


@dataclass(frozen=True, eq=False)
class Origin:
    """One part of a split, with each of its pairs counted once."""

    split: Split
    part: str

    @cached_property
    def checksum(self) -> str:
        """Of the numbered edges, to tell apart networks of one size."""
        return hashlib.sha256(self.split.network._keys.astype("<u8", copy=False).data).hexdigest()[
            :12
        ]

    @cached_property
    def _rows(self) -> Rows:
        return distinct_rows(self.split, self.part)

    @property
    def edges(self) -> Ints:
        edges: Ints = getattr(self.split, self.part)
        return edges[self._rows.edges]

    @property
    def negative_pairs(self) -> Ints:
        negatives: Ints = getattr(self.split, f"{self.part}_neg")
        return negatives[self._rows.negatives].reshape(-1, negatives.shape[-1])

    def counted(self, positives: Scores, negatives: Scores) -> tuple[Scores, Scores]:
        """Of the scores of all the part's rows, those that count."""
        return positives[self._rows.edges], negatives[self._rows.negatives]

    @property
    def notes(self) -> list[str]:
        """How the network was read, and whether rows were ignored."""
        listed = getattr(self.split, self.part).size + getattr(self.split, f"{self.part}_neg").size
        notes = list(self.split.network.notes)
        if listed > self.edges.size + self.negative_pairs.size:
            notes.append("Repeated edges, and pairs that are listed both ways, count once.")
        return notes

    @property
    def ends(self) -> Ends:
        """The pairs' nodes, with a bipartite network's targets numbered after its sources."""
        network = self.split.network
        shift = [0, network.num_nodes[0] if network.bipartite else 0]
        return Ends(ends_of(self.edges) + shift, ends_of(self.negative_pairs) + shift)

    @property
    def non_edges(self) -> int | None:
        """How many pairs the negatives are a uniform sample of, if they are one."""
        if self.split.settings.get("negatives") != "uniform" or self.split._is_by_node:
            return None
        if self.split._has_events or self.split.network.num_relations:
            return None
        return as_of(self.split, self.part).network.num_non_edges

    @property
    def negatives(self) -> str:
        """How the negatives were drawn, in words."""
        count = len(self.negative_pairs)
        if not count:
            return "no sampled negatives"
        ratio = f"{count / len(self.edges):,.4g} for each edge"
        strategy = self.split.settings.get("negatives")
        if strategy in (None, "given"):
            return f"negatives that came with it, {ratio}"
        return f"{strategy} negatives, {ratio}"

    def to_dict(self) -> dict[str, Any]:
        network = self.split.network
        sizes = {"num_nodes": network.num_nodes, "num_edges": network.num_edges}
        record = {
            "network": {"kind": network.kind, **sizes, "checksum": self.checksum},
            "part": self.part,
            "seed": self.split.seed,
            "settings": self.split.settings,
        }
        return dict(plain(record))


def describe(origins: Sequence[Origin]) -> str:
    """The network, the seeds and the negatives of some runs, and how the network was read."""
    first = origins[0]
    count = len({id(origin.split) for origin in origins})
    noun = "fold" if "fold" in first.split.settings else "split"
    splits = f"a {noun}" if count == 1 else f"{count} {noun}s"
    seeds = dict.fromkeys(o.split.seed for o in origins if o.split.seed is not None)
    seeded = ""
    if seeds:
        seeded = f", with {'seeds' if len(seeds) > 1 else 'seed'} {', '.join(map(str, seeds))}"
    negatives = " or ".join(dict.fromkeys(origin.negatives for origin in origins))
    part = "Test" if first.part == "test" else "Validation"
    record = f"{part} edges of {splits} of {first.split.network!r}{seeded}; {negatives}."
    return " ".join([record, *dict.fromkeys(n for o in origins for n in o.notes)])

"""What a report records of the split that was scored."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphgauge.links.paired import Ends
from graphgauge.records import plain

if TYPE_CHECKING:
    from graphgauge.links.splits import Split


@dataclass(frozen=True, eq=False)
class Origin:
    """One part of a split."""

    split: Split
    part: str

    @cached_property
    def checksum(self) -> str:
        """Of the numbered edges, to tell apart networks of one size."""
        return hashlib.sha256(self.split.network._keys.astype("<u8", copy=False).data).hexdigest()[
            :12
        ]

    @property
    def ends(self) -> Ends:
        """The pairs' nodes, with a bipartite network's targets numbered after its sources."""
        network = self.split.network
        shift = [0, network.num_nodes[0] if network.bipartite else 0]
        arrays = getattr(self.split, self.part), getattr(self.split, f"{self.part}_neg")
        return Ends(*(pairs.reshape(-1, 2) + shift for pairs in arrays))

    @property
    def non_edges(self) -> int | None:
        """How many pairs the negatives are a uniform sample of, if they are one."""
        if self.split.settings.get("negatives") != "uniform":
            return None
        return self.split.network.num_non_edges

    @property
    def negatives(self) -> str:
        """How the negatives were drawn, in words."""
        count = getattr(self.split, f"{self.part}_neg").size // 2
        if not count:
            return "no sampled negatives"
        ratio = f"{count / len(getattr(self.split, self.part)):,.4g} for each edge"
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
    networks = dict.fromkeys(repr(origin.split.network) for origin in origins)
    seeds = dict.fromkeys(o.split.seed for o in origins if o.split.seed is not None)
    seeded = ""
    if seeds:
        seeded = f", with {'seeds' if len(seeds) > 1 else 'seed'} {', '.join(map(str, seeds))}"
    negatives = " or ".join(dict.fromkeys(origin.negatives for origin in origins))
    part = "Test" if first.part == "test" else "Validation"
    record = f"{part} edges of {splits} of {' or '.join(networks)}{seeded}; {negatives}."
    return " ".join([record, *dict.fromkeys(n for o in origins for n in o.split.network.notes)])

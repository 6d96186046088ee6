"""The negatives of a split's three parts."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from graphgauge._base.errors import InputError, check_int, choice
from graphgauge._base.types import Ints
from graphgauge._core import links as core
from graphgauge.links.arrays import Parts
from graphgauge.links.measures.prevalence import MOST_NEGATIVES
from graphgauge.links.networks.network import Network
from graphgauge.links.sampling import negatives as sampling
from graphgauge.links.sampling.degree_matching import ALL_PAIRS, by_degree
from graphgauge.links.sampling.event_negatives import FROM_THE_PAST
from graphgauge.links.sampling.hardness import Hardness
from graphgauge.links.sampling.negatives import KEPT_END, PER_POSITIVE, STRATEGIES, NegativeSampler

Arrays = tuple[Ints, Ints, Ints, Ints, Ints, Ints]

#: HeaRT's number of negatives for each positive, and the fewest that rank a positive usefully.
_USUAL_EACH, _FEWEST_EACH = 500, 20
#: The default number for each positive is lowered to keep the negatives within 800 MB.
_USUAL_TOTAL = 50_000_000


def plain_size(size: float) -> float:
    """A count as an ``int`` and a fraction as a ``float``, whatever their types were."""
    return int(size) if isinstance(size, Integral) else float(size)


class Wishes(NamedTuple):
    """What the user asks of the negatives, unchecked."""

    negatives: str | None
    ratio: float | None
    train_ratio: float | None
    blind_train: bool
    replace: str


@dataclass(frozen=True)
class NegativePlan:
    """How the negatives of a split are drawn. The fields are part of its settings."""

    negatives: str | None
    ratio: float
    train_ratio: float
    blind_train: bool
    replace: str

    @classmethod
    def checked(
        cls,
        network: Network,
        held_out: int,
        strategy: str | None,
        ratio: float | None,
        train_ratio: float | None,
        blind_train: bool,
        replace: str,
    ) -> NegativePlan:
        """The plan for ``held_out`` edges of ``network``, with its defaults filled in."""
        if choice("replace", replace, KEPT_END) != "either" and strategy not in PER_POSITIVE:
            raise InputError("replace (--replace) goes with corrupt or hard negatives")
        if strategy in FROM_THE_PAST:
            raise InputError(f"{strategy} negatives need repeats; split links.Events (--events)")
        if strategy is None:
            return cls(None, 0, 0, False, replace)
        if choice("negatives", strategy, STRATEGIES) in PER_POSITIVE:
            if ratio is None:
                ratio = _default_each(network, held_out, KEPT_END[replace])
            elif isinstance(ratio, float) and ratio.is_integer():
                ratio = int(ratio)
            ratio = check_int(f"for {strategy} negatives, ratio", ratio, 1)
        elif ratio is None:
            ratio = 1
        if train_ratio is None:
            train_ratio = 1 if strategy in PER_POSITIVE else ratio
        for name, value in (("ratio", ratio), ("train_ratio", train_ratio)):
            if not (isinstance(value, Real) and 0 <= float(value) < 1e9):
                raise InputError(f"{name} must be a number of at least 0, not {value!r}")
        return cls(strategy, plain_size(ratio), plain_size(train_ratio), bool(blind_train), replace)

    def draw(self, network: Network, parts: Parts, seed: int, hardness: Hardness) -> Arrays:
        """The edges for training, validation and test, and then their negatives."""
        if self.negatives in PER_POSITIVE:
            return self._for_each(network, parts, seed, hardness)
        if self.negatives == "degree":
            return (*parts, *self._by_degree(network, parts, seed))
        return (*parts, *self._uniform(network, parts, seed))

    def _counts(self, parts: Parts) -> list[int]:
        ratios = self.train_ratio, self.ratio, self.ratio
        return [round(ratio * len(part)) for ratio, part in zip(ratios, parts)]

    def _uniform(self, network: Network, parts: Parts, seed: int) -> Parts:
        trains, vals, tests = self._counts(parts)
        total = tests + vals + (0 if self.blind_train else trains)
        if total > network.num_non_edges:
            raise InputError(
                f"the split needs {total:,} negatives, but only {network.num_non_edges:,} exist; "
                "lower ratio or train_ratio"
            )
        drawn = NegativeSampler(network, seed=seed)(total)
        test_neg, val_neg, train_neg = drawn[:tests], drawn[tests:][:vals], drawn[tests + vals :]
        if self.blind_train:
            # Avoiding only the held-out negatives would mark any held-out pair drawn as an edge.
            train_neg = NegativeSampler(network.with_edges(parts[0]), seed=seed)(trains, epoch=2)
        return train_neg, val_neg, test_neg

    def _by_degree(self, network: Network, parts: Parts, seed: int) -> Parts:
        """Each part has a third of all pairs to itself, so no part uses up another's hubs."""
        drawn, trained = [], network.with_edges(parts[0])
        for number, (part, count) in enumerate(zip(parts, self._counts(parts))):
            barred, pair_class = network, (number, len(parts), seed)
            if number == 0 and self.blind_train:
                barred, pair_class = trained, ALL_PAIRS
            check_int("the number of negatives", count, 0, MOST_NEGATIVES)
            part_seed = core.derive_seed(seed, number)
            alike_in = trained if number else None
            drawn.append(by_degree(barred, part, count, part_seed, pair_class, alike_in))
        return drawn[0], drawn[1], drawn[2]

    def _for_each(self, network: Network, parts: Parts, seed: int, hardness: Hardness) -> Arrays:
        train, val, test = parts
        held_out, kept = np.concatenate([test, val]), KEPT_END[self.replace]
        is_undirected = network.kind == "undirected"
        if is_undirected and kept is not None:
            # Otherwise low nodes would always be sources, and only negatives would run downwards.
            turned = core.permutation(2 * len(held_out), seed)[: len(held_out)] % 2 == 1
            held_out[turned] = held_out[turned, ::-1]
        # Hard negatives are ranked on what a model may see.
        known = network.with_edges(train) if self.negatives == "hard" else None
        ranking = None if known is None else hardness.ranking(known)
        drawn = sampling.corruptions(
            network, held_out, int(self.ratio), kept, ranking, core.derive_seed(seed, 0)
        )
        if is_undirected and kept is None:
            sampling.turn_like(drawn, held_out)
        train_neg = self._beside(network, train, drawn, seed)
        tests = len(test)
        return train, held_out[tests:], held_out[:tests], train_neg, drawn[tests:], drawn[:tests]

    def _beside(self, network: Network, train: Ints, held_out_neg: Ints, seed: int) -> Ints:
        """Training negatives, drawn after the held-out ones so as to take none of them."""
        count = round(self.train_ratio * len(train))
        if count == 0:
            return np.empty((0, network._width), np.int64)
        if self.blind_train:
            return NegativeSampler(network.with_edges(train), seed=seed)(count, epoch=2)
        taken = network.with_edges(held_out_neg.reshape(-1, network._width))
        if count > network.num_non_edges - taken.num_edges:
            raise InputError(
                f"training needs {count:,} negatives, but validation and test leave only "
                f"{network.num_non_edges - taken.num_edges:,}; lower ratio or train_ratio, or use "
                "blind_train"
            )
        drawn = NegativeSampler(network, seed=seed)(count, epoch=2)
        return _moved_off(drawn, taken, network, seed)


def _moved_off(drawn: Ints, taken: Network, network: Network, seed: int) -> Ints:
    """``drawn`` with a new end for each pair that is ``taken``.

    Those crowd round the held-out edges' nodes. Passing over them would make these nodes rare among
    the training negatives, and so point them out; keeping the crowded end does not.
    """
    clashes = taken.has_edges(drawn)
    if not clashes.any():
        return drawn
    barred = network.with_edges(np.concatenate([network.edges, taken.edges, drawn]))
    pairs, moved = drawn[clashes], []
    crowds, room = taken._degrees_at(pairs), room_of(barred, pairs)
    for kept, chosen in enumerate((crowds[0] >= crowds[1], crowds[0] < crowds[1])):
        chosen &= room[kept] > 0
        own_seed = core.derive_seed(seed, 3 + kept)
        moved.append(sampling.corruptions(barred, pairs[chosen], 1, kept, None, own_seed)[:, 0])
    # A node may have no partner left, and two pairs may have moved to one place.
    found = network.with_edges(np.concatenate(moved)).edges
    sampler = NegativeSampler(barred, seed=seed, exclude=found)
    replacements = np.concatenate([found, sampler(len(pairs) - len(found), epoch=3)])
    result = drawn.copy()
    result[clashes] = replacements[core.permutation(len(pairs), seed)]
    return result


def room_of(network: Network, rows: Ints) -> list[Ints]:
    """The non-edges that keep each row's source, and its target."""
    loop = 0 if network.bipartite or network.num_relations else 1
    return [n - loop - own for n, own in zip(network._space.shape[::-1], network._degrees_at(rows))]


def _default_each(network: Network, held_out: int, kept: int | None) -> int:
    """As many as are usual, if any edge can have so many. No seed changes the number."""
    at_source, at_target = room_of(network, network.edges)
    if kept is None:
        room = (at_source + at_target).min()
    elif network.kind == "undirected":
        room = min(at_source.min(), at_target.min())
    else:
        room = (at_source, at_target)[kept].min()
    # Were most pairs taken, hard negatives would be no harder than random ones.
    affordable = min(network.num_non_edges // 4, _USUAL_TOTAL) // max(held_out, 1)
    return max(1, min(int(room), _USUAL_EACH, max(affordable, _FEWEST_EACH)))

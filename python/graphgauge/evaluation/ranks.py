"""Pooling what the ranks of a ``torch.distributed`` job have described."""

from __future__ import annotations

import pickle
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphgauge._base.errors import InputError
from graphgauge.descriptors import Descriptor
from graphgauge.evaluation.descriptions import Collector, Descriptions

_ARRIVALS = "graphgauge/arrivals"


def has_other_ranks() -> bool:
    """Whether the user has imported torch and started a job of several processes."""
    job = sys.modules.get("torch.distributed")
    return bool(job and job.is_available() and job.is_initialized() and job.get_world_size() > 1)


def pooled(
    own: Collector,
    descriptors: Sequence[Descriptor],
    sets: Sequence[Descriptions],
    settings: Mapping[str, object],
    timeout: float,
) -> Collector:
    """The batches of all ranks, in their order. Their ``sets`` and ``settings`` must agree.

    There is one exchange, and every refusal follows it, so that no rank is left waiting.
    """
    try:
        message: bytes | str = pickle.dumps((settings, _totals(sets), _packed(own, descriptors)))
    except Exception as cause:
        message = f"{type(cause).__name__}: {cause}"
    job = sys.modules["torch.distributed"]
    # An MPI job has no store.
    if job.get_backend() != "mpi":
        _wait_for_all(timeout)
    messages = [message] * job.get_world_size()
    job.all_gather_object(messages, message)

    received = []
    for rank, each in enumerate(messages):
        if isinstance(each, str):
            raise InputError(f"rank {rank} could not send its graphs: {each}")
        received.append(pickle.loads(each))
    first_settings, first_totals, _ = received[0]
    for rank, (their_settings, totals, _) in enumerate(received):
        differing = [
            name for name in first_settings if their_settings[name] != first_settings[name]
        ]
        # Processors can differ in the last digits.
        if len(totals) != len(first_totals) or not np.allclose(totals, first_totals):
            differing.append("the reference or training set")
        if differing:
            raise InputError(
                f"the evaluators of ranks 0 and {rank} differ in {differing[0]}; build them alike, "
                "each on the whole reference, or score one rank alone with compute(pool=False)"
            )
    collector = Collector()
    for _, _, packed in received:
        if packed is not None:
            rest, rows = packed
            collector.add(replace(rest, rows={descriptors[place]: rows[place] for place in rows}))
    return collector


def _wait_for_all(timeout: float) -> None:
    """Count the ranks in through the job's store.

    An exchange that one rank began alone could not be taken back, and would pair up with whatever
    the others exchange next.
    """
    job = sys.modules["torch.distributed"]
    store, size = job.distributed_c10d._get_default_store(), job.get_world_size()
    # The count is a multiple of the size between calls, so no rank has to number its calls.
    count = store.add(_ARRIVALS, 1)
    full, start = count + -count % size, time.monotonic()
    while count < full and (waited := time.monotonic() - start) < timeout:
        time.sleep(min(0.001 + waited / 10, 0.25))
        count = store.add(_ARRIVALS, 0)
    if count >= full:
        return
    if store.add(_ARRIVALS, -1) + 1 == full:
        # The last rank came just now, and may have begun the exchange.
        store.add(_ARRIVALS, 1)
        return
    raise InputError(
        f"compute() pools the graphs of all {size} ranks, and {full - count} did not call it "
        f"within {timeout:g} seconds; call it on every rank, score this rank alone with "
        "compute(pool=False), or for slow ranks raise timeout"
    )


def _packed(own: Collector, descriptors: Sequence[Descriptor]) -> object:
    """Rows go by their descriptor's place, since a user's function need not survive a pickle."""
    if own.batches == 0:
        return None
    described = own.result()
    rows = {descriptors.index(each): rows for each, rows in described.rows.items()}
    return replace(described, rows={}), rows


def _totals(sets: Sequence[Descriptions]) -> list[float]:
    """A few sums that tell sets apart, whatever the order of their graphs."""
    totals: list[float] = []
    for described in sets:
        totals.append(len(described))
        for rows in described.rows.values():
            _, columns, values = rows.arrays
            totals.append(float(np.abs(values) @ (1 + columns % 1009)))
    return totals

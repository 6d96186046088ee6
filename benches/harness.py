"""Time graphgauge beside a peer, check that they agree, and print the ratio of the medians."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from typing import Any, Callable

CASES: dict[str, Callable[[], None]] = {}

# Importing ogb would otherwise ask PyPI for its latest version.
sys.modules["outdated"] = None


def case(function: Callable[[], None]) -> Callable[[], None]:
    """Register a benchmark under the name of its function."""
    CASES[function.__name__] = function
    return function


def timed(call: Callable[[], Any], budget: float = 2.0, least: int = 3) -> tuple[float, Any]:
    """The median seconds of at least ``least`` calls, and of more while ``budget`` lasts."""
    times: list[float] = []
    while len(times) < least or (sum(times) < budget and len(times) < 200):
        result = None  # free the last result before the clock starts
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def race(
    work: str,
    ours: Callable[[], Any],
    peer_name: str,
    peer: Callable[[], Any],
    *,
    target: float | None = None,
    agree: Callable[[Any, Any], Any] | None = None,
) -> float:
    """Print one row of results. ``agree(our result, their result)`` must be true."""
    our_time, our_result = timed(ours, budget=1.0)
    peer_time, peer_result = timed(peer)
    if agree is not None and not agree(our_result, peer_result):
        raise AssertionError(f"{work}: the answers differ:\n{our_result}\n{peer_result}")
    ratio = peer_time / our_time
    goal = "" if target is None else f"{target:g}× {verdict(ratio >= target)}"
    row(work, duration(our_time), peer_name, duration(peer_time), f"{ratio:,.1f}×", goal)
    return ratio


def beside_native(work: str, adapter: Callable[[], Any], native: Callable[[], Any]) -> None:
    """Print what a drop-in costs over the native call. Taking turns, they share any drift."""
    turns = [[timed(call, budget=0.05, least=1)[0] for call in (adapter, native)] for _ in range(7)]
    ours, plain = map(statistics.median, zip(*turns))
    goal = f"1.5× at most {verdict(ours <= 1.5 * plain)}"
    row(work, duration(ours), "native", duration(plain), f"{ours / plain:.2f}× its time", goal)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def extra_memory(call: Callable[[], Any]) -> tuple[int, Any]:
    """The bytes by which ``call`` lifts the peak resident size above the present one (Linux)."""

    def status(field: str) -> int:
        with open("/proc/self/status") as lines:
            return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024

    with open("/proc/self/clear_refs", "w") as peak:
        peak.write("5")
    before = status("VmRSS")
    result = call()
    return status("VmHWM") - before, result


def main() -> None:
    """Run the case named on the command line, or several or all, each in a fresh process."""
    names = sys.argv[1:] or list(CASES)
    if len(names) == 1:
        CASES[names[0]]()
        return
    for name in names:
        subprocess.run([sys.executable, sys.argv[0], name], check=True)

"""Timing and printing, shared by the benchmarks. Each prints Markdown tables."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"


def median_seconds(
    work: Callable[[], object], allowance: float = 0.5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median time of `work`, repeated for `allowance` seconds and at least once. Warm it up first."""
    times: list[float] = []
    end = time.perf_counter() + allowance
    while not times or time.perf_counter() < end:
        started = clock()
        work()
        times.append(clock() - started)
    return statistics.median(times)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{_rounded(seconds / size)} {unit}"
    return f"{_rounded(seconds * 1e6)} µs"


def ratio(value: float) -> str:
    return f"{_rounded(value)}×"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come, so pass a generator for slow work."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or not math.isfinite(value) else f"{value:.3g}"

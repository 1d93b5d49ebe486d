"""Timing two things side by side, and reporting the result against its target."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import psutil
from numpy.typing import ArrayLike

from pathforge_core.runtime import disk
from pathforge_core.runtime.cache import forget_all


@dataclass(frozen=True)
class Line:
    work: str
    measured: str
    baseline: str
    result: str
    target: str
    met: bool

    def __str__(self) -> str:
        cells = (self.work, self.measured, self.baseline, self.result, self.target)
        return f"| {' | '.join(cells)} | {'yes' if self.met else '**no**'} |"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(*works: Callable[[], float], repeats: int) -> list[float]:
    """Take turns, so that a busy moment on the machine slows all sides alike."""
    rounds = [[work() for work in works] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def at_most(work: str, ours: float, baseline: str, theirs: float, limit: float) -> Line:
    ratio = ours / theirs
    baseline = f"{baseline}: {theirs:.3g} s"
    return Line(work, f"{ours:.3g} s", baseline, f"{ratio:.2f}×", f"≤ {limit:g}×", ratio <= limit)


def faster(work: str, ours: float, baseline: str, theirs: float, factor: float) -> Line:
    gain, baseline = theirs / ours, f"{baseline}: {theirs:.3g} s"
    return Line(
        work, f"{ours:.3g} s", baseline, f"{gain:.1f}× faster", f"≥ {factor:g}×", gain >= factor
    )


def peak_bytes(pid: int, until: Callable[[], bool]) -> int:
    """Watch a process's resident memory until told to stop, or until it ends."""
    peak = 0
    with suppress(psutil.NoSuchProcess):
        while not until():
            peak = max(peak, psutil.Process(pid).memory_info().rss)
            time.sleep(0.005)
    return peak


def go_cold() -> None:
    """Empty the memory and the benchmarks' own disk cache."""
    forget_all()
    disk.clear()


def covers(work: str, rates: ArrayLike, trials: int) -> Line:
    """Report the coverage of some simulated cases against its target."""
    return _rates(work, rates, trials, "≥ 92%", np.nanmin(rates) >= 0.92)


def separates(work: str, rates: ArrayLike, trials: int) -> Line:
    """Report how often equals were told apart in some simulated cases."""
    return _rates(work, rates, trials, "≤ 7%", np.nanmax(rates) <= 0.07)


def finds(work: str, rates: ArrayLike, trials: int) -> Line:
    """Report a rate that has no target, such as the power, in some simulated cases."""
    return _rates(work, rates, trials, "none", True)


def _rates(work: str, rates: ArrayLike, trials: int, target: str, met: bool) -> Line:
    span = f"{np.nanmin(rates):.1%} to {np.nanmax(rates):.1%}"
    return Line(work, span, f"{np.size(rates)} cases of {trials} trials", "", target, bool(met))

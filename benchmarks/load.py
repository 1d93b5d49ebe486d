"""The server with many visitors, and with thousands of runs."""

import re
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.projects import COMMAND, evaluated_project, tenfold
from benchmarks.servers import Server, page_text, serving, wait_until_scored
from benchmarks.timing import Line, go_cold, peak_bytes, seconds
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_dashboard.widgets.frame import UNFORESEEN

VISITORS, SECONDS = 20, 300
_PAGES = ("", "compare", "labels", "confusion", "thresholds", "calibration", "queries", "checks")
_MB = 1e6


def measure(scratch: Path) -> Iterator[Line]:
    project = evaluated_project(scratch)
    with serving([*COMMAND, str(project), "--no-browser", "--no-token"], "--port") as server:
        wait_until_scored(server)
        yield from _crowd(server)
    go_cold()
    with serving(
        [*COMMAND, str(tenfold(project)), "--no-browser", "--no-token"], "--port"
    ) as server:
        yield _thousands(server)


def _crowd(server: Server) -> Iterator[Line]:
    end, memory = time.monotonic() + SECONDS, []
    with ThreadPoolExecutor(VISITORS) as pool:
        visits = [pool.submit(_visit, server, number, end) for number in range(VISITORS)]
        while time.monotonic() < end:
            memory.append(psutil.Process(server.pid).memory_info().rss / _MB)
            time.sleep(1)
    outcomes = [outcome for visit in visits for outcome in visit.result()]
    faults, work = (
        sum(not right for right, _ in outcomes),
        f"{VISITORS} visitors for {SECONDS // 60} minutes",
    )
    measured = f"{len(outcomes):,} views, median {statistics.median(t for _, t in outcomes):.2f} s"
    yield Line(f"{work}: errors or others' views", measured, "", str(faults), "0", not faults)
    second, last = (statistics.median(part) for part in (memory[60:120], memory[-60:]))
    sizes = f"last minute: {last:.0f} MB", f"second minute: {second:.0f} MB"
    yield Line(f"{work}: memory", *sizes, f"{last / second:.2f}×", "≤ 1.1×", last <= 1.1 * second)


def _visit(server: Server, number: int, end: float) -> list[tuple[bool, float]]:
    """Browse with a metric and cutoff that no other visitor has, in a new session now and then."""
    metric, rng = (
        RETRIEVAL.metrics[("hit", "ndcg")[number % 2]].at(number // 2 + 1),
        np.random.default_rng(number),
    )
    outcomes = []
    while time.monotonic() < end:
        with server.connect() as connection:
            for page in map(str, rng.permutation(_PAGES)):
                started = time.perf_counter()
                text = page_text(connection, page, f"metric={metric.name}&k={metric.k}")
                # Compare also lists the other metrics, at the visitor's own cutoff.
                others = {f"Hit@{metric.k}", f"nDCG@{metric.k}"} if page == "compare" else set()
                allowed = {metric.heading, f"top {metric.k}", *others}
                own = set(re.findall(r"(?:Hit|nDCG)@\d+|top \d+", text)) <= allowed
                shown = page == "checks" or page == "thresholds" or f"top {metric.k}" in text
                outcomes.append(
                    (own and shown and UNFORESEEN not in text, time.perf_counter() - started)
                )
                time.sleep(rng.uniform(1, 3))
    return outcomes


def _thousands(server: Server) -> Line:
    def browse() -> None:
        with server.connect() as connection:
            waits.append(seconds(lambda: page_text(connection)))
            wait_until_scored(server)
            for page in _PAGES:
                assert UNFORESEEN not in page_text(connection, page)
            for _ in range(60):
                if "Checking the runs" not in page_text(connection, "checks"):
                    break
                time.sleep(3)

    waits: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        browsing = pool.submit(browse)
        peak = peak_bytes(server.pid, until=browsing.done) / _MB
    browsing.result()
    work = f"Peak memory of a server with 2,000 runs, cold (first table after {waits[0]:.1f} s)"
    return Line(work, f"{peak:.0f} MB", "", "", "< 1,500 MB", peak < 1500)

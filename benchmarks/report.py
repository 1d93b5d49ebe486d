"""The size of a large report, and how soon it shows its first table."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from plotly.offline import get_plotlyjs

from benchmarks.gallery import with_pictures
from benchmarks.projects import COMMAND, evaluated_project
from benchmarks.timing import Line, at_most, medians, seconds

_RUNS, _QUERIES, _MOST_MB = 20, 2000, 25


def measure(scratch: Path) -> Iterator[Line]:
    project = with_pictures(evaluated_project(scratch, _RUNS, _QUERIES), _QUERIES)
    report, bare = scratch / "report.html", scratch / "plotly.html"
    bare.write_text(f"<script>{get_plotlyjs()}</script><table><td>1</table>", "utf-8")
    command = [*COMMAND, "report", str(project), "-o", str(report)]
    taken = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    size, work = report.stat().st_size / 1e6, f"A report of {_RUNS} runs of {_QUERIES:,} queries"
    yield Line(
        f"{work}, written in {taken:.0f} s",
        f"{size:.1f} MB",
        "",
        "",
        f"≤ {_MOST_MB} MB",
        size <= _MOST_MB,
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for what, selector in {"Its first table": "td", "Its menu works": "nav a[href]"}.items():
            ours, theirs = medians(
                lambda selector=selector: _until_shown(browser, report, selector),  # type: ignore[misc]
                lambda: _until_shown(browser, bare, "td"),
                repeats=7,
            )
            yield at_most(what, ours, "a file with only Plotly", theirs, 2)


def _until_shown(browser: Browser, file: Path, selector: str) -> float:
    with browser.new_page() as page:
        started = time.perf_counter()
        page.goto(file.as_uri(), wait_until="commit")
        page.wait_for_function("(name) => document.querySelector(name)", arg=selector)
        return time.perf_counter() - started

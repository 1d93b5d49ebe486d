"""What a visitor waits for in Chromium, against a bare Streamlit page, on 200 runs."""

import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks import gallery
from benchmarks.projects import COMMAND, evaluated_project
from benchmarks.servers import serving, wait_until_scored
from benchmarks.timing import Line, at_most, medians

#: For each control: values that the server computes in advance, and values that are new to it.
_VALUES = {
    "k": (("1", "3", "10"), ("2", "4", "6", "7", "8")),
    "Metric": (("Hit", "mAP", "nDCG"), ("MRR", "Lenient mAP", "Plurality vote", "Patho-Bench mAP")),
}
_CHANGES = (
    ("", "k"),
    ("", "Metric"),
    ("compare", "k"),
    ("labels", "Metric"),
    ("confusion", "k"),
    ("thresholds?mode=classes", "k"),
    ("calibration", "k"),
    ("queries", "k"),
    ("checks?view=leakage", "k"),
)
#: A visitor reads a page for this long before the next click.
_READING_MILLISECONDS = 3000
#: Resolves to the time from the next click until the rerun has ended and the browser has drawn it.
#: It is null for a rerun so quick that the page never showed it running.
_STOPWATCH = """() => { window.taken = new Promise((resolve) => {
    const app = document.querySelector("[data-test-script-state]");
    let started;
    setTimeout(() => resolve(null), 10000);
    window.addEventListener("pointerdown", () => { started = performance.now(); }, true);
    new MutationObserver((_, observer) => {
        if (!started || app.dataset.testScriptState !== "notRunning") return;
        observer.disconnect();
        const stop = () => resolve((performance.now() - started) / 1000);
        requestAnimationFrame(() => requestAnimationFrame(stop));
    }).observe(app, { attributeFilter: ["data-test-script-state"] });
}); }"""


def measure(scratch: Path) -> Iterator[Line]:
    ours = [*COMMAND, str(evaluated_project(scratch)), "--no-browser", "--no-token"]
    bare = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))]
    bare += [
        "--server.address=127.0.0.1",
        "--server.headless=true",
        "--browser.gatherUsageStats=false",
    ]
    with (
        serving(ours, "--port") as server,
        serving(bare, "--server.port") as baseline,
        sync_playwright() as playwright,
    ):
        wait_until_scored(server)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        first, bare_first = medians(
            lambda: _first_table(browser, server.address),
            lambda: _first_table(browser, baseline.address),
            repeats=7,
        )
        yield at_most("A new visitor's first table", first, "bare page", bare_first, 1.3)
        reruns = []
        for page, control in _CHANGES:  # The baseline is measured anew each time, as it drifts.
            reruns.append(
                rerun := _change(browser, baseline.address, "k", ("2", "3", "4", "6", "7"))
            )
            for kind, values in zip(("a usual", "a new"), _VALUES[control], strict=True):
                taken = _change(
                    browser, f"{server.address}/{page}", control, values, _READING_MILLISECONDS
                )
                work = f"Changing {control} on `/{page}` to {kind} value"
                yield at_most(work, taken, "bare page's rerun", rerun, 3)
        rerun = statistics.median(reruns)
        yield from gallery.measure_in(browser, scratch, rerun)


def _first_table(browser: Browser, address: str) -> float:
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        started = time.perf_counter()
        page.goto(f"http://{address}", wait_until="commit")
        page.wait_for_function("document.querySelector('[data-testid=stDataFrame] canvas, td')")
        return time.perf_counter() - started


def _change(
    browser: Browser, address: str, control: str, values: tuple[str, ...], pause: int = 0
) -> float:
    times = []
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.goto(f"http://{address}")
        for value in values:
            _settle(page)
            page.wait_for_timeout(pause)
            page.get_by_role("combobox", name=control, exact=True).click()
            option = page.get_by_role("option", name=value, exact=True)
            option.hover()
            page.evaluate(_STOPWATCH)
            option.click()
            times.append(page.evaluate("window.taken"))
    return statistics.median(filter(None, times))


def _settle(page: Page) -> None:
    page.wait_for_selector("[role=combobox]")
    busy = page.locator("[data-test-script-state=running]").or_(page.get_by_text("Computing..."))
    for _ in range(3):
        expect(busy).to_have_count(0, timeout=120_000)
        page.wait_for_timeout(200)

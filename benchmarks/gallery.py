"""The gallery's part of the browser benchmark, with a picture for every slide."""

import io
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Page

from benchmarks.projects import COMMAND, evaluated_project
from benchmarks.servers import serving
from benchmarks.timing import Line, at_most

_QUERIES, _MOST_PICTURES = 2000, 300
#: Resolves to the time from a change of a menu, or else a key, until the browser has drawn it.
_STOPWATCH = """([name, value]) => new Promise((resolve) => {
    const started = performance.now();
    const menu = document.querySelector(`.pf-toolbar [name=${name}]`);
    const key = new KeyboardEvent("keydown", { key: value, bubbles: true });
    if (menu) Object.assign(menu, { value }).dispatchEvent(new Event("input"));
    else document.activeElement.dispatchEvent(key);
    const stop = () => resolve((performance.now() - started) / 1000);
    requestAnimationFrame(() => requestAnimationFrame(stop));
})"""
_STEPS = {
    "Sorting": ("sort", ("id", "hits", "unsure", "patient", "")),
    "Filtering": ("label", ("L01", "L02", "L03", "L04", "")),
    "The next query in": ("key", ("ArrowDown",) * 9),
}


def measure_in(browser: Browser, scratch: Path, bare_rerun: float) -> Iterator[Line]:
    for queries in (_QUERIES, 10 * _QUERIES):
        project = with_pictures(evaluated_project(scratch, 2, queries), queries)
        with (
            serving([*COMMAND, str(project), "--no-browser", "--no-token"], "--port") as server,
            browser.new_page(viewport={"width": 1440, "height": 900}) as page,
        ):
            started = time.perf_counter()
            page.goto(f"http://{server.address}/queries")
            page.locator(".pf-card img").first.wait_for(timeout=120_000)
            opened = f"{time.perf_counter() - started:.1f} s"
            yield Line(
                f"A gallery of {queries:,} queries opens, cold", opened, "", "", "none", True
            )
            if queries == _QUERIES:
                yield from _steps(page, bare_rerun)


def with_pictures(project: Path, slides: int) -> Path:
    """Give each slide a thumbnail of blurred noise, which compresses about as tissue does."""
    (folder := project / "thumbnails").mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for number in range(slides):
        pixels = rng.normal([200, 140, 190], 30, (72, 72, 3)).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).resize((288, 288)).save(stream := io.BytesIO(), "JPEG")
        (folder / f"S{number:05}.jpg").write_bytes(stream.getvalue())
    return project


def _steps(page: Page, bare_rerun: float) -> Iterator[Line]:
    for work, (name, values) in _STEPS.items():
        page.locator(".pf-picture").first.focus()
        times = []
        for value in values:
            page.wait_for_timeout(1500)
            times.append(page.evaluate(_STOPWATCH, [name, value]))
        work = f"{work} a gallery of {_QUERIES:,} queries"
        yield at_most(work, statistics.median(times), "bare page's rerun", bare_rerun, 1)
    page.locator(".pf-chunk").nth(200).scroll_into_view_if_needed()
    page.wait_for_timeout(1000)
    held = page.locator(".pf-gallery img").count()
    target = f"≤ {_MOST_PICTURES}"
    yield Line("Pictures that it holds", str(held), "", "", target, 0 < held <= _MOST_PICTURES)

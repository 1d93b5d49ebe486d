"""Copied links, downloads and the report, in Chromium."""

from xml.etree import ElementTree

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from pathforge_core.views.pages import PAGES
from tests.browser.driver import choose, copied_link, go, idle, query_of, served
from tests.builders import add_run, small_project
from tests.reports import all_of


def seen(page):
    """Everything that the page itself shows, tables and figures included."""
    idle(page)
    return page.get_by_test_id("stMain").evaluate(
        """main => {
            const copy = main.cloneNode(true);
            const others = copy.querySelectorAll("style, .st-key-notices");
            others.forEach(part => part.remove());
            return copy.textContent;
        }"""
    )


def test_a_copied_link_shows_the_same_view_after_a_better_run_arrives(tmp_path, fresh_page):
    small_project(tmp_path, "abc")
    with served(tmp_path, "--token", "t0ken") as server:
        page = fresh_page(f"{server.url}/?token=t0ken", permissions=["clipboard-read"])
        idle(page)
        choose(page, "k", "3")
        views = {}
        # Files is about the folder as it is now, and the others are not in the menu.
        others = ("files", "counts", "survival", "residuals", "slide")
        for name in (name for name in PAGES if name not in others):
            go(page, name.title())
            views[copied_link(page)] = seen(page)
        assert page.evaluate("navigator.clipboard.readText()") == list(views)[-1]

        slides = [f"s{number:02}" for number in range(24)]
        perfect = {
            s: [slides[(at + step) % 24] for step in (6, 12, 18) * 2][:5]
            for at, s in enumerate(slides)
        }
        add_run(tmp_path, perfect, "new", search_method="other")
        go(page, "Runs")
        expect(page.get_by_text("net_new leads")).to_be_visible()

        for link, view in views.items():
            colleague = fresh_page(link)
            expect(colleague.get_by_text("leaves out 1 newer run")).to_be_visible()
            assert "token" not in colleague.url
            assert seen(colleague) == view
            colleague.close()
            assert fresh_page(link.replace("token=t0ken", "")).response.status == 401


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    return download.value.path()


def from_menu(page, button):
    idle(page)
    page.get_by_role("button", name="Download").first.click()
    return downloaded(page, button)


def test_tables_figures_and_the_report_download(tmp_path, fresh_page):
    small_project(tmp_path, labels=("=1+1", "<script>", "001"))
    with served(tmp_path) as server:
        page = fresh_page(f"{server.url}/confusion", color_scheme="dark")
        idle(page)
        svg = ElementTree.parse(from_menu(page, "SVG"))
        ticks = {tick.text: tick.get("style") for tick in svg.iterfind(".//{*}text")}
        assert all("rgb(34, 34, 34)" in ticks[label] for label in ("=1+1", "<script>", "001"))
        picture = Image.open(from_menu(page, "PNG")).convert("RGB")
        assert (picture.width > 1500, picture.getpixel((1, 1))) == (True, (255, 255, 255))
        assert set(pd.read_csv(from_menu(page, "CSV"), dtype=str)["label"]) == {
            "'=1+1",
            "<script>",
            "001",
        }
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Report").click()
        expect(page.get_by_text("the best 2 runs")).to_be_visible()
        page.get_by_text("Replace ids by pseudonyms").click()
        idle(page)
        page.get_by_role("button", name="Write the report").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download report.html").click()
        assert "sample 1" in all_of(download.value.path().read_text())


def test_a_copied_links_defaults_stay_with_its_page(tmp_path, fresh_page):
    small_project(tmp_path, "abc")
    with served(tmp_path) as server:
        idle(page := fresh_page(f"{server.url}/labels?k=3"))
        idle(reader := fresh_page(copied_link(page)))
        assert len(query_of(reader)["run"]) == 1
        go(reader, "Compare")
        expect(reader.get_by_text(" in macro Precision@3: ")).to_be_visible()
        assert query_of(reader).keys().isdisjoint({"run", "label", "pinned"})

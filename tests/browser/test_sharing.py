"""Copied links, downloads and the report, in Chromium."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from pathforge_core.views.pages import PAGES
from tests.browser.driver import choose, copied_link, go, idle, query_of, served
from tests.builders import add_run, annotate, small_project
from tests.conftest import cli
from tests.trees import write_tree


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
        # Files is about the folder as it is now, and the others are not for retrieval.
        others = ("files", "counts", "survival", "residuals")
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
        report = downloaded(page, "Download with pseudonyms, without pictures").read_text()
        assert "sample 1" in report


def test_the_report_opens_from_disk_with_the_network_blocked(tissue, tmp_path, chromium):
    cli("report", tissue / "config.yaml", "-o", file := tmp_path / "report.html")
    assert file.stat().st_size < 15e6
    page, requests, errors = chromium.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(file.as_uri())
    expect(page.locator("[data-figure] .plot-container")).to_have_count(6)
    titles = [
        "Ranking",
        "Comparison",
        "Labels",
        "Confusion",
        "Queries",
        "Thresholds",
        "Calibration",
        "Methods",
    ]
    assert page.locator("h3").all_inner_texts() == titles
    assert page.locator("td.best").first.inner_text() == "0.604"
    assert (
        page.locator(".pf-tile img").evaluate_all(
            "all => all.filter(one => one.naturalWidth).length"
        )
        > 80
    )
    assert ([url for url in requests if not url.startswith("data:")], errors) == (
        [file.as_uri()],
        [],
    )


@pytest.mark.parametrize("project", ["demo", "folds"])
def test_every_figure_of_a_report_is_drawn(project, request, tmp_path, chromium):
    if project == "folds":
        write_tree(path := tmp_path / "folds")
    else:
        path = request.getfixturevalue("demo")
    cli("report", path, "-o", file := tmp_path / "report.html")
    page, errors = chromium.new_page(offline=True), []
    page.on("pageerror", errors.append)
    page.goto(file.as_uri())
    figures = own_part(file).count("data-figure=")
    assert (errors, figures > 5, page.locator("td.figure").count() > 0) == ([], True, True)
    expect(page.locator("[data-figure] .plot-container")).to_have_count(figures)


def own_part(file):
    """The report without the copy of Plotly at its end."""
    return file.read_text().partition("<script>")[0]


def test_the_methods_name_only_what_was_computed(demo, tmp_path):
    cli("report", demo, "-o", file := tmp_path / "report.html")
    assert all(
        word in own_part(file)
        for word in (
            "Holm-corrected",
            "minimises the negative log-likelihood",
            "synthetic",
            "Leakage",
        )
    )
    small_project(tmp_path / "one", "a")
    cli("report", tmp_path / "one", "-o", file)
    assert not any(word in own_part(file) for word in ("Holm", "Differences are", "synthetic"))


def test_pseudonyms_leave_no_id_and_no_picture(tissue, edge, demo, tmp_path):
    file = tmp_path / "report.html"
    annotate(tmp_path / "gaps", {"SECRET-1": "A", "SECRET-2": "B"})
    add_run(tmp_path / "gaps", {"SECRET-1": ["SECRET-2"], "SECRET-2": ["SECRET-3"]})
    for path, ids in (
        (tissue / "config.yaml", r"\bP\d{3}\b"),
        (edge / "no_case_column", r"\bS\d\d_\d"),
        (demo, r"\bSYNP?-?\d"),
        (tmp_path / "gaps", r"SECRET"),
    ):
        cli("report", path, "-o", file)
        assert re.search(ids, own_part(file))
        cli("report", path, "--pseudonyms", "-o", file)
        assert not re.search(f"{ids}|data:image", own_part(file))
    refused = cli(
        "report", tissue, "--pseudonyms", "--label-column", "patient", "-o", file, exit_code=1
    )
    assert "labels are patient ids" in refused.stderr


def test_labels_stay_text_in_the_report(tmp_path, chromium):
    labels = ("</script><script>alert(1)</script>", '"><img src=x>', "a_b & 5%")
    small_project(tmp_path / "proj", labels=labels)
    cli("report", tmp_path / "proj", "-o", file := tmp_path / "report.html")
    page = chromium.new_page(offline=True)
    page.goto(file.as_uri())
    assert set(labels) <= set(page.locator("g.ytick").all_text_contents())
    assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)


def test_a_copied_links_defaults_stay_with_its_page(tmp_path, fresh_page):
    small_project(tmp_path, "abc")
    with served(tmp_path) as server:
        idle(page := fresh_page(f"{server.url}/labels?k=3"))
        idle(reader := fresh_page(copied_link(page)))
        assert len(query_of(reader)["run"]) == 1
        go(reader, "Compare")
        expect(reader.get_by_text(" in macro Precision@3: ")).to_be_visible()
        assert query_of(reader).keys().isdisjoint({"run", "label", "pinned"})

"""Clicking through a report that was opened from disk, without a network."""

import pytest
from playwright.sync_api import expect

from pathforge_core import open_project
from tests.browser.driver import click_on
from tests.browser.test_screens import FAINT_TEXTS, LAPTOP, PHONE
from tests.builders import small_project
from tests.conftest import cli
from tests.reports import data_of, screen_of
from tests.trees import write_tree

CUT_OFF = """() => [document.documentElement, document.querySelector(".pf-scroll:has(table)")]
    .filter((box) => box?.scrollWidth > box?.clientWidth + 1).length"""


@pytest.fixture(scope="module")
def report(tissue, tmp_path_factory):
    cli("report", tissue / "config.yaml", "-o", file := tmp_path_factory.mktemp("out") / "r.html")
    return file


@pytest.fixture
def opened(chromium):
    """Open a report. It may make no request, and its script no error."""
    pages, faults = [], []

    def open_report(file, address="", **context):
        pages.append(page := chromium.new_page(offline=True, **{"viewport": LAPTOP} | context))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        own = (file.as_uri(), "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
        page.goto(file.as_uri() + address)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert faults == []


def go(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    expect(page.locator("h1")).to_contain_text(title)


def test_from_the_ranking_to_a_cell_to_its_hits_and_back(report, opened, tissue):
    page, project = opened(report), open_project(tissue / "config.yaml")
    values = page.locator("[data-name=ranking] td.number:has(+ .plot)")
    page.get_by_label("Metric").select_option("Hit@5")
    expect(values).to_have_text([f"{x:.3f}" for x in project.table("hit_at_5")["value"]])
    for _ in range(2):
        page.get_by_role("button", name="macro Hit@5").click()
    assert values.all_inner_texts() == sorted(values.all_inner_texts())
    expect(page.locator("[data-name=ranking] tr[data-changes]")).to_have_count(5)

    go(page, "Confusion")
    page.get_by_label("Run").select_option(index=1)
    second = project[project.table("precision_at_5")["run"][1]].queries()
    expect(page.locator(".pf-lead").nth(1)).to_contain_text(f"{second['correct'].sum()} of 190")
    page.locator(".scatterlayer .point").first.wait_for(state="attached")
    click_on(page, page.locator(".scatterlayer .point").nth(6 * 8 + 1))
    in_cell = second.query("label == 'tumor' and predicted == 'complex stroma'")["query"]
    assert (
        set(page.locator(".pf-card > .pf-tile .pf-id").all_inner_texts()) == set(in_cell) != set()
    )
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".pf-magnifies, .pf-sheet[aria-busy=false]")).to_have_count(2)
    quoted = opened(report, "#" + page.url.partition("#")[2])
    expect(quoted.get_by_role("dialog")).to_have_text(page.get_by_role("dialog").text_content())
    page.go_back()
    page.go_back()
    expect(page.locator("h1")).to_contain_text("Confusion")
    go(page, "Compare")
    expect(page.get_by_label("Comparison").locator("option")).to_have_count(4)
    expect(page.locator("#notice")).to_be_hidden()


def test_an_address_that_the_report_lacks_says_so(report, opened):
    for address in (
        "#/labels?metric=mrr",
        "#/?k=3",
        "#/confusion?slice=center:west",
        "#/slide?sample=P001-C1-S1",
    ):
        expect(opened(report, address).locator("#notice")).to_be_visible()
    expect(opened(report, "#/queries?query=P031-C1-S1").locator(".pf-card")).to_have_count(1)


@pytest.mark.parametrize(("viewport", "scheme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_no_page_is_cut_off_or_faint(report, opened, viewport, scheme):
    page = opened(report, viewport=viewport, color_scheme=scheme)
    for title in ("Runs", "Labels", "Confusion", "Queries", "Thresholds", "Methods"):
        go(page, title)
        assert (page.evaluate(CUT_OFF), page.evaluate(FAINT_TEXTS)) == (0, []), title


def test_without_javascript_the_tables_and_sentences_show(report, opened):
    page = opened(report, java_script_enabled=False)
    expect(page.locator("td.best").first).to_have_text("0.604")
    expect(page.locator("p", has_text="112 of 190 queries are correct")).to_be_visible()
    expect(page.locator("h1:visible")).to_have_count(10)
    expect(page.locator("button:visible, select:visible, a:visible")).to_have_count(0)


def test_the_cells_of_folds_lead_to_their_models(tmp_path, opened):
    write_tree(tmp_path / "folds")
    cli("report", tmp_path / "folds", "-m", "auroc", "-o", file := tmp_path / "report.html")
    page = opened(file)
    page.locator("td.figure button").last.click()
    expect(page.locator("[data-name=ranking] tbody tr:not(.heading)")).to_have_count(5)
    go(page, "Confusion")
    expect(page.get_by_label("Run").locator(":checked")).to_have_text("weak on tcga")
    expect(page.get_by_text(" of 200 samples are correct")).to_be_visible()
    go(page, "Compare")
    expect(page.locator("#notice:visible, .pf-link:has-text('single runs')")).to_have_count(0)


@pytest.mark.slow
def test_every_page_of_the_demos_report_is_drawn(demo, tmp_path, opened):
    cli("report", demo, "-o", file := tmp_path / "report.html")
    page, written = opened(file), file.read_text()
    for words in ("Holm-corrected", "minimises the negative log-likelihood", "synthetic"):
        assert words in written
    assert "Leakage" in screen_of(written, "checks")
    chapters = {str(x["state"]) for x in data_of(written)["screens"] if x["page"] == "methods"}
    for at in range(len(chapters)):
        page.get_by_label("Results").select_option(index=at)
        for title in page.locator("nav a:visible").all_inner_texts():
            go(page, title)
            drawn = page.locator("[data-figure] .plot-container")
            expect(drawn).to_have_count(page.locator("[data-figure]").count())
            expect(page.locator("#notice")).to_be_hidden()


def test_labels_stay_text(tmp_path, opened):
    labels = ("</script><script>alert(1)</script>", '"><img src=x>', "</noscript><b>a_b & 5%")
    small_project(tmp_path / "proj", "a", labels=labels)
    cli("report", tmp_path / "proj", "-o", file := tmp_path / "report.html")
    assert not any(
        word in file.read_text().partition("<script")[0] for word in ("Holm", "synthetic")
    )
    page = opened(file, "#/confusion")
    expect(page.locator("g.ytick")).to_have_count(3)
    assert set(labels) == set(page.locator("g.ytick").all_text_contents())
    go(page, "Queries")
    assert set(labels) == set(page.locator(".pf-card > .pf-tile b").all_text_contents())
    assert (page.locator("body script").count(), page.locator("img").count()) == (4, 0)

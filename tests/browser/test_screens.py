"""How the pages look, on a laptop and on a phone, in light and in dark."""

import time
from pathlib import Path

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from tests.browser.driver import click_on, idle, query_of, served
from tests.builders import add_run, random_hits, small_project, write_classifier

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}
#: What shows each page's answer.
PICTURES = {
    "": ".pf-mark",
    "compare": ".pf-mark",
    "labels": ".js-plotly-plot",
    "confusion": ".js-plotly-plot",
    "thresholds": ".js-plotly-plot",
    "calibration": ".js-plotly-plot",
    "queries": ".pf-tile img",
    "details": ".pf-grid",
    "files": ".pf-grid",
    "checks": ".pf-blocks section",
}
FAINT_TEXTS = Path(__file__).with_name("contrast.js").read_text()
OVERFLOW = """() => ["html", "[data-testid=stMain]"]
    .map((name) => document.querySelector(name)).map((box) => box.scrollWidth - box.clientWidth)"""


@pytest.fixture(scope="module")
def server(demo):
    with served(demo) as running:
        yield running


@pytest.mark.parametrize("path", PICTURES)
def test_the_first_screen_holds_the_answer_and_its_picture(server, fresh_page, path):
    idle(page := fresh_page(f"{server.url}/{path}"))
    main = page.get_by_test_id("stMain")
    expect(main.locator(".pf-lead").first).to_be_in_viewport(ratio=1)
    expect(main.locator(PICTURES[path]).first).to_be_in_viewport(ratio=0.95)
    assert page.evaluate(FAINT_TEXTS) == []


@pytest.mark.parametrize("path", PICTURES)
def test_a_phone_in_the_dark_needs_no_sideways_scroll(server, fresh_page, path):
    idle(page := fresh_page(f"{server.url}/{path}", viewport=PHONE, color_scheme="dark"))
    expect(page.locator(PICTURES[path]).first).to_be_in_viewport()
    assert (page.evaluate(OVERFLOW), page.evaluate(FAINT_TEXTS)) == ([0, 0], [])


@pytest.mark.parametrize("more", ["", "show=hit", "show=hit&show=map&show=ndcg&show=mrr"])
def test_a_laptop_shows_every_metric_and_the_whole_sidebar(server, fresh_page, more):
    idle(page := fresh_page(f"{server.url}/?{more}", viewport=LAPTOP))
    headings = page.locator(".pf-grid").first.locator("th.number")
    expect(headings).to_have_count(2 + more.count("show"))
    expect(page.locator(".pf-grid").first.locator("th").last).to_be_in_viewport(ratio=0.99)
    for name in ("Copy link", "Report", "Paper files"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("task", "scheme"), [("retrieval", "light"), ("classification", "dark")])
def test_a_phone_can_read_the_numbers_of_the_matrix(server, fresh_page, task, scheme):
    page = fresh_page(f"{server.url}/confusion?task={task}", viewport=PHONE, color_scheme=scheme)
    expect(
        (numbers := page.locator(".heatmap-label text").filter(has_text=".")).first
    ).to_be_visible()
    idle(page)
    cell_width = page.locator(".hm image").bounding_box()["width"] / page.locator("g.xtick").count()
    boxes = [number.bounding_box() for number in numbers.all()]
    assert all(box["width"] < cell_width - 1 and box["height"] >= 13 for box in boxes)
    text_color = page.locator("h1").evaluate("title => getComputedStyle(title).color")
    expect(numbers.first).to_have_css("fill", text_color)


def test_fifty_classes_fit_on_the_first_screen(tmp_path, fresh_page):
    write_classifier(tmp_path / "p.csv", 1000, classes=[f"Species number {n}" for n in range(50)])
    with served(tmp_path) as running:
        idle(page := fresh_page(f"{running.url}/confusion"))
        for ticks in map(page.locator, ("g.xtick", "g.ytick")):
            expect(ticks).to_have_count(50)
            expect(ticks.first).to_be_in_viewport(ratio=0.99)
            expect(ticks.last).to_be_in_viewport(ratio=0.99)


def test_a_heading_sorts_and_nothing_covers_download(server, fresh_page):
    idle(page := fresh_page(server.url))
    page.get_by_role("button", name="features").first.click()
    idle(page)
    assert query_of(page) == {"order": ["ranking:features"]}
    page.locator(".pf-grid").first.hover()
    page.get_by_role("button", name="Download").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert "colour_moments" in download.value.path().read_text().splitlines()[1]


def test_a_change_holds_though_a_refresh_overtakes_it(tmp_path, chromium):
    """The refresh has the control's new value and the old URL, and there is a new run to draw."""
    small_project(tmp_path)
    refreshes, is_holding = [], False

    def relay(socket):
        def pass_on(message):
            asked = BackMsg.FromString(message).rerun_script
            if asked.is_auto_rerun and is_holding:
                refreshes.append(asked)
                return
            if refreshes and asked.widget_states.widgets:
                early = BackMsg(rerun_script=refreshes[-1])
                early.rerun_script.widget_states.CopyFrom(asked.widget_states)
                upstream.send(early.SerializeToString())
                time.sleep(0.05)
            upstream.send(message)
            if refreshes:
                upstream.send(BackMsg(rerun_script=refreshes.pop()).SerializeToString())
                refreshes.clear()

        upstream = socket.connect_to_server()
        socket.on_message(pass_on)

    with served(tmp_path) as running, chromium.new_page() as page:
        page.route_web_socket("**/_stcore/stream", relay)
        page.goto(running.url)
        idle(page)
        is_holding = True
        add_run(tmp_path, random_hits([f"s{number:02}" for number in range(24)], "c"), "c")
        while len(refreshes) < 2:
            page.wait_for_timeout(200)
        page.get_by_role("combobox", name="k", exact=True).click()
        page.get_by_role("option", name="2", exact=True).click()
        is_holding = False
        expect(page.get_by_role("checkbox")).to_have_count(3)
        idle(page)
        expect(page.get_by_role("combobox", name="k", exact=True)).to_have_value("2")
        expect(page.get_by_test_id("stMain").locator(".pf-lead").first).to_contain_text("@2")
        assert query_of(page) == {"k": ["2"]}


def test_a_menu_at_the_foot_of_the_sidebar_opens_in_full(server, fresh_page):
    idle(page := fresh_page(server.url))
    page.get_by_role("button", name="Report").click()
    expect(page.get_by_role("button", name="Write the report")).to_be_in_viewport(ratio=1)


def test_on_a_phone_a_click_on_a_cell_scrolls_to_its_pictures(server, fresh_page):
    page = fresh_page(f"{server.url}/confusion", viewport=PHONE)
    idle(page)
    click_on(page, page.locator(".scatterlayer .point").first)
    expect(page.locator(".pf-tile img").first).to_be_in_viewport()

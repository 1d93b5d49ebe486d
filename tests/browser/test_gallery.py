"""Working through a gallery in Chromium: filters, keys, and magnified slides."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import idle, query_of, served
from tests.builders import small_project
from tests.pyramids import write_slide


@pytest.fixture(scope="module")
def server(tissue):
    with served(tissue / "config.yaml") as running:
        yield running


def queries_on(page):
    return page.locator(".pf-card > .pf-tile .pf-id").all_inner_texts()


def test_a_filter_a_sort_and_a_search_are_kept_in_the_address(server, fresh_page):
    idle(page := fresh_page(f"{server.url}/queries"))
    page.get_by_label("Outcome").select_option("Wrong")
    expect(page.locator(".pf-lead").last).to_contain_text("78 of 190 queries, all wrong")
    page.get_by_label("Label", exact=True).select_option("mucosa")
    page.get_by_label("Sort").select_option("Id")
    page.get_by_label("Find").fill("c1-s2")
    expect(page).to_have_url(f"{server.url}/queries?outcome=wrong&label=mucosa&sort=id&query=c1-s2")
    idle(page)
    shown = queries_on(page)
    assert shown == sorted(shown) != []
    assert all(id.endswith("C1-S2") for id in shown)
    expect(page.locator(".pf-lead").last).to_contain_text(f"{len(shown)} of 190 queries")
    idle(colleague := fresh_page(page.url))
    assert queries_on(colleague) == shown
    page.go_back()
    expect(page.get_by_label("Sort")).to_have_value("")


def test_all_queries_can_be_scrolled_to_and_only_those_nearby_are_drawn(server, fresh_page):
    idle(page := fresh_page(f"{server.url}/queries?sort=id"))
    first = queries_on(page)
    page.locator(".pf-chunk").last.scroll_into_view_if_needed()
    expect(page.locator(".pf-card > .pf-tile .pf-id").last).to_have_text("P074-C2-S2")
    expect(page.get_by_title(first[0]).and_(page.locator(".pf-card > .pf-tile *"))).to_have_count(0)
    assert max(len(first), len(queries_on(page))) < 30


def test_keys_move_between_hits_and_queries_also_when_enlarged(server, fresh_page):
    idle(page := fresh_page(f"{server.url}/queries?sort=id"))
    second, third = (
        page.locator(".pf-card").nth(at).locator(".pf-id").all_inner_texts() for at in (1, 2)
    )
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(ids := page.get_by_role("dialog").locator(".pf-id")).to_have_text([second[0], second[2]])
    for key in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(ids).to_have_text([third[0], third[3]])
    expect(pictures := page.locator(".pf-sheet img")).to_have_count(2)
    idle(page)
    query, hit = (each.bounding_box() for each in pictures.all())
    assert min(query["width"], hit["width"]) > 300
    assert hit["x"] > query["x"] + query["width"]
    expect(fresh_page(page.url).get_by_role("dialog").locator(".pf-id")).to_have_text(
        [third[0], third[3]]
    )
    page.keyboard.press("Escape")
    expect(page.get_by_label(f"Enlarge {third[3]}").and_(page.locator(":focus"))).to_be_visible()
    assert query_of(page) == {"sort": ["id"]}


def test_the_winners_pictures_lead_to_the_gallery_and_an_id_to_its_slide(server, fresh_page):
    page = fresh_page(server.url)
    page.locator(".pf-strip button", has_text="debris").click()
    expect(page.locator(".pf-lead").last).to_contain_text("of 190 queries")
    expect(page.get_by_label("Label", exact=True)).to_have_value("debris")
    id = queries_on(page)[0]
    page.locator(".pf-id").first.click()
    expect(page.locator(".pf-lead").last).to_contain_text(f"{id} is retrieved by")


def test_a_click_magnifies_a_slide_and_its_scale_bar(tmp_path, fresh_page):
    small_project(tmp_path / "proj", "a")
    write_slide(tmp_path / "slides" / "s00.tif")
    with served(tmp_path / "proj", "--slides-dir", tmp_path / "slides") as running:
        page = fresh_page(f"{running.url}/queries?zoom=s00")
        expect(page.locator(".pf-scale")).to_have_text("200 µm")
        expect(page.get_by_role("dialog").get_by_text("No picture was found")).to_be_visible()
        page.locator(".pf-sheet").click()
        expect(page.locator(".pf-scale")).to_have_text("50 µm")
        page.get_by_role("button", name="Whole slide").click()
        expect(page.locator(".pf-scale")).to_have_text("200 µm")

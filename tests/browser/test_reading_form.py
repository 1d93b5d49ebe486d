"""The form for an unclear file, in Chromium."""

from playwright.sync_api import expect

from tests.browser.driver import choose, go, idle, served
from tests.tasks.classification.test_folders import ACCURACY, UNCLEAR, save


def test_an_answer_needs_no_restart_and_its_link_shows_the_same(tmp_path, fresh_page):
    save(tmp_path / "a.csv", UNCLEAR)
    with served(tmp_path) as server:
        page = fresh_page(f"{server.url}/?metric=accuracy")
        expect(page.get_by_text("It is unclear which column is the true label")).to_be_visible()
        choose(page, "True label", "bob")
        choose(page, "Prediction", "call")
        page.get_by_role("button", name="Apply").click()
        expect(page.get_by_text(f"Accuracy of {ACCURACY:.3f}")).to_be_visible()
        idle(page)
        go(page, "Confusion")
        reader = fresh_page(page.url)
        idle(reader)
        reader.get_by_role("button", name="How it was read").click()
        expect(reader.get_by_text("True label: bob")).to_be_visible()
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]

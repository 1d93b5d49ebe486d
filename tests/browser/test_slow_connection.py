"""Only a visitor's own edit changes the URL, however late the server's answers come."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import idle, query_of, served
from tests.browser.relay import delayed
from tests.builders import write_table
from tests.labs import synthetic, write_scores
from tests.views.test_linked_plan import CLASSES, PAIRS, accepts

#: With a refresh every 250 ms, one always sets out before the answer to an edit arrives.
_HASTEN_REFRESH = """() => {
    const every = window.setInterval;
    window.setInterval = (work, milliseconds) => every(work, Math.min(milliseconds, 250));
}"""


@pytest.fixture
def page(tmp_path, fresh_page):
    file = write_scores(tmp_path / "run" / "p.csv", CLASSES, *synthetic())
    with served(file) as server, delayed(server, 0.15) as address:
        idle(page := fresh_page(f"{address}/thresholds"))
        page.evaluate(_HASTEN_REFRESH)
        yield page


def pick(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_fifty_picks_of_a_class_set_no_threshold(page):
    rows = page.locator("table").last.locator("tbody tr").all_inner_texts()
    thresholds = {name: f"{float(value):g}" for name, value, *_ in map(str.split, rows)}
    names = list({value: name for name, value in thresholds.items()}.values())
    assert len(names) > 2
    for turn in range(1, 51):
        pick(page, "Class", name := names[turn % len(names)])
        expect(page.get_by_role("spinbutton", name="Threshold", exact=True).first).to_have_value(
            thresholds[name]
        )
        assert query_of(page) == {"label": [name]}


def test_an_import_and_edits_in_quick_succession_all_hold(page, tmp_path):
    pick(page, "Choose thresholds by", "Best F1")
    pick(page, "Class", CLASSES[1])
    page.wait_for_url(lambda _: query_of(page) == {"rule": ["max-f1"], "label": [CLASSES[1]]})
    file = write_table(tmp_path / "mine.csv", [["Class Name", "Threshold"], *PAIRS])
    page.get_by_role("button", name="Options").click()
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text(accepts())).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_text("All classes").click()
    page.wait_for_url("**view=all*")
    assert (query_of(page)["rule"], "set" in query_of(page)) == (["imported"], False)

    # The menu's link leads to the URL that the last edit replaced, and must not pass for stale.
    page.get_by_test_id("stSidebar").get_by_role("link", name="Thresholds").click()
    expect(page.get_by_role("spinbutton", name="Threshold", exact=True).first).to_be_visible()
    expect(page.get_by_text(accepts())).to_be_visible()
    assert "view" not in query_of(page)

"""The form for an unclear file, in Chromium."""

from playwright.sync_api import expect

from tests.browser.driver import choose, go, idle, query_of, served
from tests.tasks.classification.test_folders import ACCURACY, UNCLEAR, save
from tests.tasks.test_survival import c_index, cohort, saved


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


def test_one_answer_serves_all_files_with_that_header(tmp_path, fresh_page):
    for name in "abc":
        save(tmp_path / f"{name}.csv", UNCLEAR)
    with served(tmp_path) as server:
        page = fresh_page(f"{server.url}/?metric=accuracy")
        expect(page.get_by_label("For all 3 files with these columns")).to_be_checked()
        choose(page, "True label", "bob")
        choose(page, "Prediction", "call")
        page.get_by_role("button", name="Apply").click()
        expect(page.get_by_text("3 runs in all")).to_be_visible()
        expect(page.get_by_text("unclear")).to_have_count(0)
        assert len(query_of(page)["read"]) == 2


def test_the_form_settles_both_directions_of_a_survival_file(tmp_path, fresh_page):
    table = cohort()
    unclear = table[["patient", "time"]].assign(cens=1 - table["event"], pred=-table["risk"])
    saved(unclear, tmp_path / "a.csv")
    with served(tmp_path) as server:
        page = fresh_page(server.url)
        choose(page, "Or censoring (1 is censored)", "cens")
        choose(page, "Higher means longer survival", "true")
        page.get_by_role("button", name="Apply").click()
        expect(page.get_by_text(f"C-index of {c_index(table):.3f}")).to_be_visible()
        idle(page)
        go(page, "Kaplan-Meier")
        expect(fresh_page(page.url).get_by_text("log-rank").first).to_be_visible()

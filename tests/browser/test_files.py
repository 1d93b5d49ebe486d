"""Answering questions on the Files page, in Chromium."""

from playwright.sync_api import expect

from tests.browser.driver import choose, copied_link, go, idle, query_of, served
from tests.tasks.classification.test_folders import ACCURACY, UNCLEAR, save
from tests.tasks.test_survival import c_index, cohort, saved


def answer(page, choices):
    question = page.get_by_test_id("stForm").first
    for label, option in choices.items():
        question.get_by_role("combobox", name=label, exact=True).click()
        page.get_by_role("option", name=option, exact=True).click()
    question.get_by_role("button", name="Apply").click()
    idle(page)


def answer_both(page):
    page.get_by_role("combobox", name="True label").first.click()
    page.get_by_role("option", name="bob").click()
    expect(page.get_by_text("which column is the prediction").first).to_be_visible()
    answer(page, {"Prediction": "call"})


def test_an_answer_needs_no_restart_and_its_link_shows_the_same(tmp_path, fresh_page):
    save(tmp_path / "a.csv", UNCLEAR)
    with served(tmp_path) as server:
        page = fresh_page(f"{server.url}/?metric=accuracy")
        expect(page.get_by_text("It is unclear which column is the true label")).to_be_visible()
        page.get_by_role("link", name="Answer that on the Files page").click()
        answer_both(page)
        expect(page.get_by_text("No question is open.")).to_be_visible()
        go(page, "Runs")
        expect(page.get_by_text(f"Accuracy of {ACCURACY:.3f}")).to_be_visible()
        go(page, "Confusion")
        idle(reader := fresh_page(copied_link(page)))
        reader.get_by_role("button", name="How it was read").click()
        expect(reader.get_by_text("True label: bob")).to_be_visible()
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]


def test_a_folder_opens_on_its_question_and_one_answer_serves_all_files(tmp_path, fresh_page):
    for name in "abc":
        save(tmp_path / f"{name}.csv", UNCLEAR)
    with served(tmp_path, has_token=True) as server:
        page = fresh_page(server.printed_link())
        expect(page.get_by_text("3 files make 3 runs. 1 question is open.")).to_be_visible()
        go(page, "Runs")
        go(page, "Files")
        answer_both(page)
        go(page, "Table")
        choose(page, "Metric", "Accuracy")
        expect(page.get_by_role("button", name=f"{ACCURACY:.3f}")).to_have_count(3)
        assert len(query_of(page)["files"]) == 1


def test_both_directions_of_a_survival_file_can_be_settled(tmp_path, fresh_page):
    table = cohort()
    unclear = table[["patient", "time"]].assign(cens=1 - table["event"], pred=-table["risk"])
    saved(unclear, tmp_path / "a.csv")
    with served(tmp_path) as server:
        page = fresh_page(server.url)
        answer(page, {"Censoring (1 is censored)": "cens"})
        choose(page, "Higher means longer survival", "Yes")
        go(page, "Runs")
        expect(page.get_by_text(f"C-index of {c_index(table):.3f}")).to_be_visible()
        go(page, "Kaplan-Meier")
        expect(fresh_page(page.url).get_by_text("log-rank").first).to_be_visible()

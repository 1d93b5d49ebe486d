"""Imports, exports and thousands of overrides, in Chromium."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.browser.driver import choose, copied_link, go, idle, query_of, served
from tests.builders import write_table
from tests.labs import loaded, synthetic, write_scores
from tests.views.test_linked_plan import CLASSES, MANY, MANY_VALUES, accepts
from tests.views.test_overrides import GROUPS


def exported(page, title):
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=title).click()
    return download.value


def upload(page, file):
    page.get_by_role("button", name="Options").click()
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("The thresholds are those of an imported file")).to_be_visible()
    page.keyboard.press("Escape")
    idle(page)


def test_an_upload_restores_temperature_rule_and_totals(tmp_path, fresh_page):
    file = write_scores(tmp_path / "run" / "p.csv", CLASSES, *synthetic())
    with served(file) as server:
        page = fresh_page(f"{server.url}/thresholds?temperature=2&rule=precision")
        idle(page)
        page.get_by_role("button", name="Options").click()
        choose(page, "Lab's decision rule", "syke-pic")
        page.keyboard.press("Escape")
        expect(page.get_by_text("The rule is that of syke-pic.")).to_be_visible()
        idle(page)
        download = exported(page, "UCSC CSV")
        assert download.suggested_filename == "thresholds_sykepic_T2.csv"
        download.save_as(saved := tmp_path / download.suggested_filename)
        for warning in ("no lab's loader applies one", "but CeNCOOS applies cencoos"):
            expect(page.get_by_text(warning)).to_be_visible()

        other = fresh_page(f"{server.url}/thresholds")
        idle(other)
        upload(other, saved)
        thresholds = loaded("csv", saved.read_text(), CLASSES)
        expect(other.get_by_text(accepts("sykepic", thresholds, temperature=2))).to_be_visible()


def test_an_upload_restores_top_class_under_another_rule(tmp_path, fresh_page):
    file = write_scores(tmp_path / "run" / "p.csv", CLASSES, *synthetic())
    with served(file) as server:
        idle(page := fresh_page(f"{server.url}/thresholds?rule=precision"))
        download = exported(page, "UCSC CSV")
        download.save_as(saved := tmp_path / download.suggested_filename)
        idle(other := fresh_page(f"{server.url}/thresholds?decision=sykepic"))
        upload(other, saved)
        thresholds = loaded("csv", saved.read_text(), CLASSES)
        expect(other.get_by_text(accepts("top", thresholds))).to_be_visible()


def test_overrides_outlast_a_switch_of_groups_and_a_typing_error(tmp_path, fresh_page):
    file = write_scores(tmp_path / "run" / "p.csv", CLASSES, *synthetic())
    groups = write_table(tmp_path / "map.csv", [["class", "shape"], *GROUPS.items()])

    def enter(field, text):
        field.fill(text)
        field.press("Enter")
        idle(page)

    def type_temperature(text):
        page.get_by_role("button", name="Options").click()
        page.get_by_role("combobox", name="Temperature").fill(text)
        page.get_by_role("option").last.click()
        idle(page)
        page.locator("h1").click()

    with served(file, "--class-map", groups) as server:
        idle(page := fresh_page(f"{server.url}/thresholds?groups=-&label=eel&temperature=2"))
        threshold = page.get_by_role("spinbutton", name="Threshold")
        enter(threshold, "0.93")
        choose(page, "Classes or groups", "By shape")
        expect(page.get_by_text("are for other classes or groups")).to_be_visible()
        choose(page, "Class", "flat")
        enter(threshold, "0.81")
        choose(page, "Classes or groups", "Classes")
        choose(page, "Class", "eel")
        expect(threshold).to_have_value("0.93")

        type_temperature("2..5")
        expect(page.get_by_text("The temperature is no number")).to_be_visible()
        expect(page.get_by_text("These thresholds are for temperature 2.")).to_be_visible()
        expect(threshold).to_have_value("0.93")
        type_temperature("25")
        expect(page.get_by_text("were set for another temperature (2)")).to_be_visible()
        type_temperature("2")
        expect(threshold).to_have_value("0.93")
        assert sorted(query_of(page)["set"]) == ["eel:0.93", "flat:0.81"]


def test_2000_thresholds_survive_a_link(tmp_path, fresh_page):
    rows = [["true_label", "pred_label", "confidence"], *([name, name, 0.5] for name in MANY)]
    file = write_table(tmp_path / "run" / "p.csv", rows)
    pairs = list(zip(MANY, MANY_VALUES, strict=True))
    given = write_table(tmp_path / "mine.csv", [["Class Name", "Threshold"], *pairs])

    def assert_whole(page):
        idle(page)
        text = exported(page, "syke-pic").path().read_text()
        assert loaded("sykepic", text, MANY) == MANY_VALUES

    with served(file, "--token", "secret") as server:
        page = fresh_page(f"{server.url}/thresholds?token=secret")
        idle(page)
        upload(page, given)
        go(page, "Confusion")
        go(page, "Thresholds")
        link = copied_link(page)
        assert len(link) < 8000
        assert_whole(other := fresh_page(link))
        assert "token" not in query_of(other)

        spelled = urlencode([("set", f"{name}:{value}") for name, value in pairs], safe=":")
        assert_whole(old := fresh_page(f"{server.url}/thresholds?token=secret&{spelled}"))
        link = copied_link(old)
        assert len(link) < 8000
        assert_whole(fresh_page(link))

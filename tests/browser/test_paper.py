"""From an operating point on the page to the paper's archive."""

import zipfile

from playwright.sync_api import expect

from tests import trees
from tests.browser.driver import choose, go, idle, query_of, served
from tests.conftest import cli


def test_a_typed_operating_point_reaches_thresholds_and_the_archive(tmp_path, fresh_page):
    trees.write_tree(tmp_path)
    with served(tmp_path) as server:
        idle(page := fresh_page(f"{server.url}/table?metric=ppv&show=ppv&pool=folds"))
        box = page.get_by_role("combobox", name="Operating point")
        box.fill("sensitivity=0.83")
        box.press("Enter")
        expect(page.get_by_role("combobox", name="Fit cut-off on")).to_be_visible()
        idle(page)
        choose(page, "Fit cut-off on", "tcga")
        assert query_of(page)["operating_point"] == ["sensitivity=0.83"]

        page.get_by_role("button", name="Paper files").click()
        page.get_by_role("button", name="Make the archive").click()
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("button", name="Download paper.zip").click(timeout=120_000)
        options = "-m", "ppv", "--combine-folds", "--operating-point", "sensitivity=0.83"
        expected = cli("table", tmp_path, *options, "--fit-on", "tcga", "--format", "latex").stdout
        with zipfile.ZipFile(download.value.path()) as archive:
            assert archive.read("table.tex").decode() == expected
            assert archive.read("roc_tcga.pdf").startswith(b"%PDF")

        page.keyboard.press("Escape")
        go(page, "Thresholds")
        expect(page.get_by_text("reaches a sensitivity of 0.83 on tcga")).to_be_visible()

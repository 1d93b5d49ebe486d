"""A researcher's path through the dashboard, in Chromium."""

import json
import subprocess
import sys
from urllib.parse import quote

from playwright.sync_api import expect

from tests import trees
from tests.browser.driver import (
    choose,
    click_on,
    free_port,
    go,
    idle,
    listening,
    query_of,
    served,
    tick_row,
)
from tests.builders import small_project
from tests.conftest import REPOSITORY
from tests.seasons import write_season


def test_from_table_to_cell_to_gallery_and_on_to_a_cold_server(tissue, fresh_page):
    with served(tissue / "config.yaml") as server:
        page = fresh_page(server.url)
        idle(page)
        expect(page.get_by_text(" leads with macro Precision@5 of 0.604")).to_be_visible()
        tick_row(page, 0)
        tick_row(page, 2)
        runs = query_of(page)["run"]
        assert [run[:8] for run in runs] == ["44904dcd", "c15d70cb"]
        choose(page, "k", "3")
        go(page, "Confusion")
        assert query_of(page) == {"run": runs, "k": ["3"]}

        click_on(page, page.locator(".scatterlayer .point").nth(6 * 8 + 1))
        cell = {"label": ["tumor"], "predicted": ["complex stroma"]}
        assert query_of(page) == {"run": runs, "k": ["3"], **cell}
        page.go_back()
        expect(page.get_by_text("Click a cell")).to_be_visible()
        page.go_forward()
        page.get_by_role("link", name="Open in the gallery").click()
        expect(page.locator(".pf-card").first.locator(".pf-answer")).to_have_count(2)
        idle(page)
        assert set(page.locator(".pf-card > .pf-tile b").all_inner_texts()) == {"tumor"}
        assert page.locator(".pf-tile img").first.evaluate("image => image.naturalWidth") > 0
        seen, link = page.locator(".pf-gallery").inner_text(), page.url.removeprefix(server.url)
        page.reload()
        expect(page.locator(".pf-gallery")).to_have_text(seen, use_inner_text=True)
        assert [
            url
            for url in page.requested
            if not url.startswith((server.url, f"blob:{server.url}", "data:"))
        ] == []

    with served(tissue / "config.yaml") as cold:
        colleague = fresh_page(cold.url + link)
        expect(colleague.locator(".pf-gallery")).to_have_text(seen, use_inner_text=True)


def test_odd_labels_show_as_typed_and_a_bar_leads_to_its_queries(tmp_path, fresh_page):
    labels = ("![x](http://127.0.0.1:9/x.png)", "<b>", "001")
    small_project(tmp_path, labels=labels)
    with served(tmp_path) as server:
        page = fresh_page(f"{server.url}/confusion?label={quote(labels[0])}&predicted=%3Cb%3E")
        idle(page)
        assert set(page.locator("g.ytick").all_text_contents()) == set(labels)
        expect(page.get_by_text(f"{labels[0]} → <b>:")).to_be_visible()
        go(page, "Labels")
        strongest = page.locator("g.ytick").last.text_content().removesuffix("(4 patients)").strip()
        click_on(page, page.locator(".barlayer .point path").last)
        expect(page.locator("h1")).to_have_text("Queries")
        expect(page.locator(".pf-card > .pf-tile b")).to_have_text([strongest] * 8)
        assert not any(":9/" in url for url in page.requested)
        page.go_back()
        expect(page.locator("h1")).to_have_text("Labels")
        assert query_of(page)["label"] == [labels[0]]


def test_streamlit_run_serves_a_path(tmp_path, fresh_page):
    small_project(tmp_path)
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        REPOSITORY / "app.py",
        "--server.port",
        port,
    ]
    with listening([*command, "--", tmp_path], port, cwd=tmp_path) as server:
        assert fresh_page(f"{server.url}/labels").response.status == 401
        page = fresh_page(server.printed_link().replace("/?", "/labels?"))
        expect(page.get_by_text("Weakest by")).to_be_visible()


def test_a_built_wheel_works_from_any_folder_with_its_theme(tmp_path, fresh_page):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site]
    subprocess.run([*install, REPOSITORY], check=True)
    small_project(tmp_path / "proj")
    command, env = [site / "bin" / "pathforge-dashboard"], {"PYTHONPATH": str(site)}
    with served("proj", command=command, cwd=tmp_path, env=env) as server:
        page = fresh_page(f"{server.url}/queries")
        expect(page.locator(".pf-card")).to_have_count(24)
        expect(page.locator("html")).to_have_css("font-size", "15px")


def test_from_a_file_to_exported_thresholds_and_back(samples, fresh_page, tmp_path):
    folder = samples / "classifiers" / "csv_classnames_hpc"
    answers = json.loads((folder / "expected_thresholds.json").read_text())

    def exported(page):
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="UCSC CSV").click()
        assert download.value.suggested_filename == "thresholds_top_T1.csv"
        return download.value.path().read_text()

    with served(folder / "hpc_cv.csv") as server:
        page = fresh_page(server.url)
        idle(page)
        go(page, "Thresholds")
        choose(page, "Choose thresholds by", "Best F1")
        choose(page, "Class", "L")
        page.get_by_role("spinbutton", name="Threshold", exact=True).fill("0.42")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Clear overrides (1)")).to_be_visible()
        idle(page)
        assert query_of(page)["set"] == ["L:0.42"]
        values = zip(("VF", "F", "M", "L"), [*answers["max-f1"][:3], 0.42], strict=True)
        file = "Class Name,Threshold\n" + "".join(f"{name},{value:.2f}\n" for name, value in values)
        assert exported(page) == file

        other = fresh_page(f"{server.url}/thresholds")
        idle(other)
        (tmp_path / "mine.csv").write_text(file)
        other.get_by_role("button", name="Options").click()
        other.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
        expect(other.get_by_text("The thresholds are those of an imported file")).to_be_visible()
        other.keyboard.press("Escape")
        idle(other)
        assert exported(other) == file


def test_the_table_leads_to_runs_and_to_compare(fresh_page, tmp_path):
    trees.write_tree(tmp_path)
    with served(tmp_path) as server:
        page = fresh_page(f"{server.url}/table?metric=auroc")
        expect(page.get_by_role("checkbox")).to_have_count(3)
        for row in (0, 2):
            tick_row(page, row)
        page.get_by_role("link", name="Compare the ticked rows").click()
        expect(page.get_by_text("weak is significantly worse than")).to_be_visible()
        page.go_back()
        page.locator("td.figure button").last.click()
        expect(page.locator("h1")).to_have_text("Runs")
        assert query_of(page)["where"] == ["method:weak", "cohort:tcga"]


def test_a_point_opens_its_particles_and_marks_outlive_a_reload(fresh_page, tmp_path):
    name, scores = next(iter(write_season(tmp_path).items()))
    selection = next(tmp_path.rglob(f"{name}.hdr")).with_suffix(".select.csv")
    selection.write_text("".join(f"{roi},Beta\n" for roi in scores.index))
    with served(tmp_path) as server:
        page = fresh_page(f"{server.url}/counts?per=day&classes=Beta")
        expect(page.locator(".scatterlayer .point")).to_have_count(4)
        idle(page)
        click_on(page, page.locator(".scatterlayer .point").last)
        expect(page.get_by_text("Beta in 2024-05-20T00:00:00Z")).to_be_visible()
        page.goto(f"{server.url}/queries?view=errors")
        idle(page)
        tick_row(page, 1)
        go(page, "Confusion")
        page.reload()
        idle(page)
        go(page, "Samples")
        page.get_by_text("Likely label errors").click()
        expect(page.get_by_role("checkbox").nth(1)).to_be_checked()
        with page.expect_download() as download:
            page.get_by_role("button", name="Corrected labels").click()
        assert download.value.path().read_text().splitlines()[1].endswith(",Beta")

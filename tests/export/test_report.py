"""A page, its download, its section of the report and the command give the same numbers."""

import base64
import html
import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pathforge_core import open_project
from pathforge_core.export.report import document
from pathforge_core.export.report.document import write_report
from pathforge_core.export.tables import to_csv
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Chart, Table, Tabs, Text
from pathforge_core.views.pages import view_function
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.run_set import RunSet
from tests.builders import small_project, write_classifier
from tests.conftest import cli, cli_json
from tests.pages import (
    answer,
    cards_in,
    galleries,
    rounded,
    serve,
    tables,
    visit,
    words,
)
from tests.reports import (
    all_of,
    data_of,
    galleries_of,
    only_the_first_screens_of,
    pictures_of,
    screen_of,
)
from tests.trees import write_tree


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    small_project(folder := tmp_path_factory.mktemp("both"), "abc")
    for seed, name in enumerate(("one", "two")):
        write_classifier(folder / "eval_classification" / f"{name}.csv", skill=1 + seed, seed=seed)
    return folder


def request_for(catalog, task, /, **link):
    given = {name: [value] if isinstance(value, str) else value for name, value in link.items()}
    return Request.linked(RunSet.of(catalog, task), Choices(given), usual_count=2)


def report(catalog, task, on_screen="", /, **link):
    return write_report([request_for(catalog, task, **link)], on_screen=on_screen).html.decode()


def numbers(frame):
    return sorted(frame.select_dtypes("float").stack().dropna())


@pytest.mark.parametrize("task", TASKS[:2], ids=lambda task: task.name)
@pytest.mark.slow
def test_every_view_is_the_same_on_its_page_in_its_download_and_in_the_report(project, task):
    catalog = serve(project).catalog
    link = {"task": task.name, "run": [run.id for run in catalog.runs_of(task)[:2]]}
    checked = 0
    for page in (page for page in task.pages if page not in ("table", "slide")):
        ask = view_function(page, request_for(catalog, task))
        switches = ask(request_for(catalog, task, **link)).all(Tabs)
        for part in switches[0].tabs if switches else [""]:
            view, app = (
                ask(request_for(catalog, task, **link, view=part)),
                visit(page, **link, view=part),
            )
            sheets = [table.sheet for table in view.all(Table) if table.rows]
            drawn = {cell for shown in tables(app) for cell in shown.to_numpy().ravel()}
            for sheet, rows in ((x.sheet, x.rows) for x in view.all(Table) if x.rows):
                saved = pd.read_csv(io.BytesIO(to_csv(sheet)), header=0, names=list(sheet.frame))
                floats = sheet.frame.select_dtypes("float")
                assert numbers(saved[list(floats)].astype(float)) == pytest.approx(numbers(floats))
                for name in floats.drop(
                    columns=[b for pair in sheet.intervals.values() for b in pair]
                ):
                    shown = {
                        round(x, 4 if name == "p" else sheet.decimals)
                        for x in floats[name][: min(rows, 12)].dropna()
                        if name != "p" or x >= 1e-4
                    }
                    assert shown <= drawn
                    checked += len(shown)
            for said in [text.words for text in view.all(Text) if text.role == "answer"][:1]:
                assert answer(app) == said
            with only_the_first_screens_of(page):
                written = screen_of(report(catalog, task, page, **link, view=part), page)
            cells = (x for sheet in sheets for name in sheet.numeric for x in sheet.written(name))
            assert [cell for cell in cells if cell[:2] == "0." and cell not in written] == []
            assert written.count("data-figure") == len(view.all(Chart))
    assert checked > 100


@pytest.mark.parametrize(("task", "metric"), [(TASKS[0], "precision_at_5"), (TASKS[1], "macro_f1")])
def test_the_commands_give_the_pages_numbers(project, task, metric):
    runs = serve(project).catalog.runs_of(task)
    ranking = tables(visit(task=task.name))[0]
    rows = cli_json("compare", project, "-m", metric)
    assert list(ranking["95% CI"]) == [f"[{r['low']:.3f}, {r['high']:.3f}]" for r in rows]
    assert list(ranking[task.usual.full_heading]) == rounded([row["value"] for row in rows])
    first, second = (run.id for run in runs[:2])
    pair = cli_json("compare", project, "-m", metric, "--baseline", first, "--run", second)
    row = next(row for row in pair if row["run"] == second)
    said = answer(visit("compare", run=[first, second]))
    assert f"{row['difference']:+.3f} (95% CI {row['difference_low']:+.3f} to " in said
    printed, app = (
        cli("thresholds", project, "--run", first, "--format", "json"),
        visit("thresholds", run=first, mode="classes"),
    )
    shown = tables(app)[1].set_index("Class")["Threshold"].to_dict()
    assert (shown, answer(app) in printed.stderr) == (
        json.loads(printed.stdout)[0]["thresholds"],
        True,
    )


def test_classify_gives_the_pages_numbers_for_every_metric(project):
    task = TASKS[1]
    serve(project)
    ranking = tables(visit(task=task.name, show=list(task.metrics)))[0].set_index("Run")
    for record in cli_json("classify", project):
        shown = {
            name: ranking[metric.title][record["name"]] for name, metric in task.metrics.items()
        }
        expected = pd.Series({name: record[name] for name in task.metrics}, dtype=float)
        assert shown == rounded(expected.to_dict())


def test_the_report_is_the_screens_view_with_its_cautions(project):
    link = {"where": ["features:net_a", "features:net_c"], "show": "mrr", "k": "7"}
    link |= {"scale": "count", "thresholds": "after", "rule": "flat", "flat": "0.6"}
    written = report(serve(project).catalog, TASKS[0], **link)
    ranking, matrix = screen_of(written, "runs"), screen_of(written, "confusion")
    assert ("MRR@7" in ranking, "net_b" in ranking) == (True, False)
    assert "k = 7 exceeds the hits saved by 2 runs" in ranking
    assert ("A cell is a plain count" in matrix, "unclassified" in matrix) == (True, True)
    for page in ("confusion", "compare"):
        assert answer(visit(page, **link)) in screen_of(written, page)


@pytest.mark.parametrize("kind", ["retrieval", "folds"])
@pytest.mark.slow
def test_the_address_of_every_screen_opens_the_same_answer_in_the_dashboard(
    kind, project, tmp_path
):
    if kind == "folds":
        write_tree(project := tmp_path)
    catalog = serve(project).catalog
    screens = data_of(report(catalog, catalog.tasks[0]))["screens"]
    assert len({json.dumps([x["page"], x["state"]]) for x in screens}) == len(screens) > 40
    for screen in screens[::3]:
        if "pf-lead" in screen["html"]:
            app = visit(screen["page"], **{k: x for k, x in screen["state"].items() if x})
            assert answer(app) in html.unescape(screen["html"]), screen["state"]


def test_a_damaged_run_hides_neither_the_others_nor_a_path_of_the_server(tmp_path):
    bad, *_ = small_project(tmp_path, "abc")
    (bad / "query_results.xlsx").write_text("half")
    catalog = serve(tmp_path).catalog
    link = {"run": [run.id for run in catalog.runs]}
    page, written = visit("queries", **link), report(catalog, TASKS[0], "queries", **link)
    for data in (galleries(page)[0], galleries_of(written, "queries")[0]):
        assert [run["name"] for run in data["runs"]] == ["net_b", "net_c"]
        assert [len(result.hits) for result in cards_in(data)[0].results] == [5, 5]
    assert "run_a/query_results.xlsx" in words(page)
    screens = data_of(written)["screens"]
    assert [x["page"] for x in screens if "pf-lead" not in x["html"]] == ["methods"]
    assert str(tmp_path) not in words(page) + all_of(written)


def test_pictures_are_stored_once_then_shrunk_then_kept_for_the_failures(tmp_path, monkeypatch):
    small_project(tmp_path, "ab")
    (tmp_path / "thumbnails").mkdir()
    for number in range(24):
        noise = np.random.default_rng(number).integers(0, 255, (400, 400, 3), np.uint8)
        Image.fromarray(noise).save(tmp_path / "thumbnails" / f"s{number:02}.png")
    request = request_for(serve(tmp_path).catalog, TASKS[0])

    def written_within(size):
        monkeypatch.setattr(document, "MOST_BYTES", size)
        with only_the_first_screens_of("queries"):
            written, remark = write_report([request])
        assert (len(written) <= size, remark in written.decode()) == (True, True)
        stored = [base64.b64decode(x.partition(",")[2]) for x in pictures_of(written.decode()) if x]
        return (
            written.decode(),
            {Image.open(io.BytesIO(x)).width for x in stored},
            len(stored),
            remark,
        )

    assert len(pictures_of(write_report([request]).html.decode())) == 24
    whole, *rest = written_within(25_000_000)
    assert rest == [{320}, 24, ""]
    bare = len(whole) - sum(map(len, pictures_of(whole)))
    _, (side,), stored, remark = written_within(bare + 250_000)
    assert (side < 320, stored, str(side) in remark) == (True, 24, True)
    written, _, stored, remark = written_within(bare + 12_000)
    (gallery,) = galleries_of(written, "queries")
    kept = {id for id, at in gallery["embedded"].items() if pictures_of(written)[at]}
    assert (
        set()
        < kept
        < set(open_project(tmp_path)[request.first.id].queries().query("not correct")["query"])
    )
    assert f"leaves out {24 - stored}" in remark


def test_named_runs_of_two_tasks_get_a_chapter_each(project, tmp_path):
    ids = {run.task: run.id for run in open_project(project)}
    named = "--run", ids["retrieval"], "--run", ids["classification"]
    with only_the_first_screens_of("confusion"):
        cli("report", project, *named, "-o", output := tmp_path / "report.html")
    screens = data_of(output.read_text("utf-8"))["screens"]
    states = [screen["state"] for screen in screens if screen["page"] == "confusion"]
    assert {state["task"][0]: state["run"][0] for state in states} == ids
    cli("report", project, *named, "-m", "accuracy", "-o", output, exit_code=2)

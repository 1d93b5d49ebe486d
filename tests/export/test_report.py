"""A page, its download, its section of the report and the command give the same numbers."""

import html
import io
import json
import re
from unittest.mock import patch

import pandas as pd
import pytest

from pathforge_core.export.report import confusions, report_html, sections
from pathforge_core.export.tables import to_csv
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Chart, Table, Tabs, Text
from pathforge_core.views.checks.page import checks_and_audits
from pathforge_core.views.details.page import details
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
    """Return each section's markup, by its title; with a page on the screen, only that one's."""
    request = request_for(catalog, task, **link)
    wanted = {
        page: each for page, each in sections(request, on_screen).items() if on_screen in ("", page)
    }
    with patch("pathforge_core.export.report.sections", return_value=wanted):
        page = report_html(catalog, [request], on_screen=on_screen).decode()
    found = re.findall(r"<h3>(.*?)</h3>(.*?)(?=<h[23]>)", page.partition("<script>")[0], re.DOTALL)
    return {title: html.unescape(markup) for title, markup in found}


def numbers(frame):
    return sorted(frame.select_dtypes("float").stack().dropna())


@pytest.mark.parametrize("task", TASKS[:2], ids=lambda task: task.name)
@pytest.mark.slow
def test_every_view_is_the_same_on_its_page_in_its_download_and_in_the_report(project, task):
    catalog = serve(project).catalog
    link = {"task": task.name, "run": [run.id for run in catalog.runs_of(task)[:2]]}
    titles = sections(request := request_for(catalog, task))
    views = {page: (title, view_function(page, request)) for page, title in titles.items()}
    views |= {"confusion": (titles["confusion"], confusions), "details": ("", details)}
    checked = 0
    for page, (title, ask) in (views | {"checks": ("", checks_and_audits)}).items():
        switches = ask(request_for(catalog, task, **link)).all(Tabs)
        for part in switches[0].tabs if switches else [""]:
            view, app = (
                ask(request_for(catalog, task, **link, view=part)),
                visit(page, **link, view=part),
            )
            sheets = [table.sheet for table in view.all(Table) if table.rows]
            # The page has the first run's matrix, and the report each run's.
            on_page = sheets[:1] if page == "confusion" else sheets
            drawn = {cell for shown in tables(app) for cell in shown.to_numpy().ravel()}
            for sheet in on_page:
                saved = pd.read_csv(io.BytesIO(to_csv(sheet)), header=0, names=list(sheet.frame))
                floats = sheet.frame.select_dtypes("float")
                assert numbers(saved[list(floats)].astype(float)) == pytest.approx(numbers(floats))
                for name in floats.drop(
                    columns=[b for pair in sheet.intervals.values() for b in pair]
                ):
                    shown = {
                        round(x, 4 if name == "p" else sheet.decimals)
                        for x in floats[name].dropna()[:12]
                        if name != "p" or x >= 1e-4
                    }
                    assert shown <= drawn
                    checked += len(shown)
            for said in [text.words for text in view.all(Text) if text.role == "answer"][:1]:
                assert answer(app) == said
            if title:
                written = report(catalog, task, page, **link, view=part)[title]
                cells = (
                    cell
                    for sheet in sheets
                    for name in sheet.numeric
                    for cell in sheet.written(name)
                )
                assert [cell for cell in cells if cell[:2] == "0." and cell not in written] == []
                assert written.count("data-figure") >= len(view.all(Chart))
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
    assert ("MRR@7" in written["Ranking"], "net_b" in written["Ranking"]) == (True, False)
    assert "k = 7 exceeds the hits saved by 2 runs" in written["Ranking"]
    assert "A cell is a plain count" in written["Confusion"]
    for page, title in (("confusion", "Confusion"), ("compare", "Comparison")):
        assert answer(visit(page, **link)) in written[title]
    assert "unclassified" in written["Confusion"]


def test_a_damaged_run_hides_neither_the_others_nor_a_path_of_the_server(tmp_path):
    bad, *_ = small_project(tmp_path, "abc")
    (bad / "query_results.xlsx").write_text("half")
    catalog = serve(tmp_path).catalog
    link = {"run": [run.id for run in catalog.runs]}
    page, written = visit("queries", **link), report(catalog, TASKS[0], **link)
    said, embedded = words(page), re.search('data-gallery="(.*?})">', written["Queries"])[1]
    for data in (galleries(page)[0], json.loads(json.loads(embedded)["cards"])):
        assert [run["name"] for run in data["runs"]] == ["net_b", "net_c"]
        assert [len(result.hits) for result in cards_in(data)[0].results] == [5, 5]
    assert "run_a/query_results.xlsx" in said
    assert [title for title, markup in written.items() if "pf-lead" not in markup] == ["Methods"]
    assert str(tmp_path) not in said + "".join(written.values())

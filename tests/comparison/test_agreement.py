"""Pages, commands, Python, the report and the export agree, on generated synthetic studies."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from pathforge_core import open_project
from pathforge_core.export.report.document import write_report
from pathforge_core.runtime.executors import BlockingExecutor
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Table
from pathforge_core.views.pages import opened_on, view_function
from pathforge_core.views.shared.linked_runs import linked_runs
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.request import TableRequest
from pathforge_core.workspace.workspace import Workspace
from tests import trees
from tests.conftest import cli, cli_json
from tests.reports import only_the_first_screens_of, screen_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CELL = ["mean", "low", "high", "best", "tied_with_best", "n", "cut_off", "difference"]
RUN = ["value", "low", "high", "tied_with_best"]
#: Each choice in Python's words, and in a link's.
CHOICES = [
    ({"level": "patient"}, {"level": "patient"}),
    ({"combine_folds": True}, {"pool": "folds"}),
    ({"positive_class": "0"}, {"positive": "0"}),
]


def write_study(folder, rng):
    """Write folds of close methods, of which some lack rows or a fold."""
    folds = range(rng.choice([1, 3]))
    for name, (method, skill) in product(("inner", "outer"), trees.SKILLS.items()):
        everyone = trees.cohort(name, 90)
        for fold in folds[: len(folds) - (len(folds) > 1 and rng.random() < 0.15)]:
            rows = everyone[everyone["fold"] % len(folds) == fold].drop(columns="fold")
            rows = trees.predicted(rows, skill, (method, name, fold, rng.random()))
            trees.save(
                folder / method / name / f"fold_{fold}.csv", rows[2 * (rng.random() < 0.2) :]
            )
    if rng.random() < 0.5:
        (folder / "dashboard.yaml").write_text("version: 2\noperating_point: youden\nfit_on: inner")


def flags(options):
    pairs = ((f"--{name.replace('_', '-')}", value) for name, value in options.items())
    return [word for flag, value in pairs for word in ([flag] if value is True else [flag, value])]


def request_for(folder, link, page):
    choices = Choices({name: [value] for name, value in link.items()})
    linked = linked_runs(Workspace(folder).catalog, choices, BlockingExecutor(), page)
    return opened_on(page, Request.linked(linked.run_set, choices))


def assert_agree(tables, keys, columns):
    first, *others = (
        pd.DataFrame(each).set_index(keys).sort_index()[columns].astype("Float64")
        for each in tables
    )
    for other in others:
        pd.testing.assert_frame_equal(first, other, atol=1e-9, check_index_type=False)


@pytest.fixture(params=range(10))
def case(request, tmp_path):
    rng = np.random.default_rng(request.param)
    write_study(folder := tmp_path / "study", rng)
    chosen = [choice for choice in CHOICES if rng.random() < 0.4]
    options, link = ({k: v for each in chosen for k, v in each[at].items()} for at in (0, 1))
    metric = str(rng.choice(["auroc", "sensitivity", "nll", "macro_f1"]))
    return folder, metric, options, link | {"metric": metric, "show": metric}


@pytest.mark.slow
def test_the_table_is_the_same_everywhere(case, tmp_path, monkeypatch):
    folder, metric, options, link = case
    arguments = [folder, "-m", metric, "--reference", "inner", *flags(options)]
    papers = []
    monkeypatch.setattr(
        "pathforge_core.export.paper.files.paper_files", lambda x, _: papers.append(x) or {}
    )
    monkeypatch.setattr("pathforge_core.export.paper.files.write_folder", lambda *_: [])
    cli("export", *arguments, "-o", tmp_path / "paper")
    request = request_for(folder, link | {"reference": "inner"}, "table")
    from_python = open_project(folder, **options).summary_table(metric, reference="inner")
    address = {name: values[-1] for name, values in papers[0].link.items()}
    tables = [
        cli_json("table", *arguments),
        from_python,
        TableRequest(request).table().cells,
        papers[0].comparison.cells,
        TableRequest(request_for(folder, address, "table")).table().cells,
    ]
    assert_agree(tables, ["row", "column"], CELL)
    with only_the_first_screens_of("table"):
        report = screen_of(write_report([request]).html.decode(), "table")
    text = re.sub("<[^>]*>", "", report)
    ends = from_python[["low", "high"]].dropna().to_numpy()
    assert [pair for pair in ends if "{:.3f}, {:.3f}".format(*pair) not in text] == []


@pytest.mark.slow
def test_the_ranking_and_its_tests_are_the_same_everywhere(case):
    folder, metric, options, link = case
    project, request = open_project(folder, **options), request_for(folder, link, "runs")
    ranking = project.table(metric)
    baseline = ranking["run"][0]
    command = cli_json("compare", folder, "-m", metric, "--baseline", baseline, *flags(options))
    page = view_function("runs", request)(request).all(Table)[0].sheet.frame
    assert_agree([command, project.compare(metric), page], "run", RUN)
    values = [{"run": run.id, "value": run.value(metric)} for run in project]
    assert_agree([command, ranking, values], "run", ["value"])
    assert [row["run"] for row in command] == ranking["run"].tolist()

    tested = [row for row in command if row["difference"] is not None]
    given = {**request.choices.given, "run": [row["run"] for row in tested], "view": ["metrics"]}
    if len(tested) > 1:
        request = replace(request, choices=Choices(given))
        tables = view_function("compare", request)(request).all(Table)
        shown = tables[-1].sheet.frame[1 : len(tested)]
        for column in ("value", "difference", "difference_low", "p"):
            expected = np.array([row[column] for row in tested[1:]], float)
            assert shown[column].to_numpy() == pytest.approx(expected, nan_ok=True)


def test_a_run_that_lacks_rows_is_no_ones_best(samples):
    folder = samples / "faults" / "one-run-lacks-rows" / "input"
    runs = {row["name"]: row for row in cli_json("compare", folder, "-m", "auroc")}
    cells = {cell["row"]: cell for cell in cli_json("table", folder, "-m", "auroc")}
    assert next(iter(runs)) == "B" == next(row for row in cells if cells[row]["best"])
    for name, cell in cells.items():
        assert runs[name]["value"] == pytest.approx(cell["mean"])
        assert runs[name]["tied_with_best"] == cell["tied_with_best"]

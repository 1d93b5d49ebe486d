"""Every command and page, on as many labels as real taxonomies have and as the limit allows."""

import numpy as np
import pytest

from pathforge_core.formats.limits import CLASSES
from pathforge_core.views.pages import PAGES
from tests.builders import add_run, annotate, write_table
from tests.conftest import cli, cli_json
from tests.pages import serve, visit, words
from tests.reports import data_of


@pytest.fixture(scope="module", params=[1_000, pytest.param(CLASSES, marks=pytest.mark.slow)])
def project(request, tmp_path_factory):
    """Two runs of each task. A label has two slides, of which the first 1,200 are queries."""
    folder, labels = tmp_path_factory.mktemp("many"), request.param
    annotate(folder, {f"s{at}": f"L{at // 2}" for at in range(2 * labels)})
    rng, queries = np.random.default_rng(0), range(2 * labels - 1200, 2 * labels)
    accuracies = {}
    for name in "ab":
        right = rng.random(1200) < 0.7
        found = np.where(right, np.array(queries) ^ 1, (np.array(queries) + 2) % (2 * labels))
        add_run(folder, {f"s{q}": [f"s{hit}"] for q, hit in zip(queries, found, strict=True)}, name)
        truth, is_right = np.arange(labels), rng.random(labels) < 0.7
        guesses = np.where(is_right, truth, (truth + 1) % labels)
        rows = zip(truth, guesses, rng.uniform(0.5, 1, labels), strict=True)
        file = folder / "eval_classification" / f"{name}.csv"
        write_table(file, [["true_label", "pred_label", "confidence"], *rows])
        accuracies[name] = right.mean(), is_right.mean()
    return folder, labels, accuracies


@pytest.mark.slow
def test_every_command(project, tmp_path):
    folder, labels, accuracies = project
    hits, classified = zip(*accuracies.values(), strict=True)
    found = cli_json("metrics", folder, "-m", "hit_at_1")
    assert [each["metrics"]["hit_at_1"]["micro"] for each in found] == pytest.approx(hits)
    assert [each["accuracy"] for each in cli_json("classify", folder)] == pytest.approx(classified)
    for metric, run in (("macro_f1_at_1", "run_a"), ("macro_f1", "a.csv")):
        run = f"eval_classification/{run}" if run.endswith(".csv") else run
        rows = cli_json("compare", folder, "-m", metric, "--baseline", run)
        assert all(row["high"] - 0.1 < row["low"] <= row["value"] < row["high"] for row in rows)
        (record,) = cli_json("thresholds", folder, "--run", run)
        assert len(record["thresholds"]) == labels
    assert "error" not in {problem["severity"] for problem in cli_json("check", folder)}
    cli("report", folder, "-o", tmp_path / "report.html")
    screens = data_of((tmp_path / "report.html").read_text())["screens"]
    tasks = {each["state"]["task"][0] for each in screens if "thresholds accept" in each["html"]}
    assert tasks == {"retrieval", "classification"}


@pytest.mark.parametrize("task", ["retrieval", "classification"])
def test_every_page(project, task):
    serve(project[0])
    said = {page: words(visit(page, task=task, rule="knee")) for page in PAGES}
    assert "thresholds accept" in said["thresholds"]
    assert "most common error" in said["confusion"]

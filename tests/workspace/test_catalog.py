"""Finding runs, naming them, and surviving bad ones."""

import json
import math
import shutil

import pytest

from pathforge_core.comparison.compare import compare
from pathforge_core.comparison.labels import macro_micro_gap, per_label
from pathforge_core.comparison.ranking import leaderboard
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_core.workspace.workspace import Workspace
from tests.builders import (
    add_run,
    annotate,
    scored_runs_of,
    small_project,
    write_classifier,
)
from tests.conftest import cli, cli_json
from tests.pages import serve, tables, visit
from tests.problems import codes_in


def statuses(path, **expectation):
    return [run["status"] for run in cli_json("metrics", path, **expectation)]


def write_config(path, root, name="proj", extra=""):
    path.write_text(f"experiment: {{project_name: {name}, project_root: '{root}'}}\n{extra}")
    return path


def test_every_way_to_name_a_run_gives_it_one_id(tissue):
    folder = next(tissue.rglob("run_6ce08ce2"))
    paths = (tissue / "config.yaml", tissue / "crc_tissue", folder.parent, folder)
    assert len({Workspace(path).find("6ce08ce2").id for path in paths}) == 1


def test_ids_survive_a_move_and_new_runs(tmp_path):
    small_project(tmp_path / "here", "b")
    (before,) = Workspace(tmp_path / "here").catalog.runs
    small_project(shutil.move(tmp_path / "here", tmp_path / "there"), "ac")
    assert Workspace(tmp_path / "there").find(before.id).path == before.path


def test_equal_hashes_in_other_projects_get_other_ids(edge):
    ids = [
        run.id
        for name in ("stale", "numeric_ids")
        for run in Workspace(edge / name / "proj").catalog.runs
    ]
    together = [run.id for run in Workspace(edge).catalog.runs]
    assert len(set(ids)) == 2
    assert len(set(together)) == len(together) == 31


@pytest.mark.parametrize("root", ["/gone/results", r"C:\gone\results", "results"])
def test_a_copied_config_finds_its_project_beside_it(tmp_path, root):
    small_project(tmp_path / "results" / "proj")
    assert statuses(write_config(tmp_path / "c.yaml", root)) == ["computed"] * 2


def test_results_may_lie_directly_in_the_project_root(tmp_path):
    small_project(tmp_path / "root")
    assert statuses(write_config(tmp_path / "c.yaml", tmp_path / "root")) == ["computed"] * 2


def test_distributed_projects_form_one_ranking(tmp_path):
    small_project(tmp_path / "proj__1", "a")
    small_project(tmp_path / "proj__2", "b")
    metric = RETRIEVAL.metrics["precision"].at(5)
    for path in (tmp_path, write_config(tmp_path / "c.yaml", "/gone")):
        board = leaderboard(scored_runs_of(path), metric)
        assert (list(board["rank"]), set(board["name"])) == ([1, 2], {"net_a", "net_b"})


def test_a_configs_secret_is_never_shown(tmp_path):
    small_project(tmp_path / "proj")
    for extra in ("hf_key: [hf_SECRET", "datasets: hf_SECRET", "hf_key: hf_SECRET: x"):
        config = write_config(tmp_path / "c.yaml", tmp_path, extra=extra)
        output = cli("check", config, exit_code=1).output
        assert "c.yaml" in output
        assert "SECRET" not in output


def test_settings_come_from_the_manifest_not_the_evaluation_file(tissue):
    run = Workspace(tissue / "crc_tissue").find("b06bb1ba")
    assert run.settings["search.cosine_threshold"] == "0.85"
    serve(tissue / "crc_tissue")
    siblings = tables(visit("details", run=run.id, view="siblings"))[0].set_index("key")
    assert siblings.loc["search_params.cosine_threshold"].tolist() == [0.85, 0.7]


def test_the_manifests_ids_are_the_pool(tmp_path):
    annotate(tmp_path, {"q": "A", "a1": "A", "a2": "A", "b": "B"})
    add_run(tmp_path, {"q": ["b", "a1"]}, reference_sample_ids=["a1", "b"], combo_cfg={})
    (run,) = cli_json("metrics", tmp_path, "-m", "ndcg_at_2")
    assert run["metrics"]["ndcg_at_2"]["micro"] == pytest.approx(1 / math.log2(3))


def test_an_unknown_pool_is_said_and_leaves_other_metrics(tmp_path):
    annotate(tmp_path, {"q": "A", "a1": "A", "a2": "A"})
    add_run(tmp_path, {"q": ["a1"]}, num_reference_items=2)
    result = cli("metrics", tmp_path, "-m", "ndcg_at_1", "-m", "hit_at_1", "--format", "json")
    (run,) = json.loads(result.stdout)
    assert (run["metrics"]["ndcg_at_1"], run["metrics"]["hit_at_1"]["micro"]) == (None, 1)
    assert "--config" in result.stderr


def test_any_column_can_be_the_label(tmp_path):
    annotate(tmp_path, {"q": "A", "h": "B"}, Site={"q": "x", "h": "x"})
    add_run(tmp_path, {"q": ["h"]})
    (run,) = cli_json("metrics", tmp_path, "-m", "hit_at_1", "--label-column", "site")
    assert run["metrics"]["hit_at_1"]["per_label"] == {"x": 1}
    assert "category, Site" in cli("metrics", tmp_path, "--label-column", "no", exit_code=1).stderr


def test_write_adds_files_and_replaces_them_only_when_told(tmp_path):
    first, _ = small_project(tmp_path)
    cli("metrics", tmp_path)
    assert not list(tmp_path.rglob("evaluation_metrics.json"))
    cli("metrics", tmp_path, "--write")
    assert statuses(tmp_path) == ["verified"] * 2
    file = first / "evaluation_metrics.json"
    document = json.loads(file.read_text())
    document["metrics"]["hit_at_1"]["per_label"]["A"] += 1e-8
    file.write_text(json.dumps(document))
    cli("metrics", tmp_path, "--write")
    assert statuses(tmp_path) == ["differs", "verified"]
    cli("metrics", tmp_path, "--overwrite", exit_code=2)
    cli("metrics", tmp_path, "--write", "--overwrite")
    assert statuses(tmp_path) == ["verified"] * 2


def test_a_written_file_has_pathforges_schema(tissue, tmp_path):
    source = next(tissue.rglob("run_4feea75a"))
    run = shutil.copytree(source, tmp_path / source.relative_to(tissue / "crc_tissue"))
    run.chmod(0o755)
    cli("metrics", tmp_path, "--annotations", tissue / "inputs" / "annotations.csv", "--write")
    ours = json.loads((run / "evaluation_metrics.json").read_text())
    theirs = json.loads((tissue / "expected" / "run_4feea75a.evaluation_metrics.json").read_text())
    assert list(ours) == list(theirs)
    assert list(ours["combo_cfg"]) == list(theirs["combo_cfg"])
    assert (ours["manifest"], list(ours["metrics"])) == (
        theirs["manifest"],
        list(theirs["metrics"]),
    )


def test_without_annotations_saved_metrics_still_show(tmp_path):
    small_project(tmp_path, "a")
    (before,) = cli_json("metrics", tmp_path, "--write")
    (tmp_path / "annotations.csv").unlink()
    (after,) = cli_json("metrics", tmp_path)
    assert (after["status"], after["metrics"]) == ("saved", before["metrics"])
    assert "--annotations" in cli("metrics", tmp_path).stderr


@pytest.mark.parametrize("name", ["manifest.json", "query_results.xlsx", "query_results.csv"])
@pytest.mark.parametrize("fault", ["missing", "empty", "half", "garbage"])
def test_a_bad_file_marks_its_run_alone(tmp_path, name, fault):
    bad, _ = small_project(tmp_path, suffix="csv" if name.endswith("csv") else "xlsx")
    data = (bad / name).read_bytes()
    (bad / name).unlink()
    if fault != "missing":
        contents = {"empty": b"", "half": data[: len(data) // 2], "garbage": bytes(range(256))}
        (bad / name).write_bytes(contents[fault])
    assert statuses(tmp_path) == ["unreadable", "computed"]
    errors = [p for p in cli_json("check", tmp_path, exit_code=1) if p["severity"] == "error"]
    assert [f"run_a/{name.partition('.')[0]}" in error["file"] for error in errors] == [True]


def test_a_bad_evaluation_file_is_reported_and_the_run_recomputed(tmp_path):
    (run,) = small_project(tmp_path, "a")
    (run / "evaluation_metrics.json").write_text('{"metrics": {"hit_at_1": {"macro": "high"}}}')
    assert statuses(tmp_path) == ["computed"]
    assert "hit_at_1.macro" in cli("check", tmp_path, exit_code=1).stdout


def test_an_empty_folder_says_what_was_expected(tmp_path):
    assert "eval_slide_retrieval" in cli("metrics", tmp_path, exit_code=1).stderr
    cli("metrics", tmp_path / "absent", exit_code=2)
    cli("metrics", tmp_path, "-m", "hit_at_0", exit_code=2)


def test_deep_cutoffs_and_short_lists_are_warned_of(tissue):
    run = next(tissue.rglob("run_8f202ddf"))
    warnings = cli("metrics", run, "-m", "map_at_10", "-m", "hit_at_20").stderr
    assert "186 of 190 at k = 10" in warnings
    assert "k = 20 exceeds the 10 hits" in warnings


def test_check_lists_failed_and_missing_combinations(edge, tissue):
    found = cli("check", edge / "no_case_column" / "config.yaml", exit_code=1).stdout
    assert "pbss failed: PBSS requires pbms-features" in found
    assert "pbss, which no run has" in found
    assert "no run has" not in cli("check", tissue / "config.yaml").stdout


def test_summaries_cover_all_runs(tmp_path):
    annotate(tmp_path, {"q": "A", "a": "A", "b": "B"})
    for number in range(200):
        right = 9 if number < 100 else 5
        add_run(tmp_path, {"q": ["a"] * right + ["b"] * (10 - right)}, str(number), suffix="csv")
    metric = RETRIEVAL.metrics["precision"].at(10)
    spec = TableSpec((metric,), Axes(("search",), ("tiling",), ("features",)))
    cells = compare(tuple(scored_runs_of(tmp_path)), spec).cells
    assert cells[["mean", "n"]].to_numpy().tolist() == [[pytest.approx(0.7), 200]]


def test_labels_account_for_the_gap_between_macro_and_micro(tissue):
    folder = next(tissue.rglob("run_6ce08ce2"))
    saved = json.loads((folder / "evaluation_metrics.json").read_text())["metrics"][
        "precision_at_5"
    ]
    gap = macro_micro_gap(per_label(scored_runs_of(folder), RETRIEVAL.metrics["precision"].at(5)))
    assert gap["contribution"].sum() == pytest.approx(saved["macro"] - saved["micro"])


def test_the_demo_is_an_ordinary_project(demo):
    assert sorted(statuses(demo)) == ["computed"] * 3 + ["verified"] * 23
    assert Workspace(demo).catalog.is_synthetic
    assert "folder-not-empty" in codes_in(cli("demo", demo.parent, exit_code=1).stderr)


def test_loose_predictions_are_found_beside_a_projects_own(tmp_path):
    small_project(tmp_path)
    (tmp_path / "eval_classification").mkdir()
    for path in ("eval_classification/a.csv", "b.csv"):
        write_classifier(tmp_path / path)
    (tmp_path / "c.csv").write_text("truth,call\nx,x\ny,x\ny,y\n")
    (tmp_path / "dashboard.yaml").write_text("version: 1\ncolumns: {c.csv: {prediction: call}}")
    found = {record["path"] for record in cli_json("classify", tmp_path)}
    assert found == {"eval_classification/a.csv", "b.csv", "c.csv"}


@pytest.mark.parametrize("marker", ["env/pyvenv.cfg", "env/conda-meta/x", "site-packages/x"])
def test_a_python_environment_is_not_searched(tmp_path, marker):
    (tmp_path / marker).parent.mkdir(parents=True)
    (tmp_path / marker).touch()
    for path in ("mine.csv", f"{marker.partition('/')[0]}/example.csv"):
        write_classifier(tmp_path / path)
    assert [run.path for run in Workspace(tmp_path).catalog.runs] == ["mine.csv"]
    assert "environment" in codes_in(cli("check", tmp_path).output)


def test_the_dashboard_file_may_end_in_yml(tmp_path):
    (tmp_path / "p.csv").write_text("truth,pred,final\nx,x,x\ny,x,y\ny,x,y\ny,y,x\n")
    file = tmp_path / "dashboard.yml"
    file.write_text("version: 1\ncolumns: {p.csv: {prediction: final}}")
    assert [cli_json("classify", path)[0]["accuracy"] for path in (tmp_path, file)] == [0.75] * 2
    (tmp_path / "dashboard.yaml").write_text("version: 1")
    assert "Only dashboard.yaml is read" in cli("check", tmp_path).output

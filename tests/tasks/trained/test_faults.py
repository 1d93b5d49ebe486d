"""Trained models whose files are wrong, unfinished or alike."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from pathforge_core.comparison.training import associations, by_trial
from pathforge_core.demo.training_files import Training, write_benchmark, write_study
from pathforge_core.formats.documents import yaml_scalars
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.disk import cache_folder
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import main
from tests.builders import run_set_of, write_classifier
from tests.conftest import cli, cli_json
from tests.pages import answer, markup, serve, visit
from tests.problems import codes_in

SECRET = "hf_" + "s3cr3t" * 5


def training(model, score, **settings):
    epochs = [{"val_loss": 1 - each, "val_brier_score": each} for each in (score / 2, score)]
    return Training({"mil": model, **settings}, epochs, 1, {"true": [1], "pred": [1]})


@pytest.fixture
def grid(tmp_path):
    trainings = [training("A", 0.4), training("B", 0.8), training("C", 0.6)]
    write_benchmark(tmp_path / "grid", "regression", "val_loss", trainings, lowest_first=True)
    return tmp_path


def by_name(folder, key):
    return {record["name"]: record[key] for record in cli_json("runs", folder)}


def causes(folder):
    return main_output("check", folder)


def main_output(command, folder):
    return CliRunner().invoke(main, [command, str(folder), "--format", "json"]).stdout


@pytest.mark.parametrize(
    ("write", "objective"), [(write_benchmark, "brier_score"), (write_study, "val_loss")]
)
def test_an_objective_that_pathforge_ranked_the_wrong_way_is_ranked_right(
    tmp_path, write, objective
):
    trainings = [training("A", 0.4), training("B", 0.8)]
    write(tmp_path / "it", "regression", objective, trainings, lowest_first=False)
    first, second = cli_json("runs", tmp_path)
    assert (first["higher_is_better"], first["value"] < second["value"]) == (False, True)
    assert "wrong-direction" in codes_in(causes(tmp_path))


def test_an_unknown_objective_is_ranked_as_the_study_said(tmp_path):
    trainings = [Training({"lr": at}, [{"val_loss": 1, "val_gap": at}], 0) for at in (2, 1, 3)]
    write_study(tmp_path / "it", "regression", "gap", trainings, lowest_first=True)
    assert [record["value"] for record in cli_json("runs", tmp_path)] == [1, 2, 3]
    serve(tmp_path)
    assert "trial 1 has the lowest gap" in markup(visit())


def test_a_half_written_row_marks_its_run_alone(grid):
    table = grid / "grid" / "benchmark_results.csv"
    text = table.read_text()
    table.write_text(text[: text.rindex("0.6") + 2])
    records = cli_json("runs", grid)
    trained = [each for each in records if each["task"] == "trained"]
    assert [each["status"] for each in trained] == ["saved", "saved", "unreadable"]
    assert (trained[2]["value"], trained[2]["error"]) == (None, "Row 4 stops before its last cell.")


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("metrics.csv", None, "The file is missing"),
        ("metrics.csv", "epoch,step,val_loss\n0,0,0.6\n1,1,0.1", "unfinished"),
        ("metrics.csv", "epoch,step,val_loss\n0,0,0.6\n1,1,0.5\n", "another training"),
        ("hparams.yaml", None, "no hparams.yaml that can be read"),
        ("hparams.yaml", "[" * 100_000, "no hparams.yaml that can be read"),
    ],
)
def test_a_log_that_is_of_no_use_costs_its_run_alone_the_saved_metrics(grid, file, content, cause):
    path = grid / "lightning_logs" / "version_1" / file
    path.unlink() if content is None else path.write_text(content)
    assert by_name(grid, "rank") == {"B": 1, "C": 2, "A": 3}
    assert {name: bool(saved) for name, saved in by_name(grid, "saved").items()} == {
        "A": True,
        "B": False,
        "C": True,
    }
    assert cause in causes(grid)


def test_of_a_repeated_commands_logs_the_one_with_the_objective_is_taken(grid):
    logs = grid / "lightning_logs"
    shutil.copytree(logs / "version_1", logs / "version_7")
    assert by_name(grid, "saved")["B"] == {}
    assert "ambiguous-log" in codes_in(causes(grid))
    (logs / "version_1" / "metrics.csv").write_text("epoch,val_loss,val_mae\n0,1,1\n1,0.9,2\n")
    assert by_name(grid, "saved")["B"] == pytest.approx({"loss": 0.2, "brier_score": 0.8})


def test_artifacts_that_a_sibling_project_overwrote_are_its_own(grid):
    elsewhere = grid / "elsewhere"
    write_benchmark(
        elsewhere / "later", "regression", "val_loss", [training("C", 0.3)], lowest_first=True
    )
    shutil.move(elsewhere / "later", grid)
    shutil.move(elsewhere / "lightning_logs" / "version_0", grid / "lightning_logs" / "version_3")
    shutil.copytree(
        elsewhere / "training_artifacts", grid / "training_artifacts", dirs_exist_ok=True
    )
    shutil.rmtree(elsewhere)
    assert [run.experiment for run in run_set_of(grid).runs if run.artifacts] == ["later"]


def test_an_id_follows_the_settings_and_not_the_place_in_the_grid(grid):
    before = by_name(grid, "run")
    trainings = [training("New", 0.1), training("C", 0.6), training("A", 0.4)]
    write_benchmark(grid / "grid", "regression", "val_loss", trainings, lowest_first=True)
    after = by_name(grid, "run")
    assert (after["A"], after["C"]) == (before["A"], before["C"])
    assert after["New"] not in before.values()


def test_a_trial_that_the_table_lacks_is_running(tmp_path):
    write_study(
        tmp_path,
        "regression",
        "val_loss",
        [training("A", 0.4), training("B", 0.8)],
        lowest_first=True,
    )
    table = pd.read_csv(tmp_path / "optimization_results.csv")
    table[table["trial_number"] == 0].to_csv(tmp_path / "optimization_results.csv", index=False)
    records = [each for each in cli_json("runs", tmp_path) if each["name"].startswith("trial ")]
    assert [(r["status"], r["settings"]["mil"]) for r in records] == [
        ("saved", "A"),
        ("running", "B"),
    ]


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        (('"schema_version": 1', '"schema_version": 2'), "unreadable", "schema_version is 2"),
        (("0.8622221946716309", "NaN"), "no result", "has no result"),
        (("}", ""), "unreadable", "damaged, unfinished"),
    ],
)
def test_a_bad_status_file_marks_its_item_alone(samples, tmp_path, change, status, cause):
    plan = shutil.copytree(samples / "pathforge" / "distributed" / "plan", tmp_path / "plan")
    file = plan / "status" / "benchmark__5bb4088b0caa0f25.json"
    file.write_text(file.read_text().replace(*change))
    others = {"PerceiverMIL": "saved", "VarMIL": "saved", "PrototypeMIL": "failed"}
    assert by_name(plan, "status") == others | {"SlideVectorMLP": status}
    assert cause in causes(plan)


def test_tags_are_never_run_and_the_key_goes_nowhere(grid, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    for file in grid.rglob("hparams.yaml"):
        tag = f"    evil: !!python/object/apply:os.mkdir ['{out / 'ran'}']\n"
        file.write_text(
            file.read_text().replace("    hf_key: null\n", f"{tag}    hf_key: {SECRET}\n")
        )
    cli("report", grid, "-o", out / "report.html")
    serve(grid)
    seen = [main_output("runs", grid), causes(grid), markup(visit("details"))]
    stored = [file for file in (*cache_folder().rglob("*"), out / "report.html") if file.is_file()]
    assert all(by_name(grid, "saved").values())
    assert SECRET not in str(seen)
    assert [file for file in stored if SECRET.encode() in file.read_bytes()] == []
    assert not (out / "ran").exists()


def test_yaml_scalars_keeps_track_of_keys_around_lists_and_aliases():
    text = "a: {b: 1, c: [x, {d: 2}], e: &n 3}\nf: *n\ng: {}\nh: 4"
    assert dict(yaml_scalars(text)) == {("a", "b"): "1", ("a", "e"): "3", ("h",): "4"}
    with pytest.raises(InputError, match="not valid YAML near line 2"):
        list(yaml_scalars("a: 1\n b: [2"))


def test_the_best_so_far_passes_over_trials_without_a_result(tmp_path):
    trainings = [
        training("A", 0.4),
        Training({"mil": "B"}, [{"val_loss": 0}]),
        training("C", 0.2),
        training("D", 0.9),
    ]
    write_study(tmp_path, "regression", "val_loss", trainings, lowest_first=True)
    run_set = run_set_of(tmp_path)
    assert list(by_trial(run_set.scored_runs(), run_set.usual_metric)["best"]) == pytest.approx(
        [0.6, 0.6, 0.6, 0.1]
    )


def test_associations_are_adjusted_spearman_and_kruskal_wallis():
    rng = np.random.default_rng(0)
    x, kinds = rng.normal(size=40), rng.choice(list("abc"), 40)
    y = x + (kinds == "a") + rng.normal(size=40)
    tables = {
        name: pd.DataFrame({"setting": own, "value": y})
        for name, own in {"x": x, "kind": kinds}.items()
    }
    rho, h = stats.spearmanr(x, y)[0], stats.kruskal(*(y[kinds == kind] for kind in "abc"))[0]
    found = associations(tables).set_index("setting")["share"].to_dict()
    assert found == pytest.approx({"x": 1 - (1 - rho**2) * 39 / 38, "kind": (h - 2) / 37})


@pytest.mark.parametrize(
    ("arguments", "served"),
    [
        (["runs"], True),
        (["runs", "--port", "1", "--no-browser"], True),
        (["runs", "runs"], False),
        (["runs", "--format", "json", "runs"], False),
    ],
)
def test_a_folder_called_runs_is_still_served(
    grid, tmp_path_factory, monkeypatch, arguments, served
):
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))
    shutil.copytree(grid, Path("runs"))
    monkeypatch.setattr(
        main.commands["serve"], "callback", lambda path, **_: print(f"serving {path}")
    )
    assert (cli(*arguments).stdout == "serving runs\n") == served


@pytest.mark.parametrize("place", [".", "grid", "grid/external/site/a", "training_artifacts"])
def test_predictions_beside_an_experiment_are_runs_too(grid, place):
    before = {run.id for run in Workspace(grid).catalog.runs}
    (grid / place).mkdir(parents=True, exist_ok=True)
    truth, chances = write_classifier(grid / place / "external_results.csv")
    (grid / "grid/clinical.csv").write_text("slide,gleason_score\ns1,7\ns2,9\n")
    after = {run.id for run in Workspace(grid).catalog.runs}
    (record,) = cli_json("classify", grid)
    assert after == before | {record["run"]}
    assert record["accuracy"] == pytest.approx((chances.argmax(axis=1) == truth).mean())
    assert "grid/clinical.csv" in causes(grid)


def test_a_studys_own_tables_are_no_predictions(samples, tmp_path):
    study = shutil.copytree(samples / "pathforge/study/cls_study", tmp_path / "study")
    before = cli_json("runs", study), causes(study)
    study.chmod(0o755)
    (study / "again_results.csv").write_text(
        "number,value,params_drop_prob,state\n0,1,0.1,COMPLETE"
    )
    assert (cli_json("runs", study), causes(study)) == before


def test_details_gives_a_models_objective_and_its_place(grid):
    serve(grid)
    page = visit("details", run=by_name(grid, "run")["C"])
    assert re.findall(r"[\d.]*\d", answer(page)) == ["0.400", "1", "2", "3"]

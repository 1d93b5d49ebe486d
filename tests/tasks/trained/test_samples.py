"""Benchmarks, studies and plans that PathForge wrote, against what was read back from them."""

import json
import shutil

import pytest

from pathforge_core import open_project
from tests.conftest import cli, cli_json
from tests.pages import answer, figures, serve, tables, visit, words
from tests.problems import codes_in

EXPERIMENTS = {
    "grid": ("grid", ()),
    "regression": ("regression", ()),
    "study": ("study", ()),
    "surv_grid": ("survival", ("surv_grid",)),
    "surv_cli": ("survival", ("surv_cli",)),
    "surv_study": ("survival", ("surv_study",)),
    "plan": ("distributed", ("plan",)),
}


@pytest.fixture
def pathforge(samples):
    return samples / "pathforge"


def expected(folder, keys=()):
    document = json.loads((folder / "expected.json").read_text())
    return document[keys[0]] if keys else document


def find(records, member):
    if "trial" in member:
        return next(each for each in records if each["name"] == f"trial {member['trial']}")
    wanted = {key: str(value) for key, value in member["settings"].items()}
    (found,) = (each for each in records if wanted.items() <= each["settings"].items())
    return found


def run_with(project, **settings):
    return next(run for run in project if settings.items() <= run.settings.items())


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_member_is_a_run_with_its_rank_and_the_kept_epochs_metrics(pathforge, name):
    folder, keys = EXPERIMENTS[name]
    right = expected(pathforge / folder, keys)
    records = [
        r for r in cli_json("runs", pathforge / folder) if not keys or r["experiment"] == name
    ]
    members = right.get("combinations") or right.get("trials") or right["work_items"]
    assert len(records) == len(members)
    for member in members:
        record, has_value = find(records, member), isinstance(member["objective"], float)
        assert record["objective"] == right["objective_metric"]
        assert record["value"] == (pytest.approx(member["objective"]) if has_value else None)
        assert record["rank"] == (member["rank"] if has_value else None)
        assert (record["status"] == "saved") == has_value
        assert record["higher_is_better"] == (right.get("better", "higher") == "higher")
        logged = (member.get("logged_at_checkpoint_epoch") or {}).items()
        assert record["saved"] == pytest.approx({key[4:]: value for key, value in logged})
        assert (member.get("error") or "")[:60] in (record["error"] or "")


@pytest.mark.parametrize(
    ("path", "size"),
    [
        ("grid/config.yaml", 8),
        ("grid/cls_grid", 8),
        ("grid/cls_grid/benchmark_results.csv", 8),
        ("study/config.yaml", 15),
        ("survival/config_optimize.yaml", 3),
        ("distributed/plan/plan.json", 4),
        ("distributed/plan/config.snapshot.yaml", 4),
        ("regression/training_artifacts", 1),
    ],
)
def test_any_way_into_an_experiment_finds_its_logs(pathforge, path, size):
    records = cli_json("runs", pathforge / path)
    assert len(records) == size
    assert len(records[0]["saved"]) > 3


def test_logs_are_tied_by_their_content_whatever_their_numbers(pathforge, tmp_path):
    copy = shutil.copytree(pathforge / "grid", tmp_path / "grid")
    for number in range(6):
        logs = copy / "lightning_logs"
        (logs / f"version_{number}").rename(logs / f"version_{20 - number}")
    assert cli_json("runs", copy) == cli_json("runs", pathforge / "grid")


def test_the_artifacts_are_the_last_successes_alone(pathforge):
    project, right = open_project(pathforge / "grid"), expected(pathforge / "grid")
    owner = run_with(project, feature_extraction="enc_b", mil="SlideVectorMLP")
    assert (
        owner.confusion(scale="count")["count"].sum() == right["training_artifacts"]["matrix_total"]
    )
    serve(pathforge / "grid")
    winner = run_with(project, feature_extraction="enc_a", mil="SlideVectorMLP")
    lacking = answer(visit("confusion", run=winner.id))
    assert lacking == "No confusion matrix was kept for enc_a · SlideVectorMLP."
    said = words(visit("confusion"))
    assert "26 of 36 samples are correct" in said
    assert "not the best run, but number 3 of 6" in said


def test_the_ids_of_the_first_release_still_open_their_runs(pathforge):
    (summary,) = cli_json("classify", pathforge / "grid")
    assert summary["run"] == "training-artifacts-fd6ef6ff"
    run = open_project(pathforge / "grid")[summary["run"]]
    assert (run.settings["mil"], run.value("accuracy")) == (
        "SlideVectorMLP",
        pytest.approx(26 / 36),
    )
    serve(pathforge / "grid")
    said = words(visit("confusion", run=summary["run"], task="classification"))
    assert "26 of 36 samples are correct" in said
    assert "not-the-winner" in codes_in(said)
    assert "bad-link" not in codes_in(said)
    owner = open_project(pathforge / "regression")["training-artifacts-fd6ef6ff"]
    assert owner.value("mae") == pytest.approx(1.0172978639602661)


@pytest.mark.parametrize(
    ("folder", "found", "exit_code"),
    [
        ("grid", ["A class is absent from validation", "embed_dim must be divisible"], 1),
        ("regression", ["kept the worst epoch", "0.913 at epoch 0, where epoch 1 had 0.511"], 1),
        ("study", ["Trial 12 (", "Trial 9 (", "has no result"], 1),
        ("distributed", ["2 feature jobs of the plan failed", "inplace operation"], 1),
        ("survival/surv_study", [], 0),
    ],
)
def test_checks_names_the_traps_where_they_bite(pathforge, folder, found, exit_code):
    said = cli("check", pathforge / folder, exit_code=exit_code).stdout
    assert [each for each in found if each not in said] == []
    traps = ("absent from validation", "worst epoch", "wrong way round", "damaged")
    assert [trap for trap in traps if trap in said] == [t for t in traps if t in str(found)]


def test_a_plans_progress_follows_its_status_files(pathforge, tmp_path):
    plan = shutil.copytree(pathforge / "distributed" / "plan_blocked", tmp_path / "plan")
    workspace = serve(plan)
    assert tables(visit())[0].iloc[:, 1:5].to_numpy().tolist() == [[0, 1, 0, 3], [0, 2, 0, 0]]
    name = "benchmark__d768f6e5628f1455.json"
    shutil.copy(pathforge / "distributed" / "plan" / "status" / name, plan / "status")
    assert workspace.refresh()
    assert answer(visit()).endswith("Of 4 items: 2 waiting, 1 failed, 1 done.")


@pytest.mark.parametrize("folder", ["grid", "study", "regression", "survival", "distributed"])
@pytest.mark.slow
def test_every_page_and_the_report_work(pathforge, folder, tmp_path):
    runs = serve(pathforge / folder).catalog.runs
    said = words(visit())
    assert said.count("no confidence intervals or tests") == 1
    assert "leads" not in said
    for part in ("effects", "grid"):
        assert "bad-link" not in codes_in(words(visit(view=part)))
    for page in ("compare", "confusion", "labels", "thresholds", "queries", "checks"):
        assert answer(visit(page))
    for run in runs:
        assert "damaged" not in words(visit("details", run=run.id))
    cli("report", pathforge / folder, "-o", tmp_path / "report.html")
    assert "has the " in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("path", "charts"),
    [("regression", ["predicted", "residuals"]), ("survival", ["kaplan_meier", "over_time"])],
)
def test_details_draws_the_validation_curves_and_the_kept_epoch(pathforge, path, charts):
    owner = next(run for run in serve(pathforge / path).catalog.runs if run.artifacts)
    drawn = figures(visit("details", run=owner.id))
    assert [name for name in charts if not any(name in each for each in drawn)] == []
    assert "Kept epoch" in list(drawn.values())[-1]


def test_compare_ranks_by_any_saved_metric_without_intervals(pathforge):
    records = cli_json("compare", pathforge / "study", "-m", "val_loss")
    assert (records[0]["name"], records[0]["low"]) == ("trial 13", None)
    table = open_project(pathforge / "grid").table("f1")
    members = expected(pathforge / "grid")["combinations"]
    logged = [each["logged_at_checkpoint_epoch"]["val_f1"] for each in members if each["rank"]]
    assert list(table["value"].dropna()) == pytest.approx(sorted(logged, reverse=True))

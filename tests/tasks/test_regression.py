import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from pathforge_core import open_project
from pathforge_core.tasks.regression.task import REGRESSION
from tests.conftest import cli, cli_json
from tests.pages import answer, cards, serve, visit
from tests.tasks.test_survival import c_index, cohort, only_cell, saved

ORACLES = {
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
    "r2": metrics.r2_score,
    "pearson_r": lambda *pair: stats.pearsonr(*pair).statistic,
    "spearman_r": lambda *pair: stats.spearmanr(*pair).statistic,
}
RNG = np.random.default_rng(0)
IDS = [f"P{at}" for at in range(200)]
TRUE = RNG.uniform(0, 1, 200)
PREDICTED = (TRUE + RNG.normal(0, 0.08, 200)).clip(0, 1)
CLASSES = RNG.integers(0, 40, 200)


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("offset", [0, 1e6])
def test_each_metric_equals_its_oracle_also_under_weights(name, offset):
    true, predicted = TRUE.round(1) + offset, PREDICTED.round(2) + offset
    outcomes = REGRESSION.metrics[name].measure(true, predicted)
    assert outcomes.value("micro") == pytest.approx(ORACLES[name](true, predicted), abs=1e-9)

    weights = np.arange(200) % 3
    weighted = outcomes.weighted_value(np.arange(200), "micro")(weights[:, None] * 1.0)[0]
    expected = ORACLES[name](true.repeat(weights), predicted.repeat(weights))
    assert weighted == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("columns", "task"),
    [
        ({"y_true": TRUE, "y_pred": PREDICTED}, "regression"),
        ({"y_true": TRUE, "y_pred0": PREDICTED}, "regression"),
        ({"y_true": (100 * TRUE).round(), "y_pred": (100 * PREDICTED).round()}, "regression"),
        ({"grade": (5 * TRUE).round(), "grade_pred": 5 * PREDICTED}, "regression"),
        ({"age": (90 * TRUE).round(), "pred": 90 * PREDICTED, "sex": CLASSES % 2}, "regression"),
        ({"true_score": TRUE, "pred_score": PREDICTED, "error": PREDICTED - TRUE}, "regression"),
        ({"y_true": TRUE.round(), "y_pred": PREDICTED}, "classification"),
        ({"msi": TRUE.round(), "age": (90 * TRUE).round(), "pred": PREDICTED}, "classification"),
        ({"y_true": (5 * TRUE).round(), "y_pred": (5 * PREDICTED).round()}, "classification"),
        (
            {"y_true": CLASSES, "y_pred": np.where(TRUE < 0.3, CLASSES, CLASSES[::-1])},
            "classification",
        ),
        ({"y_true": CLASSES, "y_pred": CLASSES[::-1]}, "classification"),
    ],
)
def test_the_task_is_told_from_the_values(tmp_path, columns, task):
    (run,) = open_project(saved(pd.DataFrame({"id": IDS, **columns}), tmp_path / "model.csv"))
    assert (run.task, run.status) == (task, "computed")
    if task == "regression":
        true, predicted, *_ = columns.values()
        assert run.value("mae") == pytest.approx(abs(true - predicted).mean())


def test_numbers_that_could_be_either_are_asked_about(tmp_path):
    true, predicted = (14 * TRUE).round(), (14 * PREDICTED + 0.6).clip(0, 14).round()
    path = saved(pd.DataFrame({"y_true": true, "y_pred": predicted}), tmp_path / "model.csv")
    assert "--task classification or --task regression" in cli("table", path, exit_code=1).stderr
    mae = only_cell(path, "--task", "regression")["mean"]
    accuracy = only_cell(path, "--task", "classification", "-m", "accuracy")["mean"]
    assert (mae, accuracy) == pytest.approx(
        (abs(true - predicted).mean(), (true == predicted).mean())
    )

    (run,) = serve(path).catalog.runs
    assert "MAE" in answer(visit(read=f"{run.id}:task:regression"))


def test_a_constant_prediction_has_no_correlation_and_says_so(tmp_path):
    path = saved(pd.DataFrame({"y_true": TRUE, "y_pred": 0.5}), tmp_path / "model.csv")
    assert only_cell(path)["mean"] == pytest.approx(abs(TRUE - 0.5).mean())
    for name in ("pearson_r", "spearman_r"):
        assert "prediction is constant" in cli("table", path, "-m", name, exit_code=1).stderr


@pytest.mark.parametrize("is_long", [False, True])
def test_several_targets_in_a_file_are_columns_of_the_table(tmp_path, is_long):
    targets = {"age": (90 * TRUE, 90 * PREDICTED), "purity": (PREDICTED, TRUE[::-1])}
    frames = [pd.DataFrame({"y_true": a, "y_pred": b}, IDS) for a, b in targets.values()]
    table = pd.concat(frames, keys=targets, names=["target", "id"]).reset_index()
    if not is_long:
        named = (frame.add_prefix(f"{name}-") for name, frame in zip(targets, frames, strict=True))
        table = pd.concat(named, axis=1).reset_index(names="id")
    cells = cli_json("table", saved(table, tmp_path / "model.csv"))
    assert {cell["column"]: cell["mean"] for cell in cells} == pytest.approx(
        {name: abs(true - predicted).mean() for name, (true, predicted) in targets.items()}
    )


def test_runs_on_different_targets_are_not_ranked_together(tmp_path):
    for name, scale in (("age", 90), ("purity", 1)):
        table = pd.DataFrame({"id": IDS, "y_true": scale * TRUE, "y_pred": scale * PREDICTED})
        saved(table, tmp_path / f"{name}.csv")
    assert open_project(tmp_path).table("mae")["rank"].tolist() == [1, 1]
    assert not any(cell["best"] for cell in cli_json("table", tmp_path))


def test_the_largest_errors_come_first(tmp_path):
    table = pd.DataFrame({"id": IDS, "y_true": TRUE, "y_pred": PREDICTED})
    serve(path := saved(table, tmp_path / "model.csv"))
    worst = IDS[abs(TRUE - PREDICTED).argmax()]
    (run,) = open_project(path)
    assert run.queries()["query"][0] == worst
    assert cards(page := visit("residuals"))[0].sample.id == worst
    assert f"Pearson r is {ORACLES['pearson_r'](TRUE, PREDICTED):.3f}" in answer(page)


@pytest.fixture
def study(tmp_path):
    """Three methods on three tasks, and each one's value by scikit-learn or scikit-survival."""
    values = {}
    for at, method in enumerate(("a", "b", "c")):
        noise, survival = np.random.default_rng(at).normal(size=200), cohort(200)
        survival["risk"] += (1, 0, 2)[at] * noise
        score, predicted = 1 / (1 + np.exp(2 - 4 * TRUE - at * noise)), TRUE + noise / (1 + at)
        files = {
            "msi": pd.DataFrame({"patient": IDS, "y_true": TRUE.round(), "prob_1": score}),
            "os": survival,
            "til": pd.DataFrame({"patient": IDS, "y_true": TRUE, "y_pred": predicted}),
        }
        for task, table in files.items():
            saved(table, tmp_path / task / method / "predictions.csv")
        auroc, mae = metrics.roc_auc_score(TRUE.round(), score), abs(TRUE - predicted).mean()
        values[method] = {"msi": auroc, "os": c_index(survival), "til": mae}
    return pd.DataFrame(values).T


def test_a_whole_study_has_each_tasks_metric_and_one_mean_rank(tmp_path, study):
    cells = pd.DataFrame(cli_json("table", tmp_path, "-m", "auroc", "-m", "c_index", "-m", "mae"))
    means = cells.pivot(index="row", columns="column", values="mean")
    assert means.to_numpy() == pytest.approx(study.to_numpy())
    ranks = (study * [-1, -1, 1]).rank().mean(axis=1)
    assert cells["mean_rank"].tolist() == pytest.approx(ranks[cells["row"]].tolist())

    usual = {cell["column"]: cell["metric"] for cell in cli_json("table", tmp_path)}
    assert usual == {"msi": "macro_f1", "os": "c_index", "til": "mae"}
    assert {cell["metric"] for cell in cli_json("table", tmp_path, "-m", "c_index")} == {"c_index"}


def test_the_table_page_shows_the_study_or_one_task(tmp_path, study):
    serve(tmp_path)
    assert "AUROC, C-index and MAE" in answer(visit("table", metric="auroc"))
    assert "AUROC, C-index and R²" in answer(visit("table", metric="auroc", show="r2"))
    assert "C-index" not in answer(visit("table", tasks="one"))


@pytest.mark.parametrize("task", ["survival", "regression"])
def test_no_page_in_the_menu_refuses(demo, task):
    (pages,) = (each.pages for each in serve(demo).catalog.tasks if each.name == task)
    for page in pages:
        app = visit(page, task=task, level="patient", slice="center:north")
        assert answer(app)
        assert "pf-error" not in "".join(each.proto.body for each in app.main.get("html")[1:])


@pytest.mark.parametrize(
    "folder", ["trees/regression/results", "layouts/integer-target/input"], ids=lambda x: x[:12]
)
def test_the_samples_need_no_option(samples, folder):
    right = json.loads((samples / folder).with_name("expected.json").read_text())["right"]
    (run,) = open_project(samples / folder)
    assert {name: run.value(name) for name in right} == pytest.approx(right, rel=0.02)


def test_a_small_error_is_printed_with_three_significant_digits(tmp_path):
    true = np.random.default_rng(0).normal(size=50) / 1000
    pd.DataFrame({"id": range(50), "y_true": true, "y_pred": true + 0.000123}).to_csv(
        tmp_path / "p.csv", index=False
    )
    assert "0.000123 [" in cli("table", tmp_path, "-m", "mae").stdout

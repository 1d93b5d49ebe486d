"""Summaries as runs, and as a check on the predictions beside them. All data here is synthetic."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

from pathforge_core import open_project
from tests import trees
from tests.conftest import cli, cli_json
from tests.pages import answer, serve, visit, words
from tests.problems import codes_in

VALUES = {"abmil": [0.71, 0.75, 0.82], "transmil": [0.66, 0.69, 0.81]}


def a_row_a_fold(root, method, values):
    table = {"folds": [0, 1, 2, "mean"], "val_auc": 0.99, "test_auc": [*values, 0.5]}
    pd.DataFrame(table).to_csv(root / method / "summary.csv")


def with_an_ensemble(root, method, values):
    folds = ["Fold 1", "Fold 2", "Fold 3", "Ensemble"]
    table = pd.DataFrame(
        {"ROC AUC (%)": [100 * x for x in (*values, 0.9)], "time": range(4)}, folds
    )
    table.to_csv(root / method / "cv_results.csv", sep=";")


def a_file_a_fold(root, method, values):
    for fold, value in enumerate(values):
        table = pd.DataFrame({"epoch": [fold + 7], "train_auc": 1, "testAUROC": value})
        trees.save(root / method / f"cross{fold}" / "metrics.csv", table)


def a_document_a_fold(root, method, values):
    for fold, value in enumerate(values):
        (folder := root / method / f"fold_{fold}").mkdir()
        document = {"val": {"auc": 0.99}, "test": {"auc": value, "per_class": [1, 2]}}
        (folder / "results.json").write_text(json.dumps(document))


def a_row_a_value(root, method, values):
    rows = [(f, s, "AUC", x) for f in range(3) for s, x in (("val", 0.99), ("test", values[f]))]
    trees.save(
        root / method / "scores.csv", pd.DataFrame(rows, columns=["fold", "set", "metric", "value"])
    )


def a_column_a_fold(root, method, values):
    table = pd.DataFrame([values, [0.1] * 3], ["auc", "loss"], ["fold_0", "fold_1", "fold_2"])
    table.rename_axis("metric").to_csv(root / method / "summary.csv")


def beside_an_ensemble_and_other_splits(root, method, values):
    for folder, value in {
        "ensemble": 0.9,
        **{f"fold{at}": x for at, x in enumerate(values)},
    }.items():
        for split, saved in {"train": 1, "val": 0.99, "test": value}.items():
            (root / method / folder / split).mkdir(parents=True)
            (root / method / folder / split / "metrics.json").write_text(f'{{"auc": {saved}}}')


def names_and_values(root, method, values):
    for fold, value in enumerate(values):
        (root / method / f"scores_fold{fold}.csv").write_text(f"auc,{value}\nloss,0.3\n")


def one_unnamed_column(root, method, values):
    index = ["fold0", "fold1", "fold2", "mean", "std"]
    pd.DataFrame({"test_auc": [*values, 0.5, 0.1]}, index).to_csv(root / method / "cv.csv")


def a_list_of_folds(root, method, values):
    (root / method / "summary.json").write_text(json.dumps({"auc": values, "mean_auc": 0.5}))


@pytest.mark.parametrize(
    "write",
    [
        beside_an_ensemble_and_other_splits,
        names_and_values,
        one_unnamed_column,
        a_list_of_folds,
        a_row_a_fold,
        with_an_ensemble,
        a_file_a_fold,
        a_document_a_fold,
        a_row_a_value,
        a_column_a_fold,
    ],
)
def test_every_layout_gives_the_mean_and_sd_of_the_test_folds(tmp_path, write):
    for method, values in VALUES.items():
        (tmp_path / method).mkdir()
        write(tmp_path, method, values)
    cells = cli_json("table", tmp_path)
    assert [cell["row"] for cell in cells] == list(VALUES)
    for cell, values in zip(cells, VALUES.values(), strict=True):
        assert (cell["mean"], cell["sd"]) == pytest.approx(
            (np.mean(values), np.std(values, ddof=1))
        )
        assert (cell["metric"], cell["n"], cell["recomputed"]) == ("auroc", 3, False)
        assert (cell["low"], cell["tied_with_best"]) == (None, None)
    assert "as saved" in cells[0]["caption"]


def test_validation_is_used_only_without_a_test_set_and_the_caption_says_which(tmp_path):
    trees.save(tmp_path / "summary.csv", pd.DataFrame({"fold": [0, 1], "auc": 1, "val_auc": 0.6}))
    (cell,) = cli_json("table", tmp_path)
    assert cell["mean"] == 0.6
    assert "as saved for the validation set (as val_auc)" in cell["caption"]


@pytest.fixture
def benchmark(tmp_path):
    rng = np.random.default_rng(0)
    rows = [(m, d, *rng.random(3)) for m in ("rf", "svm", "gnn") for d in ("x", "y", "Average")]
    table = pd.DataFrame(rows, columns=["Model", "Dataset", "RMSE", "RMSE_std", "cliff_rmse"])
    trees.save(tmp_path / "all.csv", table)
    return table[table["Dataset"] != "Average"]


def test_methods_are_ranked_within_each_data_set(tmp_path, benchmark):
    ranks = benchmark.groupby("Dataset")["RMSE"].rank().groupby(benchmark["Model"]).mean()
    cells = cli_json("table", tmp_path)
    assert {x["row"]: x["mean_rank"] for x in cells} == ranks.to_dict()
    assert {(x["row"], x["column"]): x["mean"] for x in cells} == pytest.approx(
        benchmark.set_index(["Model", "Dataset"])["RMSE"].to_dict()
    )
    assert {x["group"] for x in cli_json("compare", tmp_path, "-m", "rmse")} == {"A", "B"}


@pytest.mark.parametrize("page", ["runs", "table", "details", "checks"])
def test_every_page_in_the_menu_answers(tmp_path, benchmark, page):
    serve(tmp_path)
    assert answer(app := visit(page))
    assert "error" not in words(app).replace("squared error", "").replace("absolute error", "")


def test_an_impossible_value_is_left_out_and_named(tmp_path):
    trees.save(tmp_path / "summary.csv", pd.DataFrame({"folds": [0, 1, 2], "auc": [0.6, -1, 0.8]}))
    assert cli_json("table", tmp_path)[0]["mean"] == pytest.approx(0.7)
    assert "auc = -1 in row 3" in cli("table", tmp_path).stderr


def test_logs_and_reports_by_class_are_counted_and_not_tabulated(tmp_path):
    trees.save(tmp_path / "summary.csv", pd.DataFrame({"fold": [0, 1], "auc": [0.6, 0.8]}))
    trees.save(tmp_path / "a" / "log.csv", pd.DataFrame({"epoch": range(9), "val_auc": 0.9}))
    by_class = pd.DataFrame({"f1-score": [0.2, 0.9], "support": [5, 7]}, ["cat", "dog"])
    by_class.to_csv(tmp_path / "report.csv")
    said = cli("table", tmp_path).stderr
    assert len(open_project(tmp_path)) == 2
    assert ("a training log" in said, "a summary of each class" in said) == (True, True)


@pytest.mark.parametrize("layout", ["{method}/{cohort}", "{cohort}/{method}"])
def test_known_cohorts_are_the_columns_in_either_order(tmp_path, layout):
    for method, values in VALUES.items():
        for cohort in ("tcga_brca", "tcga_luad"):
            folder = tmp_path / layout.format(method=method, cohort=cohort)
            trees.save(folder / "summary.csv", pd.DataFrame({"fold": range(3), "auc": values}))
    assert {cell["row"] for cell in cli_json("table", tmp_path)} == set(VALUES)
    assert "warning" not in cli("table", tmp_path).stderr


def test_an_order_of_folders_that_nothing_shows_is_asked_about(tmp_path):
    for folder in ("a/x", "a/y", "b/x", "b/y"):
        trees.save(tmp_path / folder / "summary.csv", pd.DataFrame({"fold": [0, 1], "auc": 0.7}))
    said, pattern = cli("table", tmp_path, exit_code=1).stderr, "{cohort}/{method}/summary.csv"
    assert said.count(pattern) == 1
    assert {cell["row"] for cell in cli_json("table", tmp_path, "--pattern", pattern)} == {"x", "y"}


def write_clam_training(folder, folds=3):
    """Write ``split_<i>_results.pkl`` and ``summary.csv`` as CLAM's training does."""
    folder.mkdir(parents=True)
    values = []
    for fold in range(folds):
        rows = trees.predicted(trees.cohort(f"f{fold}", 40, 1), 1.5, (folder.name, fold))
        results = {
            row.id: {
                "slide_id": np.array(row.id),
                "prob": np.float32([[row.prob_0, row.prob_1]]),
                "label": row.label,
            }
            for row in rows.itertuples()
        }
        (folder / f"split_{fold}_results.pkl").write_bytes(pickle.dumps(results))
        rows[["id"]].assign(train=rows["id"]).rename(columns={"id": "test"}).to_csv(
            folder / f"splits_{fold}.csv"
        )
        values.append(trees.auroc(rows))
    summary = pd.DataFrame({"folds": range(folds), "test_auc": values, "val_auc": 0.5})
    summary.to_csv(folder / "summary.csv")
    return summary


def test_predictions_are_verified_against_the_summary_beside_them(tmp_path):
    summary = write_clam_training(tmp_path / "sb_s1")
    assert [run.status for run in open_project(tmp_path)] == ["verified"] * 3
    summary.round(3).assign(test_auc=lambda x: x["test_auc"] + [0, 0.002, 0]).round(3).to_csv(
        tmp_path / "sb_s1" / "summary.csv"
    )
    assert [run.status for run in open_project(tmp_path)] == ["verified", "differs", "verified"]
    (cell,) = cli_json("table", tmp_path, "-m", "auroc")
    assert (cell["mean"], cell["recomputed"]) == (pytest.approx(summary["test_auc"].mean()), True)
    assert "test_auc in summary.csv" in cli("table", tmp_path).stderr


def test_a_transformed_run_is_not_said_to_differ(tmp_path):
    write_clam_training(tmp_path / "sb_s1")
    assert [run.status for run in open_project(tmp_path, combine_folds=True)] == ["computed"]


def test_a_column_of_folds_is_verified_fold_by_fold(tmp_path):
    rows = trees.predicted(trees.cohort("c"), 1.5, 0)
    trees.save(tmp_path / "oof.csv", rows)
    values = rows.groupby("fold").apply(trees.auroc).rename("auc").reset_index()
    trees.save(tmp_path / "fold_metrics.csv", values)
    assert [run.status for run in open_project(tmp_path)] == ["verified"]
    trees.save(tmp_path / "fold_metrics.csv", values.assign(fold=[1, 0, 2, 3, 4]))
    assert [run.status for run in open_project(tmp_path)] == ["differs"]


def test_a_fold_that_only_the_summary_has_is_named(tmp_path):
    write_clam_training(tmp_path / "sb_s1")
    (tmp_path / "sb_s1" / "split_1_results.pkl").unlink()
    assert "predictions are missing (fold 1 of sb_s1)" in cli("table", tmp_path).stderr


def test_a_pickle_that_names_a_class_fails_alone(tmp_path):
    write_clam_training(tmp_path / "sb_s1")
    (tmp_path / "sb_s1" / "split_1_results.pkl").write_bytes(pickle.dumps(pd.DataFrame()))
    runs = cli_json("runs", tmp_path)
    assert sorted(run["status"] for run in runs) == ["unreadable", "verified", "verified"]
    assert "refers to pandas" in "".join(run["error"] or "" for run in runs)


def test_summaries_stand_in_for_git_lfs_pointers(tmp_path):
    values = {name: write_clam_training(tmp_path / f"{name}_s1") for name in ("sb", "mb")}
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9999\n"
    for path in tmp_path.rglob("*.pkl"):
        path.write_text(pointer)
    assert {x["row"]: x["mean"] for x in cli_json("table", tmp_path)} == pytest.approx(
        {name: summary["test_auc"].mean() for name, summary in values.items()}
    )
    assert "lfs-pointer" in codes_in(cli("table", tmp_path).stderr)


@pytest.mark.parametrize(
    ("name", "values"), [("pooling", ["mean", "median", "attention"]), ("lr", [0.001, 0.01, 0.1])]
)
def test_each_method_or_hyperparameter_keeps_its_row_and_its_scale(tmp_path, name, values):
    trees.save(tmp_path / "all.csv", pd.DataFrame({name: values, "auc": [0.91, 88.2, 0.7]}))
    assert [x["mean"] for x in cli_json("table", tmp_path)] == pytest.approx([0.91, 0.882, 0.7])
    assert "mixed-percentages" in codes_in(cli("table", tmp_path).stderr)


def test_one_test_value_comes_before_many_validation_values(tmp_path):
    trees.save(tmp_path / "val_results.csv", pd.DataFrame({"fold": range(3), "auc": 0.9}))
    trees.save(tmp_path / "test_results.csv", pd.DataFrame({"auc": [0.7]}))
    assert [cell["mean"] for cell in cli_json("table", tmp_path)] == [0.7]


def test_a_point_estimate_is_not_ranked_against_the_mean_of_its_bootstrap(tmp_path):
    for method, value in {"a": 0.91, "b": 0.82}.items():
        rows = pd.DataFrame({"macro_auc": value + np.array([0, -0.001, -0.02, 0.02])})
        (tmp_path / method).mkdir()
        rows.set_axis(["point", "mean", "lower", "upper"]).to_csv(tmp_path / method / "results.csv")
    assert [cell["mean"] for cell in cli_json("table", tmp_path)] == [0.91, 0.82]


def test_pcc_among_other_methods_is_no_correlation(tmp_path):
    table = pd.DataFrame({"CC": [0.123456, 0.234567], "PCC": [0.345678, 0.456789]}, ["x", "y"])
    table.to_csv(tmp_path / "true_negatives.csv")
    cli("table", tmp_path, exit_code=1)
    table.drop(columns="CC").to_csv(tmp_path / "true_negatives.csv")
    assert {cell["metric"] for cell in cli_json("table", tmp_path)} == {"pearson_r"}

"""Figures that lie between a metric and the screen, against sums worked out here."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import average_precision_score, log_loss

from pathforge_core import open_project
from pathforge_core.comparison.compare import compare
from pathforge_core.comparison.pairs import paired
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.demo.training_files import Training, write_benchmark
from pathforge_core.tasks.classification.task import CLASSIFICATION
from tests import trees
from tests.builders import scored_runs_of
from tests.conftest import cli, cli_json
from tests.pages import answer, rounded, serve, tables, visit
from tests.properties.studies import class_map, study, written

NLL = CLASSIFICATION.metrics["nll"]


@pytest.mark.parametrize("kind", ["logit", "percent"])
def test_a_groups_probability_is_the_sum_of_its_classes_whatever_was_saved(tmp_path, kind):
    rows, groups = (
        study(0).query("method == 'fair' and fold == 0"),
        {"a": "x", "b": "x", "c": "y", "d": "z"},
    )
    chances = rows.filter(like="prob_")
    saved = np.log(chances).rename(columns=lambda name: f"logit_{name[5:]}") + 3
    root = written(
        rows.drop(columns=chances.columns).join(saved if kind == "logit" else 100 * chances),
        tmp_path,
    )
    summed = softmax(saved.to_numpy(), axis=1) @ np.eye(3)[[0, 0, 1, 2]]
    (run,) = open_project(root, class_map=class_map(root, groups))
    assert run.value("nll") == pytest.approx(log_loss(rows["label"].map(groups), summed))


def test_the_positive_class_holds_when_folds_are_pooled(tmp_path):
    trees.write_tree(tmp_path, cohorts=["tcga"])
    serve(tmp_path, positive_class="0")
    rows = pd.concat(map(pd.read_csv, (tmp_path / "weak" / "tcga").iterdir()))
    shown = tables(visit(pool="folds", metric="pr_auc"))[0].set_index("Run")["PR AUC for 0"]
    assert shown["weak"] == rounded(average_precision_score(rows["label"] == 0, rows["prob_0"]))


def test_effects_and_the_table_take_the_lowest_loss_for_the_best(tmp_path):
    for seed in range(4):
        for method, own in study(seed).groupby("method"):
            trees.save(tmp_path / method / f"seed{seed}.csv", own.drop(columns=["method", "fold"]))
    effects = open_project(tmp_path).effects("nll").query("value == 'weak'").iloc[0]
    assert (effects["effect"] > 0, effects["pairs"], effects["better"]) == (True, 4, 0)
    cells = compare(tuple(scored_runs_of(tmp_path)), TableSpec((NLL,))).cells
    assert cells.loc[cells["best"], "mean"].tolist() == [cells["mean"].min()]


def test_the_p_of_two_rows_is_corrected_over_the_columns(tmp_path):
    trees.write_tree(tmp_path)

    def p_values(runs):
        return paired(compare(tuple(runs), TableSpec((NLL,))), NLL, ("strong", "twin")).columns["p"]

    runs = scored_runs_of(tmp_path)
    alone = [
        p_values(run for run in runs if run.run.settings["cohort"] == cohort)[0]
        for cohort in ("cptac", "tcga")
    ]
    assert min(alone) < 0.5
    assert min(p_values(runs)) == pytest.approx(2 * min(alone))


def test_the_tables_headline_counts_the_columns_with_a_clear_lead(tmp_path):
    trees.write_tree(tmp_path)
    serve(tmp_path)
    said = answer(visit("table", metric="auroc", where=["method:strong", "method:weak"]))
    assert said.endswith("It is significantly better than every other row in 2 of them.")


def test_a_pattern_matches_in_any_letter_case(tmp_path):
    trees.write_tree(tmp_path, "{method}/Fold_{fold}.CSV", ["tcga"])
    cells = cli_json("table", tmp_path, "--pattern", "{encoder}/fold_{fold}.csv")
    assert [cell["n"] for cell in cells] == [5, 5, 5]


def test_of_two_entries_in_the_dashboard_file_the_later_wins(tmp_path):
    trees.save(tmp_path / "p.csv", trees.predicted(trees.cohort("c"), 1, 0))
    scored_runs = "{'*.csv': {ignore_label: 0, label: label}, p.csv: {ignore_label: 1}}"
    (tmp_path / "dashboard.yaml").write_text(f"version: 1\ncolumns: {scored_runs}")
    assert set(open_project(tmp_path)["p"].queries()["label"]) == {"0"}


@pytest.mark.parametrize(("losses", "is_winner"), [((0.2, 0.7), False), ((0.7, 0.2), True)])
def test_the_last_model_is_the_winner_only_if_its_loss_is_the_lowest(tmp_path, losses, is_winner):
    curves = {"labels": [0, 1], "confusion_matrix": [[3, 1], [1, 3]]}
    trainings = [
        Training({"mil": name}, [{"val_loss": loss, "val_accuracy": 0.75}], 0, curves)
        for name, loss in zip("AB", losses, strict=True)
    ]
    write_benchmark(tmp_path / "grid", "classification", "val_loss", trainings, lowest_first=True)
    assert ("not the winner" not in cli("classify", tmp_path).stderr) == is_winner

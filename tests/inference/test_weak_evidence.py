"""Readings that the files do not bear out are not taken. All data here is synthetic."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

from pathforge_core import open_project
from tests import trees
from tests.conftest import cli, cli_json
from tests.inference.test_rules import PLAIN, ROWS, cells, with_rules
from tests.problems import codes_in

RNG = np.random.default_rng(0)


def test_a_measured_feature_is_not_taken_for_the_true_label(tmp_path):
    feature = (ROWS["prob_1"] > 0.5) * 1.0
    feature[:3] = 1e-8
    trees.save(tmp_path / "p.csv", ROWS[["id", "prob_0", "prob_1"]].assign(texture=feature))
    assert [run["status"] for run in cli_json("runs", tmp_path)] == ["unlabelled"]


def test_scores_that_sum_to_one_are_preferred_to_features_named_like_probabilities(tmp_path):
    features = {f"{name}_MaximumProbability": RNG.random(len(ROWS)) for name in ("a", "b", "c")}
    trees.save(tmp_path / "p.csv", ROWS[["id", "prob_0", "prob_1"]].assign(**features))
    assert "scores: [prob_0, prob_1]" in cli("layout", tmp_path).stdout


@pytest.mark.parametrize(("shares", "is_asked"), [((0.3,) * 3, False), ((0.05, 0.3, 0.6), True)])
def test_bare_numbers_are_folds_only_if_their_classes_are_as_common(tmp_path, shares, is_asked):
    for number, share in enumerate(shares):
        rows = pd.DataFrame({"label": RNG.permutation(200) < 200 * share}) * 1
        trees.save(tmp_path / f"{number}.csv", trees.predicted(rows, 1.5, number))
    assert ("may be folds or cohorts" in cli("layout", tmp_path).stdout) == is_asked


def test_an_external_cohort_does_not_hide_the_folds_of_the_internal_one(tmp_path):
    internal = trees.cohort("internal")
    for method, fold in product("ab", range(5)):
        own = {"external": trees.cohort("external"), "test": internal[internal["fold"] == fold]}
        for name, rows in own.items():
            predicted = trees.predicted(rows.drop(columns="fold"), 1.5, (method, fold))
            trees.save(tmp_path / f"{method}_cross{fold}" / f"{name}.csv", predicted)
    sizes = {place: cell["n"] for place, cell in cells(tmp_path).items()}
    assert sizes == dict.fromkeys(product("ab", ("external", "test")), 5)


def test_a_cohort_is_named_after_its_test_set_and_not_its_training_set(tmp_path):
    parts = {name: trees.predicted(trees.cohort(name), 1.5, name) for name in ("east", "west")}
    rows = pd.concat(
        parts[test][["label", "prob_1"]].assign(train_dataset=train, test_dataset=test)
        for train, test in (("west", "east"), ("east", "west"))
    )
    trees.save(tmp_path / "p.csv", rows)
    values = {column: cell["mean"] for (_, column), cell in cells(tmp_path).items()}
    assert values == pytest.approx({name: trees.auroc(part) for name, part in parts.items()})


def test_a_graded_score_beside_predicted_labels_leaves_a_target_a_classification(tmp_path):
    stage = np.arange(len(ROWS)) % 3
    score = stage + RNG.normal(0, 0.5, len(ROWS))
    predicted = score.round().clip(0, 2).astype(int)
    table = {"stage": stage, "stage_score": score, "stage_pred": predicted}
    table |= {"type": ROWS["label"], "type_score": ROWS["prob_1"]}
    trees.save(tmp_path / "p.csv", pd.DataFrame(table))
    values = {run.settings["target"]: run.value("accuracy") for run in open_project(tmp_path)}
    assert values["stage"] == pytest.approx(accuracy_score(stage, predicted))


def test_a_column_of_metrics_names_makes_a_summary_under_any_heading(tmp_path):
    values = {("a", 0): 0.5, ("a", 1): 0.7, ("b", 0): 0.25, ("b", 1): 0.35}
    rows = [(x, fold, y, name) for (name, fold), y in values.items() for x in ("rmse", "r2")]
    trees.save(tmp_path / "s.csv", pd.DataFrame(rows, columns=["met", "fold", "value", "model"]))
    means = {row: cell["mean"] for (row, _), cell in cells(tmp_path, metric="r2").items()}
    assert means == pytest.approx({"a": 0.6, "b": 0.3})


def test_summaries_that_name_their_cohorts_leave_their_paths_to_the_methods(tmp_path):
    for family, size in product("ab", ("small", "large")):
        rows = pd.DataFrame({"test_cohort": ["north", "south"], "auc": [0.7, 0.8]})
        trees.save(tmp_path / family / size / "summary.csv", rows)
    assert len(cells(tmp_path)) == 8


def test_a_deep_table_that_may_hold_predictions_counts_as_lacking(tmp_path):
    trees.save(tmp_path / "p.csv", PLAIN)
    unnamed = PLAIN.set_axis(["id", "R", "1"], axis=1).assign(**{"0": ROWS["prob_0"]})
    trees.save(tmp_path / "a" / "b" / "c" / "source.csv", unnamed)
    (cell,) = cells(tmp_path).values()
    assert "lacks 1 result file" in cell["caption"]


def test_a_table_with_one_repeating_column_does_not_break_inference(tmp_path):
    table = {"True": np.tile([0.0, 0.25, 0.5, 0.125], 25), "CC": RNG.random(100)}
    trees.save(tmp_path / "p.csv", pd.DataFrame(table | {"AC": RNG.random(100)}))
    assert "bug" not in codes_in(cli("check", tmp_path, exit_code=None).output)


def test_labels_beside_a_perfect_prediction_are_joined(tmp_path):
    findings = pd.DataFrame({"AF": ROWS["label"], "ST": np.arange(len(ROWS)) % 2})
    trees.save(tmp_path / "gold.csv", findings)
    trees.save(tmp_path / "reader.csv", findings.assign(AF=1 - findings["AF"]))
    runs = [
        {"settings": {"target": x}, "columns": {"label": f"true_{x}", "prediction": x}}
        for x in findings
    ]
    rule = {"match": "reader.csv", "labels": "gold.csv", "columns": {"id": "none"}, "runs": runs}
    with_rules(tmp_path, rule | {"holds": "predictions"}, {"match": "gold.csv", "holds": "labels"})
    values = {column: x["mean"] for (_, column), x in cells(tmp_path, metric="accuracy").items()}
    assert values == {"AF": 0, "ST": 1}


def test_a_score_column_without_a_name_is_asked_about_and_not_matched_by_order(tmp_path):
    rows = pd.DataFrame({"y_true": ["a", "b"] * 20, "": RNG.random(40)})
    trees.save(tmp_path / "p.csv", rows.assign(other=1 - rows[""]))
    result = cli("table", tmp_path, "--score-column", "(2)", "--score-column", "other", exit_code=1)
    assert "labels-unmatched" in codes_in(result.output)

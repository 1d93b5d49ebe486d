"""AUROC against scikit-learn, from the file to the interval."""

import numpy as np
import pytest
from hypothesis import given
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import pathforge_core as pf
from pathforge_core.tasks.classification.metrics.auroc import AUROC
from tests.builders import write_classifier, write_table
from tests.conftest import cli, cli_json
from tests.pages import serve, visit, words
from tests.problems import codes_in
from tests.tasks.classification.oracles import forecasts, over_classes, weighted


@given(forecasts())
def test_any_weights_give_scikit_learns_value_with_ties_and_absent_classes(drawn):
    predictions, weights = drawn
    assert AUROC.measure(predictions).value("macro") == pytest.approx(
        over_classes(roc_auc_score, predictions)
    )
    assert weighted(AUROC, predictions, weights) == pytest.approx(
        over_classes(roc_auc_score, predictions, weights)
    )


def test_logits_are_ranked_by_their_softmax(tmp_path):
    logits, truth = 3 * np.random.default_rng(0).normal(size=(90, 3)), np.arange(90) % 3
    np.savez(tmp_path / "p.npz", logits=logits.astype(np.float32), labels=truth)
    expected = roc_auc_score(truth, softmax(logits, axis=1), multi_class="ovr")
    assert cli_json("classify", tmp_path)[0]["auroc"] == pytest.approx(expected)


def test_a_lone_logit_keeps_its_order_where_its_probability_rounds_to_one(tmp_path):
    rows = [[0, -50.5], [0, 40.5], [1, 45.5], [1, 60.5]]
    write_table(tmp_path / "p.csv", [["label", "logit"], *rows])
    assert cli_json("classify", tmp_path)[0]["auroc"] == 1


def test_a_logit_of_minus_infinity_is_below_every_other(tmp_path):
    logits = [[0, -np.inf], [0, -50.5], [0, -40.5], [0, 3.5]]
    np.savez(tmp_path / "p.npz", logits=logits, labels=[0, 0, 1, 1])
    assert cli_json("classify", tmp_path)[0]["auroc"] == 1


def test_two_classes_need_only_the_top_prediction_and_more_say_why_not(tmp_path):
    rows = [["a", "a", 0.9], ["a", "b", 0.6], ["b", "a", 0.7], ["b", "b", 0.8], ["b", "b", 0.6]]
    file = write_table(tmp_path / "p.csv", [["true_label", "pred_label", "confidence"], *rows])
    expected = roc_auc_score([0, 0, 1, 1, 1], [0.1, 0.6, 0.3, 0.8, 0.6])
    assert cli_json("classify", file)[0]["auroc"] == pytest.approx(expected)
    write_table(file, [["true_label", "pred_label", "confidence"], *rows, ["c", "c", 0.5]])
    serve(file)
    commands = cli("classify", file), cli("compare", file, "-m", "auroc", exit_code=1)
    for said in (*(each.stderr for each in commands), words(visit(metric="auroc"))):
        assert "needs-all-scores" in codes_in(said)


def test_a_class_without_samples_is_named_and_there_is_no_micro_average(tmp_path):
    rows = [["a", 0.6, 0.3, 0.1], ["b", 0.2, 0.7, 0.1], ["a", 0.1, 0.1, 0.8]]
    file = write_table(tmp_path / "p.csv", [["label", "prob_a", "prob_b", "prob_rare"], *rows])
    assert next(iter(pf.open_project(file))).labels("auroc")["micro"].isna().all()
    serve(file)
    for said in (cli("classify", file).stderr, words(visit())):
        assert "1 class without a sample left out: rare" in said
    assert (
        "no micro" in cli("compare", file, "-m", "auroc", "--average", "micro", exit_code=2).stderr
    )


def test_runs_get_intervals_ties_and_a_paired_test(tmp_path):
    runs = {
        name: write_classifier(tmp_path / f"{name}.csv", 240, skill, seed)
        for name, skill, seed in (("good", 2, 0), ("twin", 2, 0), ("poor", 0.7, 1))
    }
    table = pf.open_project(tmp_path).compare("auroc", baseline="good").set_index("name")
    for name, (truth, chances) in runs.items():
        expected = roc_auc_score(truth, chances, multi_class="ovr")
        assert table["low"][name] < table["value"][name] == pytest.approx(expected)
    assert table.loc["twin", ["tied_with_best", "difference_high", "p"]].tolist() == [True, 0, 1]
    assert (table["tied_with_best"]["poor"], table["p"]["poor"] < 0.01) == (False, True)

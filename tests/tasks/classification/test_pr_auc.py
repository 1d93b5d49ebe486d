"""Average precision against scikit-learn."""

import pytest
from hypothesis import given
from sklearn.metrics import average_precision_score

from pathforge_core.tasks.classification.metrics.pr_auc import PR_AUC
from tests.builders import write_classifier
from tests.conftest import cli, cli_json
from tests.tasks.classification.oracles import forecasts, over_classes, weighted


@given(forecasts())
def test_any_weights_give_scikit_learns_value_with_ties_and_absent_classes(drawn):
    predictions, weights = drawn
    plain, under = (over_classes(average_precision_score, predictions, w) for w in (None, weights))
    assert PR_AUC.measure(predictions).value("macro") == pytest.approx(plain)
    assert weighted(PR_AUC, predictions, weights) == pytest.approx(under)


@pytest.mark.parametrize(
    ("classes", "options", "positive"),
    [
        (("0", "1"), (), 1),
        (("1", "0"), (), 0),
        (("yes", "no"), (), 0),
        (("benign", "tumour"), (), 1),
        (("benign", "tumour"), ("--positive-class", "Benign"), 0),
    ],
)
def test_of_two_classes_it_is_for_class_1_or_the_named_one(tmp_path, classes, options, positive):
    truth, chances = write_classifier(tmp_path / "p.csv", classes=classes)
    expected = average_precision_score(truth == positive, chances[:, positive])
    assert cli_json("classify", tmp_path, *options)[0]["pr_auc"] == pytest.approx(expected)
    assert f"positive class is {classes[positive]}" in cli("classify", tmp_path, *options).stderr


def test_a_positive_class_that_the_run_lacks_gives_no_value(tmp_path):
    write_classifier(tmp_path / "p.csv", classes=("benign", "tumour"))
    assert cli_json("classify", tmp_path, "--positive-class", "tumor")[0]["pr_auc"] is None

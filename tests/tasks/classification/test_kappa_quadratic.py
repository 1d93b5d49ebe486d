"""Quadratic kappa against scikit-learn."""

import pytest
from hypothesis import given
from sklearn.metrics import cohen_kappa_score

from pathforge_core.tasks.classification.metrics.kappa_quadratic import KAPPA_QUADRATIC
from tests.builders import write_classifier
from tests.conftest import cli, cli_json
from tests.pages import serve, visit, words
from tests.tasks.classification.oracles import forecasts, weighted


@given(forecasts())
def test_any_weights_give_scikit_learns_value_and_an_absent_grade_keeps_its_place(drawn):
    predictions, weights = drawn
    decisions, grades = predictions.decisions, range(len(predictions.decisions.labels))
    expected = cohen_kappa_score(
        decisions.truth,
        decisions.predicted,
        labels=grades,
        weights="quadratic",
        sample_weight=weights,
    )
    assert weighted(KAPPA_QUADRATIC, predictions, weights) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("classes", "grades", "order"),
    [
        (("low", "medium", "high"), [0, 1, 2], "low < medium < high"),
        (("1", "10", "2"), [0, 2, 1], "1 < 2 < 10"),
    ],
)
def test_numbers_go_by_size_and_names_by_the_runs_order(tmp_path, classes, grades, order):
    write_classifier(tmp_path / "other.csv", classes=classes, seed=1)
    truth, chances = write_classifier(tmp_path / "own.csv", classes=classes)
    expected = cohen_kappa_score(truth, chances.argmax(axis=1), labels=grades, weights="quadratic")
    command = "compare", tmp_path, "-m", "kappa_quadratic", "--baseline", "other"
    row = next(row for row in cli_json(*command) if row["name"] == "own")
    assert row["low"] < row["value"] == pytest.approx(expected)
    serve(tmp_path)
    for said in (cli(*command).stderr, cli("classify", tmp_path).stderr, words(visit("compare"))):
        assert order in said

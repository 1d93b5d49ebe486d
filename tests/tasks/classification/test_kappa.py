"""Cohen's kappa against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from sklearn.metrics import cohen_kappa_score

from pathforge_core.tasks.classification.metrics.kappa import KAPPA
from tests.builders import write_classifier
from tests.conftest import cli_json
from tests.tasks.classification.oracles import forecasts, weighted


@given(forecasts())
def test_any_weights_give_scikit_learns_value_with_abstentions_too(drawn):
    predictions, weights = drawn
    for threshold in (0, 0.5):
        decisions = predictions.decisions.above(np.full(5, threshold))
        expected = cohen_kappa_score(decisions.truth, decisions.predicted, sample_weight=weights)
        found = weighted(KAPPA, replace(predictions, decisions=decisions), weights)
        assert found == pytest.approx(expected, abs=1e-9)


def test_an_interval_goes_below_zero(tmp_path):
    truth, chances = write_classifier(tmp_path / "p.csv", skill=-1)
    (row,) = cli_json("compare", tmp_path, "-m", "kappa")
    assert row["value"] == pytest.approx(cohen_kappa_score(truth, chances.argmax(axis=1)))
    assert row["low"] < row["value"] < row["high"] < 0

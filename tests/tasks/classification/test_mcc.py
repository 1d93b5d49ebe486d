"""The Matthews correlation against scikit-learn, and the intervals of a plain function."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import binom
from sklearn.metrics import matthews_corrcoef

from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.bootstrap import CellBootstrap
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.metric import Metric
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.functions import from_labels
from pathforge_core.stats.resampling import Bootstrap, generator
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.metrics.accuracy import ACCURACY
from pathforge_core.tasks.classification.metrics.mcc import MCC
from tests.builders import scored_runs_of, write_classifier
from tests.conftest import cli, cli_json
from tests.tasks.classification.oracles import forecasts, weighted

MANY = np.random.default_rng(0).integers(300, size=(2, 5000))


@given(forecasts())
def test_any_weights_give_scikit_learns_value_with_abstentions_too(drawn):
    predictions, weights = drawn
    for threshold in (0, 0.5, 2):
        decisions = predictions.decisions.above(np.full(5, threshold))
        expected = matthews_corrcoef(decisions.truth, decisions.predicted, sample_weight=weights)
        found = weighted(MCC, replace(predictions, decisions=decisions), weights)
        assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("ignore:A single label was found")
@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([1, 1, 1], [1, 1, 1]),
        ([1, 1, 1], [0, 1, -1]),
        ([0, 1, 1], [1, 1, 1]),
        ([0, 1, 1], [1, 0, 0]),
        (MANY[0], MANY.min(axis=0)),
    ],
)
def test_one_class_and_many_classes(truth, predicted):
    labels = tuple(map(str, range(300)))
    decisions = Decisions(labels, np.array(truth), np.array(predicted), np.ones(len(truth)))
    value = MCC.measure(ClassPredictions(decisions, None)).value("micro")
    assert value == pytest.approx(matthews_corrcoef(truth, predicted), abs=1e-12)


def test_an_interval_goes_below_zero_and_a_perfect_one_has_width(tmp_path):
    truth, chances = write_classifier(tmp_path / "bad.csv", skill=-1)
    write_classifier(tmp_path / "perfect.csv", skill=20)
    perfect, bad = cli_json("compare", tmp_path, "-m", "mcc")
    assert bad["value"] == pytest.approx(matthews_corrcoef(truth, chances.argmax(axis=1)))
    assert bad["low"] < bad["value"] < bad["high"] < 0
    assert 0.9 < perfect["low"] < 0.98 < perfect["value"] == perfect["high"] == 1


@pytest.mark.parametrize("skill", [1.5, 20])
def test_accuracy_as_a_plain_function_has_the_interval_of_accuracy(tmp_path, skill):
    def shifted(y_true, y_pred, sample_weight):
        return np.average(y_true == y_pred, weights=sample_weight) - 5

    write_classifier(tmp_path / "a.csv", skill=skill)
    runs = tuple(scored_runs_of(tmp_path))
    metric = Metric("shifted", "Shifted", "", from_labels(shifted), bounds=(-5, -4))
    plain, built_in = (CellBootstrap(align(runs), each).intervals() for each in (metric, ACCURACY))
    assert plain + 5 == pytest.approx(built_in, abs=0.001)


@pytest.mark.parametrize(
    ("sizes", "recalls"), [((50, 50), (0.98, 0.98)), ((190, 10), (0.995, 0.85))]
)
def test_an_accurate_model_is_covered_over_every_number_of_mistakes(sizes, recalls):
    truth, place = np.repeat([0, 1], sizes), np.concatenate([np.arange(size) for size in sizes])
    mistakes, error_rates = np.indices((6, 6)).reshape(2, -1).T, 1 - np.array(recalls)
    predicted = (truth ^ (place < each[truth]) for each in mistakes)
    decisions = (Decisions(("0", "1"), truth, each, np.ones(len(truth))) for each in predicted)
    runs = [MCC.measure(ClassPredictions(each, None)) for each in decisions]
    strata = BootstrapStrata.of(truth, np.arange(len(truth)))
    low, high = Bootstrap.of(runs, strata, "micro", MCC.bounds, generator()).intervals()
    shares = np.ravel([recalls, error_rates] * np.array(sizes))
    true = matthews_corrcoef([0, 1, 0, 1], [0, 1, 1, 0], sample_weight=shares)
    chances = binom.pmf(mistakes, sizes, error_rates).prod(axis=1)
    assert chances @ ((low <= true) & (true <= high)) >= 0.92


def test_it_comes_after_the_released_columns_of_classify(tmp_path):
    write_classifier(tmp_path / "a.csv")
    header = cli("classify", tmp_path, "--format", "csv").stdout.splitlines()[0]
    assert ",auroc,kappa,kappa_quadratic,pr_auc,mcc," in header

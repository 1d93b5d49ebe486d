"""Small classifiers with many tied scores, and scikit-learn's answers for them."""

import numpy as np
from hypothesis import strategies as st

from pathforge_core.model.decisions import Decisions
from pathforge_core.model.scores import ClassPredictions, Scores


@st.composite
def forecasts(draw):
    """Return a forecast in which at least two classes have samples, and weights for those."""
    classes, rng = draw(st.integers(2, 5)), np.random.default_rng(draw(st.integers(0, 999)))
    truth = np.array([0, 1, *draw(st.lists(st.integers(0, classes - 1), max_size=25))])
    chances = rng.multinomial(5, np.full(classes, 1 / classes), len(truth)) / 5
    labels = tuple(map(str, range(classes)))
    decisions = Decisions(labels, truth, chances.argmax(axis=1), chances.max(axis=1))
    scores = Scores(chances, "probabilities", np.arange(len(truth)))
    return ClassPredictions(decisions, scores), rng.integers(1, 5, len(truth)) / 2


def weighted(metric, predictions, weights):
    outcomes = metric.measure(predictions)
    sums = outcomes.weighted_sums(np.arange(len(weights)))(weights[:, None])
    return outcomes.averaged(sums, metric.average)[0]


def over_classes(score, predictions, weights=None):
    """Class 1's value of two, else the mean of each class that has samples against the rest."""
    truth, chances = predictions.decisions.truth, predictions.scores.values
    codes = [1] if chances.shape[1] == 2 else np.unique(truth)
    return np.mean([score(truth == at, chances[:, at], sample_weight=weights) for at in codes])

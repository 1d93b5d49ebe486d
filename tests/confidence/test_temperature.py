"""The fitted temperature is the root of the NLL's slope, however the logits are scaled."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import softmax

from pathforge_core.confidence.temperature import fit_temperature
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.scores import ClassPredictions, Scores


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("masked", [-1e2, -1e9, -1e29])
def test_heavy_tails_and_a_masked_class_do_not_stop_the_fit_early(scale, masked):
    rng, rows = np.random.default_rng(0), np.arange(40)
    truth = rows % 3
    logits = scale * (rng.standard_t(2, (40, 3)) + 2 * np.eye(3)[truth])
    logits[0, 1] = masked
    logits -= logits.max(axis=1, keepdims=True)

    def slope(log_temperature):
        expected = softmax(logits / np.exp(log_temperature), axis=1) * logits
        return expected.sum() - logits[rows, truth].sum()

    decisions = Decisions(tuple("abc"), truth, logits.argmax(axis=1), np.ones(40))
    fit = fit_temperature(ClassPredictions(decisions, Scores(logits, "logits", rows)))
    assert np.log(fit.temperature) == pytest.approx(brentq(slope, -100, 100), abs=1e-6)

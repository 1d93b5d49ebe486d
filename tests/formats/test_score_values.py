"""What the values and the name of a score column show."""

import numpy as np
import pytest

from pathforge_core.formats.predictions.binary import with_score_name
from pathforge_core.formats.predictions.evidence import sentinels
from pathforge_core.model.rule import Rule

PROBABILITIES = np.linspace(0, 1, 41)


@pytest.mark.parametrize("code", [-1, -0.1, 1.1, 2, 999])
def test_a_rare_value_outside_0_to_1_is_a_sentinel(code):
    values = np.append(PROBABILITIES, code)
    assert values[sentinels(values)].tolist() == [code]


@pytest.mark.parametrize(("n_impossible", "kind"), [(15, "probabilities"), (60, None)])
def test_a_column_named_probability_is_one_if_most_values_can_be(n_impossible, kind):
    values = np.append(PROBABILITIES, np.linspace(2, 9, n_impossible))
    assert with_score_name(Rule(), "probability", values, ["0", "1"]).score_kind == kind

"""Whatever a table holds, it is read or refused with a reason: never by a bug."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pathforge_core.model.options import Options
from pathforge_core.workspace.workspace import Workspace
from tests.builders import write_table

NAMES = (
    *("label", "target", "y_true", "pred", "Pred_0", "Pred_1", "p_0", "p_1", "p_2", "score"),
    *("confidence", "prob_a", "prob_b", "logit_a", "logit_b", "a", "b", "loss", "id", "model"),
    *("split", "status", "0", "1", "0.5", "", "other"),
)
VALUES = (
    ("0", "1"),
    ("0", "1", "2", "-1", ""),
    ("a", "b"),
    ("a", "b", "c", "NA", ""),
    ("",),
    ("1",),
    ("0.1", "0.25", "0.5", "0.75", "0.9"),
    ("0.6", "0.7", "0.95", "", "-0.01"),
    ("-2.5", "0.0", "3.5", "inf", "-inf", "nan", "1e308"),
    ("train", "val", "test", "tbp"),
)
COLUMNS = st.lists(
    st.tuples(st.sampled_from(NAMES), st.sampled_from(VALUES)), min_size=2, max_size=6
)
NAME = st.sampled_from(("",) * 60 + NAMES)


@settings(max_examples=400)
@given(COLUMNS, st.sampled_from([1, 3, 40]), st.integers(0, 3), NAME, NAME, NAME)
def test_a_table_is_read_or_refused(
    tmp_path_factory, columns, size, seed, label, prediction, score
):
    rng = np.random.default_rng(seed)
    cells = ([name, *rng.choice(values, size).tolist()] for name, values in columns)
    path = write_table(tmp_path_factory.mktemp("any") / "p.csv", zip(*cells, strict=True))
    options = Options().merged(
        label_column=label,
        prediction_column=(prediction,) * bool(prediction),
        score_columns=(score,) * bool(score),
    )
    catalog = Workspace(path, options).catalog
    problems = [*catalog.problems, *(p for run in catalog.runs for p in run.summarize().problems)]
    assert [problem for problem in problems if "error of its own" in str(problem)] == []
    for run in catalog.runs:
        if run.summarize().is_recomputed and run.task.has_classes:
            evaluation = run.load()
            assert 0 < len(evaluation.samples) <= size + 1
            confidence = evaluation.predictions.decisions.confidence
            assert np.isnan(confidence).all() or (abs(confidence - 0.5) <= 0.5).all()

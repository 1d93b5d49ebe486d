"""Whatever a table holds, it is read or refused with a reason: never by a bug."""

from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pathforge_core.formats.predictions import other_tables, runs_in_table
from pathforge_core.formats.predictions.any_format import finalize
from pathforge_core.formats.predictions.headers import layout_for
from pathforge_core.formats.predictions.tables import predictions_in
from pathforge_core.formats.table import table_below
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.problem import InputError
from pathforge_core.tasks.classification.rows import evaluation_of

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
def test_a_table_is_read_or_refused(columns, size, seed, label, prediction, score):
    rng = np.random.default_rng(seed)
    rows = zip(
        *([name, *rng.choice(values, size).tolist()] for name, values in columns), strict=True
    )
    table = table_below(list(map(list, rows)), 0, layout_for(""))
    mapping = ColumnMapping(label=label, prediction=prediction, scores=(score,) * bool(score))
    with suppress(InputError):
        if table.lines and not other_tables.is_summary(table):
            runs = runs_in_table.runs_in_table(table)
            for pairs, size in runs.sizes.items():
                names, values = zip(*pairs, strict=True)
                assert len(runs_in_table.rows_by_run(table, names)[values]) == size
        evaluation = evaluation_of(finalize(predictions_in(table, mapping), mapping))
        roles = [name for names in evaluation.resolved_columns.columns.values() for name in names]
        assert set(roles) <= set(table.header)
        assert 0 < len(evaluation.samples) <= len(table.lines)
        confidence = evaluation.predictions.decisions.confidence
        assert np.isnan(confidence).all() or (abs(confidence - 0.5) <= 0.5).all()
